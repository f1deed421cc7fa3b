//! The signed parts of a `bitgraph/1` proof: checks 9 to 15.
//!
//! The proof stays untyped, since a struct would drop members that the signatures must cover.

use exam_format::Digest;
use exam_format::json::canonical;
use serde_json::Value;
use std::collections::BTreeMap;

use super::Slot;
use crate::finding::require;
use crate::local::ed25519_signs;
use crate::{BitgraphFlaw, EpochPosition, NonceRecordFlaw};

const ENFORCEMENT: &str = "/environment/enforcement";
/// Each member of the signed body, and where the proof keeps it.
const SIGNED_BODY: [(&str, &str); 10] = [
    ("version", "/version"),
    ("artifact", "/artifact"),
    ("commit", "/commit"),
    ("publicKeyB64", "/signer/publicKeyB64"),
    ("enforcement", ENFORCEMENT),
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
    pub(super) fn is_plain(&self) -> bool {
        self.members.values().copied().all(is_plain)
    }
}

fn is_plain(value: &Value) -> bool {
    let is_ascii = |text: &str| text.bytes().all(|byte| (0x20..=0x7e).contains(&byte));
    match value {
        Value::Bool(_) => true,
        Value::String(text) => is_ascii(text),
        Value::Object(members) => members.iter().all(|(key, it)| is_ascii(key) && is_plain(it)),
        _ => false,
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
        let signature = self.text(signature_path);
        self.text(key_path).parse().is_ok_and(|key| ed25519_signs(key, message, signature))
    }

    pub(super) fn signed_body(&self) -> Body<'_> {
        let member = |(name, path)| Some((name, self.0.pointer(path)?));
        let members: BTreeMap<_, _> = SIGNED_BODY.into_iter().filter_map(member).collect();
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
    pub(super) fn check_signatures(&self, body: &Body<'_>) -> Result<(), BitgraphFlaw> {
        require!(self.text("/artifact/hashAlg") == "sha256", BitgraphFlaw::OtherHash);
        let kinds = ["stub", "hw-key", "measured-tee"];
        require!(kinds.contains(&self.text(ENFORCEMENT)), BitgraphFlaw::UnknownEnforcement);
        let (key, signature) = ("/signer/publicKeyB64", "/signer/signatureB64");
        for path in
            ["/artifact/digestB64", "/commit/nonceB64", key, signature, "/environment/measurement"]
        {
            require!(!self.text(path).is_empty(), BitgraphFlaw::MissingMember(path));
        }
        require!(self.signs(key, &body.bytes, signature), BitgraphFlaw::BadSignature);
        if let Some(record) = self.0.get("slotAllocation") {
            self.check_nonce_record(record)?;
        }
        if let Some(atomic) = self.0.pointer("/commit/atomic") {
            require!(*atomic == true, BitgraphFlaw::AtomicNotTrue);
            require!(self.has("/slotAllocation"), BitgraphFlaw::NoNonceRecord);
            let next = self.count("/commit/slotCounter").and_then(|count| count.checked_add(1));
            require!(next == self.count("/commit/counter"), BitgraphFlaw::CountsApart);
        }
        Ok(())
    }

    fn check_nonce_record(&self, record: &Value) -> Result<(), NonceRecordFlaw> {
        require!(record["version"] == "bitgraph/slot/1", NonceRecordFlaw::OtherVersion);
        let present = SLOT_BODY.into_iter().filter_map(|name| Some((name, record.get(name)?)));
        let body: BTreeMap<_, _> =
            present.filter(|(name, value)| !(*name == "chainId" && *value == "")).collect();
        let body = canonical(&body);
        let is_signed =
            self.signs("/slotAllocation/publicKeyB64", &body, "/slotAllocation/signatureB64");
        require!(is_signed, NonceRecordFlaw::BadSignature);
        let named = self.text("/commit/slotHashB64");
        require!(Digest::of(body).to_string() == named, NonceRecordFlaw::NotTheOneNamed);
        for (member, from) in [
            ("nonceB64", "/commit/nonceB64"),
            ("counter", "/commit/slotCounter"),
            ("publicKeyB64", "/signer/publicKeyB64"),
            ("epochId", "/commit/epochId"),
        ] {
            require!(record[member] == self.text(from), NonceRecordFlaw::Differs { member, from });
        }
        match (self.count("/commit/slotCounter"), self.count("/commit/counter")) {
            (Some(nonce), Some(digest)) if nonce < digest => Ok(()),
            _ => Err(NonceRecordFlaw::NotEarlier),
        }
    }

    /// What the exam asks beyond BitGraph's own verifier.
    pub(super) fn check_exam_form(&self, slot: Slot) -> Result<(), BitgraphFlaw> {
        if slot == Slot::Held {
            require!(self.has("/slotAllocation"), BitgraphFlaw::NoNonceRecord);
            require!(self.text(ENFORCEMENT) == "measured-tee", BitgraphFlaw::NotMeasured);
            return Ok(());
        }
        require!(self.has("/commit/atomic"), BitgraphFlaw::NotAtomic);
        require!(self.text(ENFORCEMENT) == "measured-tee", BitgraphFlaw::NotMeasured);
        let is_one_chain = self.text("/slotAllocation/chainId") == self.text("/commit/chainId");
        require!(is_one_chain, BitgraphFlaw::MixedChains);
        for path in ["/agency", "/policy", "/attribution"] {
            require!(!self.has(path), BitgraphFlaw::ForbiddenMember(path));
        }
        Ok(())
    }

    /// The digest, the nonce and the position.
    pub(super) fn read(&self) -> Result<(Digest, Digest, EpochPosition), BitgraphFlaw> {
        let digest = |path| self.text(path).parse().map_err(|_| BitgraphFlaw::NotADigest(path));
        let count = |path| self.count(path).ok_or(BitgraphFlaw::NotACount(path));
        let chain = self.text("/commit/chainId");
        require!(chain.len() <= MOST_CHAIN_ID_BYTES, BitgraphFlaw::ChainNameTooLong);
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
