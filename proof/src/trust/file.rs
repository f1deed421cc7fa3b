//! A trust file as it is written.

use exam_format::Digest;
use exam_format::json::version_of;
use jiff::civil::{Date, Time};
use serde::{Deserialize, Serialize};

use crate::drand::Chain;
use crate::json::brief;

const DAY_MS: i64 = 86_400_000;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct TrustFile {
    /// A file written by hand may leave it out.
    pub version: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub local_keys: Vec<Digest>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub log_keys: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub witness_keys: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub proctors: Vec<TrustedProctor>,
    #[serde(skip_serializing)]
    pub enclave_roots: Vec<String>,
    #[serde(skip_serializing)]
    pub enclave_images: Vec<Image>,
    #[serde(skip_serializing)]
    pub ceiling_writers: Vec<String>,
    #[serde(skip_serializing)]
    pub epoch_end: Option<EpochEnd>,
    #[serde(skip_serializing)]
    pub drand_chains: Vec<Chain>,
    #[serde(skip_serializing)]
    pub timestamp_roots: Vec<String>,
    /// Signers and intermediates that a token leaves out. They confer no trust.
    #[serde(skip_serializing)]
    pub timestamp_certificates: Vec<String>,
}

impl TrustFile {
    pub const VERSION: &'static str = "exam.trust/1";
    /// Written only where it is needed, so that earlier releases can read all other files.
    const WITH_PROCTORS: &'static str = "exam.trust/2";

    /// The version is read first, since a later one may have members that this release lacks.
    pub(super) fn parse(json: &str) -> Result<Self, String> {
        let known = [Self::VERSION, Self::WITH_PROCTORS];
        match version_of(json.as_bytes()).filter(|found| !known.contains(&&**found)).map(brief) {
            Some(found) => {
                Err(format!("its version is {found:?}, and this release reads {known:?}"))
            }
            None => serde_json::from_str(json).map_err(brief),
        }
    }

    /// Writes the version and the keys.
    pub fn to_bytes(&self) -> Vec<u8> {
        let version = if self.proctors.is_empty() { Self::VERSION } else { Self::WITH_PROCTORS };
        let versioned = Self { version: Some(version.into()), ..self.clone() };
        serde_json::to_vec_pretty(&versioned).expect("it has string keys")
    }
}

/// An object and not a bare key, so that a later entry can name an enclave's image in its place.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TrustedProctor {
    #[serde(rename = "publicKeyB64")]
    pub public_key: Digest,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Image {
    pub name: String,
    pub pcr0: String,
    /// The last day, in UTC, on which it may have attested.
    pub accepted_through: Option<Date>,
}

impl Image {
    pub(crate) fn is_accepted_at(&self, ms: i64) -> bool {
        let day = jiff::Timestamp::from_millisecond(ms)
            .map(|time| jiff::tz::Offset::UTC.to_datetime(time).date());
        self.accepted_through.is_none_or(|last| day.is_ok_and(|day| day <= last))
    }
}

/// When the enclave is restarted. It guides a client, and no verdict depends on it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum EpochEnd {
    #[default]
    Never,
    /// A time of day in UTC.
    Daily(Time),
}

impl EpochEnd {
    /// The first restart later than this instant.
    pub fn after(self, ms: i64) -> Option<i64> {
        let Self::Daily(time) = self else { return None };
        let into_day = time.duration_since(Time::midnight()).as_millis() as i64;
        Some(((ms - into_day).div_euclid(DAY_MS) + 1) * DAY_MS + into_day)
    }
}

impl TryFrom<String> for EpochEnd {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text == "never" {
            return Ok(Self::Never);
        }
        text.parse()
            .map(Self::Daily)
            .map_err(|_| r#"epochEnd is a time of day in UTC, as "23:59", or "never""#)
    }
}
