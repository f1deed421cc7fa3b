//! The four steps. Each goes as far as the files allow, since a contradiction outranks an absence.

use std::sync::Arc;

use exam_bank::Papers;
use exam_format::{Digest, layout, limits};
use exam_proof::ProofChecker;
use exam_rules::Marker;
use quick_cache::sync::Cache;

use crate::checklist::{CheckStep, Checklist, passed};
use crate::extras::Extras;
use crate::inquiry::Inquiry;
use crate::original::{self, OriginalVerifier};
use crate::request::{ParsedRequest, RequestEvidence};
use crate::work::Work;
use crate::{Accepted, Detail, Folder, FolderIdentity, Verification, VerifyError};

/// A sitting's folders come one after another, so a few are enough.
const REMEMBERED_SITTINGS: usize = 4;

#[derive(Clone)]
pub struct Verifier {
    checker: ProofChecker,
    papers: Papers,
    marker: Marker,
    original: Arc<OriginalVerifier>,
    /// By the request's digest.
    requests: Arc<Cache<Digest, ParsedRequest>>,
    is_bounded: bool,
}

impl Verifier {
    pub fn new(checker: ProofChecker, papers: Papers, marker: Marker) -> Self {
        let requests = Cache::new(REMEMBERED_SITTINGS).into();
        let original = OriginalVerifier::new(&checker).into();
        Self { checker, papers, marker, original, requests, is_bounded: true }
    }

    /// Does all the work that a folder asks for, within the limits of the format.
    pub fn unbounded(self) -> Self {
        Self { is_bounded: false, ..self }
    }

    pub fn is_bounded(&self) -> bool {
        self.is_bounded
    }

    /// What [`Verification::opened_ms`] would be, from two small files.
    pub fn opened_ms(&self, folder: &dyn Folder) -> Result<Option<i64>, VerifyError> {
        let (checker, checklist, work) = (&self.checker, Checklist::default(), &Work::unbounded());
        Inquiry { checker, folder, detail: Detail::Summary, work, checklist }
            .opened_ms(&self.requests)
    }

    /// Blocks, and spreads a large folder over the cores.
    pub fn verify(&self, folder: &dyn Folder, detail: Detail) -> Result<Verification, VerifyError> {
        // Nothing is drawn or marked until the opening has shown what the folder is allowed.
        let (checklist, work) = (Checklist::default(), &Work::unbounded());
        let mut inquiry = Inquiry { checker: &self.checker, folder, detail, work, checklist };
        let request_file = inquiry.read(layout::REQUEST, limits::REQUEST_BYTES)?;
        let is_cached =
            request_file.as_ref().is_ok_and(|it| self.requests.contains_key(&it.digest));
        if !is_cached && original::made(&inquiry, request_file.as_ref().ok())? {
            return self.original.verify(inquiry, request_file, self.is_bounded);
        }
        let opening = inquiry.check_opening(request_file, &self.requests)?;
        if inquiry.is_published(&opening) {
            let (k, is_trusted) = (opening.k.unwrap_or(0).into(), opening.a_is_trusted);
            let work = if self.is_bounded { &Work::bounded_for(k, 0, is_trusted) } else { work };
            let checked = Inquiry { work, ..inquiry }.check_published(opening, &self.marker);
            return checked.map_err(|error| work.explain(error));
        }
        let opening = inquiry.with_generator(opening)?;
        let work = match self.is_bounded {
            true => &Work::bounded(&opening),
            false => work,
        };
        self.verify_opened(Inquiry { work, ..inquiry }, opening)
            .map_err(|error| work.explain(error))
    }

    fn verify_opened(
        &self,
        mut inquiry: Inquiry,
        opening: RequestEvidence,
    ) -> Result<Verification, VerifyError> {
        inquiry.checklist.step = CheckStep::Paper;
        let paper = inquiry.check_paper(&opening, &self.papers)?;
        inquiry.checklist.step = CheckStep::B;
        let closing = inquiry.check_closing(&opening, paper.as_ref().ok())?;
        let ceiling = inquiry.check_ceiling(closing.b.as_ref().ok())?;
        let logged = inquiry.check_log_proofs(&opening, &closing)?;
        inquiry.checklist.step = CheckStep::Grade;
        let graded = inquiry.check_grade(&opening, passed(&paper), &closing, &self.marker)?;
        let extras = Extras { ceiling, logged, price: inquiry.note_unbound_files()? };

        let request = opening.request.as_ref().ok().map(|(request, _)| request.clone());
        let binder = request.as_ref().map(|request| request.binder.kind());
        let opened_ms = opening.a.as_ref().ok().filter(|_| !opening.a_fails).map(|a| a.time_ms);
        let identity = closing.identity(&opening);
        let accept =
            || Accepted::from_steps(opening, paper, closing, graded, extras).map(Into::into);
        let (checks, conclusion) = inquiry.checklist.conclude(accept);
        Ok(Verification { conclusion, checks, binder, identity, request, opened_ms })
    }

    /// What a folder says of itself, from two of its files. Nothing is checked.
    pub fn identify(&self, folder: &dyn Folder) -> Result<Option<FolderIdentity>, VerifyError> {
        crate::sheet::identify(folder, &self.requests)
    }

    pub fn checker(&self) -> &ProofChecker {
        &self.checker
    }
}
