//! The documents of a private set. A `Digest` here may also be a salt, a point or a scalar.

use serde::{Deserialize, Serialize};

use crate::json::document;
use crate::{BinderTerms, Digest, Outcomes, SheetA, SheetModel};

/// In `bank.json`: all that a stranger learns of the rows.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SetTerms {
    /// The set's lasting name.
    #[serde(rename = "rootB64")]
    pub root: Digest,
    pub rows: u32,
    /// The rows that are not asked, counting from 0, in ascending order.
    pub left_out: Vec<u32>,
    /// How many of the asked rows the owner says were published before.
    pub reused: u32,
}

/// A row without its key and its tags: what a proctor may know of it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Stem {
    pub text: String,
    pub options: Vec<String>,
    pub shuffle: bool,
    /// `None` if only the key can tell how to read a reply.
    pub form: Option<PlainForm>,
}

/// A sort of answer that has one spelling, which can be found without the key.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PlainForm {
    Integer,
    Choice,
    Json,
    String,
    /// A list of words.
    Words,
    /// A list of whole numbers.
    Numbers,
}

/// `answers/answers.json` of a private sitting: what B binds.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PublicSheet {
    pub version: String,
    pub a: SheetA,
    pub model: SheetModel,
    pub outcomes: Outcomes,
    /// For each question, a commitment to whether it is claimed right.
    #[serde(rename = "marksB64")]
    pub marks: Vec<Digest>,
    /// For each question, a commitment to its raw file.
    #[serde(rename = "repliesB64")]
    pub replies: Vec<Digest>,
    /// A commitment to the ordinary sheet.
    #[serde(rename = "wholeB64")]
    pub whole: Digest,
    #[serde(rename = "tallyDigestB64", skip_serializing_if = "Option::is_none")]
    pub tally_digest: Option<Digest>,
}

// The reported version is free text from a reply.
document!(PublicSheet, canonical,
    "exam.private-sheet/1" => PublicSheet { model: SheetModel { reported_version: None, .. }, .. }
);

/// `answers/salts.json`: what opens one public sheet. It stays with the owner.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Salts {
    pub version: String,
    #[serde(rename = "sheetB64")]
    pub sheet: Digest,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tally: Option<TallySalts>,
}

document!(Salts, canonical, "exam.private-salts/1" => _);

/// What opens a tally. The proctor gives it to the owner alone.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TallySalts {
    #[serde(rename = "saltB64")]
    pub salt: Digest,
    /// For each question, the scalar of the answer that was found.
    #[serde(rename = "valuesB64")]
    pub values: Vec<Digest>,
}

/// `answers/tally.json`: a proctor's closing in a form that may be published.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Tally {
    pub version: String,
    #[serde(rename = "requestDigestB64")]
    pub request_digest: Digest,
    pub a_proof_hash: Digest,
    pub label: String,
    /// This and the next three are the closing's.
    pub answered: u32,
    pub calls: u32,
    pub lost: u32,
    pub earlier: u32,
    /// For each question, a commitment to the answer that the proctor found.
    #[serde(rename = "answersB64")]
    pub answers: Vec<Digest>,
    /// For each question, a commitment to its receipt.
    #[serde(rename = "receiptsB64")]
    pub receipts: Vec<Digest>,
    #[serde(rename = "signatureB64", skip_serializing_if = "Option::is_none")]
    pub signature: Option<String>,
}

document!(Tally, canonical, "exam.tally/1" => _);

/// `sample/request.json`: what is fixed before N, the nonce that picks a sample.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SampleRequest {
    pub version: String,
    #[serde(rename = "requestDigestB64")]
    pub request_digest: Digest,
    pub binder: BinderTerms,
    /// How many answers of each model are to be opened.
    pub open: u32,
    /// In the panel's order.
    pub sheets: Vec<SampledSheet>,
}

document!(SampleRequest, canonical, "exam.sample/1" => _);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SampledSheet {
    pub label: String,
    pub b_proof_hash: Digest,
}

/// `sample/marks.json`: the salt of each mark that the sample comes to, in that order.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct OpenedMarks {
    pub version: String,
    #[serde(rename = "saltsB64")]
    pub salts: Vec<Digest>,
}

document!(OpenedMarks, canonical, "exam.opened-marks/1" => _);

/// `opened/qNN.json`: a picked question's row, and the salts for its raw file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct OpenedRow {
    pub version: String,
    /// The line of the stored set, with its line feed.
    pub row: String,
    #[serde(rename = "seedB64")]
    pub seed: Digest,
    #[serde(rename = "replySaltB64")]
    pub reply_salt: Digest,
    #[serde(rename = "receiptSaltB64", skip_serializing_if = "Option::is_none")]
    pub receipt_salt: Option<Digest>,
}

document!(OpenedRow, canonical, "exam.opened-row/1" => _);
