use serde::{Deserialize, Serialize};

use crate::Digest;
use crate::json::document;
use crate::private::SetTerms;

/// `bank/bank.json`. The bank's digest is the digest of this file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct BankDoc {
    pub version: String,
    /// The version of the DRBG and the draw.
    pub draw: String,
    pub k: u32,
    pub families: Vec<BankEntry>,
    #[serde(rename = "generatorTarDigestB64")]
    pub generator_digest: Digest,
    /// How many times each question is asked, if more than once. `k` and the counts include the copies.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub samples: Option<u32>,
    /// How many worked examples come before each question, if any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub examples: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub private: Option<SetTerms>,
}

document!(BankDoc, canonical,
    "exam.bank/2" => _,
    "exam.bank/1" => BankDoc { version: _, draw: _, k: _, families, generator_digest: _, samples: None, examples: None, private: None }
    if families.iter().all(|BankEntry { id: _, source, file: _, level: _, count: _ }| {
        matches!(source, Source::BuiltIn | Source::Script | Source::Set)
    })
);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct BankEntry {
    /// What the paper's questions give as their `family`.
    pub id: String,
    pub source: Source,
    /// The file in `generator.tar` that makes these questions. A built-in one's name holds its version.
    pub file: String,
    pub level: u8,
    pub count: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Source {
    BuiltIn,
    Script,
    Set,
}

/// Weakest first, so that a mixed bank takes the minimum.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[derive(strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase", const_into_str)]
pub enum Freshness {
    None,
    Derived,
    Proven,
}
