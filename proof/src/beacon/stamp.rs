//! An RFC 3161 time-stamp token: what it says, and the query that asks for one.

use aws_lc_rs::digest::{self, SHA256};
use der::asn1::{AnyRef, IntRef, ObjectIdentifier, OctetStringRef};
use der::{Decode as _, Encode as _, Tag, Tagged as _};
use exam_format::Digest;
use jiff::civil::DateTime;

use super::algorithms;
use super::asn1::{self, Accuracy, ContentInfo, SignedData, TstInfo, oid};
use crate::BeaconFlaw;
use crate::finding::{Result, require};
use crate::time::{DEFAULT_ACCURACY_MS, StampTime};

/// A's stamp precedes its round by more than its accuracy and this. It covers a `genTime` that is
/// rounded down to a second.
pub const MARGIN_MS: i64 = 1000;
const SIGNED_DATA: ObjectIdentifier = oid("1.2.840.113549.1.7.2");
pub(super) const TST_INFO: ObjectIdentifier = oid("1.2.840.113549.1.9.16.1.4");
/// One with three RSA-4096 certificates takes about 7,000.
const MOST_BYTES: usize = 1 << 16;

/// A token that has been read, and not yet verified.
#[derive(Debug, Clone)]
pub struct Stamp {
    pub(super) token: Vec<u8>,
    /// The hash of the signed TSTInfo, which no re-encoding of the token changes.
    pub(super) identity: Digest,
    pub time_ms: i64,
    stated_accuracy_ms: Option<i64>,
    pub nonce: Option<u64>,
    hash: &'static digest::Algorithm,
    imprint: Vec<u8>,
}

impl Stamp {
    /// A TimeStampReq that asks for the signer's certificate too.
    pub fn query(digest: Digest, nonce: u64) -> Vec<u8> {
        let encode = || {
            let algorithm =
                asn1::Algorithm { id: algorithms::SHA256_ID, parameters: Some(AnyRef::NULL) };
            let imprint = asn1::Imprint { algorithm, digest: OctetStringRef::new(&digest.0)? };
            asn1::Query { version: 1, imprint, nonce, wants_certificate: true }.to_der()
        };
        encode().expect("a query is short")
    }

    /// Reads a whole TimeStampResp.
    pub fn from_reply(reply: &[u8]) -> Result<Self> {
        let reply = asn1::Response::from_der(reply)?;
        let status = reply.status.first().map(|code| code.decode_as::<u8>()).transpose()?;
        match (status, reply.token) {
            (Some(0 | 1), Some(token)) => Self::from_token(token.to_der()?),
            _ => Err(BeaconFlaw::NotGranted { status }.into()),
        }
    }

    pub(crate) fn from_token_or_reply(der: &[u8]) -> Result<Self> {
        let is_token = ContentInfo::from_der(der).is_ok();
        if is_token { Self::from_token(der.into()) } else { Self::from_reply(der) }
    }

    pub fn from_token(token: Vec<u8>) -> Result<Self> {
        require!(token.len() <= MOST_BYTES, BeaconFlaw::TooLong { most: MOST_BYTES });
        let (_, content) = open(&token)?;
        let info = TstInfo::from_der(content)?;
        require!(info.version == 1, BeaconFlaw::OtherVersion(info.version));
        let stated_accuracy_ms = info.accuracy.map(|Accuracy { seconds, millis, micros }| {
            let (millis, rounded_up) = (millis.unwrap_or(0), micros.unwrap_or(0).div_ceil(1000));
            1000 * i64::from(seconds.unwrap_or(0)) + i64::from(millis) + i64::from(rounded_up)
        });
        Ok(Self {
            identity: Digest::of(content),
            time_ms: time_ms(info.time).ok_or(BeaconFlaw::BadTime)?,
            stated_accuracy_ms,
            nonce: info.nonce.and_then(small_integer),
            hash: algorithms::hash(&info.imprint.algorithm)?,
            imprint: info.imprint.digest.as_bytes().to_vec(),
            token,
        })
    }

    /// What it stamps, if that is a SHA-256 digest.
    pub fn digest(&self) -> Option<Digest> {
        self.imprint.as_slice().try_into().ok().filter(|_| self.hash == &SHA256).map(Digest)
    }

    pub fn stamps(&self, data: &[u8]) -> bool {
        digest::digest(self.hash, data).as_ref() == self.imprint
    }

    pub fn accuracy_ms(&self) -> i64 {
        self.stated_accuracy_ms.unwrap_or(DEFAULT_ACCURACY_MS)
    }

    /// Whether it is early enough to be A's.
    pub fn is_in_time_for(&self, round_ms: i64) -> bool {
        self.time_ms + self.accuracy_ms() + MARGIN_MS < round_ms
    }

    pub fn is_surely_after(&self, ms: i64) -> bool {
        self.time_ms - self.accuracy_ms() >= ms
    }

    pub(crate) fn interval(&self) -> StampTime {
        StampTime { time_ms: self.time_ms, stated_accuracy_ms: self.stated_accuracy_ms }
    }
}

/// A token's signed data, and the encoded TSTInfo within.
pub(super) fn open(token: &[u8]) -> Result<(SignedData<'_>, &[u8])> {
    let outer = ContentInfo::from_der(token)?;
    require!(outer.kind == SIGNED_DATA, BeaconFlaw::NotSignedData);
    let signed: SignedData<'_> = outer.content.decode_as()?;
    let is_stamp = signed.content.kind == TST_INFO && (3..=5).contains(&signed.version);
    require!(is_stamp, BeaconFlaw::NotAStamp);
    let content = signed.content.content.decode_as::<&OctetStringRef>()?.as_bytes();
    Ok((signed, content))
}

fn small_integer(integer: IntRef<'_>) -> Option<u64> {
    AnyRef::new(Tag::Integer, integer.as_bytes()).ok()?.decode_as().ok()
}

/// `YYYYMMDDhhmmss[.f...]Z`, rounded down to a millisecond.
fn time_ms(time: AnyRef<'_>) -> Option<i64> {
    time.tag().assert_eq(Tag::GeneralizedTime).ok()?;
    let text = str::from_utf8(time.value()).ok()?.strip_suffix('Z')?;
    let (whole, fraction) = text.split_once('.').unwrap_or((text, "0"));
    let is_digits = whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit());
    if whole.len() != 14 || fraction.is_empty() || !is_digits {
        return None;
    }
    let civil: DateTime = format!("{}T{}.{fraction:.3}", &whole[..8], &whole[8..]).parse().ok()?;
    jiff::tz::Offset::UTC.to_timestamp(civil).ok().map(|time| time.as_millisecond())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_may_have_a_fraction_and_must_be_in_utc() {
        let read =
            |text: &str| time_ms(AnyRef::new(Tag::GeneralizedTime, text.as_bytes()).unwrap());
        assert_eq!(read("20251203183642Z"), Some(1_764_787_002_000));
        assert_eq!(read("20251203183642.5Z"), Some(1_764_787_002_500));
        assert_eq!(read("20251203183642.123999999999Z"), Some(1_764_787_002_123));
        for bad in [
            "20251203183642",
            "20251203183642+0100",
            "202512031836Z",
            "20251203183642.Z",
            "20251303183642Z",
            "2025120é83642Z",
        ] {
            assert_eq!(read(bad), None, "{bad}");
        }
    }
}
