//! The signature on a proctor's closing, and on its tally of a private sitting.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use ed25519_dalek::{Signer as _, SigningKey};
use exam_format::private::Tally;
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

pub fn sign_tally(tally: Tally, key: &SigningKey) -> Tally {
    let signature = key.sign(&unsigned(&tally)).to_bytes();
    Tally { signature: Some(BASE64_STANDARD.encode(signature)), ..tally }
}

pub fn is_tally_signed_by(tally: &Tally, key: Digest) -> bool {
    ed25519_signs(key, &unsigned(tally), tally.signature.as_deref().unwrap_or_default())
}

fn unsigned(tally: &Tally) -> Vec<u8> {
    Tally { signature: None, ..tally.clone() }.to_bytes()
}
