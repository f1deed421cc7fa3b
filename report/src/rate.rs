//! The rates that are watched for drift.

use std::collections::BTreeSet;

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
/// Those of the questions that have a right answer.
pub const RATES: [Rate; 2] = [ACCURACY, REFUSALS];
pub const REFUSED_BENIGN: Rate =
    Rate { name: "refusal rate on harmless prompts", hit: Outcome::Refused };

impl Rate {
    pub fn count(self, sat: Sat) -> HitCount {
        if self == REFUSED_BENIGN {
            return sat.refusals().map(|it| it.rate()).unwrap_or_default();
        }
        let own = RATES.into_iter().zip(sat.entry.rates).filter(|(rate, _)| *rate == self);
        own.map(|(_, count)| count).sum()
    }

    /// For each unit of the paper, the share of its replies that were hits, if it had any.
    pub fn shares(self, Sat { sitting, entry }: Sat) -> Vec<Option<f64>> {
        if self != REFUSED_BENIGN {
            return sitting.outline.keyed_marks(&entry.outcomes).shares(self.hit).collect();
        }
        let groups = sitting.outline.refusals(&entry.outcomes).map(|it| it.groups());
        let all = BTreeSet::from_iter(sitting.outline.benign.iter().map(|it| it.group));
        all.iter().map(|key| Some(groups.as_ref()?.get(key)?.refused.rate())).collect()
    }
}
