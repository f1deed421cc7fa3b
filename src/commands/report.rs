//! `exam report`

use std::collections::HashSet;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use exam_audit::{Audit, AuditSummary, Audited, Scrutiny, as_if_loose, with_packs};
use exam_format::layout::{FOLDER_SUFFIX, REGISTRY_DIR};
use exam_plan::Plan;
use exam_proof::Trust;
use exam_registry::Registry;
use exam_report::{BROWSED_SITTINGS, Leaderboard, QUESTIONS_DIR, Report, export, site_folder_page};
use exam_transport::Store;
use exam_verifier::{Detail, Verification};
use futures::StreamExt;

use super::folders::{Advice, none_found, once_each, warn_of_archives};
use super::gates::{GateArgs, now_ms};
use super::record;
use crate::common::{
    BoundArgs, TrustArgs, create_output, note, print, print_lines, print_table, print_titled,
    terminal_width,
};

const DEFAULT_OUT: &str = "exam-report";

const EXAMPLES: &str = "\
Examples:
  exam report nightly/2027-01-02 --out site        # one sitting: site/index.html
  exam report s3://results/nightly --fail-on-drift --fail-under 80%
  exam report nightly --format markdown >> \"$GITHUB_STEP_SUMMARY\"
  exam report mine.exam --trust operator.json --format csv,inspect --out exports

Exit codes: 1 if any folder is rejected or contradicts the log, else 3 if any failed or none was
found, else 4 if a gate failed, else 2 if a sealed one has NO-EVIDENCE or none can be ranked, else 0.
The report is written in every case.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A folder, a tree of folders, a .zip or .tar.gz, or a store's address
    #[arg(value_name = "PATH|URL", required = true)]
    places: Vec<String>,
    #[command(flatten)]
    trust: TrustArgs,
    #[command(flatten)]
    bound: BoundArgs,
    /// Verify every folder, even one that an earlier command accepted and that looks unchanged
    #[arg(long)]
    afresh: bool,
    /// Write files here [default: exam-report, or standard output for one of csv, jsonl and markdown]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// What to write (repeatable, or with commas)
    #[arg(long, default_value = "html", value_delimiter = ',')]
    format: Vec<Format>,
    /// The log to hold the folders against [default: the log at or above the first PATH]
    #[arg(long, value_name = "PATH|URL")]
    registry: Option<String>,
    /// Put the prompts, right answers and replies of hand-written sets on the pages, and the rows of private sets on the pages and in the exports
    #[arg(long)]
    show_sets: bool,
    /// Put every question of every sitting on the pages [default: the first 2,000 of the newest ten sittings]
    #[arg(long)]
    all_questions: bool,
    #[command(flatten)]
    gates: GateArgs,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// index.html: leaderboard, comparisons, drift and questions, with a page for each sitting and folder
    Html,
    /// results.csv: a row for each model and question
    Csv,
    /// results.jsonl: the same rows, with exact texts
    Jsonl,
    /// summary.md: for a job summary
    #[value(alias = "md")]
    Markdown,
    /// An Inspect AI .eval log for each folder
    Inspect,
}

pub async fn run(mut args: Args) -> anyhow::Result<u8> {
    args.places = with_packs(&args.places).await;
    let wants = |format| args.format.contains(&format);
    let out = Destination(match (&args.out, &args.format[..]) {
        (None, [Format::Csv | Format::Jsonl | Format::Markdown]) => None,
        (out, _) => Some(out.clone().unwrap_or(DEFAULT_OUT.into())),
    });
    let exports = [Format::Csv, Format::Jsonl, Format::Inspect].into_iter().any(wants);
    let detail = if exports || args.all_questions {
        Detail::Transcripts
    } else if wants(Format::Html) {
        Detail::Texts
    } else {
        Detail::Summary
    };
    let judge = args.gates.over(&Plan::default())?;
    let verifier = args.bound.apply(args.trust.verifier()?);
    let mut report = Report::default();
    report.shows_sets = args.show_sets;
    report.show_all_questions(args.all_questions);
    report.now_ms = Some(now_ms());
    let registry = find_registry(&args, verifier.checker().trust(), &mut report).await?;
    let covered = registry.as_ref().map(|registry| covered(&args, registry)).unwrap_or_default();
    let logged = registry.as_ref().map_or(&[][..], |registry| &registry.sittings);
    report.hold_to(logged, judge.since_ms, |logged, seat| {
        let paths = [seat.folder_in(logged), logged.name.clone() + FOLDER_SUFFIX];
        paths.iter().any(|path| covered.iter().any(|it| Path::new(path).starts_with(it)))
    });
    if registry.is_none() && judge.gates.is_empty() {
        warn_of_archives(&args.places);
    }
    // The record has no questions, which exports need of every folder and pages of the newest.
    let record = match detail == Detail::Transcripts {
        true => None,
        false => record::above(&args.places[0], &verifier).await,
    };
    if let Some(record) = &record {
        let browsed = if wants(Format::Html) { BROWSED_SITTINGS } else { 0 };
        let afresh = if args.afresh { usize::MAX } else { browsed };
        record.recall(Scrutiny::Whole { afresh }, judge.since_ms).await;
    }
    let audit = Audit::new(verifier, detail).since(judge.since_ms).with_record(record.clone());

    let mut folders =
        std::pin::pin!(once_each(&args.places, audit.run(&args.places, None)).peekable());
    // A mistyped path must not replace the last report with an empty one.
    match folders.as_mut().peek().await {
        None if audit.seen() == 0 => anyhow::bail!(none_found(&args.places)),
        None => anyhow::bail!("--since leaves no sitting to report on: give an earlier day"),
        Some(Audited { folder, result: Err(cause) })
            if args.places.len() == 1 && audit.seen() == 0 =>
        {
            anyhow::bail!("{folder}: {cause}")
        }
        Some(_) => {}
    }
    let mut csv = wants(Format::Csv).then(|| out.create("results.csv")).transpose()?;
    let mut jsonl = wants(Format::Jsonl).then(|| out.create("results.jsonl")).transpose()?;
    csv.iter_mut().try_for_each(|csv| csv.write(|to| export::csv_header(to)))?;

    let (mut summary, mut exported) = (AuditSummary::default(), HashSet::new());
    let (mut advice, mut published) = (Advice::default(), HashSet::new());
    let mut private = 0;
    while let Some(mut audited) = folders.next().await {
        private += usize::from(audited.accepted().is_some_and(|it| it.outline().is_private));
        if !args.show_sets {
            audited.result.iter_mut().for_each(Verification::withhold_private_rows);
        }
        let counted = audited.accepted().filter(|sheet| report.objection(sheet).is_none());
        if let Some(sheet) = counted.filter(|sheet| exported.insert(sheet.sheet_digest())) {
            let folder = &audited.folder;
            csv.iter_mut()
                .try_for_each(|csv| csv.write(|to| export::csv_rows(to, folder, sheet)))?;
            jsonl
                .iter_mut()
                .try_for_each(|jsonl| jsonl.write(|to| export::json_lines(to, folder, sheet)))?;
            if let Ok(found) = &audited.result
                && wants(Format::Html)
                && let Some((path, page)) = site_folder_page(folder, found)
            {
                out.save(&path, page.as_bytes())?;
            }
            if let Some(directory) = out.0.as_ref().filter(|_| wants(Format::Inspect))
                && !sheet.outline().is_withheld
            {
                let path = directory.join(export::inspect_name(sheet));
                export::inspect_log(BufWriter::new(create_output(&path)?), folder, sheet)
                    .with_context(|| format!("cannot write {}", path.display()))?;
            }
        }
        if let Ok(found) = &audited.result
            && let Some(it) =
                found.published().filter(|it| report.objection_to_published(it).is_none())
            && published.insert((it.sheet_digest, it.correct))
        {
            let (folder, row) = (&audited.folder, export::Exported::Published(it));
            csv.iter_mut().try_for_each(|csv| csv.write(|to| export::csv_rows(to, folder, row)))?;
            jsonl
                .iter_mut()
                .try_for_each(|jsonl| jsonl.write(|to| export::json_lines(to, folder, row)))?;
            if wants(Format::Html)
                && let Some((path, page)) = site_folder_page(folder, found)
            {
                out.save(&path, page.as_bytes())?;
            }
            if wants(Format::Inspect) {
                note(format_args!("{folder} is of a private set, and has no Inspect log"));
            }
        }
        advice.consider(&audited);
        summary.add(&audited);
        report.add(&audited.folder, audited.result);
    }
    record::save(&record).await;

    if wants(Format::Markdown) {
        out.save("summary.md", report.markdown().as_bytes())?;
    }
    if wants(Format::Html) {
        report.assess(registry);
        let mut written = HashSet::new();
        for (path, page) in report.pages() {
            out.save(&path, page.as_bytes())?;
            written.insert(path);
        }
        if !args.show_sets {
            out.warn_of_older_questions(&written);
        }
    }
    for folder in report.unranked() {
        note(format_args!("not ranked: {} ({}): {}", folder.folder, folder.state, folder.reason));
    }
    if let Some(directory) = &out.0 {
        print_findings(&report);
        let page = directory.join(exam_format::layout::INDEX);
        let written = if wants(Format::Html) { &page } else { directory };
        note(format_args!("wrote {}", written.display()));
    }
    if private > 0 {
        note(private_note(private, args.show_sets));
    }
    advice.give();
    // With nothing sealed there is nothing to report.
    let verdicts =
        if summary.accepted > 0 { summary.conclusion_of_sealed() } else { summary.conclusion() };
    Ok(verdicts.max(report.conclusion()).max(judge.judge(&report, &report)).exit_code())
}

fn private_note(folders: usize, is_shown: bool) -> String {
    let whose = match folders {
        1 => "1 owner's folder".into(),
        _ => format!("{folders} owner's folders"),
    };
    if is_shown {
        format!(
            "warning: this output is secret: --show-sets put in the private set of {whose}. Do not publish it."
        )
    } else {
        format!(
            "Left out of {whose} of a private set: prompts, keys, replies, ids, groups, marks by question and Inspect logs. --show-sets puts them in."
        )
    }
}

async fn find_registry(
    args: &Args,
    trust: &Trust,
    report: &mut Report,
) -> anyhow::Result<Option<Registry>> {
    let found = match &args.registry {
        Some(place) => Ok(Some(Registry::read(&Store::open(place)?, trust, &[]).await?)),
        None => Registry::find(&args.places[0], trust).await,
    };
    // Nobody asked for a log that was only found, so the folders are worth reporting without it.
    report.log_problem = match &found {
        Ok(registry) => registry.iter().flat_map(Registry::problems).next(),
        Err(error) => {
            note(format_args!("warning: the log is left out: {error}"));
            Some(error.to_string())
        }
    };
    Ok(found.unwrap_or_default())
}

/// The parts of the log's store that the places stand for. A log that is named, and lies
/// elsewhere, is expected whole.
fn covered(args: &Args, registry: &Registry) -> Vec<PathBuf> {
    let real = |place: &str| std::fs::canonicalize(place).unwrap_or_else(|_| place.into());
    let log = real(&registry.logs[0].place);
    let top = log.ancestors().find(|it| it.ends_with(REGISTRY_DIR)).and_then(Path::parent);
    let within = |place: &String| {
        let path = real(place).strip_prefix(top?).ok()?.to_owned();
        Some(path.to_str().map_or(path.clone(), |path| PathBuf::from(&*as_if_loose(path))))
    };
    let elsewhere = || args.registry.is_some().then(PathBuf::new);
    args.places.iter().filter_map(|place| within(place).or_else(elsewhere)).collect()
}

fn print_findings(report: &Report) {
    for Leaderboard { standings, basis, differences, cautions, breakdown, .. } in
        report.leaderboards(terminal_width().map(usize::from))
    {
        print(&standings.title);
        print_table(&standings.header, standings.rows);
        let key = Vec::from_iter(Some(standings.key).filter(|key| !key.is_empty()));
        print_lines([differences, cautions, key, basis].concat());
        breakdown.into_iter().for_each(print_titled);
    }
    report.private_tables().into_iter().for_each(print_titled);
    for alarm in report.alarms().unwrap_or_default() {
        print_lines([format!("drift in {alarm}")]);
    }
}

/// A directory, or else standard output.
struct Destination(Option<PathBuf>);

type Sink = BufWriter<Box<dyn Write>>;

struct Output {
    name: String,
    writer: Sink,
}

impl Destination {
    fn create(&self, name: &str) -> anyhow::Result<Output> {
        let (name, writer): (_, Box<dyn Write>) = match &self.0 {
            None => ("standard output".into(), Box::new(io::stdout())),
            Some(directory) => {
                let path = directory.join(name);
                (path.display().to_string(), Box::new(create_output(&path)?))
            }
        };
        Ok(Output { name, writer: BufWriter::with_capacity(1 << 16, writer) })
    }

    /// A report deletes nothing, and an earlier one may have been given `--show-sets`.
    fn warn_of_older_questions(&self, written: &HashSet<String>) {
        let Some(directory) = self.0.as_ref().map(|out| out.join(QUESTIONS_DIR)) else { return };
        let names = std::fs::read_dir(&directory).into_iter().flatten().flatten();
        let mut paths = names.map(|it| format!("{QUESTIONS_DIR}/{}", it.file_name().display()));
        if paths.any(|path| !written.contains(&path)) {
            note(format_args!(
                "warning: {} still has pages of an earlier report, which may show a hand-written set. Empty --out and report again before you publish it.",
                directory.display()
            ));
        }
    }

    fn save(&self, name: &str, bytes: &[u8]) -> anyhow::Result<()> {
        self.create(name)?.write(|to| to.write_all(bytes))
    }
}

impl Output {
    fn write(&mut self, write: impl FnOnce(&mut Sink) -> io::Result<()>) -> anyhow::Result<()> {
        match write(&mut self.writer).and_then(|()| self.writer.flush()) {
            // A reader that has gone, as `head` does, is no reason to stop: the exit code still matters.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            written => written.with_context(|| format!("cannot write {}", self.name)),
        }
    }
}
