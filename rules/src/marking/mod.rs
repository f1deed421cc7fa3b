//! From the text of a reply to an outcome.

pub mod v1;
pub mod v2;
