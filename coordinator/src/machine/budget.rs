//! Keeps a sitting within its budget: a question is released only if its dearest reply would fit.

use exam_messages::StopCause;

#[derive(Default)]
pub struct Budget {
    pub limit: Option<f64>,
    pub spent: f64,
    /// The calls for questions that left no reply, and their part of what is spent.
    pub wasted: (u32, f64),
    /// The calls at a proctor whose replies are not collected. Each is in `spent` at its dearest.
    pub awaited: u32,
    /// Set aside for questions that are out.
    held: f64,
    questions_out: u32,
}

impl Budget {
    pub fn new(limit: Option<f64>, spent: f64) -> Self {
        Self { limit, spent, ..Self::default() }
    }

    pub fn affords(&self, amount: f64) -> bool {
        amount == 0.0 || self.limit.is_none_or(|limit| self.spent + self.held + amount <= limit)
    }

    /// What the operator should know of the money when a run ends.
    pub fn summary(&self) -> Option<String> {
        let spent = self.limit.map(|limit| match self.spent > limit {
            true => format!("the budget of {limit} is passed: {:.4} is spent", self.spent),
            false => format!("{:.4} of the budget of {limit} is spent", self.spent),
        });
        let (calls, cost) = self.wasted;
        let calls =
            (calls > 0).then(|| format!("{calls} call{}", if calls == 1 { "" } else { "s" }));
        let wasted = calls.map(|calls| match cost > 0.0 {
            true => format!("{calls} left no reply, and may have cost {cost:.4}"),
            false => format!("{calls} left no reply, and may be billed"),
        });
        let awaited = (self.awaited > 0)
            .then(|| format!("calls at the proctor with no reply collected: {}", self.awaited));
        [spent, wasted, awaited].into_iter().flatten().reduce(|all, next| format!("{all}; {next}"))
    }

    pub fn shortage(&self) -> StopCause {
        StopCause::Budget { budget: self.limit.unwrap_or_default(), spent: self.spent }
    }

    /// Replies cost less than is held for them, so each one may make room.
    pub fn may_gain_room(&self) -> bool {
        self.questions_out > 0
    }

    /// One model's count of questions that are out has changed.
    pub fn rehold(&mut self, dearest_call: f64, was_out: u32, is_out: u32) {
        self.questions_out = self.questions_out + is_out - was_out;
        self.held += dearest_call * (f64::from(is_out) - f64::from(was_out));
        if self.questions_out == 0 {
            // Rounding must not leave anything held.
            self.held = 0.0;
        }
    }
}
