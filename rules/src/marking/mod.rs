//! From the text of a reply to an outcome.

pub mod v1;
