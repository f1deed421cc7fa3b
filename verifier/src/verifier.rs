//! The four steps. Each goes as far as the files allow, since a contradiction outranks an absence.

use std::sync::Arc;

use exam_bank::Papers;
use exam_format::{Digest, layout, limits};
use exam_proof::{Binding, ProofChecker};
use exam_rules::Marker;
use quick_cache::sync::Cache;

use crate::checklist::Checklist;
use crate::claim::Grounds;
use crate::file::{EvidenceFile, OrFinding};
use crate::reply::SharedTexts;
use crate::request::ParsedRequest;
use crate::{Accepted, Folder, Moment, Verdict, Verification, VerifyError};

/// How much is kept of each question.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    Summary,
    /// Outcomes and answers.
    Questions,
    /// Also what a page shows: prompts, right answers and replies.
    Texts,
    /// As `Texts`, with every reply whole.
    Transcripts,
}

/// A sitting's folders come one after another, so a few are enough.
const REMEMBERED_SITTINGS: usize = 4;

#[derive(Clone)]
pub struct Verifier {
    pub(crate) checker: ProofChecker,
    pub(crate) papers: Papers,
    pub(crate) marker: Marker,
    /// By the request's digest.
    pub(crate) requests: Arc<Cache<Digest, ParsedRequest>>,
    /// By the paper's digest.
    pub(crate) shown: Arc<Cache<Digest, SharedTexts>>,
}

/// One folder being verified. Each step is a method, in the file that is named for it.
pub(crate) struct Inquiry<'a> {
    pub verifier: &'a Verifier,
    pub folder: &'a dyn Folder,
    pub checklist: Checklist,
}

impl Verifier {
    pub fn new(checker: ProofChecker, papers: Papers, marker: Marker) -> Self {
        Self {
            checker,
            papers,
            marker,
            requests: Cache::new(REMEMBERED_SITTINGS).into(),
            shown: Cache::new(REMEMBERED_SITTINGS).into(),
        }
    }

    /// Blocks, and spreads a large folder over the cores.
    pub fn verify(&self, folder: &dyn Folder, detail: Detail) -> Result<Verification, VerifyError> {
        Inquiry { verifier: self, folder, checklist: Checklist::default() }.run(detail)
    }

    pub fn checker(&self) -> &ProofChecker {
        &self.checker
    }
}

impl Inquiry<'_> {
    pub fn read(&self, path: &str, limit: usize) -> OrFinding<EvidenceFile> {
        EvidenceFile::read(self.folder, path, limit)
    }

    fn run(mut self, detail: Detail) -> Result<Verification, VerifyError> {
        let request_file = self.read(layout::REQUEST, limits::REQUEST_BYTES)?;
        if self.is_by_the_original_tool(request_file.as_ref().ok())? {
            return self.check_the_original_tools(request_file);
        }
        let opening = self.check_opening(request_file)?;
        let paper = self.check_paper(&opening)?;
        let closing = self.check_closing(&opening, paper.as_ref())?;
        let ceiling = self.check_ceiling(closing.b.as_ref())?;
        let logged = self.check_log_proofs(&opening, &closing)?;
        let grade = self.check_grade(&opening, paper.as_ref(), &closing, detail)?;
        let price = self.note_unbound_files()?;

        let binder = opening.request.as_ref().map(|(request, _)| request.binder.kind());
        let identity = closing.identity(&opening);
        let mut verification = self.checklist.conclude(binder, identity);
        if verification.verdict != Verdict::Accept {
            return Ok(verification);
        }

        let accept = || {
            let ((request, request_digest), bank) = (opening.request?, opening.bank?);
            let (a, b, paper, grade) = (opening.a?, closing.b?, paper?, grade?);
            let ((_, sheet_digest), model) = (closing.sheet?, closing.model?);
            let (freshness, freshness_reason) = paper.freshness?;
            let grounds = Grounds {
                request: &request,
                model: &model,
                a: &a,
                b: &b,
                ceiling: ceiling.as_ref(),
                only_paper: logged.as_ref().and_then(|it| it.only_paper.as_deref()),
                freshness,
                freshness_reason: freshness_reason.as_deref(),
                outcomes: grade.outcomes,
                near_limit: grade.near_limit,
            };
            Some(Accepted {
                claim: grounds.claim(),
                self_attested: grounds.is_local(),
                sitting_id: request.sitting_id.clone(),
                request_digest,
                bank_digest: request.bank_digest,
                paper_digest: paper.digest?,
                sheet_digest,
                marking: request.marking.clone(),
                families: bank.doc().families.clone(),
                model,
                panel: request.panel.iter().map(|model| model.label.clone()).collect(),
                reported_versions: grade.reported_versions,
                a: moment(a),
                b: moment(b),
                freshness,
                k: paper.k,
                outcomes: grade.outcomes,
                usage: grade.usage,
                price,
                run: grade.run?,
                questions: grade.questions,
            })
        };
        // A step that cannot be finished lists why, so this is a fault of ours and no verdict.
        let unfinished = || VerifyError("a step of verifying was left out without a reason".into());
        verification.accepted = Some(accept().ok_or_else(unfinished)?);
        Ok(verification)
    }
}

fn moment(binding: Binding) -> Moment {
    Moment { proof_hash: binding.proof_hash, time_ms: binding.time_ms, facts: binding.facts }
}
