//! Replies that do not say what they used. They were not free, so no sum may pass them off as such.

use exam_format::{Model, Outcome, Usage};
use exam_verifier::{Accepted, Marked};

/// How much of a sheet its sums of tokens and cost cover.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Metering {
    Whole,
    Part,
    Nothing,
}

/// A control, an error and a filter's refusal may really have used nothing.
pub fn is_unmetered(model: &Model, question: &Marked) -> bool {
    question.usage == Usage::default()
        && !model.is_control()
        && !matches!(question.outcome, Outcome::Error | Outcome::Refused)
}

impl Metering {
    pub(crate) fn of(accepted: &Accepted) -> Self {
        if accepted.model().is_control() || !accepted.lacks_some_usage() {
            Self::Whole
        } else if accepted.usage() == Usage::default() {
            Self::Nothing
        } else {
            Self::Part
        }
    }

    pub(crate) fn is_whole(self) -> bool {
        self == Self::Whole
    }

    /// A sum, as far as it is known.
    pub(crate) fn qualify(self, sum: String) -> String {
        match self {
            Self::Whole => sum,
            Self::Part => format!("≥{sum}"),
            Self::Nothing => "unknown".into(),
        }
    }
}
