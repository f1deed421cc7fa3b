//! Attestation documents under a chain of five certificates, shaped and renewed as AWS's are.

use std::ops::RangeInclusive;

use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{ECDSA_P384_SHA384_FIXED_SIGNING, EcdsaKeyPair};
use ciborium::Value;
use exam_format::Digest;
use rcgen::{BasicConstraints, CertificateParams};

use super::pki::{CENTURY, Certified, params};

const HOUR_MS: i64 = 3_600_000;
/// Each tier below the root: its name, lifetime and path length.
const TIERS: [(&str, i64, Option<u8>); 4] = [
    ("regional", 480 * HOUR_MS, Some(2)),
    ("zonal", 144 * HOUR_MS, Some(1)),
    ("instance", 24 * HOUR_MS, Some(0)),
    ("leaf", 3 * HOUR_MS, None),
];

/// The members of an attestation document, before it is signed.
pub type Document = Vec<(Value, Value)>;

pub(super) struct Nitro {
    pub(super) root: Certified,
    below: Vec<(Certified, RangeInclusive<i64>)>,
}

impl Nitro {
    pub(super) fn new() -> Self {
        let root = params("exam test enclave root", CENTURY, Some(BasicConstraints::Unconstrained));
        Self { root: Certified::issue(root, None), below: Vec::new() }
    }

    /// Keeps the first `kept` tiers, and issues the rest anew.
    pub(super) fn renew(
        &mut self,
        kept: usize,
        now_ms: i64,
        edit: impl Fn(&str, &mut CertificateParams),
    ) {
        self.below.truncate(kept);
        let start = now_ms - now_ms % 1000 - 3000;
        for (name, lifetime, path_length) in &TIERS[kept..] {
            let valid = start..=start + lifetime;
            let mut params = params(
                &format!("exam test {name}"),
                valid.clone(),
                path_length.map(BasicConstraints::Constrained),
            );
            edit(name, &mut params);
            let issuer = self.below.last().map_or(&self.root, |(above, _)| above);
            self.below.push((Certified::issue(params, Some(issuer)), valid));
        }
    }

    pub(super) fn attest(
        &mut self,
        now_ms: i64,
        pcr0: [u8; 48],
        user_data: Digest,
        edit: impl FnOnce(&mut Document),
    ) -> Vec<u8> {
        let valid = self.below.iter().take_while(|(_, valid)| valid.contains(&now_ms)).count();
        self.renew(valid, now_ms, |_, _| ());
        let ((leaf, _), issuers) = self.below.split_last().unwrap();
        let bundle = [&self.root].into_iter().chain(issuers.iter().map(|(issuer, _)| issuer));
        let pcr = |index: u8| {
            (index.into(), Value::Bytes(if index == 0 { pcr0.into() } else { vec![0; 48] }))
        };
        let members = [
            ("module_id", "i-test-enc0".into()),
            ("digest", "SHA384".into()),
            ("timestamp", now_ms.into()),
            ("pcrs", Value::Map((0..16).map(pcr).collect())),
            ("certificate", Value::Bytes(leaf.der.clone())),
            (
                "cabundle",
                Value::Array(bundle.map(|issuer| Value::Bytes(issuer.der.clone())).collect()),
            ),
            ("public_key", Value::Null),
            ("user_data", Value::Bytes(user_data.0.into())),
            ("nonce", Value::Null),
        ];
        let mut document: Document = members.map(|(name, value)| (name.into(), value)).into();
        edit(&mut document);

        let encoded = document.iter().flat_map(|(name, value)| [cbor(name), cbor(value)]).flatten();
        let indefinite_map =
            Value::Bytes([0xbf].into_iter().chain(encoded).chain([0xff]).collect());
        let es384 = Value::Bytes(vec![0xa1, 0x01, 0x38, 0x22]);
        let signed = Value::Array(vec![
            "Signature1".into(),
            es384.clone(),
            Value::Bytes(vec![]),
            indefinite_map.clone(),
        ]);
        let key =
            EcdsaKeyPair::from_pkcs8(&ECDSA_P384_SHA384_FIXED_SIGNING, leaf.key.serialized_der())
                .unwrap();
        let signature = key.sign(&SystemRandom::new(), &cbor(&signed)).unwrap();
        cbor(&Value::Array(vec![
            es384,
            Value::Map(vec![]),
            indefinite_map,
            signature.as_ref().into(),
        ]))
    }
}

fn cbor(value: &Value) -> Vec<u8> {
    let mut bytes = Vec::new();
    ciborium::into_writer(value, &mut bytes).unwrap();
    bytes
}
