//! One sitting's file in the record: what was accepted, under a code that only the key can make.

use std::sync::{Arc, OnceLock};

use exam_format::Digest;
use exam_verifier::{Accepted, RecordedSitting, Verification};
use hmac::{Hmac, KeyInit, Mac};
use serde::{Deserialize, Deserializer, Serialize};
use sha2::Sha256;

use super::stamp::Stamp;

const CODE_BYTES: usize = 32;

/// A loose folder, or a pack with all of its folders.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Entry {
    /// From the top of the store.
    pub path: String,
    /// Taken before it was verified.
    pub stamp: Stamp,
    pub folders: Vec<RecordedFolder>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct RecordedFolder {
    /// What follows the entry's path in the folder's name.
    pub within: String,
    pub sheet: Digest,
    pub opened_ms: i64,
    pub k: u32,
    pub sitting: SittingId,
    #[serde(deserialize_with = "bytes")]
    pub verification: Vec<u8>,
}

/// The digests of the request and of the paper.
pub(super) type SittingId = (Digest, Digest);

#[derive(Serialize, Deserialize)]
pub(super) struct Shared {
    pub id: SittingId,
    #[serde(deserialize_with = "bytes")]
    bytes: Vec<u8>,
    #[serde(skip)]
    parsed: OnceLock<Option<RecordedSitting>>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct SittingFile {
    pub shared: Vec<Arc<Shared>>,
    pub entries: Vec<Arc<Entry>>,
}

/// In one copy, where serde would go byte by byte.
fn bytes<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<u8>, D::Error> {
    <&[u8]>::deserialize(from).map(Vec::from)
}

impl Entry {
    pub fn replies(&self) -> u64 {
        self.folders.iter().map(|folder| u64::from(folder.k)).sum()
    }

    pub fn opened_ms(&self) -> i64 {
        self.folders.iter().map(|folder| folder.opened_ms).max().unwrap_or(i64::MIN)
    }
}

impl RecordedFolder {
    pub fn of(within: &str, found: &Verification) -> Option<Self> {
        let accepted = found.accepted()?;
        Some(Self {
            within: within.into(),
            sheet: accepted.sheet_digest(),
            opened_ms: accepted.a().time_ms,
            k: accepted.k(),
            sitting: (accepted.request_digest(), accepted.paper_digest()),
            verification: found.to_record()?,
        })
    }
}

impl Shared {
    pub fn of(id: SittingId, accepted: &Accepted) -> Self {
        Self { id, bytes: RecordedSitting::bytes_of(accepted), parsed: OnceLock::new() }
    }

    pub fn recall(&self, folder: &RecordedFolder) -> Option<Verification> {
        let sitting = self.parsed.get_or_init(|| RecordedSitting::parse(&self.bytes));
        sitting.as_ref()?.recall(&folder.verification)
    }
}

#[derive(Clone)]
pub(super) struct RecordKey(Hmac<Sha256>);

impl RecordKey {
    pub fn new(secret: &[u8]) -> Self {
        Self(Hmac::new_from_slice(secret).expect("HMAC takes a key of any length"))
    }

    pub fn derive(&self, purpose: &[u8]) -> Digest {
        Digest(self.0.clone().chain_update(purpose).finalize().into_bytes().into())
    }

    pub fn seal(&self, file: &SittingFile) -> Vec<u8> {
        let mut bytes = postcard::to_stdvec(file).expect("every length is known");
        let code = self.derive(&bytes);
        bytes.extend(code.0);
        bytes
    }

    /// Nothing is parsed unless this key sealed it.
    pub fn open(&self, sealed: &[u8]) -> Option<SittingFile> {
        let (bytes, code) = sealed.split_at(sealed.len().checked_sub(CODE_BYTES)?);
        self.0.clone().chain_update(bytes).verify_slice(code).ok()?;
        postcard::from_bytes(bytes).ok()
    }
}
