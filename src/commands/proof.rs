//! `exam proof`

use std::path::{Path, PathBuf};

use anyhow::ensure;
use exam_format::limits::SMALL_FILE_BYTES;
use exam_proof::{BindingPosition, Ceiling, ProofChecker, ProofFinding, iso_time};
use exam_verifier::{ProofVerification, Verdict};
use serde_json::{Value, json};

use crate::common::{self, TrustArgs};

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A proof of any binder, an RFC 3161 time stamp, or a drand round
    #[arg(value_name = "PROOF")]
    proof: PathBuf,
    /// The file that it should bind
    #[arg(long, value_name = "FILE")]
    artifact: Option<PathBuf>,
    /// A Base ceiling or hourly publication that should cover it
    #[arg(long, value_name = "FILE")]
    ceiling: Option<PathBuf>,
    #[command(flatten)]
    trust: TrustArgs,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

const EXAMPLES: &str = "\
Examples:
  exam proof NAME.exam/request/proof.json --artifact NAME.exam/request/request.json
  exam proof NAME.exam/answers/proof.json --ceiling NAME.exam/answers/base-ceiling/ceiling.json

Exit codes: 0 ACCEPT, 1 REJECT, 2 NO-EVIDENCE, 3 error.";

pub fn run(args: Args) -> anyhow::Result<u8> {
    let checker = ProofChecker::uncached(args.trust.load()?);
    let proof = read_small(&args.proof)?;
    let artifact = args.artifact.as_deref().map(|path| read(path, u64::MAX)).transpose()?;
    let ceiling = args.ceiling.as_deref().map(read_small).transpose()?;

    let checked = ProofVerification::of(&checker, &proof, artifact.as_deref(), ceiling.as_deref());
    common::show(args.json, to_json(&checked), describe(&checked));
    Ok(checked.verdict().exit_code())
}

/// Reads one byte past the limit, so that the checker sees the excess.
fn read_small(path: &Path) -> anyhow::Result<Vec<u8>> {
    read(path, SMALL_FILE_BYTES as u64 + 1)
}

fn read(path: &Path, most: u64) -> anyhow::Result<Vec<u8>> {
    ensure!(
        !path.is_dir(),
        "{} is a folder: name a file, or check the folder with `exam verify`",
        path.display()
    );
    common::read_at_most(path, most)
}

fn describe(checked: &ProofVerification) -> Vec<String> {
    let verdict = checked.verdict();
    let accepted = verdict == Verdict::Accept;
    let own = if accepted && checked.is_self_attested() { " (self-attested)" } else { "" };
    let subject = checked.reason().or(checked.found.as_ref().map(|found| found.subject.clone()));
    let mut lines = vec![format!("{verdict}{own}: {}", subject.unwrap_or_default())];
    let Some(found) = &checked.found else { return lines };
    let mut line = |name: &str, value: &str| lines.push(format!("  {name:<16}{value}"));
    if let Some(binding) = &found.binding {
        line("proof hash", &binding.proof_hash.to_string());
        line("digest", &binding.digest.to_string());
        if binding.has_nonce() {
            line("nonce", &binding.nonce.to_string());
        }
    }
    match (found.binds_a_file, checked.artifact_checked) {
        (true, true) => line("artifact", "matches"),
        (true, false) => line("artifact", "not checked; give it with --artifact"),
        (false, _) => {}
    }
    found.facts.iter().for_each(|(name, value)| line(name, value));
    match &checked.ceiling {
        Some(Ok(ceiling)) => line("ceiling", &ceiling.to_string()),
        Some(Err(ProofFinding::Unknown(why))) => line("ceiling", &format!("unchecked: {why}")),
        _ => {}
    }
    if accepted {
        line("you trust", &found.trusts);
    }
    lines
}

fn to_json(checked: &ProofVerification) -> Value {
    let mut object = json!({
        "verdict": checked.verdict(),
        "reason": checked.reason(),
        "artifactChecked": checked.artifact_checked,
        "selfAttested": checked.is_self_attested(),
        "ceiling": checked.ceiling.as_ref().map(ceiling_json),
    });
    let Some(found) = &checked.found else { return object };
    object["subject"] = json!(found.subject);
    object["timeMs"] = json!(found.time_ms);
    object["time"] = json!(iso_time(found.time_ms));
    object["trusts"] = json!(found.trusts);
    object["facts"] = found.facts.iter().cloned().collect();
    let Some(binding) = &found.binding else { return object };
    object["binder"] = json!(binding.kind());
    object["proofHashB64"] = json!(binding.proof_hash);
    object["digestB64"] = json!(binding.digest);
    object["nonceB64"] = json!(binding.has_nonce().then_some(binding.nonce));
    if let BindingPosition::Bitgraph(position) = &binding.position {
        object["epochId"] = json!(position.epoch);
        object["chainId"] = json!(position.chain);
        object["slotCounter"] = json!(position.slot_counter.to_string());
        object["counter"] = json!(position.counter.to_string());
        object["chainHashB64"] = json!(position.chain_hash);
    }
    object
}

fn ceiling_json(ceiling: &Result<Ceiling, ProofFinding>) -> Value {
    match ceiling {
        Ok(ceiling) => json!({
            "state": "PASS",
            "detail": ceiling.to_string(),
            "blockNumber": ceiling.block_number,
            "blockHash": ceiling.block_hash,
            "blockTime": iso_time(ceiling.time_ms),
            "txHash": ceiling.transaction_hash,
            "writer": ceiling.writer,
        }),
        Err(ProofFinding::Unknown(reason)) => {
            json!({ "state": "UNCHECKED", "detail": reason.to_string() })
        }
        Err(wrong) => json!({ "state": "FAIL", "detail": wrong.to_string() }),
    }
}
