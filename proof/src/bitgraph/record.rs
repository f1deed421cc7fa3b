//! The signed parts of a `bitgraph/1` proof: checks 9 to 15.
//!
//! The proof stays untyped, since a struct would drop members that the signatures must cover.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use exam_format::Digest;
use exam_format::json::canonical;
use serde_json::Value;
use std::collections::BTreeMap;

use super::failed;
use crate::binding::require;
use crate::local::ed25519_signs;
use crate::{EpochPosition, ProofFinding};

/// Each member of the signed body, and where the proof keeps it.
const SIGNED_BODY: [(&str, &str); 10] = [
    ("version", "/version"),
    ("artifact", "/artifact"),
    ("commit", "/commit"),
    ("publicKeyB64", "/signer/publicKeyB64"),
    ("enforcement", "/environment/enforcement"),
    ("measurement", "/environment/measurement"),
    ("attestationFormat", "/environment/attestation/format"),
    ("attribution", "/attribution"),
    ("policy", "/policy"),
    ("actor", "/agency/actor"),
];
const SLOT_BODY: [&str; 7] =
    ["version", "nonceB64", "counter", "epochId", "publicKeyB64", "chainId", "time"];
const MOST_CHAIN_ID_BYTES: usize = 256;

pub(crate) struct BitgraphProof(pub(crate) Value);

pub(super) struct Body<'a> {
    members: BTreeMap<&'a str, &'a Value>,
    bytes: Vec<u8>,
    pub(super) hash: Digest,
    pub(super) proof_hash: Digest,
}

impl Body<'_> {
    pub(super) fn check_plain(&self) -> Result<(), ProofFinding> {
        fn is_ascii(text: &str) -> bool {
            text.bytes().all(|byte| (0x20..=0x7e).contains(&byte))
        }
        fn is_plain(value: &Value) -> bool {
            match value {
                Value::Bool(_) => true,
                Value::String(text) => is_ascii(text),
                Value::Object(members) => {
                    members.iter().all(|(key, value)| is_ascii(key) && is_plain(value))
                }
                _ => false,
            }
        }
        require!(
            self.members.values().copied().all(is_plain),
            "the signed body holds more than objects, booleans and printable ASCII (check 9)"
        );
        Ok(())
    }
}

impl BitgraphProof {
    pub(super) fn has(&self, path: &str) -> bool {
        self.0.pointer(path).is_some()
    }

    /// Empty unless it is a string.
    pub(super) fn text(&self, path: &str) -> &str {
        self.0.pointer(path).and_then(Value::as_str).unwrap_or_default()
    }

    pub(super) fn count(&self, path: &str) -> Option<u64> {
        let text = self.text(path);
        text.parse().ok().filter(|_| !text.starts_with(['0', '+']))
    }

    fn signs(&self, key_path: &str, message: &[u8], signature_path: &str) -> bool {
        self.text(key_path)
            .parse()
            .is_ok_and(|key| ed25519_signs(key, message, self.text(signature_path)))
    }

    pub(super) fn signed_body(&self) -> Body<'_> {
        let members: BTreeMap<_, _> = SIGNED_BODY
            .into_iter()
            .filter_map(|(name, path)| Some((name, self.0.pointer(path)?)))
            .collect();
        let bytes = canonical(&members);
        let hash = Digest::of(&bytes);
        let mut identity = members.clone();
        identity.retain(|name, _| !matches!(*name, "actor" | "policy"));
        let proof_hash =
            if identity.len() == members.len() { hash } else { Digest::of(canonical(&identity)) };
        Body { members, bytes, hash, proof_hash }
    }

    fn chain_hash(&self) -> Digest {
        let added = ["proofHash", "ethereum", "metadata"];
        let members = self.0.as_object().into_iter().flatten();
        let kept: BTreeMap<_, _> =
            members.filter(|(name, _)| !added.contains(&name.as_str())).collect();
        Digest::of(canonical(&kept))
    }

    /// Checks 10 and 12 to 14, which hold for every image.
    pub(super) fn check_signatures(&self, body: &Body<'_>) -> Result<(), ProofFinding> {
        require!(
            self.text("/artifact/hashAlg") == "sha256",
            "the proof's hashAlg is not sha256 (check 10)"
        );
        require!(
            matches!(self.text("/environment/enforcement"), "stub" | "hw-key" | "measured-tee"),
            "the proof's enforcement is of no known kind (check 10)"
        );
        let (key, signature) = ("/signer/publicKeyB64", "/signer/signatureB64");
        for path in
            ["/artifact/digestB64", "/commit/nonceB64", key, signature, "/environment/measurement"]
        {
            require!(!self.text(path).is_empty(), "the proof has no {path} (check 10)");
        }
        require!(
            self.signs(key, &body.bytes, signature),
            "the proof's signature does not verify (check 12)"
        );
        if let Some(record) = self.0.get("slotAllocation") {
            self.check_nonce_record(record)
                .map_err(|problem| failed(13, format!("the nonce record {problem}")))?;
        }
        if let Some(atomic) = self.0.pointer("/commit/atomic") {
            require!(*atomic == true, "commit.atomic is not true (check 14)");
            require!(self.has("/slotAllocation"), "an atomic proof has no nonce record (check 14)");
            let next = self.count("/commit/slotCounter").and_then(|count| count.checked_add(1));
            require!(
                next == self.count("/commit/counter"),
                "the digest's count does not follow the nonce's (check 14)"
            );
        }
        Ok(())
    }

    fn check_nonce_record(&self, record: &Value) -> Result<(), String> {
        if record["version"] != "bitgraph/slot/1" {
            return Err("has the wrong version".into());
        }
        let present = SLOT_BODY.into_iter().filter_map(|name| Some((name, record.get(name)?)));
        let body: BTreeMap<_, _> =
            present.filter(|(name, value)| !(*name == "chainId" && *value == "")).collect();
        let body = canonical(&body);
        if !self.signs("/slotAllocation/publicKeyB64", &body, "/slotAllocation/signatureB64") {
            return Err("has a signature that does not verify".into());
        }
        if BASE64_STANDARD.encode(Digest::of(body).0) != self.text("/commit/slotHashB64") {
            return Err("is not the one that commit.slotHashB64 names".into());
        }
        for (name, path) in [
            ("nonceB64", "/commit/nonceB64"),
            ("counter", "/commit/slotCounter"),
            ("publicKeyB64", "/signer/publicKeyB64"),
            ("epochId", "/commit/epochId"),
        ] {
            if record[name] != self.text(path) {
                return Err(format!("has another {name} than {path}"));
            }
        }
        match (self.count("/commit/slotCounter"), self.count("/commit/counter")) {
            (Some(nonce), Some(digest)) if nonce < digest => Ok(()),
            _ => Err("has no count that is below the digest's".into()),
        }
    }

    /// What the exam asks beyond BitGraph's own verifier.
    pub(super) fn check_exam_form(&self) -> Result<(), ProofFinding> {
        require!(self.has("/commit/atomic"), "the proof is not in the atomic form (check 14)");
        require!(
            self.text("/environment/enforcement") == "measured-tee",
            "the proof's enforcement is not measured-tee (check 15)"
        );
        require!(
            self.text("/slotAllocation/chainId") == self.text("/commit/chainId"),
            "the nonce record and the commit name different chains (check 15)"
        );
        for path in ["/agency", "/policy", "/attribution"] {
            require!(
                !self.has(path),
                "the proof has {path}, which an accepted image never writes (check 15)"
            );
        }
        Ok(())
    }

    /// The digest, the nonce and the position.
    pub(super) fn read(&self) -> Result<(Digest, Digest, EpochPosition), ProofFinding> {
        let digest = |path| {
            self.text(path)
                .parse()
                .map_err(|_| failed(15, format!("{path} is not 32 bytes in base64")))
        };
        let count =
            |path| self.count(path).ok_or_else(|| failed(15, format!("{path} is not a count")));
        let chain = self.text("/commit/chainId");
        require!(chain.len() <= MOST_CHAIN_ID_BYTES, "the chain's name is too long (check 15)");
        let position = EpochPosition {
            epoch: digest("/commit/epochId")?,
            chain: chain.to_owned(),
            slot_counter: count("/commit/slotCounter")?,
            counter: count("/commit/counter")?,
            key: digest("/signer/publicKeyB64")?,
            chain_hash: self.chain_hash(),
        };
        Ok((digest("/artifact/digestB64")?, digest("/commit/nonceB64")?, position))
    }
}
