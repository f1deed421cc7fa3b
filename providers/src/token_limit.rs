//! The default token limit, and where a limit needs a stream.

use exam_format::{Api, Model, Settings, Thinking};

const USUAL_TOKENS: u32 = 32_000;
/// The lowest ceiling among the vendors' present reasoning models.
const REASONING_TOKENS: u32 = 64_000;
/// Left for the answer after a thinking budget.
const ANSWER_TOKENS: u32 = 16_000;
/// Above this, a reply might take longer than Anthropic's API holds a plain request open.
const ANTHROPIC_PLAIN_TOKENS: u32 = 21_333;
/// Gemini 4 stops a plain call here, whatever its limit.
const GOOGLE_PLAIN_TOKENS: u32 = 32_768;

/// One limit for all the models that name none: what the neediest of them calls for. Otherwise a
/// board would partly rank their limits.
pub fn default_limit<'a>(panel: impl IntoIterator<Item = &'a Settings>) -> u32 {
    let needed = |settings: &Settings| match (settings.thinking, settings.effort.as_deref()) {
        (Some(Thinking::Budget(most)), _) => most.saturating_add(ANSWER_TOKENS),
        (Some(Thinking::Switch(true)), _) | (_, Some("high" | "xhigh" | "max")) => REASONING_TOKENS,
        _ => USUAL_TOKENS,
    };
    let without_limit = panel.into_iter().filter(|settings| settings.max_tokens.is_none());
    without_limit.map(needed).fold(USUAL_TOKENS, u32::max)
}

pub fn needs_stream(model: &Model) -> bool {
    match model.api {
        Api::Anthropic => model.settings.max_tokens > Some(ANTHROPIC_PLAIN_TOKENS),
        Api::Google => model.settings.max_tokens > Some(GOOGLE_PLAIN_TOKENS),
        _ => false,
    }
}
