use serde::{Deserialize, Serialize};

use crate::limits;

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
}

impl Model {
    pub fn is_control(&self) -> bool {
        self.api == Api::Control
    }

    /// Refuses what a request may not hold. Each text that reaches a provider is one short word,
    /// so that a setting cannot carry a hint.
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
        Ok(())
    }
}
