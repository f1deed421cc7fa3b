//! Version 1 of the request and reply bodies.

mod anthropic;
mod chat;
mod google;
mod json;
mod partial;
mod responses;
pub mod types;
mod validate;

use json::JsonSlice;
use partial::PartialReading;
use types::{Api, Model};
pub use validate::complaint;

use crate::reading::{End, Fault, Reading};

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
    let mut reading = Reading::incomplete();
    let mut partial =
        PartialReading { reading: &mut reading, model, refused: false, stop_reason: None };
    let body = body.strip_prefix('\u{feff}').unwrap_or(body);
    let mut take = |part: &str| match JsonSlice::parse(part) {
        Some(part) => read_part(&mut partial, part),
        None => Err(Fault::Incomplete),
    };
    let plain = body.trim_start_matches([' ', '\t', '\r', '\n']).starts_with('{');
    if let Err(fault) = if plain { take(body) } else { each_event(body, take) } {
        reading.end = End::Failed(fault);
    }
    reading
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
