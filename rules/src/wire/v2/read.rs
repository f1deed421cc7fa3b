//! How a reply ended, and what it used.

pub use crate::wire::v1::read;
