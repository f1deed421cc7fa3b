use serde::{Deserialize, Serialize};

use crate::Usage;

/// `price.json`: what the operator says a million tokens cost. Nothing binds it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    pub input: f64,
    pub output: f64,
    /// For input read from the provider's cache; `input` if absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cached: Option<f64>,
}

impl Price {
    pub fn is_valid(&self) -> bool {
        [self.input, self.output, self.cached.unwrap_or(0.0)]
            .iter()
            .all(|price| price.is_finite() && *price >= 0.0)
    }

    pub fn cost(&self, usage: Usage) -> f64 {
        let cached = usage.cached.min(usage.input);
        let millionths = (usage.input - cached) as f64 * self.input
            + cached as f64 * self.cached.unwrap_or(self.input)
            + usage.output as f64 * self.output;
        millionths / 1e6
    }
}
