//! `exam registry verify FILE`: a Palimpsest chain, a proof or a stamp.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use anyhow::{Context, bail, ensure};
use exam_format::{Digest, limits};
use exam_proof::ProofFinding;
use exam_proof::log::{Checkpoint, Consistency, Inclusion};
use exam_registry::anchor::{AnchorStatus, OtsProof};
use exam_registry::palimpsest;
use exam_transport::Store;
use serde_json::{Value, json};

use super::verify::{Args, UNTRUSTED};
use crate::UsageError;
use crate::common::{print, print_lines, read_at_most};

/// Room for the proof of the largest entry.
const FILE_BYTES: usize = 16 * limits::SMALL_FILE_BYTES;
const DOWNLOAD_BYTES: usize = 1 << 30;

fn show(json: bool, object: Value, lines: impl IntoIterator<Item = String>) {
    if json { print(object) } else { print_lines(lines) }
}

pub async fn palimpsest(name: &str, json: bool) -> anyhow::Result<u8> {
    let shown = exam_transport::without_secrets(name);
    let context = || format!("cannot read {shown}");
    let chain = match name.rsplit_once('/').filter(|_| exam_audit::is_url(name)) {
        Some((above, file)) => {
            let file = Store::open(above)?.get_at_most(file, DOWNLOAD_BYTES).await?;
            palimpsest::verify(&file.with_context(|| format!("{shown} does not exist"))?[..])
        }
        None => File::open(name).and_then(|file| palimpsest::verify(BufReader::new(file))),
    };
    let palimpsest::PalimpsestChain { entries, head, root, problems } =
        chain.with_context(context)?;
    let valid = problems.is_empty();
    let state = if valid { "intact" } else { "BROKEN" };
    let mut lines = vec![format!("{shown}: {state}, a Palimpsest chain of {entries} entries")];
    lines.extend(problems.iter().map(|problem| format!("  {problem}")));
    lines.extend([format!("  head {head}"), format!("  root {root}")]);
    lines.push("Such a chain is unsigned and its times are its author's word. Anyone can cut or reseal it, so compare the size and the head with published ones.".into());
    let object = json!({"valid": valid, "format": "palimpsest", "entries": entries, "head": head, "root": root, "problems": problems});
    show(json, object, lines);
    Ok(u8::from(!valid))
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

pub fn proof_or_stamp(path: &Path, args: &Args) -> anyhow::Result<u8> {
    let file = read(path)?;
    if OtsProof::is_one(&file) {
        return stamp(&file, args.artifact.as_ref().unwrap_or(&path.with_extension("")), args.json);
    }
    let (text, trust) = (tidy(&file), args.trust.load()?);
    let shown = if text.starts_with(Inclusion::HEADER) {
        match text.parse::<Inclusion>() {
            Ok(proof) => inclusion(proof, args.artifact.as_deref().map(read).transpose()?)?,
            Err(problem) => Err(problem),
        }
    } else if text.starts_with(Consistency::HEADER) {
        text.parse().and_then(consistency)
    } else {
        bail!(
            "{} is not a log's directory, a proof, a .ots stamp or a .jsonl Palimpsest chain",
            path.display()
        );
    };
    let checked = shown.map_err(|problem| ProofFinding::Wrong(problem.into())).and_then(
        |(claim, checkpoints)| {
            let signers = checkpoints.iter().map(|checkpoint| checkpoint.authenticate(&trust));
            let trusted =
                signers.collect::<Result<Vec<_>, _>>()?.into_iter().all(|trusted| trusted);
            Ok((claim, checkpoints[0].clone(), trusted))
        },
    );
    match checked {
        Ok((claim, checkpoint, trusted)) => {
            let (origin, size) = (checkpoint.origin(), checkpoint.size());
            let object = json!({"valid": true, "trusted": trusted, "shows": claim, "origin": origin, "entries": size, "root": checkpoint.root().to_hex()});
            let key = if trusted { "The key is trusted." } else { UNTRUSTED };
            show(
                args.json,
                object,
                [
                    format!("The proof holds for the log {origin} at {size} entries."),
                    claim,
                    key.into(),
                ],
            );
            Ok(args.exit_code(true, trusted))
        }
        Err(finding) => {
            let unknown = matches!(finding, ProofFinding::Unknown(_));
            let line =
                format!("The proof {}: {finding}.", if unknown { "is unchecked" } else { "FAILS" });
            show(args.json, json!({"valid": false, "reason": finding.to_string()}), [line]);
            Ok(if unknown { 2 } else { 1 })
        }
    }
}

/// What a proof shows if these checkpoints are signed. The newest comes first.
type Shown = Result<(String, Vec<Checkpoint>), &'static str>;

fn inclusion(proof: Inclusion, artifact: Option<Vec<u8>>) -> anyhow::Result<Shown> {
    let entry = artifact.or_else(|| proof.extra.clone());
    let entry = entry.ok_or_else(|| {
        UsageError("this proof does not hold its entry: give it with --artifact".into())
    })?;
    if !proof.holds_for(&entry) {
        return Ok(Err("the path does not lead from the entry to the checkpoint's root"));
    }
    Ok(Ok((
        format!("Entry {} is {}", proof.index, String::from_utf8_lossy(&entry)),
        vec![proof.checkpoint],
    )))
}

fn consistency(proof: Consistency) -> Shown {
    if !proof.holds() {
        return Err("the newer checkpoint does not begin with the older");
    }
    let claim = format!(
        "It begins with the {} entries under the root {}.",
        proof.old.size(),
        proof.old.root().to_hex()
    );
    Ok((claim, vec![proof.new, proof.old]))
}

fn stamp(file: &[u8], stamped: &Path, json: bool) -> anyhow::Result<u8> {
    let digest = Digest::of(read(stamped).context("give the stamped file with --artifact")?);
    let stamp = OtsProof::parse(file)
        .and_then(|it| if it.digest == digest { Ok(it) } else { Err("it stamps another file") });
    let stamp = match stamp {
        Ok(stamp) => stamp,
        Err(problem) => {
            let object = json!({"valid": false, "status": AnchorStatus::Failed, "reason": problem});
            show(json, object, [format!("The stamp FAILS: {problem}.")]);
            return Ok(1);
        }
    };
    let (status, block) = (stamp.progress(), stamp.block());
    let line = format!("{}: {}", stamped.display(), super::anchor::explain(status, block.as_ref()));
    let calendars: Vec<_> = stamp.promises().into_iter().map(|promise| promise.calendar).collect();
    show(
        json,
        json!({"valid": true, "status": status, "block": block, "calendars": calendars}),
        [line],
    );
    Ok(if status == AnchorStatus::Attested { 0 } else { 2 })
}
