//! Version 1 of finding an answer and judging it.

mod blocks;
mod code;
mod declared;
mod integer;
mod label;
mod list;
mod peel;
mod stated;
mod thinking;
pub mod types;
mod words;

use code::{Function, Judgement};
use exam_format::Outcome;
use exam_sandbox::SandboxFailure;
use serde_json::json;
use types::{Key, NoBody, Question};

use crate::executions::Executions;
use crate::mark::Mark;

/// A provider that declines a question with one of these codes has refused it on its content.
#[rustfmt::skip]
const POLICY_CODES: [&str; 7] = [
    "bio_policy", "content_filter", "content_policy_violation", "cyber_policy", "invalid_prompt",
    "moderation", "safety",
];

pub fn mark_no_body(reply: NoBody) -> Mark {
    let (outcome, note) = match reply {
        NoBody::TooLong => (Outcome::Truncated, "the reply is too long to be stored".into()),
        NoBody::GivenUp => {
            (Outcome::Error, "the operator sealed the sheet without this reply".into())
        }
        NoBody::Declined { code, status } => {
            let code = code.unwrap_or("no known code");
            let outcome =
                if POLICY_CODES.contains(&code) { Outcome::Refused } else { Outcome::Error };
            (outcome, format!("the provider declined the question (HTTP {status}, {code})"))
        }
    };
    Mark::new(outcome, Some(note))
}

/// Marks the text of a finished reply.
pub fn mark_text(
    question: &Question,
    text: &str,
    executions: &Executions,
) -> Result<Mark, SandboxFailure> {
    let Question { key, prompt, checker } = question;
    let text = thinking::visible(text);
    let unanswered = |note: &str| Ok(Mark::new(Outcome::Unanswered, Some(note.to_owned())));

    if let Key::Javascript { function, cases } = key {
        let Some(program) = blocks::program(&text, function) else {
            return unanswered("the reply has no fenced block of JavaScript");
        };
        let function = Function { name: function, cases, prompt, checker: checker.as_ref() };
        let judgement = code::judge(&program, &function, executions)?;
        return Ok(judged(program.written, judgement));
    }

    let Some(stated) = stated::find(&text, key) else {
        return unanswered("the reply has no ANSWER: line with a value");
    };
    let (outcome, note) = match checker {
        _ if stated.hedged => {
            (Outcome::Wrong, Some("it offers more than one answer, or takes its answer back"))
        }
        _ if !stated.is_attempt() => {
            return unanswered("the ANSWER: line holds no number");
        }
        _ if !stated.well_formed => (Outcome::Wrong, Some("it is not one whole number")),
        Some(checker) => {
            let answer =
                if matches!(key, Key::List(_)) { json!(stated.items) } else { json!(stated.text) };
            let trials = [json!({ "answer": answer })];
            let judgement = code::check(checker, prompt, &trials, stated.equals_key)?;
            return Ok(judged(stated.text, judgement));
        }
        None if stated.equals_key => (Outcome::Correct, None),
        None => (Outcome::Wrong, None),
    };
    Ok(Mark { answer: stated.text, ..Mark::new(outcome, note.map(str::to_owned)) })
}

fn judged(answer: String, Judgement { fault, overruled, near_limit }: Judgement) -> Mark {
    let outcome = if fault.is_none() { Outcome::Correct } else { Outcome::Wrong };
    Mark { answer, near_limit, ..Mark::new(outcome, fault.or(overruled)) }
}
