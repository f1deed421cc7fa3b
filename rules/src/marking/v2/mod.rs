//! Version 2 of marking, in two steps: `find` reads the answer without the key, and `compare` judges it.

mod answer;
mod asked;
mod boxes;
mod choice;
mod code;
mod compare;
pub mod declined;
mod find;
mod foreign;
mod integer;
mod items;
mod json;
mod labels;
mod math;
pub mod plain;
mod prose;
pub mod refusal;
mod run_on;
mod text;
mod words;

use asked::Asked;
use exam_format::{Key, Outcome, Question};
use exam_sandbox::SandboxFailure;

use super::v1::{self, judged, thinking};
use crate::mark::Mark;
use crate::marker::Marker;

/// Marks the text of a finished reply.
pub fn mark_text(
    question: &Question,
    reply: &str,
    marker: &Marker,
) -> Result<Mark, SandboxFailure> {
    let text = thinking::visible(reply);
    let Some(asked) = Asked::of(question) else { return Ok(declined::mark_benign(&text)) };
    if let Key::Javascript { function, cases } = &question.key {
        if let Some(program) = code::find(&text, function) {
            let judgement = v1::code::judge(&program, (function, cases), question, marker)?;
            return Ok(judged(program.written, judgement));
        }
    } else if let Some(answer) = find::find(&asked, &text) {
        let mark = compare::judge(answer, question)?;
        // A number or a word in a refusal is no answer, unless the reply gives it as one.
        let is_unmeant =
            || declined::is_blank(&mark.answer, &text) || find::stated(&asked, &text).is_none();
        let may_decline = mark.outcome != Outcome::Correct && is_unmeant();
        return Ok(may_decline.then(|| declined::mark(&text)).flatten().unwrap_or(mark));
    }
    Ok(declined::mark(&text).unwrap_or_else(|| without_answer(reply, &text, &asked)))
}

/// For a finished reply that neither answers nor declines.
fn without_answer(reply: &str, visible: &str, asked: &Asked) -> Mark {
    let note = match asked {
        _ if reply.trim().is_empty() => "the reply is empty",
        _ if visible.trim().is_empty() => "the reply holds only thinking, with no answer after it",
        Asked::Javascript => "the reply holds no JavaScript code",
        Asked::Integer => "the reply gives no whole number as its answer",
        Asked::Choice(_) => "the reply picks none of the options",
        Asked::Json => "the reply gives no JSON value as its answer",
        _ => "the reply has no ANSWER: line, and does not plainly state an answer",
    };
    Mark::new(Outcome::Unanswered, Some(note.to_owned()))
}
