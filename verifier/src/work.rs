//! The bound on what a stranger's folder can make the verifier do. It is no part of the format:
//! past it there is an error and no verdict.

use std::sync::Arc;

use exam_format::Source;
use exam_sandbox::Allowance;

use crate::VerifyError;
use crate::request::RequestEvidence;

/// The fuel of a bank's scripts: for any folder, and for each of its questions.
const DRAWING: (u64, u64) = (40_000_000_000, 400_000_000);
/// Each script at each level is also drawn 128 times in search of repeats. So many of them earn so much.
const PROBING: (usize, u64) = (36, 10_000_000_000);
/// The same for answers' code and scripts' checks. An answer that never ends takes 5,000,000,000.
const MARKING: (u64, u64) = (100_000_000_000, 1_000_000_000);
/// A folder whose A is not trusted cannot be accepted, so it gets this many times less.
const UNTRUSTED: u64 = 8;

/// So many questions of level 12 take a second or two.
const UNPROVEN_QUESTIONS: u32 = 1_000;

pub(crate) struct Work {
    /// How long a paper is drawn whole before anything shows that the folder holds it.
    pub unproven_questions: u32,
    pub drawing: Arc<Allowance>,
    pub marking: Arc<Allowance>,
}

impl Work {
    pub fn bounded(opening: &RequestEvidence) -> Self {
        let entries = opening.bank.iter().flat_map(|bank| &bank.doc().families);
        let scripts = entries.filter(|it| it.source == Source::Script).take(PROBING.0).count();
        Self::bounded_for(opening.k.unwrap_or(0).into(), scripts, opening.a_is_trusted)
    }

    pub fn bounded_for(k: u64, scripts: usize, a_is_trusted: bool) -> Self {
        let drawing = DRAWING.0 + DRAWING.1 * k + PROBING.1 * scripts as u64;
        let share = |fuel| Allowance::new(fuel / if a_is_trusted { 1 } else { UNTRUSTED });
        Self {
            unproven_questions: UNPROVEN_QUESTIONS,
            drawing: share(drawing),
            marking: share(MARKING.0 + MARKING.1 * k),
        }
    }

    pub fn unbounded() -> Self {
        let [drawing, marking] = [u64::MAX; 2].map(Allowance::new);
        Self { unproven_questions: u32::MAX, drawing, marking }
    }

    /// Names the bound in place of the sandbox's failure, if that is what it came from.
    pub fn explain(&self, error: VerifyError) -> VerifyError {
        match (self.drawing.has_cut_a_job(), self.marking.has_cut_a_job()) {
            (true, _) => past_the_bound("drawing its paper"),
            (_, true) => past_the_bound("marking its replies"),
            _ => error,
        }
    }
}

pub(crate) fn past_the_bound(what: &str) -> VerifyError {
    VerifyError(format!(
        "{what} takes more work than one folder is allowed, so there is no verdict. If you believe in the folder, give --trust its key, or --unbounded to lift the bound"
    ))
}
