//! Folders made by sealed-exam, the original tool. Its proofs are BitGraph's, so they can be checked.

use exam_format::json::version_of;
use exam_format::{BinderKind, Document, Request, layout, limits};
use exam_proof::ProofFinding;

use crate::checklist::CheckStep;
use crate::file::EvidenceFile;
use crate::folder::{FUSED_PAPER, FUSED_PROOF};
use crate::sheet::read_sheet;
use crate::verifier::Inquiry;
use crate::{Verification, VerifyError};

const NO_GENERATOR: &str = "this folder was made by the original sealed-exam tool, whose generator \
    this program does not have: its proofs are checked, but not its paper or its score";

impl Inquiry<'_> {
    pub fn is_by_the_original_tool(
        &self,
        request: Option<&EvidenceFile>,
    ) -> Result<bool, VerifyError> {
        let is_ours = |file: &EvidenceFile| {
            self.verifier.requests.contains_key(&file.digest)
                || version_of(&file.bytes).is_some_and(|it| it == Request::VERSION)
        };
        if request.is_some_and(is_ours) {
            return Ok(false);
        }
        for (path, theirs) in [(layout::BANK, "exam-bank/"), (layout::SHEET, "exam-answers/")] {
            let file = self.read(path, limits::SMALL_FILE_BYTES)?.ok();
            if file
                .and_then(|file| version_of(&file.bytes))
                .is_some_and(|it| it.starts_with(theirs))
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn check_the_original_tools(
        mut self,
        request: Result<EvidenceFile, ProofFinding>,
    ) -> Result<Verification, VerifyError> {
        self.checklist.against(
            CheckStep::A,
            "generator",
            ProofFinding::Unknown(NO_GENERATOR.into()),
        );
        // Its first form has no request, and binds the paper itself.
        let (proof, bound) = match self.read(FUSED_PROOF, limits::SMALL_FILE_BYTES)? {
            Ok(_) => (FUSED_PROOF, self.read(FUSED_PAPER, limits::SMALL_FILE_BYTES)?),
            Err(_) => (layout::PROOF_A, request),
        };
        let a = self.check_a(proof, bound.as_ref().ok(), None)?.binding();
        let sheet = read_sheet(self.folder, None)?;
        let b = self.check_b(layout::PROOF_B, sheet.as_ref().ok(), a.as_ref())?.binding();
        self.check_ceiling(b.as_ref())?;
        Ok(self.checklist.conclude(Some(BinderKind::Bitgraph), None))
    }
}
