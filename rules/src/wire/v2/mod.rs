//! Version 2 of the request and reply bodies.

pub mod read;
pub mod write;
