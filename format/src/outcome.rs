use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[derive(strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase", const_into_str)]
pub enum Outcome {
    Correct,
    Wrong,
    /// No answer in the asked form.
    Unanswered,
    Truncated,
    Refused,
    /// No reply, on the operator's word.
    Error,
}

impl Outcome {
    pub const ALL: [Self; 6] =
        [Self::Correct, Self::Wrong, Self::Unanswered, Self::Truncated, Self::Refused, Self::Error];
}

/// How many questions ended each way.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Outcomes {
    pub correct: u32,
    pub wrong: u32,
    pub unanswered: u32,
    pub truncated: u32,
    pub refused: u32,
    pub error: u32,
}

impl Outcomes {
    pub fn add(&mut self, outcome: Outcome) {
        *self.slot(outcome) += 1;
    }

    pub fn count(mut self, outcome: Outcome) -> u32 {
        *self.slot(outcome)
    }

    /// Wide, since counts read from a stranger's file can be anything.
    pub fn total(self) -> u64 {
        Outcome::ALL.into_iter().map(|outcome| u64::from(self.count(outcome))).sum()
    }

    fn slot(&mut self, outcome: Outcome) -> &mut u32 {
        match outcome {
            Outcome::Correct => &mut self.correct,
            Outcome::Wrong => &mut self.wrong,
            Outcome::Unanswered => &mut self.unanswered,
            Outcome::Truncated => &mut self.truncated,
            Outcome::Refused => &mut self.refused,
            Outcome::Error => &mut self.error,
        }
    }
}

impl FromIterator<Outcome> for Outcomes {
    fn from_iter<I: IntoIterator<Item = Outcome>>(outcomes: I) -> Self {
        let mut counts = Self::default();
        outcomes.into_iter().for_each(|outcome| counts.add(outcome));
        counts
    }
}

/// Tokens as the provider reported them, in one convention for all providers.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    /// Includes `cached`.
    pub input: u64,
    pub cached: u64,
    /// Includes `reasoning`.
    pub output: u64,
    pub reasoning: u64,
    /// The part of `input` that was written to the provider's cache.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub cache_writes: u64,
    /// The parts that asked for the `flex` tier and were served at another.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub fallback_input: u64,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub fallback_output: u64,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input = self.input.saturating_add(other.input);
        self.cached = self.cached.saturating_add(other.cached);
        self.output = self.output.saturating_add(other.output);
        self.reasoning = self.reasoning.saturating_add(other.reasoning);
        self.cache_writes = self.cache_writes.saturating_add(other.cache_writes);
        self.fallback_input = self.fallback_input.saturating_add(other.fallback_input);
        self.fallback_output = self.fallback_output.saturating_add(other.fallback_output);
    }
}
