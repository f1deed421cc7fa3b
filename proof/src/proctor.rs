//! The signature on a proctor's closing.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use ed25519_dalek::{Signer as _, SigningKey};
use exam_format::{Closing, Digest, Document};

use crate::local::ed25519_signs;

pub fn sign(closing: Closing, key: &SigningKey) -> Closing {
    let signature = BASE64_STANDARD.encode(key.sign(&signed_bytes(&closing)).to_bytes());
    Closing { signature: Some(signature), ..closing }
}

pub fn is_signed_by(closing: &Closing, key: Digest) -> bool {
    ed25519_signs(key, &signed_bytes(closing), closing.signature.as_deref().unwrap_or_default())
}

fn signed_bytes(closing: &Closing) -> Vec<u8> {
    Closing { signature: None, ..closing.clone() }.to_bytes()
}
