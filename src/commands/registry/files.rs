//! `exam registry verify FILE`: a Palimpsest chain, a proof or a stamp.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use anyhow::{Context, bail, ensure};
use exam_format::limits;
use exam_proof::log::{Consistency, Inclusion, LogFact};
use exam_proof::{LogFlaw, Verdict};
use exam_registry::anchor::{AnchorStatus, OtsProof};
use exam_registry::palimpsest;
use exam_transport::Store;
use serde_json::json;

use super::anchor::explain;
use crate::common::{TrustArgs, read_at_most, show};
use crate::exit::UsageError;

/// Room for the proof of the largest entry.
const FILE_BYTES: usize = 16 * limits::SMALL_FILE_BYTES;
const DOWNLOAD_BYTES: usize = 1 << 30;

const UNTRUSTED: &str = "The key is not trusted, so this shows only that the holder of that key signed it: anyone can sign a \
    rewritten log with a key of their own. Give --trust with the output of the operator's `exam key`.";

pub async fn palimpsest(name: &str, json: bool) -> anyhow::Result<u8> {
    let shown = exam_transport::without_secrets(name);
    let chain = match name.rsplit_once('/').filter(|_| exam_audit::is_url(name)) {
        Some((above, file)) => {
            let file = Store::open(above)?.get_at_most(file, DOWNLOAD_BYTES).await?;
            palimpsest::verify(&file.with_context(|| format!("{shown} does not exist"))?[..])
        }
        None => File::open(name).and_then(|file| palimpsest::verify(BufReader::new(file))),
    };
    let chain = chain.with_context(|| format!("cannot read {shown}"))?;
    let palimpsest::PalimpsestChain { entries, head, root, problems } = &chain;
    let valid = chain.verdict() == Verdict::Accept;
    let state = if valid { "intact" } else { "BROKEN" };
    let mut lines = vec![format!("{shown}: {state}, a Palimpsest chain of {entries} entries")];
    lines.extend(problems.iter().map(|problem| format!("  {problem}")));
    lines.extend([format!("  head {head}"), format!("  root {root}")]);
    lines.push("Such a chain is unsigned and its times are its author's word. Anyone can cut or reseal it, so compare the size and the head with published ones.".into());
    let object = json!({"valid": valid, "format": "palimpsest", "entries": entries, "head": head, "root": root, "problems": problems});
    show(json, object, lines);
    Ok(chain.verdict().exit_code())
}

pub fn read(path: &Path) -> anyhow::Result<Vec<u8>> {
    let file = read_at_most(path, FILE_BYTES as u64 + 1)?;
    ensure!(
        file.len() <= FILE_BYTES,
        "{} is larger than the limit of {FILE_BYTES} bytes",
        path.display()
    );
    Ok(file)
}

/// A proof or a checkpoint, however an editor or a shell saved it.
pub fn tidy(file: &[u8]) -> String {
    format!("{}\n", exam_proof::decode_text(file).replace("\r\n", "\n").trim())
}

pub fn key_line(trusted: bool) -> &'static str {
    if trusted { "The key is trusted." } else { UNTRUSTED }
}

pub fn proof_or_stamp(
    path: &Path,
    artifact: Option<&Path>,
    trusted: &TrustArgs,
    json: bool,
) -> anyhow::Result<u8> {
    let file = read(path)?;
    if OtsProof::is_one(&file) {
        return stamp(&file, artifact.unwrap_or(&path.with_extension("")), json);
    }
    let (text, trust) = (tidy(&file), trusted.load()?);
    let malformed = |cause| Err(LogFlaw::Malformed(cause).into());
    let checked = if text.starts_with(Inclusion::HEADER) {
        match text.parse::<Inclusion>() {
            Ok(proof) => {
                let entry = artifact.map(read).transpose()?.or_else(|| proof.extra.clone());
                let advice = "this proof does not hold its entry: give it with --artifact";
                proof.check(&entry.ok_or_else(|| UsageError(advice.into()))?, &trust)
            }
            Err(cause) => malformed(cause),
        }
    } else if text.starts_with(Consistency::HEADER) {
        text.parse().map_or_else(malformed, |proof: Consistency| proof.check(&trust))
    } else {
        bail!(
            "{} is not a log's directory, a proof, a .ots stamp or a .jsonl Palimpsest chain",
            path.display()
        );
    };
    let verdict = match checked {
        Ok(fact) => {
            let LogFact { sentence, checkpoint, trusted: is_trusted } = &fact;
            let (origin, size) = (checkpoint.origin(), checkpoint.size());
            let object = json!({"valid": true, "trusted": is_trusted, "shows": sentence, "origin": origin, "entries": size, "root": checkpoint.root().to_hex()});
            let holds = format!("The proof holds for the log {origin} at {size} entries.");
            show(json, object, [holds, sentence.clone(), key_line(*is_trusted).into()]);
            fact.verdict(trusted.names_keys())
        }
        Err(finding) => {
            let state = if finding.verdict() == Verdict::Reject { "FAILS" } else { "is unchecked" };
            let line = format!("The proof {state}: {finding}.");
            show(json, json!({"valid": false, "reason": finding.to_string()}), [line]);
            finding.verdict()
        }
    };
    Ok(verdict.exit_code())
}

fn stamp(file: &[u8], stamped: &Path, json: bool) -> anyhow::Result<u8> {
    let bytes = read(stamped).context("give the stamped file with --artifact")?;
    let (verdict, stamp) = OtsProof::check(file, &bytes);
    match stamp {
        Ok(stamp) => {
            let (status, block) = (stamp.progress(), stamp.block());
            let line = format!("{}: {}", stamped.display(), explain(status, block.as_ref()));
            let calendars: Vec<_> = stamp.promises().into_iter().map(|it| it.calendar).collect();
            let object =
                json!({"valid": true, "status": status, "block": block, "calendars": calendars});
            show(json, object, [line]);
        }
        Err(flaw) => {
            let object =
                json!({"valid": false, "status": AnchorStatus::Failed, "reason": flaw.to_string()});
            show(json, object, [format!("The stamp FAILS: {flaw}.")]);
        }
    }
    Ok(verdict.exit_code())
}
