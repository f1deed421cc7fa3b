//! Canonical JSON (RFC 8785) and the versioned documents written in it.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub(crate) use crate::panel::with_short_panel;

// Any dependency can turn these features on for the whole build. They change the order of an
// object's members and the value of a number, and so would move marks and papers.
const _: () = assert!(
    size_of::<serde_json::Map<String, serde_json::Value>>() == size_of::<BTreeMap<(), ()>>(),
    "serde_json's `preserve_order` must be off: see `cargo tree -e features -i serde_json`"
);
const _: () = assert!(
    !std::mem::needs_drop::<serde_json::Number>(),
    "serde_json's `arbitrary_precision` must be off: see `cargo tree -e features -i serde_json`"
);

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
    /// The newest version.
    const VERSION: &'static str;
    const EARLIER: &'static [&'static str] = &[];

    fn has_version(version: &str) -> bool {
        version == Self::VERSION || Self::EARLIER.contains(&version)
    }

    fn version(&self) -> &str;

    fn to_bytes(&self) -> Vec<u8> {
        canonical(self)
    }

    /// Whether it holds only what its version has, however the type has grown since.
    fn fits_version(&self) -> bool {
        true
    }

    fn parse(bytes: &[u8]) -> Result<Self, ParseError> {
        let unknown = |found| ParseError::UnknownVersion { found, expected: Self::VERSION };
        match serde_json::from_slice::<Self>(bytes) {
            Ok(document) if !Self::has_version(document.version()) => {
                Err(unknown(document.version().to_owned()))
            }
            Ok(document) if document.to_bytes() != bytes => Err(ParseError::NotCanonical),
            Ok(document) if !document.fits_version() => {
                Err(ParseError::Malformed(format!("it holds what {} lacks", document.version())))
            }
            Ok(document) => Ok(document),
            Err(error) => Err(match version_of(bytes) {
                Some(found) if !Self::has_version(&found) => unknown(found),
                _ => ParseError::Malformed(error.to_string()),
            }),
        }
    }
}

/// About how many values a JSON text holds, without parsing it.
pub fn count_values(json: &[u8]) -> usize {
    let (mut values, mut in_string, mut bytes) = (0, false, json.iter());
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => in_string = !in_string,
            b',' | b'[' | b'{' if !in_string => values += 1,
            _ => {}
        }
    }
    values
}

/// The `version` member of any JSON object.
pub fn version_of(bytes: &[u8]) -> Option<String> {
    #[derive(Deserialize)]
    struct Versioned {
        version: String,
    }
    serde_json::from_slice::<Versioned>(bytes).ok().map(|document| document.version)
}

/// Lists the versions, newest first. Each gives all that it may hold, as a pattern that names every
/// field and variant. So a new variant is refused, and a new field stops the build: match its empty
/// value there, as in `level: None`, and never `..`.
macro_rules! document {
    (
        $type:ty, $write:ident, $version:literal => $shape:pat $(if $guard:expr)?
        $(, $earlier:literal => $earlier_shape:pat $(if $earlier_guard:expr)?)*
    ) => {
        impl $crate::Document for $type {
            const VERSION: &'static str = $version;
            const EARLIER: &'static [&'static str] = &[$($earlier),*];

            fn version(&self) -> &str {
                &self.version
            }

            fn to_bytes(&self) -> Vec<u8> {
                $crate::json::$write(self)
            }

            fn fits_version(&self) -> bool {
                match self.version() {
                    $($earlier => matches!(self, $earlier_shape $(if $earlier_guard)?),)*
                    _ => matches!(self, $shape $(if $guard)?),
                }
            }
        }
    };
}
pub(crate) use document;
