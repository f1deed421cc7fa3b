use exam_format::limits::SMALL_FILE_BYTES;
use exam_format::{BinderKind, Digest, ParseError};

use crate::time::StampTime;

/// What is wrong with a proof of any binder, or with a local one.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum BindingFlaw {
    #[error("the proof is longer than {SMALL_FILE_BYTES} bytes")]
    TooLong,
    #[error("the proof cannot be parsed: {0}")]
    NotJson(String),
    #[error("the proof cannot be parsed: it has no version")]
    NoVersion,
    #[error(
        "the proof is not in canonical form: it was reformatted or saved with a byte order mark"
    )]
    Reformatted,
    /// It is JSON, and does not have the shape that its version names.
    #[error("the proof {0}")]
    Misshapen(ParseError),
    #[error("the proof binds other bytes: their digest is {bound}, and the file's is {file}{}", if *.binder == BinderKind::Bitgraph { " (check 11)" } else { "" })]
    OtherBytes { binder: BinderKind, bound: Digest, file: Digest },
    #[error("the request names the {named} binder, and the proof is the {found} binder's")]
    OtherBinder { named: BinderKind, found: BinderKind },
    #[error("the proof is not signed with the key that the request names")]
    OtherKey { named: Digest, found: Digest },
    #[error("the request's proof has the form of a sheet's")]
    SheetProofAsA,
    #[error("the sheet's proof has the form of a request's")]
    RequestProofAsB,
    #[error("A is the {a} binder's, and B is the {b} binder's")]
    MixedBinders { a: BinderKind, b: BinderKind },
    #[error("A and B are signed with different keys")]
    MixedKeys { a: Digest, b: Digest },
    #[error("the local proof's signature does not verify")]
    BadLocalSignature,
}

/// Events that are in the wrong order.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Misorder {
    /// A local B signs the proof hash of its A, and it is not this one.
    #[error("B does not name this A as the proof before it")]
    FollowsAnother { a: Digest },
    #[error("B is dated before A")]
    DatedBefore { a_ms: i64, b_ms: i64 },
    #[error("B (BitGraph #{b}) was not bound after A (BitGraph #{a})")]
    CountedBefore { a: u64, b: u64 },
    #[error("B was stamped at {stamp}, before {a}")]
    SheetStampedEarly { stamp: StampTime, a: String },
    /// The round may have been public when the request was written.
    #[error("the request was stamped at {stamp}, too late for {round}")]
    RequestStampedLate { stamp: StampTime, round: String },
}
