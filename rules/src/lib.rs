//! Each version of the rules: requests, replies and marking. No I/O happens here.
//!
//! What is frozen is behaviour. A released version's code may be mended, as long as no request body,
//! reading or mark changes; `scripts/compare-rules` checks that against the release itself.

mod fences;
mod mark;
mod marker;
mod marking;
mod reading;
mod table;
mod wire;

pub use fences::fences;
pub use mark::{CHECK_FAILED, Mark, MarkError};
pub use marker::Marker;
pub use marking::v2::plain::plain_key;
pub use marking::v2::refusal::REFUSAL_KAPPA;
pub use reading::{End, Reading, ReplyFault};
pub use table::Rules;
