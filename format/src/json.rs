//! Canonical JSON (RFC 8785) and the versioned documents written in it.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ParseError {
    /// Another tool's format or a newer one: no evidence, and not a contradiction.
    #[error("is in the format {found:?}, and this release reads {expected:?}")]
    UnknownVersion { found: String, expected: &'static str },
    #[error("cannot be parsed: {0}")]
    Malformed(String),
    #[error(
        "is not in canonical form: it has been reformatted, or has a repeated or unknown member"
    )]
    NotCanonical,
}

pub fn canonical<T: Serialize>(value: &T) -> Vec<u8> {
    serde_json_canonicalizer::to_vec(value).expect("documents have string keys and finite numbers")
}

/// Canonical JSON, several times faster, for the bulky documents: their members are declared in
/// sorted order and their numbers are small integers.
pub(crate) fn presorted<T: Serialize>(value: &T) -> Vec<u8> {
    serde_json::to_vec(value).expect("documents have string keys")
}

/// A file whose `version` member names its shape, and that has exactly one valid spelling.
pub trait Document: Serialize + DeserializeOwned {
    const VERSION: &'static str;

    fn version(&self) -> &str;

    fn to_bytes(&self) -> Vec<u8> {
        canonical(self)
    }

    fn parse(bytes: &[u8]) -> Result<Self, ParseError> {
        let unknown = |found| ParseError::UnknownVersion { found, expected: Self::VERSION };
        match serde_json::from_slice::<Self>(bytes) {
            Ok(document) if document.version() != Self::VERSION => {
                Err(unknown(document.version().to_owned()))
            }
            Ok(document) if document.to_bytes() != bytes => Err(ParseError::NotCanonical),
            Ok(document) => Ok(document),
            Err(error) => Err(match version_of(bytes) {
                Some(found) if found != Self::VERSION => unknown(found),
                _ => ParseError::Malformed(error.to_string()),
            }),
        }
    }
}

/// The `version` member of any JSON object.
pub fn version_of(bytes: &[u8]) -> Option<String> {
    #[derive(Deserialize)]
    struct Versioned {
        version: String,
    }
    serde_json::from_slice::<Versioned>(bytes).ok().map(|document| document.version)
}

macro_rules! document {
    ($type:ty, $version:literal) => {
        impl $crate::Document for $type {
            const VERSION: &'static str = $version;

            fn version(&self) -> &str {
                &self.version
            }
        }
    };
}
pub(crate) use document;
