//! `exam proof`

use std::path::{Path, PathBuf};

use anyhow::ensure;
use exam_format::limits::SMALL_FILE_BYTES;
use exam_format::text::printable;
use exam_proof::{BindingPosition, Ceiling, Explanation, ProofChecker, ProofFinding, iso_time};
use exam_verifier::{Verdict, damage};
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

    let report = Report::of(&checker, &proof, artifact.as_deref(), ceiling.as_deref());
    if args.json {
        common::print(report.to_json());
    } else {
        report.print();
    }
    Ok(report.verdict.exit_code())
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

struct Report {
    verdict: Verdict,
    reason: Option<String>,
    /// Absent if the proof itself is wrong or cannot be read.
    found: Option<Explanation>,
    artifact_checked: bool,
    ceiling: Option<Result<Ceiling, ProofFinding>>,
}

impl Report {
    fn of(
        checker: &ProofChecker,
        proof: &[u8],
        artifact: Option<&[u8]>,
        ceiling: Option<&[u8]>,
    ) -> Self {
        let found = checker.explain(proof, artifact);
        let ceiling = found.as_ref().ok().zip(ceiling).map(|(found, file)| match &found.binding {
            Some(binding) => checker.check_ceiling(binding, file),
            None => Err(ProofFinding::Unknown(format!("{} has no ceiling", found.subject))),
        });
        let (verdict, reason) = match (&found, &ceiling) {
            (Err(ProofFinding::Unknown(reason)), _) => (Verdict::NoEvidence, Some(reason.clone())),
            (Err(wrong), _) => (
                Verdict::Reject,
                Some(format!("{wrong}{}", innocent_cause(checker, proof, artifact))),
            ),
            (_, Some(Err(wrong @ ProofFinding::Wrong(_)))) => {
                (Verdict::Reject, Some(wrong.to_string()))
            }
            (Ok(Explanation { unknown: Some(reason), .. }), _) => {
                (Verdict::NoEvidence, Some(reason.clone()))
            }
            (Ok(_), _) => (Verdict::Accept, None),
        };
        Self {
            verdict,
            reason,
            artifact_checked: found.is_ok() && artifact.is_some(),
            found: found.ok(),
            ceiling,
        }
    }

    fn is_self_attested(&self) -> bool {
        let binding = self.found.as_ref().and_then(|found| found.binding.as_ref());
        binding.is_some_and(|binding| matches!(binding.position, BindingPosition::Local { .. }))
    }

    fn print(&self) {
        let own = if self.verdict == Verdict::Accept && self.is_self_attested() {
            " (self-attested)"
        } else {
            ""
        };
        let subject = self.reason.as_ref().or(self.found.as_ref().map(|found| &found.subject));
        common::print(format_args!(
            "{}{own}: {}",
            self.verdict.name(),
            printable(subject.map_or("", String::as_str))
        ));
        let Some(found) = &self.found else { return };
        let line = |name: &str, value: &str| {
            common::print(format_args!("  {name:<16}{}", printable(value)))
        };
        if let Some(binding) = &found.binding {
            line("proof hash", &binding.proof_hash.to_string());
            line("digest", &binding.digest.to_string());
            if binding.has_nonce() {
                line("nonce", &binding.nonce.to_string());
            }
        }
        if found.binds_a_file {
            line(
                "artifact",
                if self.artifact_checked {
                    "matches"
                } else {
                    "not checked; give it with --artifact"
                },
            );
        }
        for (name, value) in &found.facts {
            line(name, value);
        }
        match &self.ceiling {
            Some(Ok(ceiling)) => line("ceiling", &ceiling.to_string()),
            Some(Err(ProofFinding::Unknown(reason))) => {
                line("ceiling", &format!("unchecked: {reason}"))
            }
            _ => {}
        }
        if self.verdict == Verdict::Accept {
            line("you trust", &found.trusts);
        }
    }

    fn to_json(&self) -> Value {
        let mut object = json!({
            "verdict": self.verdict,
            "reason": self.reason,
            "artifactChecked": self.artifact_checked,
            "selfAttested": self.is_self_attested(),
            "ceiling": self.ceiling.as_ref().map(ceiling_json),
        });
        let Some(found) = &self.found else { return object };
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
}

/// What an editor or a checkout did to the proof or, if that is sound, to the artifact.
fn innocent_cause(checker: &ProofChecker, proof: &[u8], artifact: Option<&[u8]>) -> &'static str {
    let is_sound = |proof: &[u8]| checker.explain(proof, None).is_ok();
    match artifact.filter(|_| is_sound(proof)) {
        Some(artifact) => damage(artifact, |mended| checker.explain(proof, Some(mended)).is_ok()),
        None => damage(proof, is_sound),
    }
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
        Err(ProofFinding::Unknown(reason)) => json!({ "state": "UNCHECKED", "detail": reason }),
        Err(wrong) => json!({ "state": "FAIL", "detail": wrong.to_string() }),
    }
}
