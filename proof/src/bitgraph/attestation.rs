//! An AWS Nitro attestation document: checks 1 to 5.

use std::collections::BTreeMap;

use aws_lc_rs::signature::{ECDSA_P384_SHA384_FIXED, UnparsedPublicKey};
use base64::prelude::{BASE64_STANDARD, Engine as _};
use ciborium::Value::{self, Array, Bytes, Map};

use crate::finding::require;
use crate::json::brief;
use crate::x509::{self, Path, Paths};
use crate::{AttestationFlaw, BitgraphFlaw};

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
    pub(super) fn decode(report_b64: &str) -> Result<Self, AttestationFlaw> {
        require!(report_b64.len() <= MOST_BASE64, AttestationFlaw::TooLong { most: MOST_BASE64 });
        let report = BASE64_STANDARD.decode(report_b64).map_err(|_| AttestationFlaw::NotBase64)?;
        let items =
            cbor(&report)?.into_array().ok().and_then(|items| <[Value; 4]>::try_from(items).ok());
        let Some([Bytes(protected), Map(unprotected), Bytes(payload), Bytes(signature)]) = items
        else {
            return Err(AttestationFlaw::NotCose);
        };
        require!(protected == ES384_HEADER && unprotected.is_empty(), AttestationFlaw::NotEs384);

        let mut document = members(cbor(&payload)?, |key| key.into_text().ok())?;
        let mut take = |name| document.remove(name).ok_or(AttestationFlaw::Missing(name));
        let bytes = |value: Value| value.into_bytes().map_err(|_| AttestationFlaw::NotBytes);
        require!(take("digest")?.as_text() == Some("SHA384"), AttestationFlaw::NotSha384);
        let time_ms = take("timestamp")?.as_integer().and_then(|ms| i64::try_from(ms).ok());
        let pcr0 = members(take("pcrs")?, |key| key.as_integer())?
            .remove(&0.into())
            .ok_or(AttestationFlaw::Missing("PCR0"))?;
        let mut chain = take("cabundle")?.into_array().map_err(|_| AttestationFlaw::BadBundle)?;
        chain.push(take("certificate")?);

        let structure = ["Signature1".into(), Bytes(protected), Bytes(Vec::new()), Bytes(payload)];
        let mut signed = Vec::new();
        ciborium::into_writer(&Array(structure.into()), &mut signed)
            .expect("a vector takes any bytes");
        Ok(Self {
            time_ms: time_ms.filter(|ms| *ms >= 0).ok_or(AttestationFlaw::BadTime)?,
            pcr0: hex::encode(bytes(pcr0)?),
            user_data: bytes(take("user_data")?)?,
            chain: chain.into_iter().map(bytes).collect::<Result<_, _>>()?,
            signed,
            signature,
        })
    }

    /// Checks the document against its own root, and gives that root for the caller to judge.
    pub(super) fn verify(&self, paths: &Paths) -> Result<&[u8], BitgraphFlaw> {
        let ders: Vec<&[u8]> = self.chain.iter().map(Vec::as_slice).collect();
        let (leaf_der, bundle) = ders.split_last().expect("the leaf was pushed");
        let leaf = x509::parse(leaf_der).map_err(BitgraphFlaw::UnreadableLeaf)?;
        let key = &leaf.public_key().subject_public_key.data;
        let key = UnparsedPublicKey::new(&ECDSA_P384_SHA384_FIXED, key);
        key.verify(&self.signed, &self.signature)
            .map_err(|_| BitgraphFlaw::BadAttestationSignature)?;

        let (root, intermediates) = bundle.split_first().ok_or(BitgraphFlaw::NoChain)?;
        require!(
            bundle.len() <= MOST_ISSUERS,
            BitgraphFlaw::ChainTooLong { issuers: bundle.len() }
        );
        let issuers: Result<Vec<_>, _> = bundle.iter().map(|der| x509::parse(der)).collect();
        let issuers = issuers.map_err(BitgraphFlaw::UnreadableIssuer)?;
        require!(issuers.iter().all(x509::signs_certificates), BitgraphFlaw::IssuerMayNotSign);
        // Before the path, which would report a lapsed certificate as a broken chain.
        if let Some(lapsed) =
            issuers.iter().chain([&leaf]).find(|each| !x509::is_valid_at(each, self.time_ms))
        {
            let (name, time_ms) = (x509::name(lapsed), self.time_ms);
            return Err(BitgraphFlaw::LapsedCertificate { name, time_ms });
        }
        let path = Path {
            root,
            intermediates,
            leaf: leaf_der,
            at_ms: self.time_ms,
            algorithms: &[webpki::aws_lc_rs::ECDSA_P384_SHA384],
            // Required only if present, and Nitro certificates have no extended key usage.
            usage: webpki::KeyUsage::client_auth(),
            needs_all: true,
        };
        paths.verify(path).map_err(|error| BitgraphFlaw::BrokenChain(brief(error)))?;
        Ok(root)
    }
}

fn cbor(mut bytes: &[u8]) -> Result<Value, AttestationFlaw> {
    let value = ciborium::de::from_reader_with_recursion_limit(&mut bytes, 16)
        .map_err(|_| AttestationFlaw::NotCbor)?;
    if bytes.is_empty() { Ok(value) } else { Err(AttestationFlaw::TrailingBytes) }
}

fn members<K: Ord>(
    map: Value,
    key_of: fn(Value) -> Option<K>,
) -> Result<BTreeMap<K, Value>, AttestationFlaw> {
    let mut members = BTreeMap::new();
    for (key, value) in map.into_map().map_err(|_| AttestationFlaw::NotAMap)? {
        let key = key_of(key).ok_or(AttestationFlaw::BadKey)?;
        require!(members.insert(key, value).is_none(), AttestationFlaw::RepeatedKey);
    }
    Ok(members)
}
