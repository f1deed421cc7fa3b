//! One model's options. Each is declared once: as a key of `[[models]]` and, unless it is skipped,
//! as a flag for every model.

use std::num::NonZeroU32;
use std::sync::Arc;

use exam_format::{Api, Extra, Model, Price, Thinking};
use merge::Merge;
use serde::{Deserialize, Deserializer, de};

use crate::file::one_or_many;
use crate::values::Span;

const SETTINGS: &str = "Settings for every model (fixed once A is bound)";
/// The heading in `--help` of the flags that the request does not hold.
pub const PACING: &str = "Pacing and money (may change on resuming)";

#[derive(Debug, Clone, Default, Deserialize, Merge, clap::Args)]
#[serde(deny_unknown_fields)]
#[merge(strategy = merge::option::overwrite_none)]
pub struct ModelPlan {
    /// `PROVIDER/ID`
    #[arg(skip)]
    #[merge(skip)]
    pub model: String,
    #[arg(skip)]
    pub label: Option<String>,

    /// The most tokens in a reply, reasoning included [default: 32000, or more if any model is to reason hard]
    #[arg(long, value_name = "N", help_heading = SETTINGS)]
    pub max_tokens: Option<NonZeroU32>,
    /// How hard to reason, in the provider's own word, such as low or high
    #[arg(long, value_name = "E", help_heading = SETTINGS)]
    pub effort: Option<String>,
    /// true, false, or a budget in tokens
    #[arg(long, value_name = "T", value_parser = thinking, help_heading = SETTINGS)]
    pub thinking: Option<Thinking>,
    /// The sampling temperature [default: the provider's]
    #[arg(long, value_name = "X", help_heading = SETTINGS)]
    pub temperature: Option<f64>,
    /// A system prompt, which the folder makes public
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, help_heading = SETTINGS)]
    pub system: Option<Arc<str>>,
    /// End a reply at this text (repeatable)
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, help_heading = SETTINGS)]
    #[serde(default, deserialize_with = "stop_in_plan")]
    pub stop: Option<Vec<String>>,
    /// Members to add to each request's body, such as '{"top_k": 20}'
    #[arg(long, value_name = "JSON", value_parser = extra, help_heading = SETTINGS)]
    #[serde(default, deserialize_with = "extra_in_plan")]
    pub extra: Option<Extra>,
    /// anthropic, openai-chat, openai-responses or google [default: the provider's]
    #[arg(long, value_parser = api, help_heading = SETTINGS)]
    pub api: Option<Api>,
    /// Stream the replies [default: only where the provider needs it]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", help_heading = SETTINGS)]
    pub stream: Option<bool>,
    #[arg(skip)]
    pub top_p: Option<f64>,
    #[arg(skip)]
    pub seed: Option<u32>,
    #[arg(skip)]
    pub host: Option<String>,

    /// Calls at once, for each model [default: 16, or more if a rate needs it]
    #[arg(long, value_name = "N", help_heading = PACING)]
    pub concurrency: Option<NonZeroU32>,
    /// Requests a minute, for each model [default: found from the provider]
    #[arg(long, value_name = "N", help_heading = PACING)]
    pub rpm: Option<NonZeroU32>,
    /// Tokens a minute, for each model [default: found from the provider]
    #[arg(long, value_name = "N", help_heading = PACING)]
    pub tpm: Option<NonZeroU32>,
    /// How long one reply may take [default: 30m]
    #[arg(long, value_name = "T", help_heading = PACING)]
    pub timeout: Option<Span>,
    /// How long to wait out an outage [default: 5m]
    #[arg(long, value_name = "T", help_heading = PACING)]
    pub patience: Option<Span>,
    /// The most tries of one question that may be billed and leave no reply [default: 5]
    #[arg(long, value_name = "N", help_heading = PACING)]
    pub tries: Option<NonZeroU32>,
    /// Output tokens in a typical reply, for the estimate
    #[arg(long, value_name = "N", help_heading = PACING)]
    pub expect_tokens: Option<NonZeroU32>,
    /// How long a typical reply takes, for the estimate
    #[arg(long, value_name = "T", help_heading = PACING)]
    pub expect_time: Option<Span>,
    /// What a million input and output tokens cost; beside paid models, self-hosted ones stay free
    #[arg(long, value_name = "IN,OUT", value_parser = price, help_heading = PACING)]
    pub price: Option<Price>,
}

impl From<&Model> for ModelPlan {
    fn from(model: &Model) -> Self {
        let settings = model.settings.clone();
        Self {
            model: format!("{}/{}", model.provider, model.id),
            label: Some(model.label.clone()),
            api: Some(model.api),
            max_tokens: settings.max_tokens.and_then(NonZeroU32::new),
            temperature: settings.temperature,
            top_p: settings.top_p,
            seed: settings.seed,
            effort: settings.effort,
            thinking: settings.thinking,
            host: settings.host,
            system: settings.system,
            stop: settings.stop,
            extra: settings.extra,
            stream: Some(settings.stream),
            ..Self::default()
        }
    }
}

fn thinking(text: &str) -> Result<Thinking, &'static str> {
    serde_json::from_str(text).map_err(|_| "expected true, false or a number of tokens")
}

fn extra(text: &str) -> Result<Extra, String> {
    let members = serde_json::from_str(text)
        .map_err(|error| format!(r#"expected a JSON object, such as {{"top_k": 20}} ({error})"#))?;
    Extra::new(members)
}

/// A table, or JSON in a string.
pub(crate) fn extra_in_plan<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Extra>, D::Error> {
    fn is_json(value: &toml::Value) -> bool {
        match value {
            toml::Value::Float(number) => number.is_finite(),
            toml::Value::Datetime(_) => false,
            toml::Value::Array(items) => items.iter().all(is_json),
            toml::Value::Table(members) => members.values().all(is_json),
            _ => true,
        }
    }
    let parsed = match toml::Value::deserialize(from)? {
        toml::Value::String(text) => extra(&text),
        value if is_json(&value) => extra(&serde_json::json!(value).to_string()),
        _ => Err("extra cannot hold a date, nan or inf, which JSON lacks".into()),
    };
    parsed.map(Some).map_err(de::Error::custom)
}

pub(crate) fn stop_in_plan<'de, D: Deserializer<'de>>(
    from: D,
) -> Result<Option<Vec<String>>, D::Error> {
    one_or_many(from).map(Some)
}

fn api(text: &str) -> Result<Api, &'static str> {
    let api = serde_json::from_value(text.into()).ok().filter(|api| *api != Api::Control);
    api.ok_or("expected anthropic, openai-chat, openai-responses or google")
}

pub fn price(text: &str) -> Result<Price, &'static str> {
    let amounts: Result<Vec<f64>, _> =
        text.split(',').map(|amount| amount.trim().parse()).collect();
    match amounts.as_deref() {
        Ok(&[input, output]) => Ok(Price { input, output, ..Price::default() }),
        _ => Err("expected two amounts, such as 1.25,10"),
    }
}
