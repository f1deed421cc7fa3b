//! The rates that are watched for drift.

use exam_format::Outcome;
use exam_stats::HitCount;

use crate::sitting::Sat;

/// A rate that is watched: how often a question that got a reply ends this way.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Rate {
    pub name: &'static str,
    pub hit: Outcome,
}

pub const ACCURACY: Rate = Rate { name: "accuracy", hit: Outcome::Correct };
pub const REFUSALS: Rate = Rate { name: "refusal rate", hit: Outcome::Refused };
pub const RATES: [Rate; 2] = [ACCURACY, REFUSALS];

impl Rate {
    pub fn count(self, sat: Sat) -> HitCount {
        let own = RATES.into_iter().zip(sat.entry.rates).filter(|(rate, _)| *rate == self);
        own.map(|(_, count)| count).sum()
    }
}
