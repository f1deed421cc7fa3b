//! An AWS Nitro attestation document: checks 1 to 5.

use std::collections::BTreeMap;

use aws_lc_rs::signature::{ECDSA_P384_SHA384_FIXED, UnparsedPublicKey};
use base64::prelude::{BASE64_STANDARD, Engine as _};
use ciborium::Value;

use super::failed;
use crate::binding::require;
use crate::json::brief;
use crate::x509::{self, Path, Paths};
use crate::{ProofFinding, iso_time};

/// A real one takes about 6,000 characters.
const MOST_BASE64: usize = 1 << 16;
/// A real one has four, and `webpki` follows no longer path.
const MOST_ISSUERS: usize = 7;
const ES384_HEADER: [u8; 4] = [0xa1, 0x01, 0x38, 0x22];

pub(super) struct Attestation {
    pub(super) time_ms: i64,
    pub(super) pcr0: String,
    pub(super) user_data: Vec<u8>,
    /// Root first and leaf last.
    chain: Vec<Vec<u8>>,
    signed: Vec<u8>,
    signature: Vec<u8>,
}

impl Attestation {
    pub(super) fn decode(report_b64: &str) -> Result<Self, String> {
        if report_b64.len() > MOST_BASE64 {
            return Err(format!("it is longer than {MOST_BASE64} characters"));
        }
        let report = BASE64_STANDARD.decode(report_b64).map_err(|_| "it is not base64")?;
        let items =
            cbor(&report)?.into_array().ok().and_then(|items| <[Value; 4]>::try_from(items).ok());
        let Some(
            [
                Value::Bytes(protected),
                Value::Map(unprotected),
                Value::Bytes(payload),
                Value::Bytes(signature),
            ],
        ) = items
        else {
            return Err("it is not an untagged COSE_Sign1".into());
        };
        if protected != ES384_HEADER || !unprotected.is_empty() {
            return Err("its headers say something other than ES384".into());
        }

        let mut document = members(cbor(&payload)?, |key| key.into_text().ok())?;
        let mut take = |name: &str| document.remove(name).ok_or(format!("it has no {name}"));
        let bytes = |value: Value| {
            value.into_bytes().map_err(|_| "a member that holds bytes has another type")
        };
        if take("digest")?.as_text() != Some("SHA384") {
            return Err("its digest is not SHA384".into());
        }
        let time_ms = take("timestamp")?.as_integer().and_then(|ms| i64::try_from(ms).ok());
        let pcr0 = members(take("pcrs")?, |key| key.as_integer())?
            .remove(&0.into())
            .ok_or("it has no PCR0")?;
        let mut chain =
            take("cabundle")?.into_array().map_err(|_| "its cabundle is not an array")?;
        chain.push(take("certificate")?);

        let structure = [
            "Signature1".into(),
            Value::Bytes(protected),
            Value::Bytes(Vec::new()),
            Value::Bytes(payload),
        ];
        let mut signed = Vec::new();
        ciborium::into_writer(&Value::Array(structure.into()), &mut signed).map_err(brief)?;
        Ok(Self {
            time_ms: time_ms.filter(|ms| *ms >= 0).ok_or("its timestamp is not a time")?,
            pcr0: hex::encode(bytes(pcr0)?),
            user_data: bytes(take("user_data")?)?,
            chain: chain.into_iter().map(bytes).collect::<Result<_, _>>()?,
            signed,
            signature,
        })
    }

    /// Checks the document against its own root, and gives that root for the caller to judge.
    pub(super) fn verify(&self, paths: &Paths) -> Result<&[u8], ProofFinding> {
        let ders: Vec<&[u8]> = self.chain.iter().map(Vec::as_slice).collect();
        let (leaf_der, bundle) = ders.split_last().expect("the leaf was pushed");
        let leaf = x509::parse(leaf_der).map_err(|problem| failed(2, problem))?;
        let key = UnparsedPublicKey::new(
            &ECDSA_P384_SHA384_FIXED,
            &leaf.public_key().subject_public_key.data,
        );
        require!(
            key.verify(&self.signed, &self.signature).is_ok(),
            "the attestation's signature does not verify (check 2)"
        );

        let Some((root, intermediates)) = bundle.split_first() else {
            return Err(failed(3, "the attestation has no certificate chain"));
        };
        require!(
            bundle.len() <= MOST_ISSUERS,
            "the attestation's certificate chain is too long (check 3)"
        );
        let issuers: Vec<_> = bundle
            .iter()
            .map(|der| x509::parse(der))
            .collect::<Result<_, _>>()
            .map_err(|problem| failed(3, problem))?;
        require!(
            issuers.iter().all(x509::signs_certificates),
            "an issuer in the attestation's chain may not sign certificates (check 3)"
        );
        // Before the path, which would report a lapsed certificate as a broken chain.
        if let Some(lapsed) =
            issuers.iter().chain([&leaf]).find(|each| !x509::is_valid_at(each, self.time_ms))
        {
            let (name, time) = (x509::name(lapsed), iso_time(self.time_ms));
            return Err(failed(
                5,
                format!("the certificate {name:?} is not valid at the attested time, {time}"),
            ));
        }
        paths
            .verify(Path {
                root,
                intermediates,
                leaf: leaf_der,
                at_ms: self.time_ms,
                algorithms: &[webpki::aws_lc_rs::ECDSA_P384_SHA384],
                // Required only if present, and Nitro certificates have no extended key usage.
                usage: webpki::KeyUsage::client_auth(),
                accepts: &|used| used == intermediates,
            })
            .map_err(|error| {
                failed(
                    3,
                    format!(
                        "the attestation's certificate chain does not verify: {}",
                        brief(error)
                    ),
                )
            })?;
        Ok(root)
    }
}

fn cbor(mut bytes: &[u8]) -> Result<Value, String> {
    let value = ciborium::de::from_reader_with_recursion_limit(&mut bytes, 16)
        .map_err(|_| "it is not CBOR")?;
    if bytes.is_empty() { Ok(value) } else { Err("bytes trail a CBOR item".into()) }
}

fn members<K: Ord>(
    map: Value,
    key_of: fn(Value) -> Option<K>,
) -> Result<BTreeMap<K, Value>, String> {
    let mut members = BTreeMap::new();
    for (key, value) in map.into_map().map_err(|_| "a CBOR map has another type")? {
        if members.insert(key_of(key).ok_or("a CBOR key has the wrong type")?, value).is_some() {
            return Err("a CBOR key is repeated".into());
        }
    }
    Ok(members)
}
