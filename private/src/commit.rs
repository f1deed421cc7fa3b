//! The hashes and the commitments that all else is made of. Each use has a label of its own.

use std::ops::Sub;
use std::sync::LazyLock;

use curve25519_dalek::ristretto::{CompressedRistretto, RistrettoBasepointTable};
use curve25519_dalek::{RistrettoPoint, Scalar};
use exam_format::Digest;
use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest as _, Sha256, Sha512};

use crate::Flaw;

const DOMAIN: &[u8] = b"exam.private/1 ";

/// The second generator. It comes from a hash, so nobody knows its logarithm.
pub static J: LazyLock<RistrettoBasepointTable> = LazyLock::new(|| {
    RistrettoBasepointTable::create(&RistrettoPoint::from_uniform_bytes(&wide("generator", &[])))
});

/// A secret that follows from another, and says nothing of it.
pub fn derive(secret: Digest, label: &str, data: &[u8]) -> Digest {
    let mut mac = Hmac::<Sha256>::new_from_slice(&secret.0).expect("HMAC takes any key");
    [DOMAIN, label.as_bytes(), &[0], data].iter().for_each(|part| mac.update(part));
    Digest(mac.finalize().into_bytes().into())
}

pub fn derive_nth(secret: Digest, label: &str, number: u32) -> Digest {
    derive(secret, label, &number.to_be_bytes())
}

pub fn salted(label: &str, salt: Digest, data: &[u8]) -> Digest {
    Digest::of_parts(&[DOMAIN, label.as_bytes(), &[0], &salt.0, data])
}

pub fn hash(label: &str, data: &[u8]) -> Digest {
    Digest::of_parts(&[DOMAIN, label.as_bytes(), &[0], data])
}

pub fn scalar(label: &str, data: &[u8]) -> Scalar {
    Scalar::from_bytes_mod_order_wide(&wide(label, data))
}

fn wide(label: &str, data: &[u8]) -> [u8; 64] {
    Sha512::digest([DOMAIN, label.as_bytes(), &[0], data].concat()).into()
}

pub fn point(encoded: &Digest) -> Result<RistrettoPoint, Flaw> {
    CompressedRistretto(encoded.0).decompress().ok_or(Flaw::NoPoint)
}

/// What a Pedersen commitment holds.
#[derive(Clone, Copy)]
pub struct Committed {
    pub(crate) value: Scalar,
    pub(crate) blind: Scalar,
}

impl Committed {
    pub fn new(value: Scalar, salt: Digest) -> Self {
        Self { value, blind: scalar("blind", &salt.0) }
    }

    /// 0 for an answer that is claimed right, as a right answer's difference from its key is.
    pub fn mark(is_right: bool, salt: Digest) -> Self {
        Self::new(u8::from(!is_right).into(), salt)
    }

    pub fn is_zero(&self) -> bool {
        self.value == Scalar::ZERO
    }

    pub fn point(&self) -> RistrettoPoint {
        RistrettoPoint::mul_base(&self.value) + &*J * &self.blind
    }

    pub fn encoded(&self) -> Digest {
        Digest(self.point().compress().0)
    }
}

impl Sub for Committed {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { value: self.value - other.value, blind: self.blind - other.blind }
    }
}
