//! The flags that name a paper outside any sitting.

use std::path::PathBuf;
use std::sync::Arc;

use exam_bank::{BankSpec, ComposeError, Levels, Paper, Part, PartSource, script};
use exam_format::Digest;
use exam_plan::ReadingArgs;

use crate::common::note;
use crate::exit::UsageError;

pub const SAMPLE_LENGTH: u32 = 5;

#[derive(clap::Args)]
pub struct PaperArgs {
    /// Built-in families, or files of your own
    #[arg(value_name = "FAMILY|PATH")]
    families: Vec<String>,
    /// A built-in family, as an option (repeatable, or with commas)
    #[arg(long, value_name = "NAME|all", value_delimiter = ',')]
    family: Vec<String>,
    /// A script, a directory of scripts or a set of questions (repeatable)
    #[arg(long = "bank", value_name = "PATH")]
    banks: Vec<PathBuf>,
    /// From 1 to 12, or a range such as 1-12 [default: 1]
    #[arg(long, value_name = "L|A-B")]
    pub level: Option<Levels>,
    /// How many questions [default: 5, but `mark` takes all of a set]
    #[arg(long, short = 'n', visible_alias = "questions")]
    count: Option<u32>,
    /// Any text; the same seed and options give the same questions [default: 0]
    #[arg(long)]
    pub seed: Option<String>,
    /// Put this many worked examples before each question
    #[arg(long, value_name = "N", default_value_t)]
    examples: u32,
    #[command(flatten)]
    pub reading: ReadingArgs,
}

impl PaperArgs {
    fn sources(&self) -> impl Iterator<Item = PartSource> {
        // No built-in family has such a character in its name.
        let named =
            self.families.iter().chain(&self.family).map(|name| match name.contains(['.', '/']) {
                true => PartSource::Path(name.into()),
                false => PartSource::BuiltIn(name.clone()),
            });
        named.chain(self.banks.iter().cloned().map(PartSource::Path))
    }

    pub fn is_given(&self) -> bool {
        self.sources().count() > 0
            || self.level.is_some()
            || self.count.is_some()
            || self.seed.is_some()
    }

    /// The files of questions, unless something else is named too.
    pub fn only_sets(&self) -> Option<Vec<PathBuf>> {
        let set = |source| match source {
            PartSource::Path(path) if !script::is_script(&path) => Some(path),
            _ => None,
        };
        self.sources().map(set).collect::<Option<Vec<_>>>().filter(|sets| !sets.is_empty())
    }

    /// `length` is that of a paper with no `--count`.
    pub fn draw(&self, length: Option<u32>) -> anyhow::Result<Paper> {
        let mut parts: Vec<_> = self.sources().map(Part::from).collect();
        exam_bank::set::apply(&self.reading.reading(), &mut parts).map_err(UsageError)?;
        let (questions, examples) = (self.count.or(length), self.examples);
        let spec = BankSpec { questions, parts, examples, ..BankSpec::default() };
        let bank =
            spec.at(self.level.unwrap_or_default()).and_then(|spec| exam_authoring::draft(&spec));
        let bank = bank.map_err(|error| match error {
            ComposeError::Spec(fault) => anyhow::Error::from(UsageError(fault)),
            ComposeError::File { .. } | ComposeError::Trial(_) => error.into(),
        })?;
        bank.summaries().iter().flat_map(|summary| summary.shown(false)).for_each(note);
        Ok(Paper::new(Arc::new(bank), Digest::of(self.seed.as_deref().unwrap_or("0"))))
    }
}
