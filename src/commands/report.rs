//! `exam report`

use std::collections::HashSet;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::Context;
use exam_audit::{Audit, AuditSummary, Audited};
use exam_proof::Trust;
use exam_registry::Registry;
use exam_report::{Leaderboard, Report, export};
use exam_transport::Store;
use exam_verifier::Detail;
use futures::StreamExt;
use jiff::civil::Date;

use super::folders::{Advice, none_found, once_each};
use super::gates::GateArgs;
use crate::common::{TrustArgs, create_output, note, print, print_table, print_titled};

const DEFAULT_OUT: &str = "exam-report";

const EXAMPLES: &str = "\
Examples:
  exam report nightly/2027-01-02 --out site        # one sitting: site/index.html
  exam report s3://results/nightly --fail-on-drift --fail-under 80%
  exam report nightly --format markdown >> \"$GITHUB_STEP_SUMMARY\"
  exam report mine.exam --trust operator.json --format csv,inspect --out exports

Exit codes: 1 if any folder is rejected, else 3 if any failed or none was found, else 4 if a gate
failed, else 2 if any has NO-EVIDENCE, else 0. The report is written in every case.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A folder, a tree of folders, a .zip or .tar.gz, or a store's address
    #[arg(value_name = "PATH|URL", required = true)]
    places: Vec<String>,
    #[command(flatten)]
    trust: TrustArgs,
    /// Write files here [default: exam-report, or standard output for one of csv, jsonl and markdown]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// What to write (repeatable, or with commas)
    #[arg(long, default_value = "html", value_delimiter = ',')]
    format: Vec<Format>,
    /// Leave out the sittings before this day in UTC, as when a change has been accepted
    #[arg(long, value_name = "YYYY-MM-DD")]
    since: Option<Date>,
    /// The log to show on the page [default: the log at or above the first PATH]
    #[arg(long, value_name = "PATH|URL")]
    registry: Option<String>,
    #[command(flatten)]
    gates: GateArgs,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// index.html: leaderboard, comparisons, drift and a question browser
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

pub async fn run(args: Args) -> anyhow::Result<u8> {
    let wants = |format| args.format.contains(&format);
    let out = Destination(match (&args.out, &args.format[..]) {
        (None, [Format::Csv | Format::Jsonl | Format::Markdown]) => None,
        (out, _) => Some(out.clone().unwrap_or(DEFAULT_OUT.into())),
    });
    let detail = if [Format::Csv, Format::Jsonl, Format::Inspect].into_iter().any(wants) {
        Detail::Transcripts
    } else if wants(Format::Html) {
        Detail::Texts
    } else {
        Detail::Questions
    };
    let since = args.since.map(|day| jiff::tz::Offset::UTC.to_timestamp(day.into())).transpose()?;
    let since_ms = since.map_or(i64::MIN, |since| since.as_millisecond());
    let verifier = args.trust.verifier()?;
    let trust = verifier.checker().trust();
    let registry = if wants(Format::Html) { find_registry(&args, trust).await? } else { None };
    let audit = Audit::new(verifier, detail);

    let mut folders =
        std::pin::pin!(once_each(&args.places, audit.run(&args.places, None)).peekable());
    // A mistyped path must not replace the last report with an empty one.
    match folders.as_mut().peek().await {
        None => anyhow::bail!(none_found(&args.places)),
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

    let (mut report, mut summary, mut exported) =
        (Report::default(), AuditSummary::default(), HashSet::new());
    let mut advice = Advice::default();
    while let Some(audited) = folders.next().await {
        if audited.accepted().is_some_and(|accepted| accepted.a().time_ms < since_ms) {
            continue;
        }
        if let Some(sheet) =
            audited.accepted().filter(|sheet| exported.insert(sheet.sheet_digest()))
        {
            let folder = &audited.folder;
            csv.iter_mut()
                .try_for_each(|csv| csv.write(|to| export::csv_rows(to, folder, sheet)))?;
            jsonl
                .iter_mut()
                .try_for_each(|jsonl| jsonl.write(|to| export::json_lines(to, folder, sheet)))?;
            if wants(Format::Inspect) {
                out.save(&export::inspect_name(sheet), &export::inspect_log(folder, sheet)?)?;
            }
        }
        advice.consider(&audited);
        summary.add(&audited);
        report.add(&audited.folder, audited.result);
    }
    anyhow::ensure!(
        summary.total() > 0,
        "--since leaves no sitting to report on: give an earlier day"
    );

    if wants(Format::Markdown) {
        out.save("summary.md", report.markdown().as_bytes())?;
    }
    if wants(Format::Html) {
        report.assess(registry);
        report.pages().try_for_each(|(path, page)| out.save(&path, page.as_bytes()))?;
    }
    if let Some(directory) = &out.0 {
        print_findings(&report);
        let page = directory.join(exam_format::layout::INDEX);
        let written = if wants(Format::Html) { &page } else { directory };
        note(format_args!("wrote {}", written.display()));
    }
    for folder in report.unranked() {
        note(format_args!("not ranked: {} ({}): {}", folder.folder, folder.state, folder.reason));
    }
    advice.give();
    Ok(summary.conclusion().max(args.gates.judge(&report, &report)).exit_code())
}

async fn find_registry(args: &Args, trust: &Trust) -> anyhow::Result<Option<Registry>> {
    if let Some(place) = &args.registry {
        return Ok(Some(Registry::read(&Store::open(place)?, trust, &[]).await?));
    }
    // Nobody asked for this log, so the folders are still worth reporting without it.
    Ok(Registry::find(&args.places[0], trust).await.unwrap_or_else(|error| {
        note(format_args!("warning: the log is left off the page: {error}"));
        None
    }))
}

fn print_findings(report: &Report) {
    let caution = if report.is_self_attested() { " (self-attested)" } else { "" };
    for Leaderboard { standings, breakdown, .. } in report.leaderboards() {
        print(format_args!("{}{caution}", standings.title));
        print_table(&standings.header, standings.rows);
        breakdown.into_iter().for_each(print_titled);
    }
    for alarm in report.alarms().unwrap_or_default() {
        print(format_args!("drift in {alarm}"));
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
