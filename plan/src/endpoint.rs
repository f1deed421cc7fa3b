use exam_format::Api;
use exam_messages::Limits;
use serde::{Deserialize, Serialize};

/// An `[endpoints.NAME]` table. Under a built-in provider's name, it overrides what it sets.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Endpoint {
    pub api: Option<Api>,
    pub url: Option<String>,
    /// The name of the variable that holds the key.
    pub key_env: Option<String>,
    pub concurrency: Option<u32>,
    pub rpm: Option<u32>,
    pub tpm: Option<u32>,
}

impl Endpoint {
    pub fn limits(&self) -> Limits {
        Limits { concurrency: self.concurrency, rpm: self.rpm, tpm: self.tpm }
    }
}
