//! OpenAI Chat Completions, and the dialects of OpenRouter, Azure and self-hosted servers.

use exam_format::{Model, Settings, Usage};

use super::json::{JsonSlice, ObjectWriter};
use super::partial::{PartialReading, no_error};
use crate::reading::{End, ReplyFault};

pub fn request(model: &Model, prompt: &str) -> ObjectWriter {
    let settings = &model.settings;
    // OpenAI's reasoning models refuse the old name, and several other servers ignore the new one.
    let limit = match model.provider.as_str() {
        "openai" | "azure" => "max_completion_tokens",
        _ => "max_tokens",
    };
    let body = ObjectWriter::new()
        .with("model", model.id.as_str())
        .with("messages", [ObjectWriter::new().with("role", "user").with("content", prompt)])
        .with(limit, settings.max_tokens)
        .with("temperature", settings.temperature)
        .with("top_p", settings.top_p)
        .with("seed", settings.seed);
    let body = if model.provider == "openrouter" {
        with_routing(body, settings)
    } else {
        // Chat templates know the switch by one name or the other.
        let switch = |on| ObjectWriter::new().with("enable_thinking", on).with("thinking", on);
        body.with("reasoning_effort", settings.effort.as_deref())
            .with("chat_template_kwargs", settings.thinking_switch().map(switch))
    };
    let options = settings.stream.then(|| ObjectWriter::new().with("include_usage", true));
    body.with("stream", settings.stream.then_some(true)).with("stream_options", options)
}

fn with_routing(body: ObjectWriter, settings: &Settings) -> ObjectWriter {
    let reasoning = ObjectWriter::new()
        .with("enabled", settings.thinking_switch())
        .with("max_tokens", settings.thinking_budget())
        .with("effort", settings.effort.as_deref());
    // Unless told otherwise, OpenRouter drops a declared setting that its host lacks.
    let host = settings.host.as_deref();
    let routing = ObjectWriter::new()
        .with("only", host.map(|host| [host]))
        .with("allow_fallbacks", host.map(|_| false))
        .with("require_parameters", true);
    body.with("reasoning", reasoning.unless_empty()).with("provider", routing)
}

pub fn read(partial: &mut PartialReading, part: JsonSlice) -> Result<(), ReplyFault> {
    let [error, object, model, choices, usage] =
        part.members(["error", "object", "model", "choices", "usage"]);
    no_error(if object.is("error") { part } else { error })?;
    let [error, message, delta, reason] =
        choices.first().members(["error", "message", "delta", "finish_reason"]);
    no_error(error)?;
    partial.report_version(model);
    if usage.source().is_some() {
        partial.reading.usage = read_usage(usage, "prompt_tokens", "completion_tokens");
    }
    let whole = delta.source().is_none();
    let [content, refusal] = if whole { message } else { delta }.members(["content", "refusal"]);
    partial.refused |= refusal.word().is_some();
    partial.append(content);
    content.each(|piece| match piece.members(["type", "text"]) {
        [kind, text] if kind.is("text") => partial.append(text),
        [kind, _] => partial.refused |= kind.is("refusal"),
    });
    match reason.word().as_deref() {
        Some("stop" | "eos" | "eos_token" | "end_turn" | "stop_sequence") => {
            partial.end(End::Finished)
        }
        Some("content_filter" | "refusal") => partial.end(End::Refused),
        Some(reason @ ("error" | "abort")) => return Err(ReplyFault::Halted(reason.into())),
        Some(_) => partial.end(End::Truncated),
        None if whole && (content.word().is_some() || refusal.word().is_some()) => {
            partial.end_by_count()
        }
        None => {}
    }
    Ok(())
}

/// Both of OpenAI's APIs count alike, under different names.
pub fn read_usage(usage: JsonSlice, input: &str, output: &str) -> Usage {
    let details = [input, output].map(|name| [name, "_details"].concat());
    let [input, output, of_input, of_output] =
        usage.members([input, output, &details[0], &details[1]]);
    let count = |value: JsonSlice| value.count().unwrap_or(0);
    let cached = count(of_input.member("cached_tokens"));
    let reasoning = count(of_output.member("reasoning_tokens"));
    Usage { input: count(input), cached, output: count(output), reasoning, ..Usage::default() }
}
