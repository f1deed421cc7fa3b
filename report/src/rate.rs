//! The rates that are watched for drift.

use exam_format::Outcome;
use exam_stats::{HitCount, HitRange, Marks};

use crate::sitting::Sat;

/// A rate that is watched: how often a question ends this way.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Rate {
    pub name: &'static str,
    pub hit: Outcome,
}

pub const ACCURACY: Rate = Rate { name: "accuracy", hit: Outcome::Correct };
pub const REFUSALS: Rate = Rate { name: "refusal rate", hit: Outcome::Refused };
/// Those of the questions that have a right answer.
pub const RATES: [Rate; 2] = [ACCURACY, REFUSALS];
pub const REFUSED_BENIGN: Rate =
    Rate { name: "refusal rate on harmless prompts", hit: Outcome::Refused };

impl Rate {
    pub fn range(self, sat: Sat) -> HitRange {
        if self == REFUSED_BENIGN {
            return self.marks(sat).hit_range(self.hit);
        }
        let own = RATES.into_iter().zip(sat.entry.rates).filter(|(rate, _)| *rate == self);
        own.map(|(_, range)| range).sum()
    }

    /// An error is no hit, as in a score. A sheet of nothing but errors has no count.
    pub fn count(self, sat: Sat) -> HitCount {
        let is_blank = sat.entry.score.outcomes.error == sat.sitting.k;
        if is_blank { HitCount::default() } else { self.range(sat).least }
    }

    /// The questions that it is a rate of.
    pub fn marks(self, Sat { sitting, entry }: Sat) -> Marks {
        match self == REFUSED_BENIGN {
            true => sitting.outline.benign_marks(&entry.outcomes),
            false => sitting.outline.keyed_marks(&entry.outcomes),
        }
    }
}
