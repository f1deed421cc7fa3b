//! Anthropic Messages.

use exam_format::Model;

use super::json::{JsonSlice, ObjectWriter};
use super::partial::{PartialReading, no_error};
use crate::reading::{End, ReplyFault};

pub fn request(model: &Model, prompt: &str) -> ObjectWriter {
    let settings = &model.settings;
    let budget = settings.thinking_budget();
    let switch = settings.thinking_switch().map(|on| if on { "adaptive" } else { "disabled" });
    let kind = switch.or(budget.map(|_| "enabled"));
    let thinking = ObjectWriter::new().with("type", kind).with("budget_tokens", budget);
    let output = ObjectWriter::new().with("effort", settings.effort.as_deref());
    ObjectWriter::new()
        .with("model", model.id.as_str())
        .with("messages", [ObjectWriter::new().with("role", "user").with("content", prompt)])
        .with("max_tokens", settings.max_tokens)
        .with("temperature", settings.temperature)
        .with("top_p", settings.top_p)
        .with("thinking", thinking.unless_empty())
        .with("output_config", output.unless_empty())
        .with("stream", settings.stream.then_some(true))
}

pub fn read(partial: &mut PartialReading, part: JsonSlice) -> Result<(), ReplyFault> {
    let [kind, error, message, block, delta, usage] =
        part.members(["type", "error", "message", "content_block", "delta", "usage"]);
    no_error(error)?;
    match kind.text().as_deref() {
        Some("message") | None => {
            read_message(partial, part);
            close(partial);
        }
        Some("message_start") => read_message(partial, message),
        Some("content_block_start") => read_text(partial, block, "text"),
        Some("content_block_delta") => read_text(partial, delta, "text_delta"),
        Some("message_delta") => {
            partial.stop_reason = delta.member("stop_reason").word().or(partial.stop_reason.take());
            read_usage(partial, usage);
        }
        Some("message_stop") => close(partial),
        Some(_) => {}
    }
    Ok(())
}

fn read_message(partial: &mut PartialReading, message: JsonSlice) {
    let [model, content, stop_reason, usage] =
        message.members(["model", "content", "stop_reason", "usage"]);
    partial.report_version(model);
    content.each(|block| read_text(partial, block, "text"));
    partial.stop_reason = stop_reason.word();
    read_usage(partial, usage);
}

fn read_text(partial: &mut PartialReading, holder: JsonSlice, wanted: &str) {
    let [kind, text] = holder.members(["type", "text"]);
    if kind.is(wanted) {
        partial.append(text);
    }
}

/// A stream gives running totals, and leaves out those that have not moved.
fn read_usage(partial: &mut PartialReading, usage: JsonSlice) {
    let [fresh, written, cached, output, details] = usage.members([
        "input_tokens",
        "cache_creation_input_tokens",
        "cache_read_input_tokens",
        "output_tokens",
        "output_tokens_details",
    ]);
    let usage = &mut partial.reading.usage;
    usage.cached = cached.count().unwrap_or(usage.cached);
    if let Some(fresh) = fresh.count() {
        let input = fresh.saturating_add(written.count().unwrap_or(0)).saturating_add(usage.cached);
        usage.input = usage.input.max(input);
    }
    usage.output = output.count().unwrap_or(usage.output);
    usage.reasoning = details.member("thinking_tokens").count().unwrap_or(usage.reasoning);
}

fn close(partial: &mut PartialReading) {
    match partial.stop_reason.as_deref() {
        None => {}
        Some("end_turn" | "stop_sequence") => partial.end(End::Finished),
        Some("refusal") => partial.end(End::Refused),
        Some(_) => partial.end(End::Truncated),
    }
}
