//! The limits, prices and budget of the last run, so that leaving out a flag on resuming lifts none.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use exam_format::Price;
use exam_messages::Pace;
use serde::{Deserialize, Serialize};

use crate::file::Plan;
use crate::member::PanelMember;
use crate::values::Span;

#[derive(Default, Serialize, Deserialize)]
pub struct Pacing {
    budget: Option<f64>,
    #[serde(rename = "seats")]
    by_label: BTreeMap<String, (Pace, Option<Price>)>,
    #[serde(default)]
    tries: BTreeMap<String, u32>,
}

impl Pacing {
    pub fn new(budget: Option<f64>, members: &[PanelMember]) -> Self {
        let entry =
            |member: &PanelMember| (member.model.label.clone(), (member.pace, member.price));
        let tries = members.iter().map(|member| (member.model.label.clone(), member.tries));
        Self { budget, by_label: members.iter().map(entry).collect(), tries: tries.collect() }
    }

    /// For a sitting that is resumed by its name alone, whose `plan` holds the stored panel.
    pub(crate) fn keep_limits(&self, plan: &mut Plan) {
        let number = |limit: Option<u32>| limit.and_then(NonZeroU32::new);
        for entry in &mut plan.models {
            entry.tries = number(entry.label.as_ref().and_then(|it| self.tries.get(it)).copied());
            if let Some((pace, _)) = entry.label.as_ref().and_then(|label| self.by_label.get(label))
            {
                entry.concurrency = number(pace.model.concurrency);
                entry.rpm = number(pace.model.rpm);
                entry.tpm = number(pace.model.tpm);
                entry.timeout = Some(Span(pace.timeout));
                entry.patience = Some(Span(pace.patience));
            }
        }
    }

    /// However the sitting is resumed.
    pub(crate) fn keep_money(&self, budget: &mut Option<f64>, members: &mut [PanelMember]) {
        *budget = budget.or(self.budget);
        for member in members {
            member.price = member.price.or_else(|| self.by_label.get(&member.model.label)?.1);
        }
    }
}
