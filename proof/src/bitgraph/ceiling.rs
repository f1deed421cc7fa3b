//! A ceiling or an hourly publication: from a proof to the data of a transaction on Base.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use exam_format::Digest;
use exam_format::limits::SMALL_FILE_BYTES;
use exam_format::merkle::leaf;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::base::{Hex, Write};
use crate::finding::require;
use crate::merkle::verify_inclusion;
use crate::{Binding, Ceiling, CeilingFlaw, EpochPosition, ProofFinding, Trust, Unverified, json};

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
) -> Result<Ceiling, ProofFinding> {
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
    fn check(self, proof_hash: Digest) -> Result<Ceiling, ProofFinding> {
        require!(
            self.proof_hash == proof_hash,
            CeilingFlaw::OtherProof { named: self.proof_hash, proof: proof_hash }
        );
        let path: Option<Vec<_>> = self.merkle_path.iter().map(|hash| digest(&hash.0)).collect();
        require!(
            path.zip(digest(&self.root.0)).is_some_and(|(path, root)| {
                verify_inclusion(leaf(&proof_hash.0), self.leaf_index, self.leaf_count, &path, root)
            }),
            CeilingFlaw::BrokenPath
        );
        let PayloadWrite { payload: Hex(payload), write } =
            self.anchor.ok_or(Unverified::PendingCeiling)?;
        require!(
            payload.len() == 84 && payload[..4] == *b"BGC1" && payload[4..36] == self.root.0,
            CeilingFlaw::OtherPayload
        );
        Ok(write.check(&payload)?)
    }
}

impl Publication {
    fn check(self, proof: &EpochPosition) -> Result<Ceiling, CeilingFlaw> {
        require!(
            (self.chain_hash_b64, self.epoch_id, self.counter)
                == (proof.chain_hash, proof.epoch, proof.counter.to_string()),
            CeilingFlaw::PublishesOtherProof
        );
        let data = &self.calldata.0;
        require!(
            data.starts_with(b"BGH1")
                && matches!((data.get(4), data.len()), (Some(0), 121) | (Some(1), 153)),
            CeilingFlaw::BadCalldata
        );
        let number =
            |bytes: &[u8]| bytes.iter().fold(0, |number, &byte| number << 8 | u64::from(byte));
        let (epoch, counts, leaves) =
            (&data[5..37], number(&data[37..45])..=number(&data[45..53]), number(&data[53..57]));
        let (root, key) = (&data[57..89], &data[121..]);
        require!(
            epoch == proof.epoch.0
                && counts.contains(&proof.counter)
                && (key.is_empty() || key == proof.key.0),
            CeilingFlaw::NotCovered
        );
        let path: Option<Vec<_>> = BASE64_STANDARD
            .decode(&self.path)
            .ok()
            .and_then(|path| path.chunks(32).map(digest).collect());
        require!(
            path.zip(digest(root)).is_some_and(|(path, root)| {
                verify_inclusion(leaf(&proof.chain_hash.0), self.leaf_index, leaves, &path, root)
            }),
            CeilingFlaw::BrokenPublicationPath
        );
        self.write.check(data)
    }
}

fn digest(bytes: &[u8]) -> Option<Digest> {
    bytes.try_into().ok().map(Digest)
}

fn typed<T: DeserializeOwned>(file: Value) -> Result<T, CeilingFlaw> {
    serde_json::from_value(file).map_err(|error| CeilingFlaw::Unparsable(json::brief(error)))
}
