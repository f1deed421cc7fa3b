use der::asn1::ObjectIdentifier;
use exam_format::{Digest, ParseError};

use super::bitgraph::BitgraphFlaw;

/// Why a proof in which nothing is wrong is still no evidence. A trust file or a later release may
/// change that.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Unverified {
    #[error("the proof is in the format {0:?}, which this release does not read")]
    ProofFormat(String),
    #[error(
        "the local key {0} is not trusted; its owner can print a file for --trust with `exam key`"
    )]
    LocalKey(Digest),
    #[error("the time stamp uses the algorithm {0}, which this release does not check")]
    Algorithm(ObjectIdentifier),
    #[error("the time stamp leaves out its signer's certificate; --trust can add it")]
    NoSignerCertificate,
    #[error(
        "the time authority {0:?} has no valid chain to a trusted root; --trust can add its root"
    )]
    TimeAuthority(String),
    #[error("the drand chain {0} is not trusted; --trust can add it")]
    DrandChain(String),
    #[error("the proof has no AWS Nitro attestation (check 1)")]
    Unattested,
    #[error("the attestation's root, {0:?}, is not trusted; --trust can add it (check 4)")]
    EnclaveRoot(String),
    #[error("the enclave image {0} had been retired by the attested time (check 8)")]
    RetiredImage(String),
    #[error("the enclave image {0} is older than v12, the first that is accepted (check 8)")]
    EarlyImage(String),
    #[error(
        "the enclave image {pcr0} is not known; a newer release or --trust can add it (check 8)"
    )]
    Image { pcr0: String },
    /// An early image that a trust file lists wrote a form that is not the exam's.
    #[error(transparent)]
    EarlyForm(BitgraphFlaw),
    #[error("A and B lie in different epochs, whose counts cannot be compared")]
    MixedEpochs { a: Digest, b: Digest },
    #[error("only a BitGraph proof has a ceiling")]
    NotBitgraph,
    #[error("{subject} has no ceiling")]
    NotAProof { subject: String },
    #[error("the ceiling is in a form that this release does not read")]
    CeilingFormat,
    #[error("the ceiling is pending: it has not been written to Base")]
    PendingCeiling,
    #[error("the ceiling's writer, {0}, is not known; --trust can add it")]
    CeilingWriter(String),
    /// Base stamps blocks in the past while it catches up after a halt, so this shows no forgery.
    #[error("the ceiling's block is stamped before the attested time, so its time is withheld")]
    EarlyBlock { block_ms: i64, proof_ms: i64 },
    #[error("the key of the log {origin} is not trusted")]
    LogKey { origin: String },
    #[error("the file {0}")]
    LogProofsVersion(ParseError),
    #[error("the file is of an unknown form")]
    LogProofsFormat,
}
