//! The hashes and signatures that a time stamp may use.

use aws_lc_rs::digest::{Algorithm as Hash, SHA256, SHA384, SHA512};
use der::asn1::ObjectIdentifier;
use rustls_pki_types::SignatureVerificationAlgorithm;
use webpki::aws_lc_rs as checks;

use super::asn1::{Algorithm, oid};
use crate::{ProofFinding, Unverified};

pub(super) const SHA256_ID: ObjectIdentifier = oid("2.16.840.1.101.3.4.2.1");
const BARE_RSA: ObjectIdentifier = oid("1.2.840.113549.1.1.1");
const BARE_ECDSA: ObjectIdentifier = oid("1.2.840.10045.2.1");

type Checks = &'static [&'static dyn SignatureVerificationAlgorithm];

struct AlgorithmSuite {
    hash: (ObjectIdentifier, &'static Hash),
    rsa: (ObjectIdentifier, Checks),
    ecdsa: (ObjectIdentifier, Checks),
}

static SUITES: [AlgorithmSuite; 3] = [
    AlgorithmSuite {
        hash: (SHA256_ID, &SHA256),
        rsa: (oid("1.2.840.113549.1.1.11"), &[checks::RSA_PKCS1_2048_8192_SHA256]),
        ecdsa: (
            oid("1.2.840.10045.4.3.2"),
            &[checks::ECDSA_P256_SHA256, checks::ECDSA_P384_SHA256, checks::ECDSA_P521_SHA256],
        ),
    },
    AlgorithmSuite {
        hash: (oid("2.16.840.1.101.3.4.2.2"), &SHA384),
        rsa: (oid("1.2.840.113549.1.1.12"), &[checks::RSA_PKCS1_2048_8192_SHA384]),
        ecdsa: (
            oid("1.2.840.10045.4.3.3"),
            &[checks::ECDSA_P256_SHA384, checks::ECDSA_P384_SHA384, checks::ECDSA_P521_SHA384],
        ),
    },
    AlgorithmSuite {
        hash: (oid("2.16.840.1.101.3.4.2.3"), &SHA512),
        rsa: (oid("1.2.840.113549.1.1.13"), &[checks::RSA_PKCS1_2048_8192_SHA512]),
        ecdsa: (
            oid("1.2.840.10045.4.3.4"),
            &[checks::ECDSA_P256_SHA512, checks::ECDSA_P384_SHA512, checks::ECDSA_P521_SHA512],
        ),
    },
];

/// What may sign a certificate. It is not `webpki`'s own list, which an upgrade could shorten.
pub(super) static IN_A_PATH: Checks = &[
    checks::ECDSA_P256_SHA256,
    checks::ECDSA_P256_SHA384,
    checks::ECDSA_P256_SHA512,
    checks::ECDSA_P384_SHA256,
    checks::ECDSA_P384_SHA384,
    checks::ECDSA_P384_SHA512,
    checks::ECDSA_P521_SHA256,
    checks::ECDSA_P521_SHA384,
    checks::ECDSA_P521_SHA512,
    checks::ED25519,
    checks::ML_DSA_44,
    checks::ML_DSA_65,
    checks::ML_DSA_87,
    checks::RSA_PKCS1_2048_8192_SHA256,
    checks::RSA_PKCS1_2048_8192_SHA384,
    checks::RSA_PKCS1_2048_8192_SHA512,
    checks::RSA_PKCS1_2048_8192_SHA256_ABSENT_PARAMS,
    checks::RSA_PKCS1_2048_8192_SHA384_ABSENT_PARAMS,
    checks::RSA_PKCS1_2048_8192_SHA512_ABSENT_PARAMS,
    checks::RSA_PSS_2048_8192_SHA256_LEGACY_KEY,
    checks::RSA_PSS_2048_8192_SHA384_LEGACY_KEY,
    checks::RSA_PSS_2048_8192_SHA512_LEGACY_KEY,
];

pub(super) fn hash(algorithm: &Algorithm<'_>) -> Result<&'static Hash, ProofFinding> {
    SUITES
        .iter()
        .find(|suite| names(algorithm, suite.hash.0))
        .map(|suite| suite.hash.1)
        .ok_or_else(|| Unverified::Algorithm(algorithm.id).into())
}

/// The checks to try, one for each kind of key. A bare algorithm takes the signer's hash.
pub(super) fn signature(
    algorithm: &Algorithm<'_>,
    signers_hash: &Hash,
) -> Result<Checks, ProofFinding> {
    let found = SUITES.iter().find_map(|suite| {
        let is = |named, bare| {
            names(algorithm, named) || (names(algorithm, bare) && suite.hash.1 == signers_hash)
        };
        is(suite.rsa.0, BARE_RSA)
            .then_some(suite.rsa.1)
            .or(is(suite.ecdsa.0, BARE_ECDSA).then_some(suite.ecdsa.1))
    });
    found.ok_or_else(|| Unverified::Algorithm(algorithm.id).into())
}

fn names(algorithm: &Algorithm<'_>, id: ObjectIdentifier) -> bool {
    algorithm.id == id
        && (id == BARE_ECDSA || algorithm.parameters.is_none_or(|parameters| parameters.is_null()))
}
