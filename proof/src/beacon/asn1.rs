//! The structures of RFC 3161, RFC 5652 and RFC 5035.
//!
//! Sets stay encoded, since authorities do not always sort them and a signature covers them as
//! they came. `genTime` does too, since the strict type refuses a fraction of a second.

use der::asn1::{AnyRef, IntRef, ObjectIdentifier, OctetStringRef};
use der::{Decode, Reader as _, Sequence, SliceReader, Tag, Tagged as _};

pub(super) const fn oid(dotted: &str) -> ObjectIdentifier {
    ObjectIdentifier::new_unwrap(dotted)
}

#[derive(Sequence)]
pub(super) struct Algorithm<'a> {
    pub(super) id: ObjectIdentifier,
    pub(super) parameters: Option<AnyRef<'a>>,
}

#[derive(Sequence)]
pub(super) struct Imprint<'a> {
    pub(super) algorithm: Algorithm<'a>,
    pub(super) digest: &'a OctetStringRef,
}

#[derive(Sequence)]
pub(super) struct Query<'a> {
    pub(super) version: u8,
    pub(super) imprint: Imprint<'a>,
    pub(super) nonce: u64,
    pub(super) wants_certificate: bool,
}

#[derive(Sequence)]
pub(super) struct Response<'a> {
    pub(super) status: Vec<AnyRef<'a>>,
    pub(super) token: Option<ContentInfo<'a>>,
}

#[derive(Sequence)]
pub(super) struct ContentInfo<'a> {
    pub(super) kind: ObjectIdentifier,
    #[asn1(context_specific = "0")]
    pub(super) content: AnyRef<'a>,
}

#[derive(Sequence)]
pub(super) struct SignedData<'a> {
    pub(super) version: u8,
    pub(super) digest_algorithms: AnyRef<'a>,
    pub(super) content: ContentInfo<'a>,
    #[asn1(context_specific = "0", tag_mode = "IMPLICIT", optional = "true", constructed = "true")]
    pub(super) certificates: Option<Vec<AnyRef<'a>>>,
    #[asn1(context_specific = "1", tag_mode = "IMPLICIT", optional = "true", constructed = "true")]
    pub(super) revocations: Option<Vec<AnyRef<'a>>>,
    pub(super) signers: AnyRef<'a>,
}

#[derive(Sequence)]
pub(super) struct SignerInfo<'a> {
    pub(super) version: u8,
    pub(super) id: AnyRef<'a>,
    pub(super) digest_algorithm: Algorithm<'a>,
    pub(super) signed_attributes: AnyRef<'a>,
    pub(super) signature_algorithm: Algorithm<'a>,
    pub(super) signature: &'a OctetStringRef,
    #[asn1(context_specific = "1", tag_mode = "IMPLICIT", optional = "true", constructed = "true")]
    pub(super) unsigned_attributes: Option<Vec<AnyRef<'a>>>,
}

#[derive(Sequence)]
pub(super) struct IssuerAndSerial<'a> {
    pub(super) issuer: AnyRef<'a>,
    pub(super) serial: IntRef<'a>,
}

#[derive(Sequence)]
pub(super) struct Attribute<'a> {
    pub(super) kind: ObjectIdentifier,
    pub(super) values: AnyRef<'a>,
}

/// Both versions: the first has no `algorithm`.
#[derive(Sequence)]
pub(super) struct SigningCertificate<'a> {
    pub(super) certificates: Vec<CertificateId<'a>>,
    pub(super) policies: Option<AnyRef<'a>>,
}

#[derive(Sequence)]
pub(super) struct CertificateId<'a> {
    pub(super) algorithm: Option<Algorithm<'a>>,
    pub(super) hash: &'a OctetStringRef,
    pub(super) issuer_and_serial: Option<AnyRef<'a>>,
}

#[derive(Sequence)]
pub(super) struct TstInfo<'a> {
    pub(super) version: u8,
    pub(super) policy: AnyRef<'a>,
    pub(super) imprint: Imprint<'a>,
    pub(super) serial: IntRef<'a>,
    pub(super) time: AnyRef<'a>,
    pub(super) accuracy: Option<Accuracy>,
    pub(super) ordering: Option<bool>,
    pub(super) nonce: Option<IntRef<'a>>,
    #[asn1(context_specific = "0", optional = "true")]
    pub(super) authority: Option<AnyRef<'a>>,
    #[asn1(context_specific = "1", tag_mode = "IMPLICIT", optional = "true", constructed = "true")]
    pub(super) extensions: Option<Vec<AnyRef<'a>>>,
}

#[derive(Sequence)]
pub(super) struct Accuracy {
    pub(super) seconds: Option<u32>,
    #[asn1(context_specific = "0", tag_mode = "IMPLICIT", optional = "true")]
    pub(super) millis: Option<u16>,
    #[asn1(context_specific = "1", tag_mode = "IMPLICIT", optional = "true")]
    pub(super) micros: Option<u16>,
}

/// The items of a set that has this tag, in the order in which they came.
pub(super) fn items<'a, T: Decode<'a, Error = der::Error>>(
    set: AnyRef<'a>,
    tag: Tag,
) -> der::Result<Vec<T>> {
    set.tag().assert_eq(tag)?;
    let (mut reader, mut items) = (SliceReader::new(set.value())?, Vec::new());
    while !reader.is_finished() {
        items.push(reader.decode()?);
    }
    Ok(items)
}
