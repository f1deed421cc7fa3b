//! Converts the live types to each version's own, and gives `None` for what that version lacks.
//!
//! A new variant needs no line here. A new field of `Case`, `Checker` or `Script` could move a mark,
//! so it stops the build here: match its empty value, and give `None` for any other.

#![allow(unreachable_patterns, reason = "the live types grow")]

use exam_format::{Api, Case, Checker, Key, Model, Question, Reply, Script, Thinking};

use crate::marking::v1::types as marking;
use crate::wire::v1::types as wire;

/// Later settings are left out, so that a later version can build on this one's request.
/// `Rules::validate` is what refuses them.
pub fn model_1(Model { provider, api, id, settings, .. }: &Model) -> Option<wire::Model<'_>> {
    let api = match api {
        Api::Anthropic => wire::Api::Anthropic,
        Api::OpenaiChat => wire::Api::OpenaiChat,
        Api::OpenaiResponses => wire::Api::OpenaiResponses,
        Api::Google => wire::Api::Google,
        Api::Control => wire::Api::Control,
        _ => return None,
    };
    let thinking = match settings.thinking {
        None => None,
        Some(Thinking::Switch(on)) => Some(wire::Thinking::Switch(on)),
        Some(Thinking::Budget(most)) => Some(wire::Thinking::Budget(most)),
        _ => return None,
    };
    let settings = wire::Settings {
        max_tokens: settings.max_tokens,
        temperature: settings.temperature,
        top_p: settings.top_p,
        seed: settings.seed,
        effort: settings.effort.as_deref(),
        thinking,
        host: settings.host.as_deref(),
        stream: settings.stream,
    };
    Some(wire::Model { provider, api, id, settings })
}

pub fn question_1(question: &Question) -> Option<marking::Question<'_>> {
    let key = match &question.key {
        Key::Integer(digits) => marking::Key::Integer(digits),
        Key::String(text) => marking::Key::String(text),
        Key::List(items) => marking::Key::List(items),
        Key::Javascript { function, cases } => {
            let cases = cases.iter().map(|Case { args, returns }| marking::Case { args, returns });
            marking::Key::Javascript { function, cases: cases.collect() }
        }
        _ => return None,
    };
    let checker = question.checker.as_ref().map(|Checker { script, context, fuel }| {
        let Script { entry, files } = &**script;
        marking::Checker { entry, files, context, fuel: *fuel }
    });
    Some(marking::Question { prompt: &question.prompt, key, checker })
}

pub fn no_body_1(reply: &Reply) -> Option<marking::NoBody<'_>> {
    match reply {
        Reply::Declined { code, status } => {
            Some(marking::NoBody::Declined { code: code.as_deref(), status: *status })
        }
        Reply::TooLong => Some(marking::NoBody::TooLong),
        Reply::GivenUp => Some(marking::NoBody::GivenUp),
        _ => None,
    }
}
