//! Version 1 of the request and reply bodies. Frozen: a change is a new version beside this one.

mod anthropic;
mod chat;
mod google;
mod json;
mod responses;

use std::fmt;

use exam_format::{Api, Model, Usage};

use json::Json;

/// What a reply says, in one form for all providers.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reading {
    pub end: End,
    /// The text of the answer, without the reasoning that the provider gave apart from it.
    pub text: String,
    pub usage: Usage,
    pub reported_version: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum End {
    Finished,
    /// Cut off, or stopped for a reason that is not known to mean success.
    Truncated,
    Refused,
    /// Not a final reply.
    Failed(Fault),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Fault {
    /// An error in place of the reply: the JSON that holds it, which can name the account.
    Error(String),
    /// The provider gave this stop reason, which means a fault of its own.
    Halted(String),
    /// Not a reply of this API, or a stream that broke off.
    Incomplete,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Error(_) => f.write_str("the reply holds an error"),
            Self::Halted(reason) => write!(f, "the provider halted the reply ({reason})"),
            Self::Incomplete => f.write_str("the reply is incomplete or of another API"),
        }
    }
}

/// The one body that may be sent to this model for this prompt.
pub fn request_body(model: &Model, prompt: &str) -> String {
    let body = match model.api {
        Api::Anthropic => anthropic::request(model, prompt),
        Api::OpenaiChat | Api::Control => chat::request(model, prompt),
        Api::OpenaiResponses => responses::request(model, prompt),
        Api::Google => google::request(model, prompt),
    };
    body.finish()
}

/// Reads a plain or a streamed body. The body tells which it is, as a server may ignore `stream`.
pub fn read_reply(model: &Model, body: &str) -> Reading {
    let read_part = match model.api {
        Api::Anthropic => anthropic::read,
        Api::OpenaiChat | Api::Control => chat::read,
        Api::OpenaiResponses => responses::read,
        Api::Google => google::read,
    };
    let mut reading = Reading {
        end: End::Failed(Fault::Incomplete),
        text: String::new(),
        usage: Usage::default(),
        reported_version: None,
    };
    let mut draft = Draft { reading: &mut reading, model, refused: false, stop_reason: None };
    let body = body.strip_prefix('\u{feff}').unwrap_or(body);
    let mut take = |part: &str| match Json::parse(part) {
        Some(part) => read_part(&mut draft, part),
        None => Err(Fault::Incomplete),
    };
    let plain = body.trim_start_matches([' ', '\t', '\r', '\n']).starts_with('{');
    if let Err(fault) = if plain { take(body) } else { each_event(body, take) } {
        reading.end = End::Failed(fault);
    }
    reading
}

/// A reading that is being built from a plain body or from the events of a stream.
struct Draft<'a> {
    reading: &'a mut Reading,
    model: &'a Model,
    /// A refusal came ahead of the stop reason.
    refused: bool,
    /// A stop reason that came ahead of the stream's closing event.
    stop_reason: Option<String>,
}

impl Draft<'_> {
    fn append(&mut self, text: Json) {
        self.reading.text.push_str(&text.text().unwrap_or_default());
    }

    fn report_version(&mut self, version: Json) {
        if let Some(version) = version.word() {
            self.reading.reported_version = Some(version);
        }
    }

    fn end(&mut self, end: End) {
        self.reading.end = if self.refused { End::Refused } else { end };
    }

    /// For a reply that does not say reliably whether it was cut off.
    fn end_by_count(&mut self) {
        let limit = self.model.settings.max_tokens;
        let spent = limit.is_some_and(|limit| self.reading.usage.output >= u64::from(limit));
        self.end(if spent { End::Truncated } else { End::Finished });
    }
}

fn no_error(error: Json) -> Result<(), Fault> {
    match error.source() {
        Some(error) => Err(Fault::Error(format!("{{\"error\":{error}}}"))),
        None => Ok(()),
    }
}

/// Gives the data of each server-sent event, up to `[DONE]`. The last needs no blank line after it.
fn each_event(body: &str, mut take: impl FnMut(&str) -> Result<(), Fault>) -> Result<(), Fault> {
    let mut data = String::new();
    for line in body.lines().flat_map(|line| line.split('\r')).chain([""]) {
        if let Some(more) = line.strip_prefix("data:") {
            data.push_str(more);
            data.push('\n');
        } else if line.is_empty() {
            match data.trim_matches([' ', '\t', '\n']) {
                "[DONE]" => break,
                "" => {}
                event => take(event)?,
            }
            data.clear();
        }
    }
    Ok(())
}
