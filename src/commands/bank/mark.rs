//! `exam bank mark`: marks replies that came from anywhere.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use exam_authoring::{MarkedReply, Questions, mark_replies};
use exam_bank::set::read_replies;
use exam_format::text::excerpt;
use exam_format::{Outcome, Outcomes};
use exam_rules::Rules;

use super::paper::{PaperArgs, SAMPLE_LENGTH};
use crate::common::{note, print_json, print_lines, print_table, read_at_most};

pub const EXAMPLES: &str = "\
Examples:
  exam bank mark replies.jsonl --bank questions.csv
  exam bank mark replies.jsonl logic --level 3 --count 20 --seed abc
  exam bank mark exports/results.jsonl";

/// More changed marks than this are left to `--json`.
const CHANGES_SHOWN: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    /// Rows with a `reply`, and a `prompt` or `id` for its question or else their own `kind` and `answer`; or an export of `exam report`
    #[arg(value_name = "REPLIES")]
    replies: PathBuf,
    /// The marking rules [default: the newest]
    #[arg(long, value_name = "NAME", value_parser = rules)]
    marking: Option<&'static Rules>,
    /// Print one JSON object for each reply
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    paper: PaperArgs,
}

fn rules(name: &str) -> Result<&'static Rules, String> {
    Rules::named(name)
        .ok_or_else(|| format!("this release has rules up to {}", Rules::newest().name()))
}

pub fn run(args: &Args) -> Result<()> {
    let unusable = |path: &Path| {
        let path = path.display().to_string();
        move |fault| anyhow!("cannot mark with {path}: {fault}")
    };
    let kind = args.paper.reading.reading().kind;
    let rows = read_replies(&args.replies, kind).map_err(unusable(&args.replies))?;
    let questions = match args.paper.only_sets().as_deref() {
        _ if !args.paper.is_given() => None,
        Some([path]) if is_export(path)? => {
            let exported = read_replies(path, None).and_then(|rows| Questions::exported(&rows));
            Some(exported.map_err(unusable(path))?)
        }
        sets => {
            let paper = args.paper.draw(sets.is_none().then_some(SAMPLE_LENGTH))?.into();
            Some(Questions::Drawn { paper, is_seeded: args.paper.seed.is_some() })
        }
    };
    let rules = args.marking.unwrap_or(Rules::newest());
    let marked = mark_replies(&rows, questions.as_ref(), rules).map_err(unusable(&args.replies))?;
    if args.json {
        marked.iter().for_each(print_json);
    } else {
        print_scores(&marked);
        print_changes(&marked);
    }
    if let Some(questions) = questions {
        let covered = BTreeSet::from_iter(marked.iter().map(|reply| reply.question)).len();
        note(format!("Questions that the replies cover: {covered} of {}.", questions.count()));
    }
    note(format!(
        "Marked under {}. Nothing was bound, so this proves nothing about where the replies came from.",
        rules.name()
    ));
    Ok(())
}

/// Ours name this column in their first line, and no set of questions would.
fn is_export(path: &Path) -> Result<bool> {
    Ok(String::from_utf8_lossy(&read_at_most(path, 8 << 10)?).contains("selfAttested"))
}

fn print_scores(marked: &[MarkedReply]) {
    let mut models = BTreeMap::<_, (Outcomes, Outcomes)>::new();
    for reply in marked {
        let (now, before) = models.entry(reply.label.as_deref().unwrap_or("replies")).or_default();
        now.add(reply.outcome);
        reply.was.into_iter().for_each(|was| before.add(was));
    }
    let score = |it: Outcomes| {
        format!(
            "{}/{} ({:.1}%)",
            it.correct,
            it.total(),
            100.0 * f64::from(it.correct) / it.total() as f64
        )
    };
    let is_export = marked.iter().any(|reply| reply.was.is_some());
    let others = &Outcome::ALL[1..];
    let mut header = vec!["model", "score"];
    header.extend(is_export.then_some("before"));
    header.extend(others.iter().map(|outcome| outcome.into_str()));
    let row = |(label, (now, before)): (&str, (Outcomes, Outcomes))| {
        let scores =
            [excerpt(label, 60), score(now)].into_iter().chain(is_export.then(|| score(before)));
        scores.chain(others.iter().map(|&outcome| now.count(outcome).to_string())).collect()
    };
    print_table(&header, models.into_iter().map(row));
}

fn print_changes(marked: &[MarkedReply]) {
    let change = |reply: &MarkedReply| {
        let was = reply.was.filter(|&was| was != reply.outcome)?;
        let [answer, expected] = [&reply.answer, &reply.expected].map(|text| excerpt(text, 40));
        Some(format!(
            "  {}: {was} -> {} (read {answer:?}, expected {expected:?})",
            reply.place, reply.outcome
        ))
    };
    let changes: Vec<_> = marked.iter().filter_map(change).collect();
    if !changes.is_empty() {
        let more = if changes.len() > CHANGES_SHOWN { " (--json lists them all)" } else { "" };
        let title = format!("Marks that changed: {}{more}", changes.len());
        print_lines([&title].into_iter().chain(changes.iter().take(CHANGES_SHOWN)));
    }
}
