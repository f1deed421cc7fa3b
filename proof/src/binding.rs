//! What checking a proof gives.

use exam_format::{BinderKind, Digest};

use crate::{ProofFinding, Unverified, iso_time};

/// What a reader wants to know of a proof, as names and values.
pub(crate) type Facts = Vec<(String, String)>;

/// A digest that a binder has tied to a moment.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Binding {
    /// The proof's identity.
    pub proof_hash: Digest,
    /// What is bound.
    pub digest: Digest,
    /// A's seeds the paper. B's means nothing.
    pub nonce: Digest,
    /// Milliseconds since 1970. For a beacon's A it is the time of the round.
    pub time_ms: i64,
    /// The moment as a noun phrase with its time: "drand quicknet round 5 (2023-08-23T15:09:39Z)".
    pub moment: String,
    /// Whom the reader is trusting, as a noun phrase.
    pub trusts: String,

    pub facts: Facts,
    pub position: BindingPosition,
}

/// What orders a binding among others of its binder.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum BindingPosition {
    /// B follows the proof hash of A, and A follows nothing.
    Local {
        key: Digest,
        follows: Option<Digest>,
    },
    Bitgraph(EpochPosition),
    /// A: a stamp and then a drand round.
    Round {
        chain_hash: String,
        round: u64,
    },
    /// B: a stamp alone.
    Stamp,
}

/// Where a BitGraph proof stands among others. Counts compare only within one epoch and chain.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct EpochPosition {
    pub epoch: Digest,
    pub chain: String,
    /// The nonce's count.
    pub slot_counter: u64,
    /// The digest's count, which names the proof.
    pub counter: u64,
    pub key: Digest,
    pub chain_hash: Digest,
}

impl EpochPosition {
    pub fn shares_epoch(&self, other: &Self) -> bool {
        (self.epoch, &self.chain) == (other.epoch, &other.chain)
    }
}

impl Binding {
    /// The local and beacon binders draw none for a sheet.
    pub fn has_nonce(&self) -> bool {
        use BindingPosition::{Local, Stamp};
        !matches!(self.position, Local { follows: Some(_), .. } | Stamp)
    }

    pub fn kind(&self) -> BinderKind {
        match self.position {
            BindingPosition::Local { .. } => BinderKind::Local,
            BindingPosition::Bitgraph(_) => BinderKind::Bitgraph,
            BindingPosition::Round { .. } | BindingPosition::Stamp => BinderKind::Beacon,
        }
    }
}

/// A proof in which nothing is wrong, whether or not it is trusted.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ExaminedProof {
    pub binding: Binding,
    /// Why it is no evidence. The binding is then good only for finding contradictions.
    pub unknown: Option<Unverified>,
}

impl ExaminedProof {
    pub fn trusted(self) -> Result<Binding, ProofFinding> {
        self.unknown.map_or(Ok(self.binding), |cause| Err(cause.into()))
    }
}

/// A Base block that holds a proof. Only Base can confirm that the header is one of its own.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Ceiling {
    pub block_number: u64,
    /// `0x` and lowercase hex, as are the next two.
    pub block_hash: String,
    pub transaction_hash: String,
    pub writer: String,
    pub time_ms: i64,
}

impl std::fmt::Display for Ceiling {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { block_number, block_hash, time_ms, .. } = self;
        write!(f, "Base block {block_number} at {}, hash {block_hash}. ", iso_time(*time_ms))?;
        f.write_str("Only Base can confirm the header: compare this hash with the chain")
    }
}

pub(crate) fn facts<const N: usize>(pairs: [(&str, String); N]) -> Facts {
    pairs.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}
