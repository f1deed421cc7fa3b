use std::path::PathBuf;

use exam_format::{BinderKind, Digest};
use exam_proof::ProofFinding;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum BindError {
    /// The request can never be bound: make one with the terms of the next attempt.
    #[error(
        "the time stamp did not come early enough before the drand round \
         (the lead is short, the network slow or this machine's clock behind)"
    )]
    TooLate,
    #[error(
        "BitGraph's epoch has ended since the request was bound, so the answers can no longer be proved to follow it. \
         `--binder beacon` has no epochs"
    )]
    EpochEnded,
    /// No host gave a reply that could be used. Trying again later may work.
    #[error(
        "the {binder} binder cannot bind: {problems}\n\
         Try again later, or start a sitting with `--binder local`. That needs no network, but it is \
         self-attested: a stranger has only your word that the questions were new"
    )]
    Unavailable { binder: BinderKind, problems: String },
    #[error("the local key {} {problem}", path.display())]
    Key { path: PathBuf, problem: String },
    #[error(
        "this sitting belongs to the local key {0}, which is not the one in EXAM_HOME. \
         Set EXAM_HOME to the directory that holds it, or start a new sitting"
    )]
    OtherKey(Digest),
    /// A bad `--binder-url` or lead.
    #[error("{0}")]
    Options(String),
    #[error("the proof cannot be used: the request names no round of this drand chain")]
    NoRound,
    #[error("the proof cannot be used: {0}")]
    Refused(#[from] ProofFinding),
}

pub(crate) type Result<T, E = BindError> = std::result::Result<T, E>;
