//! Keeps a sitting within its budget: a question is released only if its dearest reply would fit.

use exam_format::Usage;

use crate::Seat;

/// What a chat template and a provider's own framing add to a prompt.
const FRAMING_TOKENS: u64 = 64;

pub fn dearest_call(seat: &Seat, prompt_bytes: u64) -> f64 {
    // No token is shorter than a byte.
    let input = prompt_bytes + FRAMING_TOKENS;
    let output = seat.model.settings.max_tokens.map_or(0, u64::from);
    seat.price.map_or(0.0, |price| price.cost(Usage { input, output, ..Usage::default() }))
}

pub struct Purse {
    pub budget: Option<f64>,
    pub spent: f64,
    /// Set aside for questions that are out.
    held: f64,
}

impl Purse {
    pub fn new(budget: Option<f64>, spent: f64) -> Self {
        Self { budget, spent, held: 0.0 }
    }

    pub fn affords(&self, amount: f64) -> bool {
        amount == 0.0 || self.budget.is_none_or(|budget| self.spent + self.held + amount <= budget)
    }

    pub fn hold(&mut self, amount: f64) {
        self.held += amount;
    }

    pub fn release(&mut self, amount: f64) {
        self.held -= amount;
    }
}
