//! The built-in providers and their defaults. A request records the result, so these may change.

use exam_format::{Api, Model, Thinking};

pub const NAMES: [&str; 8] =
    ["anthropic", "openai", "google", "openrouter", "azure", "ollama", "vllm", "control"];

/// Above this, a reply might take longer than Anthropic holds a plain request open.
const ANTHROPIC_PLAIN_TOKENS: u32 = 21_333;
/// The lowest ceiling among the vendors' present reasoning models.
const REASONING_TOKENS: u32 = 64_000;

/// Whether the provider's usual address is a company's service, and its key that company's.
pub fn is_hosted(provider: &str) -> bool {
    ["anthropic", "openai", "google", "openrouter", "azure"].contains(&provider)
}

pub fn default_api(provider: &str) -> Option<Api> {
    match provider {
        "anthropic" => Some(Api::Anthropic),
        "google" => Some(Api::Google),
        "control" => Some(Api::Control),
        _ => NAMES.contains(&provider).then_some(Api::OpenaiChat),
    }
}

/// Fills in the default token limit, and turns streaming on where the provider needs it.
pub fn complete(model: &mut Model) {
    model.settings.max_tokens = model.settings.max_tokens.or_else(|| default_limit(model));
    if model.api == Api::Anthropic && model.settings.max_tokens > Some(ANTHROPIC_PLAIN_TOKENS) {
        model.settings.stream = true;
    }
}

/// A limit above a model's ceiling is an error, so a model whose ceiling its name does not tell
/// gets no limit. It then has all the room that it can use.
fn default_limit(model: &Model) -> Option<u32> {
    let usual = match model.api {
        Api::Anthropic if model.id.starts_with("claude-3-") => 4_096,
        Api::Anthropic => 21_000,
        _ if is_reasoning_family(model) => 32_000,
        _ => return None,
    };
    let high = matches!(model.settings.effort.as_deref(), Some("high" | "xhigh" | "max"));
    Some(match model.settings.thinking {
        Some(Thinking::Budget(most)) => most.saturating_add(16_000).max(usual),
        Some(Thinking::Switch(true)) => REASONING_TOKENS,
        _ if high => REASONING_TOKENS,
        _ => usual,
    })
}

fn is_reasoning_family(model: &Model) -> bool {
    let at_least = |family: &str, least: f64| {
        let version = model.id.strip_prefix(family).and_then(|rest| rest.split('-').next());
        version.and_then(|it| it.parse::<f64>().ok()).is_some_and(|version| version >= least)
    };
    match model.provider.as_str() {
        "openai" => (at_least("gpt-", 5.0) || at_least("o", 1.0)) && !model.id.contains("-chat"),
        "google" => at_least("gemini-", 2.5),
        _ => false,
    }
}
