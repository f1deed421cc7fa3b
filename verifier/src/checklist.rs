//! The list of checks, and the verdict that follows from it.

use exam_format::BinderKind;
use exam_format::text::excerpt;
use exam_proof::ProofFinding;

use crate::{CheckState, Disagreed, FolderCheck, FolderIdentity, Verdict, Verification};

/// A detail can quote a stranger's file.
const DETAIL_BYTES: usize = 600;

#[derive(Clone, Copy)]
pub(crate) enum CheckStep {
    A = 1,
    Paper,
    B,
    Grade,
}

#[derive(Default)]
pub(crate) struct Checklist {
    checks: Vec<FolderCheck>,
    disagreed: Option<Disagreed>,
}

impl Checklist {
    pub fn pass(&mut self, step: CheckStep, name: &str, detail: impl AsRef<str>) {
        self.list(step, name, CheckState::Pass, detail.as_ref());
    }

    pub fn unchecked(&mut self, step: CheckStep, name: &str, detail: impl AsRef<str>) {
        self.list(step, name, CheckState::Unchecked, detail.as_ref());
    }

    pub fn against(&mut self, step: CheckStep, name: &str, finding: ProofFinding) {
        let (disagreed, detail) = match (finding, step) {
            (ProofFinding::Unknown(detail), _) => {
                return self.list(step, name, CheckState::NoEvidence, &detail);
            }
            (ProofFinding::Order(detail), _) => (Disagreed::Order, detail),
            (ProofFinding::Wrong(detail), CheckStep::A) => (Disagreed::Bank, detail),
            (ProofFinding::Wrong(detail), CheckStep::Paper) => (Disagreed::Paper, detail),
            (ProofFinding::Wrong(detail), CheckStep::B | CheckStep::Grade) => {
                (Disagreed::Answers, detail)
            }
        };
        self.disagreed.get_or_insert(disagreed);
        self.list(step, name, CheckState::Fail, &detail);
    }

    /// Gives the value, or lists why there is none.
    pub fn keep<T>(
        &mut self,
        step: CheckStep,
        name: &str,
        result: Result<T, ProofFinding>,
    ) -> Option<T> {
        result.map_err(|finding| self.against(step, name, finding)).ok()
    }

    /// Lists the check either way. `result` holds the detail of a pass.
    pub fn record(&mut self, step: CheckStep, name: &str, result: Result<String, ProofFinding>) {
        if let Some(detail) = self.keep(step, name, result) {
            self.pass(step, name, detail);
        }
    }

    pub fn is_rejected(&self) -> bool {
        self.disagreed.is_some()
    }

    /// REJECT outranks NO-EVIDENCE, and the first check of the highest rank is the reason.
    pub fn conclude(
        self,
        binder: Option<BinderKind>,
        identity: Option<FolderIdentity>,
    ) -> Verification {
        let Self { checks, disagreed } = self;
        let first = |state| checks.iter().find(|check| check.state == state);
        let (verdict, deciding) = match (first(CheckState::Fail), first(CheckState::NoEvidence)) {
            (Some(check), _) => (Verdict::Reject, Some(check)),
            (None, Some(check)) => (Verdict::NoEvidence, Some(check)),
            (None, None) => (Verdict::Accept, None),
        };
        let reason = deciding.map(|check| check.detail.clone());
        Verification { verdict, reason, disagreed, checks, binder, accepted: None, identity }
    }

    fn list(&mut self, step: CheckStep, name: &str, state: CheckState, detail: &str) {
        let detail = excerpt(detail, DETAIL_BYTES);
        self.checks.push(FolderCheck { step: step as u8, name: name.to_owned(), state, detail });
    }
}
