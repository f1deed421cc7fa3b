use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::{Digest, Document};

/// `paper/paper.json`. Members are declared in canonical order: see `to_bytes`.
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

impl Document for PaperDoc<'_> {
    const VERSION: &'static str = "exam-paper/2";

    fn version(&self) -> &str {
        &self.version
    }

    fn to_bytes(&self) -> Vec<u8> {
        crate::json::presorted(self)
    }

    fn fits_version(&self) -> bool {
        let Self { bank_digest: _, k: _, nonce: _, questions, version: _ } = self;
        questions.iter().all(|it| matches!(it, PaperQuestion { family: _, id: _, prompt: _ }))
    }
}
