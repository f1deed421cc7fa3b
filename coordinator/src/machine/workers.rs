//! What the workers last said that they were doing for this sitting.

use std::collections::BTreeMap;

use exam_messages::{Edition, MemberId, WorkInHand, WorkerId};

/// A worker that is silent for this many inspections, about twelve seconds, is taken for dead.
/// Inspections wait for the broker, so its outage does not count.
const MISSED_LIMIT: u32 = 5;

#[derive(Default)]
pub struct Workers(BTreeMap<WorkerId, (WorkInHand, u32)>);

impl Workers {
    pub fn hear(&mut self, worker: WorkerId, work: Option<WorkInHand>) {
        match work {
            Some(work) => self.0.insert(worker, (work, 0)),
            None => self.0.remove(&worker),
        };
    }

    pub fn forget_the_silent(&mut self) {
        self.0.retain(|_, (_, missed)| {
            *missed += 1;
            *missed < MISSED_LIMIT
        });
    }

    /// If so, none will start a call that this edition forbids, and `calls` has all that they began.
    pub fn all_obey(&self, wanted: Edition) -> bool {
        let is_current = |obeyed: Edition| {
            obeyed.generation == wanted.generation && obeyed.revision >= wanted.revision
        };
        self.0.values().all(|(work, _)| work.obeys.is_none_or(is_current))
    }

    pub fn calls(&self, member: MemberId) -> u32 {
        self.0
            .values()
            .filter_map(|(work, _)| work.calls.get(&member))
            .map(|calls| calls.len() as u32)
            .sum()
    }
}
