//! Each provider's request and reply bodies, as the marking rules read them. No I/O happens here.

#[cfg(test)]
mod tests;
#[rustfmt::skip]
mod v1;
mod validate;

pub use v1::{End, Fault, Reading, read_reply, request_body};
pub use validate::validate;
