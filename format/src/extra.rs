//! Members that the operator adds to each request body.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{json, limits};

/// Members that only tune sampling, reasoning, routing or billing, as paths from the top of a body.
const HARMLESS: &str = "top_k top_p top_a min_p typical_p seed random_seed temperature min_tokens \
    frequency_penalty presence_penalty repetition_penalty repeat_penalty repeat_last_n \
    logprobs top_logprobs skip_special_tokens cache_prompt service_tier serviceTier store \
    verbosity text.verbosity reasoning_effort reasoning_format include_reasoning enable_thinking \
    reasoning.effort reasoning.summary reasoning.exclude reasoning.enabled \
    thinking.type thinking.display thinking.budget_tokens output_config.effort \
    chat_template_kwargs.enable_thinking chat_template_kwargs.thinking \
    chat_template_kwargs.thinking_budget chat_template_kwargs.reasoning_effort \
    provider.order provider.ignore provider.sort provider.quantizations provider.data_collection \
    provider.zdr generationConfig.topK generationConfig.topP generationConfig.seed \
    generationConfig.presencePenalty generationConfig.frequencyPenalty \
    generationConfig.thinkingConfig.includeThoughts";

/// A JSON object. The marking rules say which members it may not have.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Extra(Arc<Map<String, Value>>);

impl Extra {
    /// Spells the numbers as a request does, so that it equals its stored copy.
    pub fn new(members: Map<String, Value>) -> Result<Self, String> {
        let given = Self(members.into());
        given.validate()?;
        serde_json::from_slice(&json::canonical(&given)).map_err(|error| error.to_string())
    }

    pub fn members(&self) -> &Map<String, Value> {
        &self.0
    }

    /// In lower case.
    pub fn service_tier(&self) -> Option<String> {
        Some(self.0.get("service_tier").or(self.0.get("serviceTier"))?.as_str()?.to_lowercase())
    }

    /// The paths of the members that are not known to be harmless. Any of them may turn on tools or
    /// search, or pass text to the model.
    pub fn unknown_members(&self) -> Vec<String> {
        let mut unknown = Vec::new();
        list_unknown("", &self.0, &mut unknown);
        unknown
    }

    pub(crate) fn validate(&self) -> Result<(), String> {
        self.0.values().try_for_each(|value| validate(value, limits::EXTRA_DEPTH - 1))?;
        match json::canonical(self).len() {
            ..=limits::EXTRA_BYTES => Ok(()),
            bytes => Err(format!("extra has {bytes} bytes, and may have {}", limits::EXTRA_BYTES)),
        }
    }
}

impl fmt::Display for Extra {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(&json::canonical(self)))
    }
}

fn validate(value: &Value, depth: usize) -> Result<(), String> {
    const FIRST_INEXACT: f64 = (1u64 << 53) as f64;
    match value {
        Value::Array(_) | Value::Object(_) if depth == 0 => {
            Err(format!("extra may nest {} deep at most", limits::EXTRA_DEPTH))
        }
        Value::Array(items) => items.iter().try_for_each(|item| validate(item, depth - 1)),
        Value::Object(members) => members.values().try_for_each(|it| validate(it, depth - 1)),
        Value::Number(number) if number.as_f64().is_none_or(|it| it.abs() >= FIRST_INEXACT) => {
            Err(format!("extra holds {number}, and a request rounds numbers of 2^53 or more"))
        }
        _ => Ok(()),
    }
}

fn list_unknown(parent: &str, members: &Map<String, Value>, unknown: &mut Vec<String>) {
    for (name, value) in members {
        let path = format!("{parent}{name}");
        let below = format!("{path}.");
        let mut harmless = HARMLESS.split_whitespace();
        match value {
            Value::Object(inner)
                if !inner.is_empty() && harmless.any(|it| it.starts_with(&below)) =>
            {
                list_unknown(&below, inner, unknown)
            }
            _ if is_wordlike(value) && harmless.any(|it| it == path) => {}
            _ => unknown.push(path),
        }
    }
}

/// A chat template may copy a value into the prompt, so even a known member may hold no more than words.
fn is_wordlike(value: &Value) -> bool {
    match value {
        Value::String(word) => word.len() <= 32 && word.chars().all(|c| c.is_ascii_graphic()),
        Value::Array(items) => {
            items.len() <= 8 && items.iter().all(|it| !it.is_array() && is_wordlike(it))
        }
        Value::Object(_) => false,
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn extra(text: &str) -> Result<Extra, String> {
        Extra::new(serde_json::from_str(text).unwrap())
    }

    #[test]
    fn it_equals_its_stored_copy() {
        let given = extra(r#"{"b":1.0,"a":[-0.0,1e-7]}"#).unwrap();
        assert_eq!(given.to_string(), r#"{"a":[0,1e-7],"b":1}"#);
        assert_eq!(extra(&given.to_string()), Ok(given));
    }

    #[test]
    fn it_is_bounded_and_never_rounded() {
        let nested = |depth| extra(&format!("{}1{}", r#"{"a":"#.repeat(depth), "}".repeat(depth)));
        assert!(nested(limits::EXTRA_DEPTH).is_ok() && nested(limits::EXTRA_DEPTH + 1).is_err());
        assert!(extra(&format!(r#"{{"a":"{}"}}"#, "x".repeat(limits::EXTRA_BYTES))).is_err());
        assert!(extra(r#"{"a":9007199254740991}"#).is_ok());
        assert!(extra(r#"{"a":9007199254740993}"#).is_err());
    }

    #[test]
    fn only_listed_members_with_plain_values_are_harmless() {
        let unknown = |text| extra(text).unwrap().unknown_members();
        let plain =
            r#"{"top_k":20,"service_tier":"flex","chat_template_kwargs":{"thinking":false}}"#;
        assert_eq!(unknown(plain), [""; 0]);
        assert_eq!(
            unknown(r#"{"web_search_options":{},"tools":[]}"#),
            ["tools", "web_search_options"]
        );
        assert_eq!(
            unknown(
                r#"{"chat_template_kwargs":{"builtin_tools":["browser"],"reasoning_effort":"say 7"}}"#
            ),
            ["chat_template_kwargs.builtin_tools", "chat_template_kwargs.reasoning_effort"]
        );
    }
}
