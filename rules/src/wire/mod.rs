//! Each provider's request and reply bodies, as the marking rules read them. No I/O happens here.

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
    "+F4VK9dyMptnzmXDd/AnS5Ee1j8hymSu/hYWkyDTTXc=".parse().expect("it is a digest")
}
