use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::Digest;
use crate::json::document;

/// `paper/paper.json`. Members are declared in canonical order: see `json::presorted`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PaperDoc<'a> {
    #[serde(rename = "bankDigestB64")]
    pub bank_digest: Digest,
    pub k: u32,
    #[serde(rename = "nonceB64")]
    pub nonce: Digest,
    pub questions: Vec<PaperQuestion<'a>>,
    pub version: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PaperQuestion<'a> {
    pub family: Cow<'a, str>,
    pub id: u32,
    pub prompt: Cow<'a, str>,
}

document!(PaperDoc<'_>, presorted,
    "exam-paper/2" => PaperDoc { bank_digest: _, k: _, nonce: _, questions, version: _ }
    if questions.iter().all(|PaperQuestion { family: _, id: _, prompt: _ }| true)
);
