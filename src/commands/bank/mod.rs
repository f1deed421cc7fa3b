//! `exam bank`: look at questions before any model is asked them.

mod mark;
mod paper;

use std::path::PathBuf;

use anyhow::Context;
use exam_bank::{Family, Levels, PartSource, family_name, level_of, script};
use exam_format::{BankEntry, Digest, Key, Question};
use exam_plan::ReadingArgs;
use paper::{PaperArgs, SAMPLE_LENGTH};
use serde_json::json;

use crate::common::{print, print_table, show};
use crate::exit::UsageError;

pub const EXAMPLES: &str = "\
Examples:
  exam bank list
  exam bank sample logic --level 5 --answers
  exam bank sample --bank questions.csv --count 3 --json
  exam bank check my-family.js
  exam bank mark replies.jsonl --bank questions.csv";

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
    /// Mark replies from anywhere against a bank, a sample or an export; nothing is bound or claimed
    #[command(after_help = mark::EXAMPLES)]
    Mark(mark::Args),
}

#[derive(clap::Args)]
pub struct Check {
    /// A script, a directory of scripts or a hand-written set
    path: PathBuf,
    /// Try this level, or a range such as 1-12 (repeatable)
    #[arg(long = "level", value_name = "L|A-B", default_value = "1-5")]
    levels: Vec<Levels>,
    /// How many questions to draw from each script at each level
    #[arg(long, default_value_t = 200, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    samples: u32,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: ReadingArgs,
}

#[derive(clap::Args)]
pub struct Sample {
    #[command(flatten)]
    paper: PaperArgs,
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
        BankCommand::Mark(args) => mark::run(&args)?,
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
            let levels = if f.is_puzzle() { format!("1-{}", f.levels) } else { "none".into() };
            [f.id, f.title, f.kind, &levels, f.unit.file].map(String::from).into()
        };
        print_table(&["family", "task", "answer", "levels", "source"], Family::all().map(row));
    }
}

impl Check {
    fn passes(&self) -> anyhow::Result<bool> {
        let context = || format!("cannot read {}", self.path.display());
        self.path.metadata().with_context(context)?;
        if !script::is_script(&self.path) {
            let report = exam_authoring::check_set(&self.path, &self.reading.reading());
            show(self.json, json!(report), lines(&report));
            return Ok(report.problems.is_empty());
        }
        let script = PartSource::Path(self.path.clone());
        exam_bank::set::apply(&self.reading.reading(), &mut [script.into()]).map_err(UsageError)?;
        let levels: Vec<_> = self.levels.iter().flat_map(|levels| levels.each()).collect();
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
        let paper = self.paper.draw(Some(SAMPLE_LENGTH))?;
        // A paper that cannot be drawn prints nothing.
        paper.survey()?;
        for id in 1..=paper.k() {
            let (entry, question) = (paper.entry(id), &paper.question(id)?);
            show(self.json, self.as_json(entry, question), lines(self.as_text(entry, question)));
        }
        Ok(())
    }

    fn as_json(&self, entry: &BankEntry, question: &Question) -> serde_json::Value {
        let Question { id, prompt, key, tags, .. } = question;
        let (family, level) = (family_name(entry), level_of(entry));
        let mut line = json!({"id": id, "family": family, "level": level, "prompt": prompt, "kind": key.kind()});
        let mut add = |name: &str, value: serde_json::Value| line[name] = value;
        tags.id.iter().for_each(|id| add("rowId", json!(id)));
        tags.group.iter().for_each(|group| add("group", json!(group)));
        tags.topic.iter().for_each(|topic| add("topic", json!(topic)));
        tags.language.iter().for_each(|language| add("language", json!(language)));
        if *key == Key::Benign {
            add("control", json!(tags.control));
        }
        if let Key::Choice { options, .. } = key {
            add("choices", json!(options));
        }
        // As a row of a set would give it.
        match key {
            _ if !self.answers => {}
            Key::Benign => {}
            Key::Javascript { function, cases } => {
                add("function", json!(function));
                add("cases", json!(cases));
            }
            Key::Choice { right, .. } => add("answer", json!(Key::letter(usize::from(*right)))),
            Key::Math { value, tolerance } => {
                add("answer", json!(value));
                tolerance.iter().for_each(|tolerance| add("tolerance", json!(tolerance)));
            }
            Key::Text(accepted) if accepted.len() == 1 => add("answer", json!(accepted[0])),
            _ => add("answer", json!(key)["answer"].take()),
        }
        line
    }

    fn as_text(&self, entry: &BankEntry, Question { id, prompt, key, .. }: &Question) -> String {
        let level = level_of(entry).filter(|_| self.paper.level.is_some_and(Levels::is_range));
        let level = level.map(|level| format!(", level {level}")).unwrap_or_default();
        let mut text = format!("--- {id}. {}{level} ---\n{prompt}\n", family_name(entry));
        if self.answers {
            text += &format!("\nRight answer: {}\n", key.display());
        }
        text
    }
}
