//! Version 2 of marking, in two steps: `find` reads the answer without the key, and `compare` judges it.

mod answer;
mod asked;
mod boxes;
mod choice;
mod code;
mod compare;
mod find;
mod integer;
mod json;
mod labels;
mod math;
mod prose;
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
    let (text, asked) = (thinking::visible(reply), Asked::of(question));
    if let Key::Javascript { function, cases } = &question.key {
        if let Some(program) = code::find(&text, function) {
            let judgement = v1::code::judge(&program, (function, cases), question, marker)?;
            return Ok(judged(program.written, judgement));
        }
    } else if let Some(answer) = find::find(&asked, &text) {
        return compare::judge(answer, question);
    }
    Ok(without_answer(reply, &text, &asked))
}

/// Every finished reply that gives no answer gets its outcome here.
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
