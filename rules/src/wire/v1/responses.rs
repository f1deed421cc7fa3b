//! OpenAI Responses.

use exam_format::Model;

use super::chat::read_usage;
use super::json::{JsonSlice, ObjectWriter};
use super::partial::{PartialReading, no_error};
use crate::reading::{End, ReplyFault};

pub fn request(model: &Model, prompt: &str) -> ObjectWriter {
    let settings = &model.settings;
    let reasoning = ObjectWriter::new().with("effort", settings.effort.as_deref());
    ObjectWriter::new()
        .with("model", model.id.as_str())
        .with("input", prompt)
        .with("max_output_tokens", settings.max_tokens)
        .with("temperature", settings.temperature)
        .with("top_p", settings.top_p)
        .with("reasoning", reasoning.unless_empty())
        .with("store", false)
        .with("stream", settings.stream.then_some(true))
}

/// A stream's closing event holds the whole reply, so its other events are not needed.
pub fn read(partial: &mut PartialReading, part: JsonSlice) -> Result<(), ReplyFault> {
    let [kind, error, response] = part.members(["type", "error", "response"]);
    no_error(error)?;
    match kind.text().as_deref() {
        None => read_response(partial, part),
        Some("response.completed" | "response.incomplete" | "response.failed") => {
            read_response(partial, response)
        }
        Some("error") => no_error(part),
        Some(_) => Ok(()),
    }
}

fn read_response(partial: &mut PartialReading, response: JsonSlice) -> Result<(), ReplyFault> {
    let [error, model, status, details, output, usage] =
        response.members(["error", "model", "status", "incomplete_details", "output", "usage"]);
    no_error(error)?;
    partial.report_version(model);
    partial.reading.usage = read_usage(usage, "input_tokens", "output_tokens");
    partial.reading.text.clear();
    output.each(|item| read_item(partial, item));
    match status.text().as_deref() {
        // llama.cpp says this even of a reply that it cut off.
        Some("completed") => partial.end_by_count(),
        Some("incomplete") if details.member("reason").is("content_filter") => {
            partial.end(End::Refused)
        }
        Some(status @ ("failed" | "cancelled" | "queued" | "in_progress")) => {
            return Err(ReplyFault::Halted(status.into()));
        }
        Some(_) => partial.end(End::Truncated),
        None => return Err(ReplyFault::Incomplete),
    }
    Ok(())
}

fn read_item(partial: &mut PartialReading, item: JsonSlice) {
    let [kind, phase, content] = item.members(["type", "phase", "content"]);
    if !kind.is("message") || phase.is("commentary") {
        return;
    }
    if !partial.reading.text.is_empty() {
        partial.reading.text.push('\n');
    }
    content.each(|piece| match piece.members(["type", "text"]) {
        [kind, text] if kind.is("output_text") => partial.append(text),
        [kind, _] => partial.refused |= kind.is("refusal"),
    });
}
