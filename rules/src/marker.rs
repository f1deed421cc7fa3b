//! From a raw file and a question to an outcome, by the parts that a version lists.

use exam_format::{Model, Outcome, Question, Reply};

use crate::executions::Executions;
use crate::mark::{Mark, MarkError};
use crate::reading::{End, Reading};
use crate::table::Rules;

const CACHE_BYTES: u64 = 4 << 20;
const SITTING_CACHE_BYTES: u64 = 32 << 20;

#[derive(Clone)]
pub struct Marker {
    executions: Executions,
}

impl Marker {
    /// Runs the same code on the same inputs only once, as far as a bounded cache allows.
    pub fn new() -> Self {
        Self { executions: Executions::keeping(CACHE_BYTES) }
    }

    /// For a process that marks a whole panel and then verifies it, and so meets each answer twice.
    pub fn for_a_sitting() -> Self {
        Self { executions: Executions::keeping(SITTING_CACHE_BYTES) }
    }

    pub fn uncached() -> Self {
        Self { executions: Executions::default() }
    }

    /// Blocks while code runs. The engine is loaded when the first answer needs it.
    pub fn mark(
        &self,
        rules: &Rules,
        question: &Question,
        model: &Model,
        reply: &Reply,
    ) -> Result<Mark, MarkError> {
        if !(rules.has_kind)(question) {
            return Err(MarkError::NO_SUCH_KIND);
        }
        let Reply::Body(body) = reply else {
            return (rules.mark_no_body)(reply).ok_or(MarkError::NotInRules("kind of reply"));
        };
        let Reading { end, text, usage, reported_version } = rules.read_reply(model, body);
        let mark = match end {
            End::Finished => self.mark_text(rules, question, &text)?,
            End::Truncated => Mark::new(Outcome::Truncated, None),
            End::Refused => Mark::new(Outcome::Refused, None),
            End::Failed(fault) => Mark::new(Outcome::Error, Some(fault.to_string())),
        };
        Ok(Mark { text, usage, reported_version, ..mark })
    }

    /// Marks text as if it were a finished reply's. The mark's own `text` is left empty.
    pub fn mark_text(
        &self,
        rules: &Rules,
        question: &Question,
        text: &str,
    ) -> Result<Mark, MarkError> {
        (rules.mark_text)(question, text, &self.executions)
    }
}

impl Default for Marker {
    fn default() -> Self {
        Self::new()
    }
}
