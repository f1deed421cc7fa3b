//! The log of declared sittings, and its witness.

mod assurance;
mod cosignatures;
mod error;
mod layout;
mod log;
mod problem;
mod reader;
mod registry;
mod rules;
mod segment;
mod sittings;
mod walk;
mod writer;

pub use assurance::{Assurance, Ceiling, Dimension, Evidence, Status};
pub use cosignatures::Cosignatures;
pub use error::Error;
pub use log::Log;
pub use problem::{Break, Problem};
pub use reader::Reader;
pub use registry::{BOUNDARY, Registry, Verified};
pub use sittings::{Seat, Sitting, State};
