//! Who signed a time stamp, and whether they are trusted as of its own time.

use aws_lc_rs::digest::{self, SHA1_FOR_LEGACY_USE_ONLY, SHA256};
use der::asn1::{AnyRef, ObjectIdentifier, OctetStringRef};
use der::{Encode as _, Tag, TagNumber, Tagged as _};
use rustls_pki_types::CertificateDer;
use x509_parser::prelude::{ParsedExtension, X509Certificate};

use super::algorithms;
use super::asn1::{
    Algorithm, Attribute, IssuerAndSerial, SignerInfo, SigningCertificate, items, oid,
};
use super::stamp::{Stamp, TST_INFO, open};
use crate::finding::{Result, require};
use crate::x509::{self, Path, Paths};
use crate::{BeaconFlaw, Trust, Unverified};

const CONTENT_TYPE: ObjectIdentifier = oid("1.2.840.113549.1.9.3");
const MESSAGE_DIGEST: ObjectIdentifier = oid("1.2.840.113549.1.9.4");
const SIGNING_CERTIFICATE: ObjectIdentifier = oid("1.2.840.113549.1.9.16.2.12");
const SIGNING_CERTIFICATE_V2: ObjectIdentifier = oid("1.2.840.113549.1.9.16.2.47");
/// An extended key usage of 1.3.6.1.5.5.7.3.8 alone.
const ONLY_TIME_STAMPING: &[u8] = &[0x30, 0x0a, 0x06, 0x08, 0x2b, 6, 1, 5, 5, 7, 3, 8];
const EXTENDED_KEY_USAGE: &[u8] = &[0x55, 0x1d, 0x25];
const ATTRIBUTES_TAG: Tag = Tag::ContextSpecific { constructed: true, number: TagNumber(0) };
const KEY_ID_TAG: Tag = Tag::ContextSpecific { constructed: false, number: TagNumber(0) };
/// Real tokens have up to four, and the search for a path grows with the factorial.
const MOST_CERTIFICATES: usize = 8;

/// The signer of a stamp in which nothing is wrong.
pub struct StampSigner {
    pub name: String,
    /// The name of its trusted root, or why it has none.
    pub root: Result<String, Unverified>,
}

pub(crate) fn verify(stamp: &Stamp, trust: &Trust, paths: &Paths) -> Result<StampSigner> {
    let (signed, content) = open(&stamp.token)?;
    let signers = <[SignerInfo<'_>; 1]>::try_from(items(signed.signers, Tag::Set)?);
    let [info] = signers.map_err(|_| BeaconFlaw::NotOneSigner)?;
    let listed: Vec<Algorithm<'_>> = items(signed.digest_algorithms, Tag::Set)?;
    let is_listed = listed.iter().any(|algorithm| algorithm.id == info.digest_algorithm.id);
    require!(is_listed, BeaconFlaw::UnlistedHash);
    let hash = algorithms::hash(&info.digest_algorithm)?;
    let attributes = Attributes(items(info.signed_attributes, ATTRIBUTES_TAG)?);
    let content_type = attributes.get(CONTENT_TYPE)?.and_then(|kind| kind.decode_as().ok());
    require!(content_type == Some(TST_INFO), BeaconFlaw::OtherContentType);
    let named = attributes.get(MESSAGE_DIGEST)?.map(AnyRef::decode_as::<&OctetStringRef>);
    let named = named.transpose()?.map(OctetStringRef::as_bytes);
    require!(named == Some(digest::digest(hash, content).as_ref()), BeaconFlaw::ChangedContent);

    let embedded = signed.certificates.unwrap_or_default();
    let most = MOST_CERTIFICATES;
    require!(embedded.len() <= most, BeaconFlaw::TooManyCertificates { most });
    let embedded: Vec<_> = embedded.iter().map(|each| each.to_der()).collect::<Result<_, _>>()?;
    let known = embedded.iter().chain(&trust.timestamp_certificates).chain(&trust.timestamp_roots);
    let pool: Vec<_> = known.filter_map(|der| x509::parse(der).ok()).collect();

    let hashes = attributes.certificate_hashes()?;
    let is_signed_for = |each: &X509Certificate<'_>| {
        hashes.iter().all(|(hash, value)| digest::digest(hash, each.as_raw()).as_ref() == *value)
    };
    let Some(signer) = pool.iter().find(|each| is_signed_for(each)) else {
        let is_absent = !pool.iter().take(embedded.len()).any(|each| identifies(&info, each));
        require!(is_absent, BeaconFlaw::OtherCertificate);
        let root = Err(Unverified::NoSignerCertificate);
        return Ok(StampSigner { name: "unknown".into(), root });
    };
    require!(identifies(&info, signer), BeaconFlaw::OtherSigner);
    check_signature(&info, signer)?;
    let usage =
        signer.iter_extensions().find(|extension| extension.oid.as_bytes() == EXTENDED_KEY_USAGE);
    let only_stamps =
        usage.is_some_and(|usage| usage.critical && usage.value == ONLY_TIME_STAMPING);
    require!(only_stamps, BeaconFlaw::NotATimeAuthority);
    let time_ms = stamp.time_ms;
    require!(x509::is_valid_at(signer, time_ms), BeaconFlaw::LapsedCertificate { time_ms });

    let name = x509::name(signer);
    let root = find_root(signer, &pool, time_ms, trust, paths)
        .ok_or_else(|| Unverified::TimeAuthority(name.clone()));
    Ok(StampSigner { name, root })
}

fn check_signature(info: &SignerInfo<'_>, signer: &X509Certificate<'_>) -> Result<()> {
    let message = AnyRef::new(Tag::Set, info.signed_attributes.value())?.to_der()?;
    let checks = algorithms::signature(info)?;
    let der = CertificateDer::from(signer.as_raw());
    let signer = webpki::EndEntityCert::try_from(&der)
        .map_err(|error| BeaconFlaw::UnusableCertificate(error.to_string()))?;
    let holds = |check| signer.verify_signature(check, &message, info.signature.as_bytes()).is_ok();
    require!(checks.into_iter().any(holds), BeaconFlaw::BadStampSignature);
    Ok(())
}

/// A chain that fails is no contradiction: its root may only share a name with one of ours.
fn find_root(
    signer: &X509Certificate<'_>,
    pool: &[X509Certificate<'_>],
    at_ms: i64,
    trust: &Trust,
    paths: &Paths,
) -> Option<String> {
    let is_issuer = |each: &&X509Certificate<'_>| {
        each.subject().as_raw() != each.issuer().as_raw()
            && x509::is_valid_at(each, at_ms)
            && (x509::signs_certificates(each) || matches!(each.key_usage(), Ok(None)))
    };
    let intermediates: Vec<_> =
        pool.iter().filter(is_issuer).map(X509Certificate::as_raw).collect();
    let roots = trust.timestamp_roots.iter().filter_map(|der| x509::parse(der).ok());
    let root = roots.filter(|root| x509::is_valid_at(root, at_ms)).find(|root| {
        let path = Path {
            root: root.as_raw(),
            intermediates: &intermediates,
            leaf: signer.as_raw(),
            at_ms,
            algorithms: algorithms::IN_A_PATH,
            usage: webpki::KeyUsage::required_if_present(&ONLY_TIME_STAMPING[4..]),
            needs_all: false,
        };
        root.as_raw() == signer.as_raw() || paths.verify(path).is_ok()
    });
    root.as_ref().map(x509::name)
}

fn identifies(info: &SignerInfo<'_>, certificate: &X509Certificate<'_>) -> bool {
    match info.version {
        1 => info.id.decode_as::<IssuerAndSerial<'_>>().is_ok_and(|id| {
            id.serial.as_bytes() == certificate.raw_serial()
                && id.issuer.to_der().is_ok_and(|issuer| issuer == certificate.issuer().as_raw())
        }),
        3 if info.id.tag() == KEY_ID_TAG => certificate.iter_extensions().any(|extension| {
            matches!(extension.parsed_extension(), ParsedExtension::SubjectKeyIdentifier(id) if id.0 == info.id.value())
        }),
        _ => false,
    }
}

struct Attributes<'a>(Vec<Attribute<'a>>);

impl<'a> Attributes<'a> {
    fn get(&self, kind: ObjectIdentifier) -> Result<Option<AnyRef<'a>>> {
        let mut values = Vec::new();
        for attribute in self.0.iter().filter(|attribute| attribute.kind == kind) {
            values.extend(items::<AnyRef<'a>>(attribute.values, Tag::Set)?);
        }
        require!(values.len() <= 1, BeaconFlaw::RepeatedAttribute(kind));
        Ok(values.pop())
    }

    /// The signer's certificate as ESSCertID and ESSCertIDv2 name it. There is at least one.
    fn certificate_hashes(&self) -> Result<Vec<(&'static digest::Algorithm, &'a [u8])>> {
        let mut hashes = Vec::new();
        for (kind, default) in
            [(SIGNING_CERTIFICATE, &SHA1_FOR_LEGACY_USE_ONLY), (SIGNING_CERTIFICATE_V2, &SHA256)]
        {
            let Some(value) = self.get(kind)? else { continue };
            if let Some(id) = value.decode_as::<SigningCertificate<'a>>()?.certificates.first() {
                let hash = id.algorithm.as_ref().map_or(Ok(default), algorithms::hash)?;
                hashes.push((hash, id.hash.as_bytes()));
            }
        }
        require!(!hashes.is_empty(), BeaconFlaw::NoCertificateHash);
        Ok(hashes)
    }
}
