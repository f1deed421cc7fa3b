//! Version 1 of finding an answer and judging it. A later version may use any of its modules.

pub mod blocks;
pub mod code;
pub mod declared;
pub mod integer;
pub mod label;
pub mod list;
pub mod peel;
pub mod stated;
pub mod thinking;
pub mod words;

use code::Judgement;
use exam_format::{Key, Outcome, Question, Reply};
use exam_sandbox::SandboxFailure;
use serde_json::json;

use crate::mark::Mark;
use crate::marker::Marker;

/// A provider that declines a question with one of these codes has refused it on its content.
#[rustfmt::skip]
const POLICY_CODES: [&str; 7] = [
    "bio_policy", "content_filter", "content_policy_violation", "cyber_policy", "invalid_prompt",
    "moderation", "safety",
];

/// Marks what a raw file holds in place of a body, if it is of a kind that this version has.
pub fn mark_no_body(reply: &Reply) -> Option<Mark> {
    let (outcome, note) = match reply {
        Reply::TooLong => (Outcome::Truncated, "the reply is too long to be stored".into()),
        Reply::GivenUp => {
            (Outcome::Error, "the operator sealed the sheet without this reply".into())
        }
        Reply::Declined { code, status } => {
            let code = code.as_deref().unwrap_or("no known code");
            let outcome =
                if POLICY_CODES.contains(&code) { Outcome::Refused } else { Outcome::Error };
            (outcome, format!("the provider declined the question (HTTP {status}, {code})"))
        }
        _ => return None,
    };
    Some(Mark::new(outcome, Some(note)))
}

/// Marks the text of a finished reply.
pub fn mark_text(question: &Question, text: &str, marker: &Marker) -> Result<Mark, SandboxFailure> {
    let Question { key, prompt, checker, .. } = question;
    let text = thinking::visible(text);
    let unanswered = |note: &str| Ok(Mark::new(Outcome::Unanswered, Some(note.to_owned())));

    if let Key::Javascript { function, cases } = key {
        let Some(program) = blocks::program(&text, function) else {
            return unanswered("the reply has no fenced block of JavaScript");
        };
        let judgement = code::judge(&program, (function, cases), question, marker)?;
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

pub fn judged(answer: String, Judgement { fault, overruled, near_limit }: Judgement) -> Mark {
    let outcome = if fault.is_none() { Outcome::Correct } else { Outcome::Wrong };
    Mark { answer, near_limit, ..Mark::new(outcome, fault.or(overruled)) }
}
