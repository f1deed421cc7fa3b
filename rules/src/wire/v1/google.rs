//! Gemini generateContent. The model and the choice of a stream are in the address, not the body.

use exam_format::{Model, Thinking, Usage};

use super::json::{Json, Object};
use super::{Draft, End, Fault, no_error};

pub fn request(model: &Model, prompt: &str) -> Object {
    let settings = &model.settings;
    let level = settings.effort.as_deref().map(str::to_ascii_uppercase);
    let budget = settings.thinking.map(|thinking| match thinking {
        Thinking::Switch(true) => -1.0,
        Thinking::Switch(false) => 0.0,
        Thinking::Budget(most) => f64::from(most),
    });
    let thinking =
        Object::new().with("thinkingLevel", level.as_deref()).with("thinkingBudget", budget);
    let config = Object::new()
        .with("maxOutputTokens", settings.max_tokens)
        .with("temperature", settings.temperature)
        .with("topP", settings.top_p)
        .with("seed", settings.seed)
        .with("thinkingConfig", thinking.unless_empty());
    let turn =
        Object::new().with("role", "user").with("parts", [Object::new().with("text", prompt)]);
    Object::new().with("contents", [turn]).with("generationConfig", config.unless_empty())
}

pub fn read(draft: &mut Draft, part: Json) -> Result<(), Fault> {
    let [error, version, feedback, candidates, usage] =
        part.members(["error", "modelVersion", "promptFeedback", "candidates", "usageMetadata"]);
    no_error(error)?;
    draft.report_version(version);
    if usage.source().is_some() {
        draft.reading.usage = read_usage(usage);
    }
    let [content, reason] = candidates.first().members(["content", "finishReason"]);
    content.member("parts").each(|piece| {
        let [thought, text] = piece.members(["thought", "text"]);
        if thought.source() != Some("true") {
            draft.append(text);
        }
    });
    match reason.word().as_deref() {
        Some("STOP") => draft.end(End::Finished),
        Some(
            "SAFETY" | "RECITATION" | "LANGUAGE" | "BLOCKLIST" | "PROHIBITED_CONTENT" | "SPII"
            | "ESCALATION" | "MODEL_ARMOR",
        ) => draft.end(End::Refused),
        Some(
            reason @ ("OTHER"
            | "MALFORMED_RESPONSE"
            | "FINISH_REASON_UNSPECIFIED"
            | "PUP_LIMITED_DISABLED"),
        ) => return Err(Fault::Halted(reason.into())),
        Some(_) => draft.end(End::Truncated),
        None if feedback.member("blockReason").word().is_some() => draft.end(End::Refused),
        None => {}
    }
    Ok(())
}

fn read_usage(usage: Json) -> Usage {
    let names = [
        "promptTokenCount",
        "cachedContentTokenCount",
        "candidatesTokenCount",
        "thoughtsTokenCount",
    ];
    let [input, cached, answer, reasoning] =
        usage.members(names).map(|count| count.count().unwrap_or(0));
    Usage { input, cached, output: answer.saturating_add(reasoning), reasoning }
}
