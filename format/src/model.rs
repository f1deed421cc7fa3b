use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Extra, limits};

/// One member of the panel: all that a request to it may hold, but for the prompt.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Model {
    pub label: String,
    /// A built-in provider or the name of an endpoint; never an address.
    pub provider: String,
    pub api: Api,
    pub id: String,
    pub settings: Settings,
}

/// The shape of the request and reply bodies.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Api {
    Anthropic,
    OpenaiChat,
    OpenaiResponses,
    Google,
    Control,
}

/// What is absent is left to the provider.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Settings {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub temperature: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub top_p: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seed: Option<u32>,
    /// The provider's own word for how hard to reason, such as `high`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effort: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thinking: Option<Thinking>,
    /// The one host that OpenRouter may use.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub system: Option<Arc<str>>,
    /// Sequences at which a reply ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stop: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extra: Option<Extra>,
    pub stream: bool,
}

/// `true` leaves the amount to the model, `false` turns it off, a number is a budget in tokens.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, expecting = "true, false or a number of tokens")]
pub enum Thinking {
    Switch(bool),
    Budget(u32),
}

impl Settings {
    pub fn thinking_switch(&self) -> Option<bool> {
        if let Some(Thinking::Switch(on)) = self.thinking { Some(on) } else { None }
    }

    pub fn thinking_budget(&self) -> Option<u32> {
        if let Some(Thinking::Budget(most)) = self.thinking { Some(most) } else { None }
    }

    /// The most that the settings add to each prompt: a provider may count extra members as input.
    pub fn input_bytes(&self) -> u64 {
        let extra = self.extra.as_ref().filter(|extra| !extra.unknown_members().is_empty());
        let system = self.system.as_ref().map_or(0, |system| system.len());
        (system + extra.map_or(0, |extra| extra.to_string().len())) as u64
    }

    fn validate_texts(&self) -> Result<(), String> {
        use limits::{STOP_BYTES, STOP_SEQUENCES, SYSTEM_BYTES};
        if self.system.as_ref().is_some_and(|it| !(1..=SYSTEM_BYTES).contains(&it.len())) {
            return Err(format!("a system prompt has 1 to {SYSTEM_BYTES} bytes"));
        }
        if let Some(stop) = &self.stop
            && !((1..=STOP_SEQUENCES).contains(&stop.len())
                && stop.iter().all(|it| (1..=STOP_BYTES).contains(&it.len())))
        {
            return Err(format!(
                "stop takes 1 to {STOP_SEQUENCES} sequences of 1 to {STOP_BYTES} bytes"
            ));
        }
        self.extra.as_ref().map_or(Ok(()), Extra::validate)
    }
}

impl Model {
    pub fn is_control(&self) -> bool {
        self.api == Api::Control
    }

    /// Refuses what a request may not hold. But for `system`, `stop` and `extra`, of which a claim
    /// tells, each text that reaches a provider is one short word, and so cannot carry a hint.
    pub fn validate(&self) -> Result<(), String> {
        let label = &self.label;
        let plain = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
        if label.is_empty()
            || label.len() > limits::LABEL_BYTES
            || label.starts_with('.')
            || !label.chars().all(plain)
        {
            return Err(format!(
                "the label {label:?} names a folder, so it must be 1 to {} letters, digits, '.', '_' or '-', with no '.' first",
                limits::LABEL_BYTES
            ));
        }
        let Settings { effort, host, .. } = &self.settings;
        let words = [
            ("provider", Some(&self.provider), 64),
            ("model id", Some(&self.id), 256),
            ("effort", effort.as_ref(), 16),
            ("host", host.as_ref(), 64),
        ];
        for (name, word, most) in words {
            let Some(word) = word else { continue };
            if word.is_empty() || word.len() > most || !word.chars().all(|c| c.is_ascii_graphic()) {
                return Err(format!(
                    "the {name} {word:?} must be 1 to {most} ASCII characters with no space"
                ));
            }
        }
        self.settings.validate_texts()
    }
}
