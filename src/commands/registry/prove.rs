//! `exam registry prove` and `exam registry attach`

use std::path::Path;

use anyhow::{Context, anyhow};
use exam_format::text::printable;
use exam_proof::Verdict;
use exam_proof::log::Checkpoint;
use exam_registry::LogReader;
use exam_transport::Store;

use super::args::{PlaceArgs, WitnessArgs};
use super::files;
use crate::common::{StoreArgs, note, print};
use crate::exit::UsageError;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, group = clap::ArgGroup::new("what").required(true))]
pub struct Args {
    #[command(flatten)]
    place: PlaceArgs,
    /// Prove that this entry, counted from 0, is in the log
    #[arg(long, group = "what", value_name = "N")]
    entry: Option<u64>,
    /// Prove that the log begins with an earlier checkpoint: its file, or its size
    #[arg(long, group = "what", value_name = "FILE|SIZE")]
    since: Option<String>,
    /// Which log, if several keys have written to the store
    #[arg(long, default_value_t = 1, value_name = "N")]
    number: usize,
}

const EXAMPLES: &str = "\
Examples:
  exam registry prove --entry 7 > entry-7.proof
  exam registry prove https://example.org/exams --since saved-checkpoint > grown.proof
  exam registry verify entry-7.proof --trust operator.json";

pub async fn run(args: Args) -> anyhow::Result<u8> {
    let mut logs = LogReader::open_all(&args.place.open()?).await?;
    let out_of_range = UsageError(format!("--number must be from 1 to {} here", logs.len()));
    let log =
        args.number.checked_sub(1).and_then(|place| logs.get_mut(place)).ok_or(out_of_range)?;
    let head = log.head().await?;
    let Some(since) = args.since else {
        print(log.prove(args.entry.unwrap_or_default(), &head).await?.to_string().trim_end());
        return Ok(0);
    };
    let old = match since.parse() {
        Ok(size) if !Path::new(&since).is_file() => log.checkpoint_at(size).await?,
        _ => {
            let text = files::tidy(&files::read(Path::new(&since))?);
            text.parse::<Checkpoint>()
                .map_err(|problem| anyhow!("cannot use {since}: {problem}"))?
        }
    };
    let Some(proof) = log.prove_growth(&old, &head).await? else {
        note(
            "There is no proof: this log does not begin with that checkpoint. It was cut or rewritten, or is another log.",
        );
        return Ok(Verdict::Reject.exit_code());
    };
    print(proof.to_string().trim_end());
    Ok(0)
}

#[derive(clap::Args)]
#[command(after_help = ATTACH_EXAMPLES)]
pub struct AttachArgs {
    /// Sealed .exam folders, on disk or in a bucket
    #[arg(required = true, value_name = "FOLDER")]
    folders: Vec<String>,
    #[command(flatten)]
    witnesses: WitnessArgs,
    #[command(flatten)]
    store: StoreArgs,
}

const ATTACH_EXAMPLES: &str = "\
Examples:
  exam registry attach nightly/2027-01-02/*.exam --witness https://witness.example.net

It rewrites only registry/proofs.json, which no binder has bound.";

pub async fn attach(args: AttachArgs) -> anyhow::Result<u8> {
    let witnesses = args.witnesses.open().await?;
    let mut logs = LogReader::open_all(&args.store.open()?).await?;
    for place in &args.folders {
        let folder = Store::open(place)?;
        let mut attached = None;
        for log in &mut logs {
            if attached.is_none() {
                attached = log.attach(&folder, &witnesses).await?;
            }
        }
        let name = printable(&folder.locate(""));
        let count = attached.with_context(|| {
            format!("the log does not have the sheet of {name}: give its --store")
        })?;
        print(format_args!("{name}: cosigned checkpoints attached: {count}"));
    }
    Ok(0)
}
