//! The versions of the draw.

#[cfg(test)]
mod tests;
#[rustfmt::skip]
pub mod v1;

use crate::Unit;

/// What `bank.json` calls the draw.
pub const VERSION: &str = "draw/1";
pub(crate) const UNIT: Unit = Unit { file: "draw/v1.rs", source: include_bytes!("v1.rs") };
