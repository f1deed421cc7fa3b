//! Version 1 of the request and reply bodies. A later version may use any of its modules.

pub mod anthropic;
pub mod chat;
pub mod google;
pub mod json;
pub mod partial;
pub mod responses;
mod validate;

use exam_format::{Api, Model};
use json::{JsonSlice, ObjectWriter};
use partial::PartialReading;
pub use validate::{SETTINGS, complaint};

use crate::reading::{End, Reading, ReplyFault};

/// How one API's request is written, and how each part of its reply is read.
pub type Dialect = (fn(&Model, &str) -> ObjectWriter, ReadPart);
type ReadPart = fn(&mut PartialReading, JsonSlice) -> Result<(), ReplyFault>;

/// Empty for an API that this version lacks.
pub fn request_body(model: &Model, prompt: &str) -> String {
    dialect(model.api).map(|(write, _)| write(model, prompt).finish()).unwrap_or_default()
}

pub fn dialect(api: Api) -> Option<Dialect> {
    Some(match api {
        Api::Anthropic => (anthropic::request, anthropic::read),
        Api::OpenaiChat | Api::Control => (chat::request, chat::read),
        Api::OpenaiResponses => (responses::request, responses::read),
        Api::Google => (google::request, google::read),
        #[allow(unreachable_patterns, reason = "later versions add APIs")]
        _ => return None,
    })
}

pub fn read(model: &Model, body: &str) -> Reading {
    dialect(model.api).map_or_else(Reading::incomplete, |(_, read)| read_reply(model, body, read))
}

pub fn read_reply(model: &Model, body: &str, read_part: ReadPart) -> Reading {
    let mut reading = Reading::incomplete();
    let mut partial =
        PartialReading { reading: &mut reading, model, refused: false, stop_reason: None };
    if let Err(fault) = each_part(body, |part| read_part(&mut partial, part)) {
        reading.end = End::Failed(fault);
    }
    reading
}

/// Gives a plain body, or each event of a stream. The body tells which it is, as a server may ignore
/// `stream`. True if it is surely whole: it is plain, or ends in `[DONE]`.
pub fn each_part(
    body: &str,
    mut read_part: impl FnMut(JsonSlice) -> Result<(), ReplyFault>,
) -> Result<bool, ReplyFault> {
    let body = body.strip_prefix('\u{feff}').unwrap_or(body);
    let mut take = |part: &str| read_part(JsonSlice::parse(part).ok_or(ReplyFault::Incomplete)?);
    if body.trim_start_matches([' ', '\t', '\r', '\n']).starts_with('{') {
        return take(body).map(|()| true);
    }
    let mut data = String::new();
    // The last event needs no blank line after it.
    for line in body.lines().flat_map(|line| line.split('\r')).chain([""]) {
        if let Some(more) = line.strip_prefix("data:") {
            data.push_str(more);
            data.push('\n');
        } else if line.is_empty() {
            match data.trim_matches([' ', '\t', '\n']) {
                "[DONE]" => return Ok(true),
                "" => {}
                event => take(event)?,
            }
            data.clear();
        }
    }
    Ok(false)
}
