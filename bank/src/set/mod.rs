//! Hand-written question sets: the files that people save, and the form that a bank stores.

mod check;
mod file;
mod row;
#[cfg(test)]
mod tests;
#[rustfmt::skip]
pub mod v1;

pub use check::{SetReport, check_set};
pub use file::read_file;

use crate::Unit;

pub const UNIT: Unit = Unit { file: "set/v1.rs", source: include_bytes!("v1.rs") };
/// Where `generator.tar` keeps the sets that are stored in that form.
pub const DIRECTORY: &str = "sets/v1/";
