//! Certificates for the stand-ins.

use std::ops::RangeInclusive;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair, KeyUsagePurpose};

/// From 2020 until 2120.
pub(crate) const CENTURY: RangeInclusive<i64> = 1_577_836_800_000..=4_733_510_400_000;

pub(crate) struct Certified {
    pub(crate) der: Vec<u8>,
    pub(crate) key: KeyPair,
    params: CertificateParams,
}

impl Certified {
    /// With a new P-384 key, and signed by that key if there is no issuer.
    pub(crate) fn issue(params: CertificateParams, issuer: Option<&Self>) -> Self {
        let key = KeyPair::generate_for(&rcgen::PKCS_ECDSA_P384_SHA384).unwrap();
        let certificate = match issuer {
            Some(issuer) => {
                params.signed_by(&key, &Issuer::from_params(&issuer.params, &issuer.key))
            }
            None => params.self_signed(&key),
        };
        Self { der: certificate.unwrap().der().to_vec(), key, params }
    }

    pub(crate) fn base64(&self) -> String {
        BASE64_STANDARD.encode(&self.der)
    }
}

/// A certificate authority's if it has constraints, and otherwise a signer's.
pub(crate) fn params(
    name: &str,
    valid_ms: RangeInclusive<i64>,
    ca: Option<BasicConstraints>,
) -> CertificateParams {
    let time = |ms: i64| rcgen::date_time_ymd(1970, 1, 1) + Duration::from_secs(ms as u64 / 1000);
    let mut params = CertificateParams::default();
    params.distinguished_name.push(DnType::CommonName, name);
    (params.not_before, params.not_after) = (time(*valid_ms.start()), time(*valid_ms.end()));
    params.key_usages = vec![if ca.is_some() {
        KeyUsagePurpose::KeyCertSign
    } else {
        KeyUsagePurpose::DigitalSignature
    }];
    params.is_ca = ca.map_or(IsCa::ExplicitNoCa, IsCa::Ca);
    params
}

pub(crate) fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    aws_lc_rs::rand::fill(&mut bytes).unwrap();
    bytes
}
