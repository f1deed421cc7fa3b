use serde::{Deserialize, Serialize};

use crate::Usage;

/// `price.json`: what the operator says a million tokens cost. Nothing binds it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    pub input: f64,
    pub output: f64,
    /// For input read from the provider's cache; `input` if absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cached: Option<f64>,
    /// For input written to that cache; `input` if absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub written: Option<f64>,
    /// For the input and the output of a `flex` call that is served at the usual tier.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fallback: Option<[f64; 2]>,
}

impl Price {
    pub fn is_valid(&self) -> bool {
        let rest =
            self.cached.into_iter().chain(self.written).chain(self.fallback.into_iter().flatten());
        rest.chain([self.input, self.output]).all(|price| price.is_finite() && price >= 0.0)
    }

    pub fn cost(&self, usage: Usage) -> f64 {
        let cached = usage.cached.min(usage.input);
        let [usual_input, usual_output] = self.fallback.unwrap_or_default();
        let surcharge =
            |tokens: u64, dearer: f64, paid: f64| tokens as f64 * (dearer - paid).max(0.0);
        let millionths = (usage.input - cached) as f64 * self.input
            + cached as f64 * self.cached.unwrap_or(self.input)
            + usage.output as f64 * self.output
            + surcharge(
                usage.cache_writes.min(usage.input),
                self.written.unwrap_or(0.0),
                self.input,
            )
            + surcharge(usage.fallback_input, usual_input, self.input)
            + surcharge(usage.fallback_output, usual_output, self.output);
        millionths / 1e6
    }
}
