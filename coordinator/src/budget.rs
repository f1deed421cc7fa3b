//! Keeps a sitting within its budget: a question is released only if its dearest reply would fit.

pub struct Budget {
    pub budget: Option<f64>,
    pub spent: f64,
    /// Set aside for questions that are out.
    held: f64,
}

impl Budget {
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
