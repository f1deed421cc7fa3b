//! All that version 1 knows of a model. These types never grow.

pub struct Model<'a> {
    pub provider: &'a str,
    pub api: Api,
    pub id: &'a str,
    pub settings: Settings<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Api {
    Anthropic,
    OpenaiChat,
    OpenaiResponses,
    Google,
    Control,
}

pub struct Settings<'a> {
    pub max_tokens: Option<u32>,
    pub temperature: Option<f64>,
    pub top_p: Option<f64>,
    pub seed: Option<u32>,
    pub effort: Option<&'a str>,
    pub thinking: Option<Thinking>,
    pub host: Option<&'a str>,
    pub stream: bool,
}

/// The same settings, as a request spells them.
pub const SETTINGS: &[&str] =
    &["maxTokens", "temperature", "topP", "seed", "effort", "thinking", "host", "stream"];

#[derive(Clone, Copy)]
pub enum Thinking {
    Switch(bool),
    Budget(u32),
}
