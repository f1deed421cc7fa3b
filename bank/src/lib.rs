//! Derives papers from a bank and a nonce.
//!
//! [`Bank::compose`] makes a bank for a sitting and [`Bank::open`] reads one from a folder. A
//! [`Paper`] then draws any of its questions, with the right answer.

pub mod archive;
mod bank;
mod cases;
mod compose;
mod ladder;
mod paper;
mod papers;
mod private;
pub mod script;
pub mod set;
mod shares;
mod stored_set;
mod survey;
#[cfg(test)]
mod tests;
mod vectors;

pub use bank::{Bank, OpenError, family_name, is_reworded, level_of};
pub use cases::check_digits;
pub use compose::{BankSpec, ComposeError, Part, PartSource};
pub use exam_generators::draw;
pub use exam_generators::families::Family;
pub use ladder::Levels;
pub use paper::{DrawError, Paper};
pub use papers::Papers;
pub use survey::Survey;
pub use vectors::vectors;
