//! Offline checks of each binder's proofs and of log proofs. Nothing here does I/O or reads a clock.

pub mod beacon;
mod binding;
pub mod bitgraph;
mod checker;
mod drand;
mod json;
pub mod local;
pub mod log;
mod loose;
pub mod merkle;
mod note;
mod time;
mod trust;
mod vectors;
mod x509;

pub use binding::{Binding, BindingPosition, Ceiling, EpochPosition, ExaminedProof, ProofFinding};
pub use checker::ProofChecker;
pub use json::decode_text;
pub use loose::Explanation;
pub use time::iso_time;
pub use trust::{EpochEnd, Image, Trust, TrustError, TrustFile};
pub use vectors::vectors;
