//! `exam registry verify`

use std::path::{Path, PathBuf};

use exam_proof::{iso_time, log::Cosigned};
use exam_registry::{BOUNDARY, Registry, VerifiedLog};
use serde::Serialize;

use super::args::{PlaceArgs, WitnessArgs};
use super::files::{self, key_line};
use crate::common::{TrustArgs, show};
use crate::exit::UsageError;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    place: PlaceArgs,
    #[command(flatten)]
    trust: TrustArgs,
    #[command(flatten)]
    witnesses: WitnessArgs,
    /// The file that a stamp is of, or the entry of a proof that does not hold its own
    #[arg(long, value_name = "FILE")]
    artifact: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

const EXAMPLES: &str = "\
Examples:
  exam registry verify exam-registry --trust operator.json
  exam registry verify https://example.org/exams --witness https://witness.example.net
  exam registry verify entry-7.proof
  exam registry verify exam-registry/anchors/1/checkpoint.ots
  exam registry verify eval-registry.jsonl

Exit codes: 0 intact, 1 broken, 2 intact but under no key that --trust names (or a stamp that is pending), 3 error.";

/// The members of the first log stand at the top.
#[derive(Serialize)]
struct Printed<'a> {
    valid: bool,
    #[serde(flatten)]
    first: &'a VerifiedLog,
    others: &'a [VerifiedLog],
}

pub async fn run(args: Args) -> anyhow::Result<u8> {
    let name = args.place.name();
    let path = Path::new(name);
    let is_chain = name.to_ascii_lowercase().ends_with(".jsonl");
    if (is_chain || path.is_file()) && !args.witnesses.places.is_empty() {
        anyhow::bail!(UsageError("--witness needs a whole log: give its directory or URL".into()));
    }
    if is_chain {
        return files::palimpsest(name, args.json).await;
    }
    if path.is_file() {
        return files::proof_or_stamp(path, args.artifact.as_deref(), &args.trust, args.json);
    }
    let (trust, witnesses) = (args.trust.load()?, args.witnesses.open().await?);
    let registry = Registry::verify(&args.place.open()?, &trust, &witnesses).await?;
    let valid = registry.is_valid();
    let printed = Printed { valid, first: &registry.logs[0], others: &registry.logs[1..] };
    show(args.json, printed, registry.logs.iter().flat_map(describe).chain([BOUNDARY.into()]));
    Ok(registry.verdict(args.trust.names_keys()).exit_code())
}

fn describe(log: &VerifiedLog) -> Vec<String> {
    let state = if log.problems.is_empty() { "intact" } else { "BROKEN" };
    let mut lines = vec![format!("{}: {state}, {} entries", log.place, log.entries)];
    lines.extend(log.problems.iter().map(|problem| format!("  {problem}")));
    lines.extend(log.head.map(|head| format!("  head {}", head.to_hex())));
    lines.extend(log.root.map(|root| format!("  root {}", root.to_hex())));
    lines.extend(log.key.iter().map(|key| format!("  key  {key}")));
    lines.push(format!("  {}", key_line(log.trusted)));
    for Cosigned { witness, size, time_ms, .. } in &log.witnessed {
        lines.push(format!("  {witness} cosigned {size} entries at {}.", iso_time(*time_ms)));
    }
    if log.witnessed.is_empty() {
        lines.push("  No trusted witness has cosigned it, so the key's holder could have cut or rewritten it.".into());
    }
    lines
}
