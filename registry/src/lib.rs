//! The log of declared sittings, and its witness.

pub mod anchor;
mod cosignatures;
mod error;
mod exact_json;
mod external;
mod layout;
mod log;
pub mod palimpsest;
mod problem;
mod reader;
mod registry;
mod rows;
mod rules;
mod segment;
mod sittings;
mod walk;
mod witness;
mod writer;

pub use cosignatures::Cosignatures;
pub use error::Error;
pub use external::SubmissionError;
pub use log::Log;
pub use problem::{Breach, Break, ChainDefect, Defect, LogDamage, Problem, SegmentFlaw};
pub use reader::LogReader;
pub use registry::{BOUNDARY, Registry, VerifiedLog};
pub use rows::Rows;
pub use sittings::{LogNumber, LoggedModel, LoggedSitting, LoggedState};
pub use witness::{Observation, Witness};

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::with_cases(64) }
}
