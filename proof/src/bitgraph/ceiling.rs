//! A ceiling or an hourly publication: from a proof to the data of a transaction on Base.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use exam_format::Digest;
use exam_format::limits::SMALL_FILE_BYTES;
use exam_format::merkle::leaf;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::base::{Hex, Write};
use crate::finding::{Result, require};
use crate::merkle::verify_inclusion;
use crate::{Binding, Ceiling, CeilingFlaw, EpochPosition, Trust, Unverified, json};

/// A block is stamped with the start of its two seconds.
const BLOCK_MS: i64 = 2000;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PerProof {
    proof_hash: Digest,
    leaf_index: u64,
    leaf_count: u64,
    merkle_path: Vec<Hex>,
    root: Hex,
    anchor: Option<PayloadWrite>,
}

#[derive(Deserialize)]
struct PayloadWrite {
    payload: Hex,
    #[serde(flatten)]
    write: Write,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Publication {
    epoch_id: Digest,
    counter: String,
    chain_hash_b64: Digest,
    leaf_index: u64,
    path: String,
    calldata: Hex,
    write: Write,
}

pub(crate) fn check(
    proof: &Binding,
    position: &EpochPosition,
    file: &[u8],
    trust: &Trust,
) -> Result<Ceiling> {
    require!(file.len() <= SMALL_FILE_BYTES, CeilingFlaw::TooLong);
    let file: Value = json::parse(file).map_err(CeilingFlaw::Unparsable)?;
    let ceiling = if file["version"] == "bitgraph-ceiling/1" {
        typed::<PerProof>(file)?.check(proof.proof_hash)?
    } else if file["format"] == "bitgraph-publication/1"
        && file["write"]["chain"].as_str().is_none_or(|chain| chain == "base")
    {
        typed::<Publication>(file)?.check(position)?
    } else {
        return Err(Unverified::CeilingFormat.into());
    };
    let is_known = trust.ceiling_writers.contains(&ceiling.writer);
    require!(is_known, Unverified::CeilingWriter(ceiling.writer));
    let (block_ms, proof_ms) = (ceiling.time_ms, proof.time_ms);
    require!(block_ms >= proof_ms - BLOCK_MS, Unverified::EarlyBlock { block_ms, proof_ms });
    Ok(ceiling)
}

impl PerProof {
    fn check(self, proof: Digest) -> Result<Ceiling> {
        let named = self.proof_hash;
        require!(named == proof, CeilingFlaw::OtherProof { named, proof });
        let path = self.merkle_path.iter().map(|hash| &hash.0[..]);
        let is_included = leads(proof, self.leaf_index, self.leaf_count, path, &self.root.0);
        require!(is_included, CeilingFlaw::BrokenPath);
        let PayloadWrite { payload: Hex(payload), write } =
            self.anchor.ok_or(Unverified::PendingCeiling)?;
        let has_root =
            payload.len() == 84 && payload[..4] == *b"BGC1" && payload[4..36] == self.root.0;
        require!(has_root, CeilingFlaw::OtherPayload);
        Ok(write.check(&payload)?)
    }
}

impl Publication {
    fn check(self, proof: &EpochPosition) -> Result<Ceiling, CeilingFlaw> {
        let named = (self.chain_hash_b64, self.epoch_id, self.counter);
        let own = (proof.chain_hash, proof.epoch, proof.counter.to_string());
        require!(named == own, CeilingFlaw::PublishesOtherProof);
        let data = &self.calldata.0;
        let has_length = matches!((data.get(4), data.len()), (Some(0), 121) | (Some(1), 153));
        require!(data.starts_with(b"BGH1") && has_length, CeilingFlaw::BadCalldata);
        let number =
            |bytes: &[u8]| bytes.iter().fold(0, |number, &byte| number << 8 | u64::from(byte));
        let (epoch, counts, leaves) =
            (&data[5..37], number(&data[37..45])..=number(&data[45..53]), number(&data[53..57]));
        let (root, key) = (&data[57..89], &data[121..]);
        let is_covered = epoch == proof.epoch.0 && counts.contains(&proof.counter);
        require!(is_covered && (key.is_empty() || key == proof.key.0), CeilingFlaw::NotCovered);
        let path =
            BASE64_STANDARD.decode(&self.path).map_err(|_| CeilingFlaw::BrokenPublicationPath)?;
        let is_included = leads(proof.chain_hash, self.leaf_index, leaves, path.chunks(32), root);
        require!(is_included, CeilingFlaw::BrokenPublicationPath);
        self.write.check(data)
    }
}

/// Whether the path leads from an entry to the root. Every hash must have 32 bytes.
fn leads<'a>(
    entry: Digest,
    index: u64,
    size: u64,
    path: impl Iterator<Item = &'a [u8]>,
    root: &[u8],
) -> bool {
    let digest = |bytes: &[u8]| bytes.try_into().ok().map(Digest);
    let hashes = path.map(digest).collect::<Option<Vec<_>>>().zip(digest(root));
    hashes.is_some_and(|(path, root)| verify_inclusion(leaf(&entry.0), index, size, &path, root))
}

fn typed<T: DeserializeOwned>(file: Value) -> Result<T, CeilingFlaw> {
    serde_json::from_value(file).map_err(|error| CeilingFlaw::Unparsable(json::brief(error)))
}
