//! OpenAI Responses.

use exam_format::Model;

use super::chat::read_usage;
use super::json::{Json, Object};
use super::{Draft, End, Fault, no_error};

pub fn request(model: &Model, prompt: &str) -> Object {
    let settings = &model.settings;
    let reasoning = Object::new().with("effort", settings.effort.as_deref());
    Object::new()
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
pub fn read(draft: &mut Draft, part: Json) -> Result<(), Fault> {
    let [kind, error, response] = part.members(["type", "error", "response"]);
    no_error(error)?;
    match kind.text().as_deref() {
        None => read_response(draft, part),
        Some("response.completed" | "response.incomplete" | "response.failed") => {
            read_response(draft, response)
        }
        Some("error") => no_error(part),
        Some(_) => Ok(()),
    }
}

fn read_response(draft: &mut Draft, response: Json) -> Result<(), Fault> {
    let [error, model, status, details, output, usage] =
        response.members(["error", "model", "status", "incomplete_details", "output", "usage"]);
    no_error(error)?;
    draft.report_version(model);
    draft.reading.usage = read_usage(usage, "input_tokens", "output_tokens");
    draft.reading.text.clear();
    output.each(|item| read_item(draft, item));
    match status.text().as_deref() {
        // llama.cpp says this even of a reply that it cut off.
        Some("completed") => draft.end_by_count(),
        Some("incomplete") if details.member("reason").is("content_filter") => {
            draft.end(End::Refused)
        }
        Some(status @ ("failed" | "cancelled" | "queued" | "in_progress")) => {
            return Err(Fault::Halted(status.into()));
        }
        Some(_) => draft.end(End::Truncated),
        None => return Err(Fault::Incomplete),
    }
    Ok(())
}

fn read_item(draft: &mut Draft, item: Json) {
    let [kind, phase, content] = item.members(["type", "phase", "content"]);
    if !kind.is("message") || phase.is("commentary") {
        return;
    }
    if !draft.reading.text.is_empty() {
        draft.reading.text.push('\n');
    }
    content.each(|piece| match piece.members(["type", "text"]) {
        [kind, text] if kind.is("output_text") => draft.append(text),
        [kind, _] => draft.refused |= kind.is("refusal"),
    });
}
