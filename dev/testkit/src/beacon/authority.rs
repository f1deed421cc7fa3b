//! An RFC 3161 authority whose clock, accuracy and certificate a test can choose.

use std::sync::Arc;

use aws_lc_rs::digest::{SHA384, digest};
use der::asn1::{AnyRef, ObjectIdentifier, OctetStringRef};
use der::{Decode as _, Encode as _, Tag, Tagged as _};
use exam_format::Digest;
use rcgen::{BasicConstraints, CertificateParams, CustomExtension, KeyIdMethod, SigningKey as _};

use crate::enclave::pki::{CENTURY, Certified, params, random};
use crate::http::{Server, reply};

const KEY_ID: [u8; 20] = [9; 20];
const TST_INFO: &str = "1.2.840.113549.1.9.16.1.4";

#[derive(Clone)]
pub struct Authority {
    /// The root, an intermediate and the signer.
    chain: Arc<[Certified; 3]>,
    /// None leaves it out of the token.
    pub accuracy_ms: Option<u32>,
    /// How far ahead the clock of the HTTP service runs.
    pub skew_ms: i64,
}

impl Authority {
    pub fn generate() -> Self {
        Self::with_signer(|_| ())
    }

    /// Edits the signer's certificate before it is issued.
    pub fn with_signer(edit: impl FnOnce(&mut CertificateParams)) -> Self {
        let issuer = |name| params(name, CENTURY, Some(BasicConstraints::Unconstrained));
        let root = Certified::issue(issuer("exam test time root"), None);
        let intermediate = Certified::issue(issuer("exam test time issuer"), Some(&root));
        let mut usage = CustomExtension::from_oid_content(
            &[2, 5, 29, 37],
            sequence(&[&oid("1.3.6.1.5.5.7.3.8")]),
        );
        usage.set_criticality(true);
        let mut signer = params("exam test time authority", CENTURY, None);
        signer.custom_extensions.push(usage);
        signer.key_identifier_method = KeyIdMethod::PreSpecified(KEY_ID.into());
        edit(&mut signer);
        let signer = Certified::issue(signer, Some(&intermediate));
        Self { chain: Arc::new([root, intermediate, signer]), accuracy_ms: Some(100), skew_ms: 0 }
    }

    /// In base64, for a trust file.
    pub fn root(&self) -> String {
        self.chain[0].base64()
    }

    /// A token for any instant.
    pub fn stamp(&self, digest: Digest, time_ms: i64) -> Vec<u8> {
        let imprint = sequence(&[&sequence(&[&oid("2.16.840.1.101.3.4.2.1")]), &octets(&digest.0)]);
        self.token(&imprint, time_ms, &[])
    }

    /// Its address goes in `--binder-url authority=URL`.
    pub fn serve(&self) -> Server {
        let authority = self.clone();
        Server::start(move |request| {
            let answer = match Vec::<AnyRef<'_>>::from_der(request.body()).as_deref() {
                Ok([_version, imprint, rest @ ..]) => {
                    let nonce = rest
                        .iter()
                        .find(|item| item.tag() == Tag::Integer)
                        .map(|nonce| nonce.to_der().unwrap());
                    let token = authority.token(
                        &imprint.to_der().unwrap(),
                        jiff::Timestamp::now().as_millisecond() + authority.skew_ms,
                        &nonce.unwrap_or_default(),
                    );
                    reply(200, sequence(&[&sequence(&[&integer(0)]), &token]))
                }
                _ => reply(400, "not a time-stamp query"),
            };
            std::future::ready(answer)
        })
    }

    fn token(&self, imprint: &[u8], time_ms: i64, nonce: &[u8]) -> Vec<u8> {
        let [_, intermediate, signer] = &*self.chain;
        let time = jiff::Timestamp::from_millisecond(time_ms)
            .unwrap()
            .to_string()
            .replace(['-', ':', 'T'], "");
        let accuracy = self.accuracy_ms.map(|ms| {
            let millis =
                (ms % 1000 > 0).then(|| tagged(0x80, &[&integer((ms % 1000).into())[2..]]));
            sequence(&[&integer((ms / 1000).into()), &millis.unwrap_or_default()])
        });
        let (serial, time) =
            (integer(u64::from_be_bytes(random())), tagged(0x18, &[time.as_bytes()]));
        let info = sequence(&[
            &integer(1),
            &oid("1.2.3.4.1"),
            imprint,
            &serial,
            &time,
            &accuracy.unwrap_or_default(),
            nonce,
        ]);

        let attribute = |kind, value: Vec<u8>| sequence(&[&oid(kind), &set(&value)]);
        let certificate_id = sequence(&[&octets(&Digest::of(&signer.der).0)]);
        let attributes = [
            attribute("1.2.840.113549.1.9.3", oid(TST_INFO)),
            attribute("1.2.840.113549.1.9.16.2.47", sequence(&[&sequence(&[&certificate_id])])),
            attribute("1.2.840.113549.1.9.4", octets(digest(&SHA384, &info).as_ref())),
        ]
        .concat();
        let sha384 = sequence(&[&oid("2.16.840.1.101.3.4.2.2")]);
        let signer_info = sequence(&[
            &integer(3),
            &tagged(0x80, &[&KEY_ID]),
            &sha384,
            &tagged(0xa0, &[&attributes]),
            &sequence(&[&oid("1.2.840.10045.4.3.3")]),
            &octets(&signer.key.sign(&set(&attributes)).unwrap()),
        ]);
        let content = |kind, value: Vec<u8>| sequence(&[&oid(kind), &tagged(0xa0, &[&value])]);
        let certificates = tagged(0xa0, &[&intermediate.der, &signer.der]);
        let signed = sequence(&[
            &integer(3),
            &set(&sha384),
            &content(TST_INFO, octets(&info)),
            &certificates,
            &set(&signer_info),
        ]);
        content("1.2.840.113549.1.7.2", signed)
    }
}

fn tagged(tag: u8, parts: &[&[u8]]) -> Vec<u8> {
    let mut encoded = octets(&parts.concat());
    encoded[0] = tag;
    encoded
}

fn octets(bytes: &[u8]) -> Vec<u8> {
    OctetStringRef::new(bytes).unwrap().to_der().unwrap()
}

fn sequence(items: &[&[u8]]) -> Vec<u8> {
    tagged(0x30, items)
}

fn set(items: &[u8]) -> Vec<u8> {
    tagged(0x31, &[items])
}

fn integer(number: u64) -> Vec<u8> {
    number.to_der().unwrap()
}

fn oid(dotted: &str) -> Vec<u8> {
    ObjectIdentifier::new_unwrap(dotted).to_der().unwrap()
}
