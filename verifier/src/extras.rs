//! Files that no verdict needs. One that checks as wrong is still a contradiction.

use exam_format::{BinderKind, Price, layout, limits};
use exam_proof::log::{self, Logged};
use exam_proof::{Binding, Ceiling, ProofFinding};

use crate::inquiry::Inquiry;
use crate::request::RequestEvidence;
use crate::sheet::SheetEvidence;
use crate::{Contradiction, Finding, Lack, Unread, VerifyError};

pub(crate) struct Extras {
    pub ceiling: Option<Ceiling>,
    pub logged: Option<Logged>,
    pub price: Option<Price>,
}

impl Inquiry<'_> {
    pub fn check_ceiling(&mut self, b: Option<&Binding>) -> Result<Option<Ceiling>, VerifyError> {
        let Some(b) = b.filter(|b| b.kind() == BinderKind::Bitgraph) else { return Ok(None) };
        let check = |bytes: &[u8]| self.checker.check_ceiling(b, bytes);
        self.check_extra("ceiling", layout::CEILING, check)
    }

    pub fn check_log_proofs(
        &mut self,
        opening: &RequestEvidence,
        closing: &SheetEvidence,
    ) -> Result<Option<Logged>, VerifyError> {
        let (Ok((request, request_digest)), Ok(a), Ok((sheet, sheet_digest)), Ok(b)) =
            (&opening.request, &opening.a, &closing.sheet, &closing.b)
        else {
            return Ok(None);
        };
        let folder = log::RecomputedFolder {
            request,
            request_digest: *request_digest,
            k: sheet.answers.len() as u32,
            a,
            label: &sheet.model.label,
            sheet_digest: *sheet_digest,
            b_proof_hash: b.proof_hash,
            outcomes: sheet.answers.iter().map(|answer| answer.outcome).collect(),
        };
        self.check_logged(&folder)
    }

    pub fn check_logged(
        &mut self,
        folder: &log::RecomputedFolder,
    ) -> Result<Option<Logged>, VerifyError> {
        let check = |bytes: &[u8]| self.checker.check_log_proofs(bytes, folder);
        self.check_extra("log proofs", layout::LOG_PROOFS, check)
    }

    pub fn check_extra<T: ToString>(
        &mut self,
        name: &str,
        path: &'static str,
        check: impl FnOnce(&[u8]) -> Result<T, ProofFinding>,
    ) -> Result<Option<T>, VerifyError> {
        let why = match self.read(path, limits::SMALL_FILE_BYTES)?.map(|file| check(&file.bytes)) {
            Ok(Ok(shown)) => {
                self.checklist.pass(name, shown.to_string());
                return Ok(Some(shown));
            }
            Ok(Err(ProofFinding::Unknown(cause))) => cause.to_string(),
            Ok(Err(cause)) => {
                let wrong = Contradiction::BadProof { path, cause, damage: None };
                self.checklist.against(name, wrong);
                return Ok(None);
            }
            Err(unread) => unread.to_string(),
        };
        self.checklist.unchecked(name, why);
        Ok(None)
    }

    /// Says what was made of `grade.json` and `price.json`, and gives the price.
    pub fn note_unbound_files(&mut self) -> Result<Option<Price>, VerifyError> {
        if self.folder.read(layout::GRADE, 0) != Err(Unread::Absent) {
            let detail = "ignored: a score is never read from a file";
            self.checklist.unchecked(layout::GRADE, detail);
        }
        let file = match self.read(layout::PRICE, limits::SMALL_FILE_BYTES)? {
            Err(Finding::Lack(Lack::Absent { .. })) => return Ok(None),
            file => file.ok(),
        };
        let price =
            file.and_then(|file| serde_json::from_slice(&file.bytes).ok()).filter(Price::is_valid);
        let detail = match price {
            Some(_) => "the operator's prices, which nothing binds",
            None => "ignored: it does not hold prices",
        };
        self.checklist.unchecked(layout::PRICE, detail);
        Ok(price)
    }
}
