//! The list of checks, and the verdict that follows from it.

use exam_format::BinderKind;
use exam_format::text::excerpt;
use exam_proof::Finding;

use crate::{Check, Disagreed, Identity, State, Verdict, Verification};

/// A detail can quote a stranger's file.
const DETAIL_BYTES: usize = 600;

#[derive(Clone, Copy)]
pub(crate) enum Step {
    A = 1,
    Paper,
    B,
    Grade,
}

#[derive(Default)]
pub(crate) struct Findings {
    checks: Vec<Check>,
    disagreed: Option<Disagreed>,
}

impl Findings {
    pub fn pass(&mut self, step: Step, name: &str, detail: impl AsRef<str>) {
        self.list(step, name, State::Pass, detail.as_ref());
    }

    pub fn unchecked(&mut self, step: Step, name: &str, detail: impl AsRef<str>) {
        self.list(step, name, State::Unchecked, detail.as_ref());
    }

    pub fn against(&mut self, step: Step, name: &str, finding: Finding) {
        let (disagreed, detail) = match (finding, step) {
            (Finding::Unknown(detail), _) => {
                return self.list(step, name, State::NoEvidence, &detail);
            }
            (Finding::Order(detail), _) => (Disagreed::Order, detail),
            (Finding::Wrong(detail), Step::A) => (Disagreed::Bank, detail),
            (Finding::Wrong(detail), Step::Paper) => (Disagreed::Paper, detail),
            (Finding::Wrong(detail), Step::B | Step::Grade) => (Disagreed::Answers, detail),
        };
        self.disagreed.get_or_insert(disagreed);
        self.list(step, name, State::Fail, &detail);
    }

    /// Gives the value, or lists why there is none.
    pub fn keep<T>(&mut self, step: Step, name: &str, result: Result<T, Finding>) -> Option<T> {
        result.map_err(|finding| self.against(step, name, finding)).ok()
    }

    /// Lists the check either way. `result` holds the detail of a pass.
    pub fn record(&mut self, step: Step, name: &str, result: Result<String, Finding>) {
        if let Some(detail) = self.keep(step, name, result) {
            self.pass(step, name, detail);
        }
    }

    pub fn is_rejected(&self) -> bool {
        self.disagreed.is_some()
    }

    /// REJECT outranks NO-EVIDENCE, and the first check of the highest rank is the reason.
    pub fn conclude(self, binder: Option<BinderKind>, identity: Option<Identity>) -> Verification {
        let Self { checks, disagreed } = self;
        let first = |state| checks.iter().find(|check| check.state == state);
        let (verdict, deciding) = match (first(State::Fail), first(State::NoEvidence)) {
            (Some(check), _) => (Verdict::Reject, Some(check)),
            (None, Some(check)) => (Verdict::NoEvidence, Some(check)),
            (None, None) => (Verdict::Accept, None),
        };
        let reason = deciding.map(|check| check.detail.clone());
        Verification { verdict, reason, disagreed, checks, binder, accepted: None, identity }
    }

    fn list(&mut self, step: Step, name: &str, state: State, detail: &str) {
        let detail = excerpt(detail, DETAIL_BYTES);
        self.checks.push(Check { step: step as u8, name: name.to_owned(), state, detail });
    }
}
