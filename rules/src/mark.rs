use exam_format::{Outcome, Usage};
use exam_sandbox::SandboxFailure;

/// Begins the note of an answer on which a script's `check` did not finish.
pub const CHECK_FAILED: &str = "the family's check failed on this answer: ";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mark {
    pub outcome: Outcome,
    /// As extracted; empty if there is none.
    pub answer: String,
    /// The reply's text.
    pub text: String,
    /// Why the outcome is what it is, where a reader could not tell. It may quote the reply.
    pub note: Option<String>,
    pub usage: Usage,
    pub reported_version: Option<String>,
    /// Code gave right results within a factor of two of a limit. Another release or processor may
    /// see it on the other side, so a sheet's `correct` or `wrong` stands.
    pub near_limit: bool,
}

impl Mark {
    pub(crate) fn new(outcome: Outcome, note: Option<String>) -> Self {
        let (answer, text, usage) = Default::default();
        Self { outcome, answer, text, note, usage, reported_version: None, near_limit: false }
    }
}

/// Why a reply has no mark. Neither cause is the model's doing.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum MarkError {
    #[error(transparent)]
    Sandbox(#[from] SandboxFailure),
    /// It came with a later version than the sitting's, so no honest folder holds it.
    #[error("the sitting's marking rules do not have this {0}")]
    NotInRules(&'static str),
}
