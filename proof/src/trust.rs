//! Whom the reader trusts: the built-in roots, and what trust files add.

use exam_format::Digest;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct TrustError(String);

/// A trust file as it is written.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct TrustFile {
    pub version: String,
    pub local_keys: Vec<Digest>,
    pub log_keys: Vec<String>,
    pub witness_keys: Vec<String>,
}

impl TrustFile {
    pub fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec_pretty(self).expect("it has string keys")
    }
}

#[derive(Debug, Clone, Default)]
pub struct Trust {
    pub(crate) local_keys: Vec<Digest>,
    log_keys: Vec<String>,
    witness_keys: Vec<String>,
}

impl Trust {
    pub fn built_in() -> Self {
        Self::default()
    }

    pub fn add(&mut self, file: &[u8]) -> Result<(), TrustError> {
        let file: TrustFile =
            serde_json::from_slice(file).map_err(|error| TrustError(error.to_string()))?;
        self.local_keys.extend(file.local_keys);
        self.log_keys.extend(file.log_keys);
        self.witness_keys.extend(file.witness_keys);
        Ok(())
    }

    /// Verifier keys of logs, as `name+id+key`.
    pub fn log_keys(&self) -> &[String] {
        &self.log_keys
    }

    /// Verifier keys of witnesses, as `name+id+key`.
    pub fn witness_keys(&self) -> &[String] {
        &self.witness_keys
    }
}

/// The text of a file in UTF-8, or in UTF-16 as PowerShell saves it, without a byte order mark.
pub fn decode_text(file: &[u8]) -> std::borrow::Cow<'_, str> {
    encoding_rs::UTF_8.decode(file).0
}
