//! Version 2 of finding an answer and judging it.

use exam_format::{Key, Outcome, Question};
use exam_sandbox::SandboxFailure;

use super::v1;
use crate::mark::Mark;
use crate::marker::Marker;

/// Marks the text of a finished reply.
pub fn mark_text(question: &Question, text: &str, marker: &Marker) -> Result<Mark, SandboxFailure> {
    let mut question = question.clone();
    if let Key::Math { value, .. } = question.key {
        question.key = Key::String(value);
    }
    let mut mark = v1::mark_text(&question, text, marker)?;
    if let (Some(validator), Outcome::Wrong) = (&question.validator, mark.outcome) {
        let answer = mark.answer.to_lowercase();
        if validator.accepts(&answer.split(", ").collect::<Vec<_>>()) {
            mark.outcome = Outcome::Correct;
        }
    }
    Ok(mark)
}
