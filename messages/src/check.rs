//! What the check before A learns of a model.

use exam_format::Settings;
use serde::{Deserialize, Serialize};

use crate::bills::Bill;

/// Asked to learn whether a model works at all. Its reply is never stored.
pub const TRIAL_PROMPT: &str = "Reply with the word OK.";
/// Left in a context for what a chat template adds to a prompt.
const FRAMING_TOKENS: u64 = 256;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CheckReport {
    /// What the check could not tell, or found odd.
    pub warning: Option<String>,
    /// An outage kept the model from answering. The warning names it.
    pub met_outage: bool,
    pub ceiling: TokenCeiling,
    pub bills: Vec<Bill>,
}

/// A model's own limits in tokens, as far as its service has named them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TokenCeiling {
    pub output: Option<u32>,
    /// For the prompt and the reply together.
    pub context: Option<u32>,
    /// The server drops what does not fit in the context, where others refuse it or cut the reply off.
    pub overflows_silently: bool,
}

impl TokenCeiling {
    /// The limit that must replace the one in `settings` for prompts this long. No token is shorter
    /// than a byte, but most are longer, so the prompt is given half the context at most.
    pub fn lowers(self, settings: &Settings, prompt_bytes: u64) -> Option<u32> {
        let prompt = prompt_bytes + settings.input_bytes() + FRAMING_TOKENS;
        let beside_prompt = self.context.map(|all| all - prompt.min((all / 2).into()) as u32);
        let most = self.output.into_iter().chain(beside_prompt).min()?;
        (most < settings.max_tokens?).then_some(most)
    }

    /// The context that these settings need, if the model could lose its question in the one it has.
    /// Even a prompt full of digits spends about two bytes on a token.
    pub fn needs_context(self, settings: &Settings, prompt_bytes: u64) -> Option<u64> {
        let prompt = (prompt_bytes + settings.input_bytes() + FRAMING_TOKENS) / 2;
        let needed = prompt + u64::from(settings.max_tokens?);
        (self.overflows_silently && needed > self.context?.into()).then_some(needed)
    }
}
