//! Version 2 of the request bodies: version 1's, with a system prompt, stop sequences, extra members
//! and the spellings of a few hosts.

mod extra;
#[cfg(test)]
mod tests;

use exam_format::{Api, Model, Settings, json};
use serde_json::{Map, Value, json};

use crate::wire::v1;

/// As a request spells them.
pub const SETTINGS: &[&str] = &[
    "maxTokens",
    "temperature",
    "topP",
    "seed",
    "effort",
    "thinking",
    "host",
    "stream",
    "system",
    "stop",
    "extra",
];

/// The providers with a spelling of their own in [`respell`].
const RESPELLED: [&str; 5] = ["bedrock", "fireworks", "mistral", "ollama", "vertex"];

type Body = Map<String, Value>;

/// A body that has nothing new keeps version 1's spelling. Any other is canonical JSON.
pub fn request_body(model: &Model, prompt: &str) -> String {
    let Settings { system, stop, extra, .. } = &model.settings;
    if system.is_none()
        && stop.is_none()
        && extra.is_none()
        && !RESPELLED.contains(&&*model.provider)
    {
        return v1::request_body(model, prompt);
    }
    let mut body = declared_body(model, prompt);
    if let Some(extra) = extra {
        // `complaint` has refused members that do not fit.
        let _ = extra::merge(&mut body, extra.members());
    }
    String::from_utf8(json::canonical(&body)).expect("JSON is UTF-8")
}

/// The verifier applies this too, so a stricter rule would reject stored folders.
pub fn complaint(model: &Model) -> Option<String> {
    let Model { provider, api, settings, .. } = model;
    if let Some(complaint) = v1::complaint(model) {
        return Some(complaint.into());
    }
    if settings.stop.is_some() && *api == Api::OpenaiResponses {
        return Some("this API takes no stop sequences".into());
    }
    let is_ollama = provider == "ollama" && *api == Api::OpenaiChat;
    if is_ollama && settings.thinking.is_some() && settings.effort.is_some() {
        return Some("set effort or thinking, not both".into());
    }
    let members = settings.extra.as_ref()?.members();
    extra::complaint(settings, members).or_else(|| {
        let taken = extra::merge(&mut declared_body(model, ""), members).err()?;
        Some(format!("extra cannot hold {taken}, which the request has already"))
    })
}

/// The body without the extra members.
fn declared_body(model: &Model, prompt: &str) -> Body {
    let mut body: Body = serde_json::from_str(&v1::request_body(model, prompt)).unwrap_or_default();
    if let Some(system) = model.settings.system.as_deref() {
        let (name, value) = match model.api {
            Api::Anthropic => ("system", json!(system)),
            Api::OpenaiResponses => ("instructions", json!(system)),
            Api::Google => ("systemInstruction", json!({ "parts": [{ "text": system }] })),
            _ => {
                let turn = |role, content| json!({ "role": role, "content": content });
                ("messages", json!([turn("system", system), turn("user", prompt)]))
            }
        };
        body.insert(name.into(), value);
    }
    if let Some(stop) = &model.settings.stop {
        let place = match model.api {
            Api::Google => {
                &mut body.entry("generationConfig").or_insert(json!({}))["stopSequences"]
            }
            Api::Anthropic => body.entry("stop_sequences").or_insert(Value::Null),
            _ => body.entry("stop").or_insert(Value::Null),
        };
        *place = json!(stop);
    }
    respell(&mut body, model);
    body
}

fn respell(body: &mut Body, model: &Model) {
    let rename = |body: &mut Body, from: &str, to: &str| {
        let renamed = body.remove(from).map(|value| (to.to_owned(), value));
        body.extend(renamed);
    };
    match (&*model.provider, model.api) {
        ("bedrock", Api::OpenaiChat) => rename(body, "max_tokens", "max_completion_tokens"),
        // Else it quietly lowers a limit that does not fit.
        ("fireworks", Api::OpenaiChat) => {
            body.insert("context_length_exceeded_behavior".into(), "error".into());
        }
        // It refuses members that it does not know.
        ("mistral", Api::OpenaiChat) => {
            rename(body, "seed", "random_seed");
            body.remove("stream_options");
        }
        ("ollama", Api::OpenaiChat) if model.settings.thinking_switch() == Some(false) => {
            body.remove("chat_template_kwargs");
            body.insert("reasoning_effort".into(), "none".into());
        }
        // The model is in the address.
        ("vertex", Api::Anthropic) => {
            body.remove("model");
            body.insert("anthropic_version".into(), "vertex-2023-10-16".into());
        }
        _ => {}
    }
}
