use serde::{Deserialize, Serialize};

use crate::json::document;
use crate::{Digest, Document, Receipt, limits};

/// `raw/qNN.json`: one exchange with a model. Members are declared in canonical order.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Raw {
    pub id: u32,
    pub label: String,
    pub latency_ms: u32,
    /// Ties the exchange to one sitting, even where two sittings ask the same questions.
    #[serde(rename = "paperDigestB64")]
    pub paper_digest: Digest,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub receipt: Option<Receipt>,
    pub reply: Reply,
    /// The request's body as it went over the wire.
    pub request: String,
    pub version: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Reply {
    /// The body of a final reply as it went over the wire: JSON, or a stream's events.
    Body(String),
    /// The provider refuses this question for good. The body can name the account, so it is dropped.
    Declined { code: Option<String>, status: u16 },
    /// The reply would not fit in a raw file.
    TooLong,
    /// The operator sealed the sheet without this reply.
    GivenUp,
}

document!(Raw, presorted,
    "exam.raw/2" => _,
    "exam.raw/1" => Raw { id: _, label: _, latency_ms: _, paper_digest: _, receipt: None, reply, request: _, version: _ }
    if matches!(reply, Reply::Body(_) | Reply::Declined { code: _, status: _ } | Reply::TooLong | Reply::GivenUp)
);

impl Raw {
    /// The oldest that can hold it, so that a sitting which version 1 began stays readable by it.
    pub fn version_for(receipt: Option<&Receipt>) -> String {
        receipt.map_or(Self::EARLIER[0], |_| Self::VERSION).into()
    }

    /// The file to store. A reply that would pass the format's limit becomes `TooLong`.
    pub fn into_file(mut self) -> Vec<u8> {
        let bytes = self.to_bytes();
        if bytes.len() <= limits::RAW_BYTES {
            return bytes;
        }
        self.reply = Reply::TooLong;
        self.to_bytes()
    }
}
