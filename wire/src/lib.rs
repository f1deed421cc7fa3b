//! Each provider's request and reply bodies, as the marking rules read them. No I/O happens here.

pub mod providers;
#[cfg(test)]
mod tests;
#[rustfmt::skip]
mod v1;
mod validate;

use exam_format::Digest;
pub use v1::{End, Fault, Reading, read_reply, request_body};
pub use validate::validate;

/// The digest of the frozen source that writes requests and reads replies.
pub fn source_digest() -> Digest {
    Digest::of_parts(&[
        include_bytes!("v1/anthropic.rs"),
        include_bytes!("v1/chat.rs"),
        include_bytes!("v1/google.rs"),
        include_bytes!("v1/json.rs"),
        include_bytes!("v1/mod.rs"),
        include_bytes!("v1/responses.rs"),
    ])
}
