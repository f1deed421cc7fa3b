//! Private sets. The owner's folder takes the usual steps and two more checks. The public one has
//! steps of its own.

mod claim;
mod json;
mod published;
mod sample;
mod steps;
mod tally;
mod whole;

pub(crate) use json::PublishedMembers;
pub use published::{OpenedQuestion, Published, Sampled};
