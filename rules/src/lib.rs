//! Each version of the rules: requests, replies and marking.

mod marking;
pub mod wire;

pub use marking::{CHECK_FAILED, HostError, Mark, Marker, VERSION, fences, runner, source_digest};
