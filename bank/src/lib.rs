//! Derives papers from a bank and a nonce.
//!
//! [`Bank::compose`] makes a bank for a sitting and [`Bank::open`] reads one from a folder. A
//! [`Paper`] then draws any of its questions, with the right answer.

mod archive;
mod bank;
mod cases;
mod compose;
pub mod draw;
mod families;
mod paper;
mod papers;
pub mod script;
mod set;
mod shares;
#[cfg(test)]
mod tests;
mod vectors;

pub use bank::{Bank, OpenError};
pub use compose::{BankSpec, ComposeError, Part, PartSource};
pub use families::Family;
pub use paper::{DrawError, Paper};
pub use papers::Papers;
pub use set::{SetReport, check_set};
pub use vectors::vectors;

/// A frozen source file. A bank carries a copy, and opens only where the same one is compiled in.
#[derive(Debug)]
pub struct Unit {
    /// Its path in `generator.tar`, and under this crate's `src/`.
    pub file: &'static str,
    pub source: &'static [u8],
}
