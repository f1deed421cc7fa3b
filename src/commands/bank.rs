//! `exam bank`: look at questions before any model is asked them.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Context;
use exam_bank::{Bank, BankSpec, ComposeError, Family, Paper, Part, PartSource, script};
use exam_format::{Digest, Question};
use serde_json::json;

use crate::common::{print, print_table, show};
use crate::exit::UsageError;

pub const EXAMPLES: &str = "\
Examples:
  exam bank list
  exam bank sample logic --level 5 --answers
  exam bank sample --bank questions.csv --count 3 --json
  exam bank check my-family.js";

#[derive(clap::Subcommand)]
pub enum BankCommand {
    /// List the built-in families
    #[command(after_help = "Example:\n  exam bank list --json")]
    List {
        /// Print one JSON object a line
        #[arg(long)]
        json: bool,
    },
    /// Print sample questions; nothing is bound and no model is asked
    #[command(after_help = EXAMPLES)]
    Sample(Sample),
    /// Look for faults in your own bank before a sitting; exits 1 if there are any
    #[command(after_help = EXAMPLES)]
    Check(Check),
}

#[derive(clap::Args)]
pub struct Check {
    /// A script, a directory of scripts or a hand-written set
    path: PathBuf,
    /// Try only this level (repeatable) [default: all five]
    #[arg(long = "level", value_name = "LEVEL", value_parser = clap::value_parser!(u8).range(1..=5))]
    levels: Vec<u8>,
    /// How many questions to draw from each script at each level
    #[arg(long, default_value_t = 200, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    samples: u32,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub struct Sample {
    /// Built-in families, or files of your own [default: the default paper's five, unless --bank is given]
    #[arg(value_name = "FAMILY|PATH")]
    families: Vec<String>,
    /// A built-in family, as an option (repeatable)
    #[arg(long, value_name = "FAMILY", hide = true)]
    family: Vec<String>,
    /// A script, a directory of scripts or a hand-written set (repeatable)
    #[arg(long = "bank", value_name = "PATH")]
    banks: Vec<PathBuf>,
    /// From 1 to the family's highest, which `exam bank list` shows
    #[arg(long, default_value_t = 1)]
    level: u8,
    /// How many questions
    #[arg(long, short = 'n', visible_alias = "questions", default_value_t = 5)]
    count: u32,
    /// Any text; the same seed and options give the same questions
    #[arg(long, default_value = "0")]
    seed: String,
    /// Print the right answers too
    #[arg(long)]
    answers: bool,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
}

pub fn run(command: BankCommand) -> anyhow::Result<u8> {
    match command {
        BankCommand::List { json } => list(json),
        BankCommand::Sample(sample) => sample.print()?,
        BankCommand::Check(check) => return Ok(u8::from(!check.passes()?)),
    }
    Ok(0)
}

fn list(json: bool) {
    if json {
        for Family { id, title, kind, unit, levels, work, .. } in Family::all() {
            let (file, digest) = (unit.file, Digest::of(unit.source));
            print(
                json!({"id": id, "title": title, "kind": kind, "levels": levels, "work": work, "file": file, "digestB64": digest}),
            );
        }
    } else {
        let row = |f: &Family| {
            [f.id, f.title, f.kind, &format!("1-{}", f.levels), f.unit.file]
                .map(String::from)
                .into()
        };
        print_table(&["family", "task", "answer", "levels", "source"], Family::all().map(row));
    }
}

fn compose(spec: &BankSpec) -> anyhow::Result<Arc<Bank>> {
    exam_authoring::draft(spec).map(Arc::new).map_err(|error| match error {
        ComposeError::Spec(fault) => UsageError(fault).into(),
        ComposeError::File { .. } | ComposeError::Trial(_) => error.into(),
    })
}

impl Check {
    fn passes(&self) -> anyhow::Result<bool> {
        let context = || format!("cannot read {}", self.path.display());
        self.path.metadata().with_context(context)?;
        if !script::is_script(&self.path) {
            let report = exam_authoring::check_set(&self.path);
            show(self.json, json!(report), lines(&report));
            return Ok(report.problems.is_empty());
        }
        let levels = if self.levels.is_empty() { (1..=5).collect() } else { self.levels.clone() };
        match exam_authoring::check_script(&self.path, &levels, self.samples) {
            Ok(reports) => {
                reports.iter().for_each(|report| show(self.json, json!(report), lines(report)));
                Ok(reports.iter().all(exam_authoring::ScriptReport::passed))
            }
            Err(error) if error.is_host() => Err(error.into()),
            Err(error) => {
                let problem = error.to_string();
                show(self.json, json!({"problems": [problem]}), lines(&problem));
                Ok(false)
            }
        }
    }
}

fn lines(text: impl ToString) -> Vec<String> {
    text.to_string().split('\n').map(String::from).collect()
}

impl Sample {
    fn print(&self) -> anyhow::Result<()> {
        // No built-in family has such a character in its name.
        let named =
            self.families.iter().chain(&self.family).map(|name| match name.contains(['.', '/']) {
                true => PartSource::Path(name.into()),
                false => PartSource::BuiltIn(name.clone()),
            });
        let sources = named.chain(self.banks.iter().cloned().map(PartSource::Path));
        let parts = sources.map(Part::from).collect();
        let bank = compose(&BankSpec { questions: Some(self.count), level: self.level, parts })?;
        for question in Paper::new(bank, Digest::of(&self.seed)).questions()? {
            show(self.json, self.as_json(question), lines(self.as_text(question)));
        }
        Ok(())
    }

    fn as_json(&self, Question { id, family, prompt, key, .. }: &Question) -> serde_json::Value {
        let (mut line, mut key) =
            (json!({"id": id, "family": family, "prompt": prompt}), json!(key));
        line["kind"] = key["kind"].take();
        if self.answers {
            match key["answer"].take() {
                serde_json::Value::Object(code) => {
                    code.into_iter().for_each(|(name, value)| line[name] = value)
                }
                answer => line["answer"] = answer,
            }
        }
        line
    }

    fn as_text(&self, Question { id, family, prompt, key, .. }: &Question) -> String {
        let mut text = format!("--- {id}. {family} ---\n{prompt}\n");
        if self.answers {
            text += &format!("\nRight answer: {}\n", key.display());
        }
        text
    }
}
