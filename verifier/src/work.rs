//! The bound on what a stranger's folder can make the verifier do. It is no part of the format:
//! past it there is an error and no verdict.

use std::sync::Arc;

use exam_sandbox::Allowance;

use crate::VerifyError;

/// The fuel of a bank's scripts: for any folder, and for each of its questions.
const DRAWING: (u64, u64) = (60_000_000_000, 400_000_000);
/// The same for answers' code and scripts' checks. An answer that never ends takes 5,000,000,000.
const MARKING: (u64, u64) = (100_000_000_000, 1_000_000_000);
/// A folder whose A is not trusted cannot be accepted, so it gets this many times less.
const UNTRUSTED: u64 = 8;

pub(crate) struct Work {
    pub drawing: Arc<Allowance>,
    pub marking: Arc<Allowance>,
}

impl Work {
    pub fn bounded(k: u32, is_trusted: bool) -> Self {
        let [drawing, marking] = [DRAWING, MARKING].map(|(least, each)| {
            Allowance::new((least + each * u64::from(k)) / if is_trusted { 1 } else { UNTRUSTED })
        });
        Self { drawing, marking }
    }

    pub fn unbounded() -> Self {
        Self { drawing: Allowance::new(u64::MAX), marking: Allowance::new(u64::MAX) }
    }

    /// Names the bound in place of the sandbox's failure, if that is what it came from.
    pub fn explain(&self, error: VerifyError) -> VerifyError {
        let what = match (self.drawing.has_cut_a_job(), self.marking.has_cut_a_job()) {
            (true, _) => "drawing its paper",
            (_, true) => "marking its replies",
            _ => return error,
        };
        VerifyError(format!(
            "{what} takes more work than one folder is allowed, so there is no verdict. A folder whose key is trusted is allowed more, and --unbounded lifts the bound"
        ))
    }
}
