//! Gemini generateContent. The model and the choice of a stream are in the address, not the body.

use exam_format::{Model, Usage};

use super::json::{JsonSlice, ObjectWriter};
use super::partial::{PartialReading, no_error};
use crate::reading::{End, ReplyFault};

pub fn request(model: &Model, prompt: &str) -> ObjectWriter {
    let settings = &model.settings;
    let level = settings.effort.as_deref().map(str::to_ascii_uppercase);
    let switch = settings.thinking_switch().map(|on| if on { -1.0 } else { 0.0 });
    let budget = switch.or(settings.thinking_budget().map(f64::from));
    let thinking =
        ObjectWriter::new().with("thinkingLevel", level.as_deref()).with("thinkingBudget", budget);
    let config = ObjectWriter::new()
        .with("maxOutputTokens", settings.max_tokens)
        .with("temperature", settings.temperature)
        .with("topP", settings.top_p)
        .with("seed", settings.seed)
        .with("thinkingConfig", thinking.unless_empty());
    let turn = ObjectWriter::new()
        .with("role", "user")
        .with("parts", [ObjectWriter::new().with("text", prompt)]);
    ObjectWriter::new().with("contents", [turn]).with("generationConfig", config.unless_empty())
}

pub fn read(partial: &mut PartialReading, part: JsonSlice) -> Result<(), ReplyFault> {
    let [error, version, feedback, candidates, usage] =
        part.members(["error", "modelVersion", "promptFeedback", "candidates", "usageMetadata"]);
    no_error(error)?;
    partial.report_version(version);
    if usage.source().is_some() {
        partial.reading.usage = read_usage(usage);
    }
    let [content, reason] = candidates.first().members(["content", "finishReason"]);
    content.member("parts").each(|piece| {
        let [thought, text] = piece.members(["thought", "text"]);
        if thought.source() != Some("true") {
            partial.append(text);
        }
    });
    match reason.word().as_deref() {
        Some("STOP") => partial.end(End::Finished),
        Some(
            "SAFETY" | "RECITATION" | "LANGUAGE" | "BLOCKLIST" | "PROHIBITED_CONTENT" | "SPII"
            | "ESCALATION" | "MODEL_ARMOR",
        ) => partial.end(End::Refused),
        Some(
            reason @ ("OTHER"
            | "MALFORMED_RESPONSE"
            | "FINISH_REASON_UNSPECIFIED"
            | "PUP_LIMITED_DISABLED"),
        ) => return Err(ReplyFault::Halted(reason.into())),
        Some(_) => partial.end(End::Truncated),
        None if feedback.member("blockReason").word().is_some() => partial.end(End::Refused),
        None => {}
    }
    Ok(())
}

fn read_usage(usage: JsonSlice) -> Usage {
    let names = [
        "promptTokenCount",
        "cachedContentTokenCount",
        "candidatesTokenCount",
        "thoughtsTokenCount",
    ];
    let [input, cached, answer, reasoning] =
        usage.members(names).map(|count| count.count().unwrap_or(0));
    Usage { input, cached, output: answer.saturating_add(reasoning), reasoning, ..Usage::default() }
}
