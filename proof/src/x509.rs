//! Certificates and their paths, for attestations and time stamps alike.

use std::time::Duration;

use exam_format::Digest;
use exam_format::text::excerpt;
use quick_cache::sync::Cache;
use rustls_pki_types::{
    AlgorithmIdentifier, CertificateDer, InvalidSignature, SignatureVerificationAlgorithm, UnixTime,
};
use webpki::{EndEntityCert, KeyUsage, VerifiedPath};
use x509_parser::prelude::X509Certificate;

use crate::json::brief;

/// A chain has four signatures, and a sitting's folders are mostly checked together.
const REMEMBERED_SIGNATURES: usize = 8192;

pub(crate) fn parse(der: &[u8]) -> Result<X509Certificate<'_>, String> {
    match x509_parser::parse_x509_certificate(der) {
        Ok(([], certificate)) => Ok(certificate),
        Ok(_) => Err("bytes trail a certificate".into()),
        Err(error) => Err(format!("a certificate cannot be parsed: {}", brief(error))),
    }
}

/// Compares in milliseconds, which `webpki` does not.
pub(crate) fn is_valid_at(certificate: &X509Certificate<'_>, ms: i64) -> bool {
    let validity = certificate.validity();
    (validity.not_before.timestamp() * 1000..=validity.not_after.timestamp() * 1000).contains(&ms)
}

/// `webpki` does not read key usage.
pub(crate) fn signs_certificates(certificate: &X509Certificate<'_>) -> bool {
    certificate.is_ca()
        && matches!(certificate.key_usage(), Ok(Some(usage)) if usage.value.key_cert_sign())
}

pub(crate) fn name(certificate: &X509Certificate<'_>) -> String {
    let subject = certificate.subject();
    let common = subject.iter_common_name().find_map(|name| name.as_str().ok());
    excerpt(&common.map_or_else(|| subject.to_string(), str::to_owned), 200)
}

pub(crate) struct Path<'a> {
    pub(crate) root: &'a [u8],
    pub(crate) intermediates: &'a [&'a [u8]],
    pub(crate) leaf: &'a [u8],
    pub(crate) at_ms: i64,
    pub(crate) algorithms: &'a [&'static dyn SignatureVerificationAlgorithm],
    pub(crate) usage: KeyUsage,
    /// Whether the path must use every intermediate, in the order given from the root.
    pub(crate) needs_all: bool,
}

/// Checks paths. Only the arithmetic of a signature is remembered, by its exact inputs: names,
/// constraints and validity are judged anew each time, so the cache cannot move a verdict.
pub(crate) struct Paths {
    signatures: Option<Cache<Digest, ()>>,
}

impl Paths {
    pub(crate) fn new(cached: bool) -> Self {
        Self { signatures: cached.then(|| Cache::new(REMEMBERED_SIGNATURES)) }
    }

    pub(crate) fn verify(&self, path: Path<'_>) -> Result<(), webpki::Error> {
        let (root, leaf) = (CertificateDer::from(path.root), CertificateDer::from(path.leaf));
        let intermediates: Vec<_> =
            path.intermediates.iter().copied().map(CertificateDer::from).collect();
        let remember = |&algorithm| Remembered { algorithm, cache: self.signatures.as_ref() };
        let remembered: Vec<_> = path.algorithms.iter().map(remember).collect();
        let algorithms: Vec<_> =
            remembered.iter().map(|each| each as &dyn SignatureVerificationAlgorithm).collect();
        let accepts = |found: &VerifiedPath<'_>| {
            let used = found.intermediate_certificates().rev().map(|each| each.der());
            let is_accepted = !path.needs_all || used.eq(intermediates.iter().cloned());
            is_accepted.then_some(()).ok_or(webpki::Error::UnknownIssuer)
        };
        let time =
            UnixTime::since_unix_epoch(Duration::from_millis(path.at_ms.try_into().unwrap_or(0)));
        let anchors = [webpki::anchor_from_trusted_cert(&root)?];
        let (leaf, usage) = (EndEntityCert::try_from(&leaf)?, path.usage);
        leaf.verify_for_usage(
            &algorithms,
            &anchors,
            &intermediates,
            time,
            usage,
            None,
            Some(&accepts),
        )
        .map(drop)
    }
}

#[derive(Debug)]
struct Remembered<'a> {
    algorithm: &'static dyn SignatureVerificationAlgorithm,
    cache: Option<&'a Cache<Digest, ()>>,
}

impl SignatureVerificationAlgorithm for Remembered<'_> {
    fn verify_signature(
        &self,
        key: &[u8],
        message: &[u8],
        signature: &[u8],
    ) -> Result<(), InvalidSignature> {
        let verify = || self.algorithm.verify_signature(key, message, signature);
        let Some(cache) = self.cache else { return verify() };
        let (key_kind, signature_kind) = (self.public_key_alg_id(), self.signature_alg_id());
        let inputs = [key_kind.as_ref(), signature_kind.as_ref(), key, message, signature];
        let digests = inputs.map(|input| Digest::of(input).0);
        cache.get_or_insert_with(&Digest::of(digests.as_flattened()), verify)
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        self.algorithm.public_key_alg_id()
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.algorithm.signature_alg_id()
    }
}
