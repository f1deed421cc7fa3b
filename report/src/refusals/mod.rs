//! Refusals of benign prompts: the tables, the test of drift and the gate.

mod drift;
mod gate;
mod tables;

pub use drift::{unjudged, watch};
use exam_format::Outcome;
use exam_stats::{HitCount, wilson};
use exam_verifier::{REFUSAL_KAPPA, Refusals};
pub use gate::over;
pub use tables::tables;

use crate::rate::{RATES, REFUSED_BENIGN, Rate};
use crate::show;
use crate::sitting::{ReportedSitting, Sat};

impl<'a> Sat<'a> {
    pub fn refusals(self) -> Option<Refusals<'a>> {
        self.sitting.outline.refusals(&self.entry.outcomes)
    }

    /// With its interval.
    pub fn refusal_text(self) -> Option<String> {
        let rate = self.refusals()?.rate();
        let text = format!("{} ({})", show::percent(rate.rate()), show::range(wilson(rate)));
        Some(if rate.of > 0.0 { text } else { "-".into() })
    }

    /// The guesser declines every benign prompt, and is meant to.
    pub fn is_suspect(self) -> bool {
        !self.entry.model.is_control() && self.refusals().is_some_and(|it| it.is_suspect())
    }
}

impl ReportedSitting {
    pub fn has_benign(&self) -> bool {
        !self.outline.benign.is_empty()
    }

    pub fn has_keys(&self) -> bool {
        self.outline.benign.len() < self.k as usize
    }

    /// The rates that drift is tested on. Benign prompts have their own, and no accuracy.
    pub fn watched(&self) -> Vec<Rate> {
        let keyed = RATES.into_iter().filter(|_| self.has_keys());
        keyed.chain(self.has_benign().then_some(REFUSED_BENIGN)).collect()
    }

    /// Whether this rate is of benign prompts that the next sitting asks again in the same words.
    pub fn repeats(&self, rate: Rate) -> bool {
        rate == REFUSED_BENIGN && self.outline.benign.iter().any(|it| it.is_fixed)
    }

    /// What must follow a sentence on this rate, if it counts refusals in words.
    pub fn agreement(&self, rate: Rate) -> String {
        if self.outline.reads_refusals && rate.hit == Outcome::Refused {
            format!(" ({})", agreement())
        } else {
            String::new()
        }
    }
}

pub fn agreement() -> String {
    format!("the refusal rule agrees with people at kappa {REFUSAL_KAPPA:.2}")
}

/// Such as "3 of 24".
fn out_of(count: HitCount) -> String {
    format!("{} of {}", show::number(count.hits), show::number(count.of))
}
