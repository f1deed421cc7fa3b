//! Offline checks of each binder's proofs and of log proofs. Nothing here does I/O or reads a clock.

pub mod beacon;
mod binding;
pub mod bitgraph;
mod checker;
mod drand;
mod finding;
mod json;
pub mod local;
pub mod log;
mod loose;
pub mod merkle;
mod note;
pub mod proctor;
mod time;
mod trust;
mod vectors;
mod verdict;
mod x509;

pub use binding::{Binding, BindingPosition, Ceiling, EpochPosition, ExaminedProof};
pub use bitgraph::base::BlockHeader;
pub use checker::ProofChecker;
pub use finding::{
    AttestationFlaw, BeaconFlaw, BindingFlaw, BitgraphFlaw, CeilingFlaw, LogFlaw, Misorder,
    NonceRecordFlaw, ProofFinding, Unverified,
};
pub use json::{UniqueMembers, decode_text};
pub use loose::Explanation;
pub use time::{StampTime, iso_time};
pub use trust::{EpochEnd, Image, Trust, TrustError, TrustFile, TrustedProctor};
pub use vectors::vectors;
pub use verdict::Verdict;
