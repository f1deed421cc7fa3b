//! Private sets: commitments, the opened sample and the proof of a score. Nothing here does I/O.
//!
//! SPEC.md has the claims and their argument. A model has reviewed them, and no cryptographer has.

mod bound;
mod commit;
mod compose;
pub mod count;
mod flaw;
mod leaves;
mod places;
mod sample;
mod set;
mod sheet;
mod stem;
mod tally;
#[cfg(test)]
mod tests;

pub use bound::lower_bound;
pub use commit::{Committed, point};
pub use compose::{Hiding, SetSummary, content_digest, make_private, secret_of};
pub use flaw::Flaw;
pub use leaves::Leaves;
pub use places::Places;
pub use sample::{Picks, check_sample, default_open};
pub use set::OwnedSet;
pub use sheet::{OwnedSheet, opens_reply};
pub use stem::{OpenedStem, question_digest};
pub use tally::{Reader, opens_receipt, receipt_commitment, tallied_differences};
