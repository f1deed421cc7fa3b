//! Refuses a setting that the request would not carry, so that none is declared and then dropped.

use exam_format::{Api, Model, Settings};

/// As a request spells them.
pub const SETTINGS: &[&str] =
    &["maxTokens", "temperature", "topP", "seed", "effort", "thinking", "host", "stream"];

/// The verifier applies this too, so a stricter rule would reject stored folders.
pub fn complaint(model: &Model) -> Option<&'static str> {
    let Settings { max_tokens, temperature, top_p, seed, effort, thinking, host, .. } =
        &model.settings;
    let api = model.api;
    if model.is_control() != (model.provider == "control") {
        return Some("the provider `control` and the API `control` go only with each other");
    }
    if model.is_control() {
        let known = matches!(model.id.as_str(), "solver" | "guess");
        return (!known).then_some("the controls are control/solver and control/guess");
    }
    let routed = model.provider == "openrouter" && api == Api::OpenaiChat;
    let openai =
        api == Api::OpenaiResponses || matches!(model.provider.as_str(), "openai" | "azure");
    let (switch, budget) = (model.settings.thinking_switch(), model.settings.thinking_budget());
    let outside = |value: &Option<f64>, most| value.is_some_and(|it| !(0.0..=most).contains(&it));
    let rules = [
        (thinking.is_some() && switch.is_none() && budget.is_none(), "thinking has no such value"),
        (*max_tokens == Some(0), "max_tokens must be at least 1"),
        (outside(temperature, 2.0), "temperature must be from 0 to 2"),
        (outside(top_p, 1.0), "top_p must be from 0 to 1"),
        (host.is_some() && !routed, "only OpenRouter's Chat Completions takes a host"),
        (
            seed.is_some() && matches!(api, Api::Anthropic | Api::OpenaiResponses),
            "this API takes no seed",
        ),
        (api == Api::Anthropic && max_tokens.is_none(), "this API needs max_tokens"),
        (thinking.is_some() && openai, "this API has no thinking setting; set effort instead"),
        (
            budget.is_some() && api == Api::OpenaiChat && !routed,
            "this API takes no thinking budget; set thinking to true or false, or set effort",
        ),
        (
            effort.is_some()
                && (api == Api::Google && thinking.is_some() || routed && budget.is_some()),
            "set effort or thinking, not both",
        ),
        (
            api == Api::Anthropic && budget.is_some_and(|most| most < 1024),
            "the thinking budget must be at least 1024 tokens",
        ),
        (
            budget.zip(*max_tokens).is_some_and(|(budget, limit)| budget >= limit),
            "max_tokens covers thinking too, so it must be above the thinking budget",
        ),
    ];
    rules.into_iter().find(|(broken, _)| *broken).map(|(_, complaint)| complaint)
}
