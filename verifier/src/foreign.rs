//! Folders made by sealed-exam, the original tool. Its proofs are BitGraph's, so they can be checked.

use exam_format::json::version_of;
use exam_format::{BinderKind, Document, Request, layout, limits};

use crate::checklist::CheckStep;
use crate::file::EvidenceFile;
use crate::folder::{FUSED_PAPER, FUSED_PROOF};
use crate::inquiry::Inquiry;
use crate::sheet::read_sheet;
use crate::{Finding, Lack, Verification, VerifyError};

impl Inquiry<'_> {
    pub fn is_by_the_original_tool(
        &self,
        request: Option<&EvidenceFile>,
    ) -> Result<bool, VerifyError> {
        let version = |file: Option<&EvidenceFile>| version_of(&file?.bytes);
        if version(request).is_some_and(|it| Request::has_version(&it)) {
            return Ok(false);
        }
        for (path, theirs) in [(layout::BANK, "exam-bank/"), (layout::SHEET, "exam-answers/")] {
            let file = self.read(path, limits::SMALL_FILE_BYTES)?.ok();
            if version(file.as_ref()).is_some_and(|it| it.starts_with(theirs)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn check_the_original_tools(
        mut self,
        request: Result<EvidenceFile, Finding>,
    ) -> Result<Verification, VerifyError> {
        let no_generator = self.checklist.against("generator", Lack::OriginalTool);
        // Its first form has no request, and binds the paper itself.
        let (proof, bound) = match self.read(FUSED_PROOF, limits::SMALL_FILE_BYTES)? {
            Ok(_) => (FUSED_PROOF, self.read(FUSED_PAPER, limits::SMALL_FILE_BYTES)?),
            Err(_) => (layout::PROOF_A, request),
        };
        let a = self.check_a(proof, bound.as_ref().ok(), None)?.binding;
        self.checklist.step = CheckStep::B;
        let sheet = read_sheet(self.folder, None)?;
        let b = self.check_b(sheet.as_ref().ok(), a.as_ref().ok())?.binding;
        self.check_ceiling(b.as_ref().ok())?;
        let (checks, conclusion) = self.checklist.conclude(|| Err(no_generator));
        Ok(Verification {
            conclusion,
            checks,
            binder: Some(BinderKind::Bitgraph),
            identity: None,
            request: None,
            opened_ms: None,
        })
    }
}
