//! The limits and prices of the last run. A sitting that is resumed by its name alone keeps them,
//! so that leaving out a flag never lifts a rate limit or a budget.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use exam_format::Price;
use exam_messages::Pace;
use serde::{Deserialize, Serialize};

use crate::ResolvedPlan;
use crate::file::{ModelPlan, Plan, Span};

#[derive(Default, Serialize, Deserialize)]
pub struct Pacing {
    budget: Option<f64>,
    /// By label.
    #[serde(rename = "seats")]
    members: BTreeMap<String, (Pace, Option<Price>)>,
}

impl ResolvedPlan {
    pub fn pacing(&self) -> Pacing {
        let members = self
            .members
            .iter()
            .map(|member| (member.model.label.clone(), (member.pace, member.price)));
        Pacing { budget: self.budget, members: members.collect() }
    }
}

impl Pacing {
    /// `plan` holds the stored panel, and whatever flags were given.
    pub fn fill(&self, plan: &mut Plan) {
        plan.budget = plan.budget.or(self.budget);
        let number = |limit: Option<u32>| limit.and_then(NonZeroU32::new);
        for entry in &mut plan.models {
            let Some(&(pace, price)) =
                entry.label.as_ref().and_then(|label| self.members.get(label))
            else {
                continue;
            };
            *entry = ModelPlan {
                concurrency: number(pace.model.concurrency),
                rpm: number(pace.model.rpm),
                tpm: number(pace.model.tpm),
                timeout: Some(Span(pace.timeout)),
                patience: Some(Span(pace.patience)),
                price,
                ..entry.clone()
            };
        }
    }
}
