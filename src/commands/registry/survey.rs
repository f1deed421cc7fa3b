//! `exam registry list` and `exam registry assurance`

use exam_audit::Audit;
use exam_format::layout::REGISTRY_DIR;
use exam_proof::{Trust, iso_time};
use exam_registry::{BOUNDARY, Error, LoggedSitting, Registry};
use exam_report::Evidence;
use exam_verifier::Detail;
use futures::StreamExt;

use super::args::{PlaceArgs, WitnessArgs};
use crate::common::{BoundArgs, TrustArgs, note, print, print_json, print_table};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  exam registry list\n  exam registry list https://example.org/exams --flagged"
)]
pub struct ListArgs {
    #[command(flatten)]
    place: PlaceArgs,
    /// Show only sittings that are unsealed or repeated
    #[arg(long)]
    flagged: bool,
    /// Print one JSON object for each sitting
    #[arg(long)]
    json: bool,
}

pub async fn list(args: ListArgs) -> anyhow::Result<u8> {
    let registry = Registry::read(&args.place.open()?, &Trust::built_in(), &[]).await?;
    let all = &registry.sittings;
    let shown = all.iter().filter(|it| !args.flagged || it.is_flagged());
    if args.json {
        shown.for_each(print_json);
    } else {
        print_table(&["entry", "declared", "name", "k", "sealed", "state", "note"], shown.map(row));
        let (unsealed, repeated) = (registry.unsealed(), registry.repeated());
        print(format_args!(
            "\nDeclared: {}. Abandoned or running: {unsealed}. Repeated: {repeated}.\n{BOUNDARY}",
            all.len()
        ));
    }
    if !registry.is_valid() {
        note(
            "The log is BROKEN, so this list may be wrong. `exam registry verify` lists every break.",
        );
    }
    Ok(registry.verdict(false).exit_code())
}

fn row(sitting: &LoggedSitting) -> Vec<String> {
    let sealed = sitting.seats.iter().filter(|seat| seat.sheet.is_some()).count();
    let notes = [
        (sitting.repeats > 0).then(|| format!("repeated: try {}", sitting.repeats + 1)),
        (sitting.attempts > 1).then(|| format!("{} beacon attempts", sitting.attempts)),
        sitting.request.is_none().then(|| "another tool's".into()),
        (sitting.log.0 > 1).then(|| format!("in log {}", sitting.log.0)),
    ];
    vec![
        sitting.entry.to_string(),
        iso_time(sitting.declared_ms - sitting.declared_ms % 1000),
        sitting.name.clone(),
        sitting.k.to_string(),
        format!("{sealed}/{}", sitting.seats.len()),
        sitting.state.to_string(),
        notes.into_iter().flatten().collect::<Vec<_>>().join(", "),
    ]
}

#[derive(clap::Args)]
#[command(after_help = ASSURANCE_EXAMPLES)]
pub struct AssuranceArgs {
    #[command(flatten)]
    place: PlaceArgs,
    /// Verify the folders here (repeatable) [default: those in the store]
    #[arg(long, value_name = "PATH|URL")]
    folders: Vec<String>,
    #[command(flatten)]
    trust: TrustArgs,
    #[command(flatten)]
    bound: BoundArgs,
    #[command(flatten)]
    witnesses: WitnessArgs,
    /// Print the JSON on one line
    #[arg(long)]
    json: bool,
}

const ASSURANCE_EXAMPLES: &str = "\
Examples:
  exam registry assurance --trust operator.json --trust witness.json
  exam registry assurance https://example.org/exams --folders downloaded.zip

It exits 1 if integrity fails.";

pub async fn assurance(mut args: AssuranceArgs) -> anyhow::Result<u8> {
    let (store, witnesses) = (args.place.open()?, args.witnesses.open().await?);
    let verifier = args.trust.verifier()?;
    let registry = match Registry::read(&store, verifier.checker().trust(), &witnesses).await {
        Err(error @ Error::NoLog(_)) => {
            note(format_args!("warning: {error}"));
            None
        }
        read => Some(read?),
    };
    if args.folders.is_empty() {
        let name = args.place.name();
        let top = name.trim_end_matches('/').strip_suffix(REGISTRY_DIR);
        let top = top.filter(|top| top.is_empty() || top.ends_with('/'));
        args.folders.push(top.map_or(name, |top| if top.is_empty() { "." } else { top }).into());
    }
    let mut evidence = Evidence::default();
    let mut folders =
        Audit::new(args.bound.apply(verifier), Detail::Summary).run(&args.folders, None);
    while let Some(audited) = folders.next().await {
        if let Err(problem) = &audited.result {
            note(format_args!("warning: {}: {problem}", audited.folder));
        }
        evidence.add(&audited.result);
    }
    let assurance = evidence.assess(registry.as_ref());
    let write = if args.json { serde_json::to_string } else { serde_json::to_string_pretty };
    print(write(&assurance)?);
    Ok(assurance.verdict().exit_code())
}
