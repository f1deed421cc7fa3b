//! `exam show`: questions with their replies and right answers.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use exam_audit::{Audit, AuditSummary, with_packs};
use exam_bank::Levels;
use exam_format::text::excerpt;
use exam_format::{Model, Outcome};
use exam_registry::Registry;
use exam_report::Report;
use exam_verifier::{Detail, Marked};
use futures::StreamExt;

use super::folders::{none_found, once_each, own_verifier, warn_of_archives};
use super::gates::now_ms;
use crate::common::{BoundArgs, TrustArgs, note, print, print_lines};
use crate::exit::UsageError;

const EXAMPLES: &str = "\
Examples:
  exam show nightly/2027-01-02 --failures --model haiku --family logic
  exam show mine.exam --outcome truncated --level 5-8

The folders are verified first, with this machine's own key trusted. Exit codes are those of verify.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A folder, a sitting, a tree of folders, a .zip or .tar.gz, or a store's address
    #[arg(value_name = "PATH|URL", required = true)]
    places: Vec<String>,
    /// Only the questions that were not answered correctly
    #[arg(long)]
    failures: bool,
    /// Only this model, by its label or id (repeatable, or with commas)
    #[arg(long, value_name = "LABEL", value_delimiter = ',')]
    model: Vec<String>,
    /// Only this family (repeatable, or with commas)
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    family: Vec<String>,
    /// Only this level, or range of levels
    #[arg(long, value_name = "L|A-B")]
    level: Option<Levels>,
    /// Only the questions that ended this way (repeatable, or with commas)
    #[arg(long, value_delimiter = ',', value_parser = outcome())]
    outcome: Vec<Outcome>,
    /// Only the question with this number (repeatable, or with commas)
    #[arg(long, value_name = "N", value_delimiter = ',')]
    question: Vec<u32>,
    #[command(flatten)]
    trust: TrustArgs,
    #[command(flatten)]
    bound: BoundArgs,
}

fn outcome() -> impl TypedValueParser<Value = Outcome> {
    PossibleValuesParser::new(Outcome::ALL.map(|it| it.into_str()))
        .try_map(|word| serde_json::from_value::<Outcome>(word.into()))
}

fn allows<T: PartialEq>(chosen: &[T], value: &T) -> bool {
    chosen.is_empty() || chosen.contains(value)
}

fn names(model: &Model) -> [String; 3] {
    [model.label.clone(), model.id.clone(), format!("{}/{}", model.provider, model.id)]
}

impl Args {
    fn wants(&self, question: &Marked) -> bool {
        let is_within =
            |levels: Levels| question.level.is_some_and(|it| levels.each().contains(&it));
        !(self.failures && question.outcome == Outcome::Correct)
            && allows(&self.family, &question.family.to_string())
            && allows(&self.outcome, &question.outcome)
            && allows(&self.question, &question.id)
            && self.level.is_none_or(is_within)
    }
}

pub async fn run(mut args: Args) -> Result<u8> {
    args.places = with_packs(&args.places).await;
    let verifier = args.bound.apply(own_verifier(&args.trust)?);
    let mut held = Report::default();
    held.now_ms = Some(now_ms());
    match Registry::find(&args.places[0], verifier.checker().trust()).await {
        Ok(Some(log)) => held.hold_to(&log.sittings, None, |_, _| false),
        Ok(None) => warn_of_archives(&args.places),
        Err(error) => note(format_args!("warning: the log is left out: {error}")),
    }
    let audit = Audit::new(verifier, Detail::Transcripts);
    let mut folders = once_each(&args.places, audit.run(&args.places, None));
    let (mut summary, mut shown) = (AuditSummary::default(), 0);
    let (mut models, mut families) = (BTreeSet::new(), BTreeSet::new());
    while let Some(audited) = folders.next().await {
        summary.add(&audited);
        if let Some(published) = audited.result.as_ref().ok().and_then(|it| it.published()) {
            let names = names(&published.model);
            let is_chosen = names.iter().any(|name| allows(&args.model, name));
            models.extend(names);
            shown += show_opened(&audited.folder, published, is_chosen.then_some(&args));
            continue;
        }
        let Some(accepted) = audited.accepted() else {
            let row = summary.rows().last().expect("a folder was just added");
            note(format_args!("not shown: {} ({}): {}", row.folder, row.headline, row.detail));
            continue;
        };
        if let Some((state, reason)) = held.objection(accepted) {
            note(format_args!("warning: {} ({state}): {reason}", audited.folder));
        }
        let names = names(accepted.model());
        let is_chosen = names.iter().any(|name| allows(&args.model, name));
        models.extend(names);
        families.extend(accepted.families().iter().map(|family| family.id.clone()));
        let wanted = accepted.questions().iter().filter(|it| is_chosen && args.wants(it));
        for (place, question) in wanted.enumerate() {
            if place == 0 {
                print_lines([&format!("== {}: {}", audited.folder, accepted.model_name()), ""]);
            }
            print(exam_report::transcript(accepted, question)?);
            shown += 1;
        }
    }
    ensure!(summary.total() > 0, none_found(&args.places));
    if summary.accepted > 0 {
        require_known("model", &args.model, models)?;
        require_known("family", &args.family, families)?;
        note(format_args!("Replies shown: {shown}."));
    }
    Ok(summary.conclusion().exit_code())
}

/// Of a private set's public folder, whose opened replies are all right. Gives how many it showed.
fn show_opened(folder: &str, published: &exam_verifier::Published, args: Option<&Args>) -> usize {
    let Some(args) = args else { return 0 };
    print_lines([&format!("== {folder}: {}", published.summary()), ""]);
    let wants_right = !args.failures && allows(&args.outcome, &Outcome::Correct);
    let opened =
        published.opened().iter().filter(|it| wants_right && allows(&args.question, &it.id));
    let opened = Vec::from_iter(opened.filter_map(|it| Some((it.id, it.texts.as_ref()?))));
    for (id, texts) in &opened {
        let parts =
            [("Prompt", &texts.prompt), ("Reply", &texts.reply), ("Right answer", &texts.expected)];
        let parts = parts.map(|(name, text)| format!("{name}:\n{text}\n"));
        print_lines(format!("-- question {id}: correct\n{}", parts.join("\n")).split('\n'));
    }
    opened.len()
}

/// A mistyped name must not look like a model with no failures.
fn require_known(what: &str, chosen: &[String], known: BTreeSet<String>) -> Result<()> {
    if let Some(name) = chosen.iter().find(|name| !known.contains(*name)) {
        let known = excerpt(&Vec::from_iter(known).join(", "), 1000);
        bail!(UsageError(format!("no {what} here is called {name}. There are: {known}")));
    }
    Ok(())
}
