//! Each message ends with the number that SPEC.md gives its check.

use exam_format::Digest;
use exam_format::limits::SMALL_FILE_BYTES;

use crate::iso_time;

/// What is wrong with a BitGraph proof. A `&'static str` is a member's JSON pointer.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum BitgraphFlaw {
    /// Without the second flaw, a missing attestation is only unverified.
    #[error("the proof has no AWS Nitro attestation (check 1), and {0}")]
    UnattestedAnd(Box<Self>),
    #[error("the attestation cannot be read: {0} (check 1)")]
    Attestation(#[from] AttestationFlaw),
    #[error("{0} (check 2)")]
    UnreadableLeaf(String),
    #[error("the attestation's signature does not verify (check 2)")]
    BadAttestationSignature,
    #[error("the attestation has no certificate chain (check 3)")]
    NoChain,
    #[error("the attestation's certificate chain is too long (check 3)")]
    ChainTooLong { issuers: usize },
    #[error("{0} (check 3)")]
    UnreadableIssuer(String),
    #[error("an issuer in the attestation's chain may not sign certificates (check 3)")]
    IssuerMayNotSign,
    #[error("the attestation's certificate chain does not verify: {0} (check 3)")]
    BrokenChain(String),
    #[error("the certificate {name:?} is not valid at the attested time, {} (check 5)", iso_time(*.time_ms))]
    LapsedCertificate { name: String, time_ms: i64 },
    #[error("the proof's measurement is not the attested PCR0 (check 6)")]
    OtherMeasurement { stated: String, attested: String },
    #[error(
        "the attestation's user_data is not the hash of the signed body: the proof was changed or signed again (check 7)"
    )]
    ChangedBody,
    #[error("the signed body holds more than objects, booleans and printable ASCII (check 9)")]
    NotPlain,
    #[error("the proof's hashAlg is not sha256 (check 10)")]
    OtherHash,
    #[error("the proof's enforcement is of no known kind (check 10)")]
    UnknownEnforcement,
    #[error("the proof has no {0} (check 10)")]
    MissingMember(&'static str),
    #[error("the proof's signature does not verify (check 12)")]
    BadSignature,
    #[error("the nonce record {0} (check 13)")]
    NonceRecord(#[from] NonceRecordFlaw),
    #[error("commit.atomic is not true (check 14)")]
    AtomicNotTrue,
    #[error("an atomic proof has no nonce record (check 14)")]
    NoNonceRecord,
    #[error("the digest's count does not follow the nonce's (check 14)")]
    CountsApart,
    #[error("the proof is not in the atomic form (check 14)")]
    NotAtomic,
    #[error("the proof's enforcement is not measured-tee (check 15)")]
    NotMeasured,
    #[error("the nonce record and the commit name different chains (check 15)")]
    MixedChains,
    #[error("the proof has {0}, which an accepted image never writes (check 15)")]
    ForbiddenMember(&'static str),
    #[error("{0} is not 32 bytes in base64 (check 15)")]
    NotADigest(&'static str),
    #[error("{0} is not a count (check 15)")]
    NotACount(&'static str),
    #[error("the chain's name is too long (check 15)")]
    ChainNameTooLong,
    #[error("A and B name one epoch but have different keys")]
    MixedKeys { a: Digest, b: Digest },
}

/// Why an attestation document cannot be decoded.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum AttestationFlaw {
    #[error("it is longer than {most} characters")]
    TooLong { most: usize },
    #[error("it is not base64")]
    NotBase64,
    #[error("it is not CBOR")]
    NotCbor,
    #[error("bytes trail a CBOR item")]
    TrailingBytes,
    #[error("it is not an untagged COSE_Sign1")]
    NotCose,
    #[error("its headers say something other than ES384")]
    NotEs384,
    #[error("a CBOR map has another type")]
    NotAMap,
    #[error("a CBOR key has the wrong type")]
    BadKey,
    #[error("a CBOR key is repeated")]
    RepeatedKey,
    #[error("it has no {0}")]
    Missing(&'static str),
    #[error("a member that holds bytes has another type")]
    NotBytes,
    #[error("its digest is not SHA384")]
    NotSha384,
    #[error("its cabundle is not an array")]
    BadBundle,
    #[error("its timestamp is not a time")]
    BadTime,
}

/// What is wrong with `slotAllocation`, the record of the nonce.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum NonceRecordFlaw {
    #[error("has the wrong version")]
    OtherVersion,
    #[error("has a signature that does not verify")]
    BadSignature,
    #[error("is not the one that commit.slotHashB64 names")]
    NotTheOneNamed,
    #[error("has another {member} than {from}")]
    Differs { member: &'static str, from: &'static str },
    #[error("has no count that is below the digest's")]
    NotEarlier,
}

/// What is wrong with a ceiling, an hourly publication, or the transaction that holds one.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum CeilingFlaw {
    #[error("the ceiling is longer than {SMALL_FILE_BYTES} bytes (ceiling check 1)")]
    TooLong,
    #[error("the ceiling cannot be parsed: {0} (ceiling check 1)")]
    Unparsable(String),
    #[error("the ceiling is of another proof (ceiling check 2)")]
    OtherProof { named: Digest, proof: Digest },
    #[error("the publication is of another proof (ceiling check 2)")]
    PublishesOtherProof,
    #[error("the ceiling's Merkle path does not lead from the proof to its root (ceiling check 3)")]
    BrokenPath,
    #[error(
        "the publication's Merkle path does not lead from the proof to its root (ceiling check 3)"
    )]
    BrokenPublicationPath,
    #[error("the ceiling's payload does not carry its root (ceiling check 5)")]
    OtherPayload,
    #[error("the publication's calldata is malformed (ceiling check 5)")]
    BadCalldata,
    #[error(
        "the publication's calldata does not cover the proof's epoch, count and key (ceiling check 5)"
    )]
    NotCovered,
    #[error("the transaction is malformed or badly signed (ceiling check 6)")]
    BadTransaction,
    #[error("the transaction is not from its writer to itself (ceiling check 7)")]
    NotToItself,
    #[error("the transaction is not on Base mainnet (ceiling check 7)")]
    NotOnBase,
    #[error("the transaction does not carry the root (ceiling check 7)")]
    OtherData,
    #[error("txHash is not the transaction's hash (ceiling check 7)")]
    OtherTransactionHash,
    #[error("blockHash is not the hash of a block header (ceiling check 8)")]
    OtherBlockHash,
    #[error("the block's number or time is not its header's (ceiling check 8)")]
    OtherNumberOrTime,
    #[error("the transaction is not in the block (ceiling check 9)")]
    NotInBlock,
    #[error("the block's time does not fit Base's schedule (ceiling check 10)")]
    OffSchedule { block: u64, seconds: u64 },
}
