//! The hashes and signatures that a time stamp may use.

use aws_lc_rs::digest::{Algorithm as Hash, SHA256, SHA384, SHA512};
use der::asn1::ObjectIdentifier;
use rustls_pki_types::SignatureVerificationAlgorithm;
use webpki::aws_lc_rs::*;

use super::asn1::{Algorithm, SignerInfo, oid};
use crate::Unverified;

pub(super) const SHA256_ID: ObjectIdentifier = oid("2.16.840.1.101.3.4.2.1");
const SHA384_ID: ObjectIdentifier = oid("2.16.840.1.101.3.4.2.2");
const SHA512_ID: ObjectIdentifier = oid("2.16.840.1.101.3.4.2.3");
const BARE_RSA: ObjectIdentifier = oid("1.2.840.113549.1.1.1");
const RSA_SHA256: ObjectIdentifier = oid("1.2.840.113549.1.1.11");
const RSA_SHA384: ObjectIdentifier = oid("1.2.840.113549.1.1.12");
const RSA_SHA512: ObjectIdentifier = oid("1.2.840.113549.1.1.13");
const BARE_ECDSA: ObjectIdentifier = oid("1.2.840.10045.2.1");
const ECDSA_SHA256: ObjectIdentifier = oid("1.2.840.10045.4.3.2");
const ECDSA_SHA384: ObjectIdentifier = oid("1.2.840.10045.4.3.3");
const ECDSA_SHA512: ObjectIdentifier = oid("1.2.840.10045.4.3.4");

type Check = &'static dyn SignatureVerificationAlgorithm;

/// What may sign a certificate. It is not `webpki`'s own list, which an upgrade could shorten.
pub(super) static IN_A_PATH: &[Check] = &[
    ECDSA_P256_SHA256,
    ECDSA_P256_SHA384,
    ECDSA_P256_SHA512,
    ECDSA_P384_SHA256,
    ECDSA_P384_SHA384,
    ECDSA_P384_SHA512,
    ECDSA_P521_SHA256,
    ECDSA_P521_SHA384,
    ECDSA_P521_SHA512,
    ED25519,
    ML_DSA_44,
    ML_DSA_65,
    ML_DSA_87,
    RSA_PKCS1_2048_8192_SHA256,
    RSA_PKCS1_2048_8192_SHA384,
    RSA_PKCS1_2048_8192_SHA512,
    RSA_PKCS1_2048_8192_SHA256_ABSENT_PARAMS,
    RSA_PKCS1_2048_8192_SHA384_ABSENT_PARAMS,
    RSA_PKCS1_2048_8192_SHA512_ABSENT_PARAMS,
    RSA_PSS_2048_8192_SHA256_LEGACY_KEY,
    RSA_PSS_2048_8192_SHA384_LEGACY_KEY,
    RSA_PSS_2048_8192_SHA512_LEGACY_KEY,
];

pub(super) fn hash(algorithm: &Algorithm<'_>) -> Result<&'static Hash, Unverified> {
    match plain_id(algorithm)? {
        SHA256_ID => Ok(&SHA256),
        SHA384_ID => Ok(&SHA384),
        SHA512_ID => Ok(&SHA512),
        id => Err(Unverified::Algorithm(id)),
    }
}

/// The checks to try, one for each kind of key. A bare algorithm takes the signer's hash.
pub(super) fn signature(signer: &SignerInfo<'_>) -> Result<Vec<Check>, Unverified> {
    Ok(match (plain_id(&signer.signature_algorithm)?, signer.digest_algorithm.id) {
        (RSA_SHA256, _) | (BARE_RSA, SHA256_ID) => vec![RSA_PKCS1_2048_8192_SHA256],
        (RSA_SHA384, _) | (BARE_RSA, SHA384_ID) => vec![RSA_PKCS1_2048_8192_SHA384],
        (RSA_SHA512, _) | (BARE_RSA, SHA512_ID) => vec![RSA_PKCS1_2048_8192_SHA512],
        (ECDSA_SHA256, _) | (BARE_ECDSA, SHA256_ID) => {
            vec![ECDSA_P256_SHA256, ECDSA_P384_SHA256, ECDSA_P521_SHA256]
        }
        (ECDSA_SHA384, _) | (BARE_ECDSA, SHA384_ID) => {
            vec![ECDSA_P256_SHA384, ECDSA_P384_SHA384, ECDSA_P521_SHA384]
        }
        (ECDSA_SHA512, _) | (BARE_ECDSA, SHA512_ID) => {
            vec![ECDSA_P256_SHA512, ECDSA_P384_SHA512, ECDSA_P521_SHA512]
        }
        (id, _) => return Err(Unverified::Algorithm(id)),
    })
}

/// Only bare ECDSA may have parameters.
fn plain_id(&Algorithm { id, parameters }: &Algorithm<'_>) -> Result<ObjectIdentifier, Unverified> {
    let is_plain = id == BARE_ECDSA || parameters.is_none_or(|parameters| parameters.is_null());
    if is_plain { Ok(id) } else { Err(Unverified::Algorithm(id)) }
}
