use std::io::{self, BufReader, BufWriter, Read, Write};

use serde::{Deserialize, Serialize};

use crate::json::document;
use crate::{Digest, Document, Hashing, Model, Outcome, limits};

/// `answers/answers.json`: what B binds. Members are declared in canonical order.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sheet {
    pub a: SheetA,
    pub answers: Vec<Answer>,
    #[serde(rename = "closingDigestB64", skip_serializing_if = "Option::is_none")]
    pub closing_digest: Option<Digest>,
    pub model: SheetModel,
    #[serde(rename = "paperDigestB64")]
    pub paper_digest: Digest,
    #[serde(rename = "provenanceDigestB64")]
    pub provenance_digest: Digest,
    pub version: String,
}

document!(Sheet, presorted,
    "exam.sheet/2" => _,
    "exam.sheet/1" => Sheet { a: SheetA { proof_hash: _ }, answers, closing_digest: None, model, paper_digest: _, provenance_digest: _, version: _ }
    if matches!(model, SheetModel { id: _, label: _, provider: _, reported_version: _ })
        && answers.iter().all(|Answer { answer: _, id: _, outcome, raw_digest: _ }| {
            use Outcome::*;
            matches!(outcome, Correct | Wrong | Unanswered | Truncated | Refused | Error)
        })
);

impl Sheet {
    /// The oldest that can hold it, so that a sitting which version 1 began stays readable by it.
    pub fn version_for(closing_digest: Option<Digest>) -> String {
        closing_digest.map_or(Self::EARLIER[0], |_| Self::VERSION).into()
    }

    /// A sheet and its digest, without holding its file. `None` for all that `parse` would refuse.
    pub fn from_reader(file: impl Read) -> io::Result<Option<(Self, Digest)>> {
        let mut file = Hashing::new(file);
        let sheet: Self = match serde_json::from_reader(BufReader::new(&mut file)) {
            Err(error) if error.is_io() => return Err(error.into()),
            Err(_) => return Ok(None),
            Ok(sheet) => sheet,
        };
        let mut again = BufWriter::new(Hashing::new(io::sink()));
        serde_json::to_writer(&mut again, &sheet)?;
        again.flush()?;
        let is_valid = Self::has_version(&sheet.version)
            && sheet.fits_version()
            && again.get_ref().digest() == file.digest();
        Ok(is_valid.then(|| (sheet, file.digest())))
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SheetA {
    pub proof_hash: Digest,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SheetModel {
    pub id: String,
    pub label: String,
    pub provider: String,
    /// What the first reply that names a model, in the paper's order, calls it.
    pub reported_version: Option<String>,
}

impl SheetModel {
    pub fn new(model: &Model, reported_version: Option<String>) -> Self {
        let Model { id, label, provider, .. } = model.clone();
        Self { id, label, provider, reported_version }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Answer {
    /// As extracted and then abridged; empty if there is none.
    pub answer: String,
    pub id: u32,
    /// Recomputed by the verifier, except for code that ends near a limit of the sandbox.
    pub outcome: Outcome,
    #[serde(rename = "rawDigestB64")]
    pub raw_digest: Digest,
}

impl Answer {
    /// The part of an answer that a sheet of `k` questions repeats.
    pub fn abridge(answer: &str, k: u32) -> &str {
        &answer[..answer.floor_char_boundary(limits::answer_bytes(k))]
    }
}
