//! Version 1 of the marking rules. Frozen once released: a change is a new version beside it.

mod blocks;
mod code;
mod declared;
mod integer;
mod label;
mod list;
mod peel;
mod stated;
mod thinking;
mod words;

pub use code::CHECK_FAILED;

use exam_format::{Key, Model, Outcome, Question, Reply, Usage};
use exam_sandbox::HostError;
use crate::wire::End;
use serde_json::json;

use code::{Function, Judgement, Runner};

/// A provider that declines a question with one of these codes has refused it on its content.
#[rustfmt::skip]
const POLICY_CODES: [&str; 7] = [
    "bio_policy", "content_filter", "content_policy_violation", "cyber_policy", "invalid_prompt",
    "moderation", "safety",
];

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
    fn new(outcome: Outcome, note: Option<String>) -> Self {
        let (answer, text, usage) = Default::default();
        Self { outcome, answer, text, note, usage, reported_version: None, near_limit: false }
    }

    fn judged(answer: String, Judgement { fault, overruled, near_limit }: Judgement) -> Self {
        let outcome = if fault.is_none() { Outcome::Correct } else { Outcome::Wrong };
        Self { answer, near_limit, ..Self::new(outcome, fault.or(overruled)) }
    }
}

pub fn mark(
    question: &Question,
    model: &Model,
    reply: &Reply,
    runner: Runner,
) -> Result<Mark, HostError> {
    let noted = |outcome, note: &str| Ok(Mark::new(outcome, Some(note.to_owned())));
    let reading = match reply {
        Reply::Body(body) => crate::wire::read_reply(model, body),
        Reply::TooLong => return noted(Outcome::Truncated, "the reply is too long to be stored"),
        Reply::GivenUp => {
            return noted(Outcome::Error, "the operator sealed the sheet without this reply");
        }
        Reply::Declined { code, status } => {
            let code = code.as_deref().unwrap_or("no known code");
            let outcome =
                if POLICY_CODES.contains(&code) { Outcome::Refused } else { Outcome::Error };
            return noted(
                outcome,
                &format!("the provider declined the question (HTTP {status}, {code})"),
            );
        }
    };
    let mark = match reading.end {
        End::Finished => mark_text(question, &reading.text, runner)?,
        End::Truncated => Mark::new(Outcome::Truncated, None),
        End::Refused => Mark::new(Outcome::Refused, None),
        End::Failed(fault) => Mark::new(Outcome::Error, Some(fault.to_string())),
    };
    Ok(Mark {
        text: reading.text,
        usage: reading.usage,
        reported_version: reading.reported_version,
        ..mark
    })
}

/// Marks the text of a finished reply.
pub fn mark_text(question: &Question, text: &str, runner: Runner) -> Result<Mark, HostError> {
    let Question { key, prompt, checker, .. } = question;
    let text = thinking::visible(text);
    let unanswered = |note: &str| Ok(Mark::new(Outcome::Unanswered, Some(note.to_owned())));

    if let Key::Javascript { function, cases } = key {
        let Some(program) = blocks::program(&text, function) else {
            return unanswered("the reply has no fenced block of JavaScript");
        };
        let function = Function { name: function, cases, prompt, checker: checker.as_ref() };
        let judgement = code::judge(&program, &function, runner)?;
        return Ok(Mark::judged(program.written, judgement));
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
            return Ok(Mark::judged(stated.text, judgement));
        }
        None if stated.equals_key => (Outcome::Correct, None),
        None => (Outcome::Wrong, None),
    };
    Ok(Mark { answer: stated.text, ..Mark::new(outcome, note.map(str::to_owned)) })
}
