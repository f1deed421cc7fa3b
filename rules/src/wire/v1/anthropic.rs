//! Anthropic Messages.

use exam_format::{Model, Thinking};

use super::json::{Json, Object};
use super::{Draft, End, Fault, no_error};

pub fn request(model: &Model, prompt: &str) -> Object {
    let settings = &model.settings;
    let thinking = settings.thinking.map(|thinking| match thinking {
        Thinking::Switch(true) => Object::new().with("type", "adaptive"),
        Thinking::Switch(false) => Object::new().with("type", "disabled"),
        Thinking::Budget(most) => Object::new().with("type", "enabled").with("budget_tokens", most),
    });
    let output = Object::new().with("effort", settings.effort.as_deref());
    Object::new()
        .with("model", model.id.as_str())
        .with("messages", [Object::new().with("role", "user").with("content", prompt)])
        .with("max_tokens", settings.max_tokens)
        .with("temperature", settings.temperature)
        .with("top_p", settings.top_p)
        .with("thinking", thinking)
        .with("output_config", output.unless_empty())
        .with("stream", settings.stream.then_some(true))
}

pub fn read(draft: &mut Draft, part: Json) -> Result<(), Fault> {
    let [kind, error, message, block, delta, usage] =
        part.members(["type", "error", "message", "content_block", "delta", "usage"]);
    no_error(error)?;
    match kind.text().as_deref() {
        Some("message") | None => {
            read_message(draft, part);
            close(draft);
        }
        Some("message_start") => read_message(draft, message),
        Some("content_block_start") => read_text(draft, block, "text"),
        Some("content_block_delta") => read_text(draft, delta, "text_delta"),
        Some("message_delta") => {
            draft.stop_reason = delta.member("stop_reason").word().or(draft.stop_reason.take());
            read_usage(draft, usage);
        }
        Some("message_stop") => close(draft),
        Some(_) => {}
    }
    Ok(())
}

fn read_message(draft: &mut Draft, message: Json) {
    let [model, content, stop_reason, usage] =
        message.members(["model", "content", "stop_reason", "usage"]);
    draft.report_version(model);
    content.each(|block| read_text(draft, block, "text"));
    draft.stop_reason = stop_reason.word();
    read_usage(draft, usage);
}

fn read_text(draft: &mut Draft, holder: Json, wanted: &str) {
    let [kind, text] = holder.members(["type", "text"]);
    if kind.is(wanted) {
        draft.append(text);
    }
}

/// A stream gives running totals, and leaves out those that have not moved.
fn read_usage(draft: &mut Draft, usage: Json) {
    let [fresh, written, cached, output, details] = usage.members([
        "input_tokens",
        "cache_creation_input_tokens",
        "cache_read_input_tokens",
        "output_tokens",
        "output_tokens_details",
    ]);
    let usage = &mut draft.reading.usage;
    usage.cached = cached.count().unwrap_or(usage.cached);
    if let Some(fresh) = fresh.count() {
        let input = fresh.saturating_add(written.count().unwrap_or(0)).saturating_add(usage.cached);
        usage.input = usage.input.max(input);
    }
    usage.output = output.count().unwrap_or(usage.output);
    usage.reasoning = details.member("thinking_tokens").count().unwrap_or(usage.reasoning);
}

fn close(draft: &mut Draft) {
    match draft.stop_reason.as_deref() {
        None => {}
        Some("end_turn" | "stop_sequence") => draft.end(End::Finished),
        Some("refusal") => draft.end(End::Refused),
        Some(_) => draft.end(End::Truncated),
    }
}
