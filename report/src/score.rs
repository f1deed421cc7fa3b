//! A score with what must stand beside it.

use exam_format::{Outcome, Outcomes};
use exam_verifier::Accepted;

use crate::{show, stats};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Score {
    pub outcomes: Outcomes,
}

impl Score {
    pub fn k(self) -> u32 {
        self.outcomes.total() as u32
    }

    /// correct / k.
    pub fn value(self) -> f64 {
        self.share(self.outcomes.correct)
    }

    /// The 95% Wilson interval.
    pub fn interval(self) -> (f64, f64) {
        stats::wilson(self.outcomes.correct, self.k())
    }

    /// Where the score would lie had the errors been answered. `None` if there were none.
    pub fn possible(self) -> Option<(f64, f64)> {
        let Outcomes { correct, error, .. } = self.outcomes;
        (error > 0).then(|| (self.value(), self.share(correct + error)))
    }

    pub(crate) fn counts(self) -> [(Outcome, u32); 6] {
        Outcome::ALL.map(|outcome| (outcome, self.outcomes.count(outcome)))
    }

    pub(crate) fn percent(self) -> String {
        show::percent(self.value())
    }

    pub(crate) fn interval_text(self) -> String {
        show::range(self.interval())
    }

    /// The score as a cell of a plain table.
    pub(crate) fn cell(self) -> String {
        let score = format!("{}/{} {}", self.outcomes.correct, self.k(), self.percent());
        match self.possible() {
            Some((_, most)) => format!("{score} (errors: up to {})", show::percent(most)),
            None => score,
        }
    }

    fn share(self, count: u32) -> f64 {
        f64::from(count) / f64::from(self.k().max(1))
    }

    /// The score on each family of the bank, in the bank's order.
    pub(crate) fn by_family(accepted: &Accepted) -> Vec<Self> {
        let families = accepted.families();
        let mut scores = vec![Self::default(); families.len()];
        for question in accepted.questions() {
            if let Some(place) = families.iter().position(|it| it.id == question.family) {
                scores[place].outcomes.add(question.outcome);
            }
        }
        scores
    }
}

/// How long replies took, as the worker recorded it, ready to show.
pub struct Latency {
    pub median: String,
    pub p95: String,
}

impl Latency {
    /// `None` for a control, or with no reply to time.
    pub fn of(accepted: &Accepted) -> Option<Self> {
        let replied =
            accepted.questions().iter().filter(|question| question.outcome != Outcome::Error);
        let mut times: Vec<_> = replied.map(|question| question.latency_ms).collect();
        if times.is_empty() || accepted.model().is_control() {
            return None;
        }
        times.sort_unstable();
        let rank = |percent: usize| times[(times.len() * percent).div_ceil(100) - 1];
        Some(Self { median: show::duration(rank(50)), p95: show::duration(rank(95)) })
    }
}
