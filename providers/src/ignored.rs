//! Settings that a service would take and not obey. The marking rules refuse only what a body cannot
//! carry, and never change; these follow the services.

use exam_format::{Api, Model, Thinking};

use crate::token_limit::needs_stream;

/// Why a new sitting may not declare this model's settings, and what to do.
pub fn ignored_setting(model: &Model) -> Option<String> {
    by_gemini(model).or_else(|| by_host(model))
}

fn by_host(model: &Model) -> Option<String> {
    let Model { provider, settings, .. } = model;
    let is_given = |name: &str| match name {
        "thinking" => settings.thinking.is_some(),
        "thinking = true" => settings.thinking == Some(Thinking::Switch(true)),
        "effort" => settings.effort.is_some(),
        member => settings.extra.as_ref().is_some_and(|it| it.members().contains_key(member)),
    };
    let ignores = crate::named(provider).ignores.iter();
    let name = ignores.filter(|_| model.api == Api::OpenaiChat).find(|name| is_given(name))?;
    let advice = match *name {
        "thinking" | "thinking = true" => "set effort, or give the host's own switch in extra",
        "effort" => "set it with the server's flags, or in extra under chat_template_kwargs",
        _ => "set it on the server",
    };
    Some(format!("{provider} is not known to obey `{name}`, so it cannot be declared: {advice}"))
}

/// Gemini behaves alike whoever serves it.
fn by_gemini(model: &Model) -> Option<String> {
    let Model { id, settings, .. } = model;
    let name = id.rsplit('/').next()?.strip_prefix("gemini-")?;
    // A name with no version is an alias, which leads to a recent model.
    let version = name.split('-').next()?.parse::<f64>().ok();
    let samples = version.is_some_and(|it| it < 3.6) && !name.starts_with("3.5-flash-lite");
    let extra = settings.extra.as_ref().map(|extra| extra.members());
    let config = extra.and_then(|it| it.get("generationConfig").or(it.get("generation_config")));
    let places = [extra, config.and_then(|config| config.as_object())];
    let in_extra = |name| places.iter().flatten().any(|members| members.contains_key(name));
    let is_sampled = settings.temperature.or(settings.top_p).is_some()
        || ["temperature", "topP", "top_p", "topK", "top_k"].into_iter().any(in_extra);
    let is_4 = model.api == Api::Google && version.is_some_and(|it| it >= 4.0);
    let problem = if is_sampled && !samples {
        "Gemini ignores temperature, top_p and top_k from 3.6 and 3.5 Flash-Lite on, so they cannot be declared: leave them out"
    } else if is_4 && settings.thinking.is_some() {
        "Gemini 4 takes no thinking switch or budget: leave thinking out, and set effort instead"
    } else if is_4 && needs_stream(model) && !settings.stream {
        "Gemini 4 stops a call that is not streamed at 32,768 tokens: stream it, or lower max_tokens"
    } else {
        return None;
    };
    Some(problem.into())
}
