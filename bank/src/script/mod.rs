//! Families that an operator writes in JavaScript.

mod check;
mod load;
#[rustfmt::skip]
mod v1;

pub(crate) use check::rehearse;
pub use check::{Report, check};
pub use load::{id, is_script, load};
pub use v1::{Family, ScriptError};

use crate::Unit;

/// The frozen source that turns a script into questions.
pub const UNITS: &[Unit] = &[Unit { file: "script/v1.rs", source: include_bytes!("v1.rs") }];
