//! What the workers last said that they were doing for this sitting.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use exam_messages::{Edition, MemberId, QuestionId, WorkInHand, WorkerId};

/// A worker that is silent for this many inspections, about twelve seconds, is taken for dead.
/// Inspections wait for the broker, so its outage does not count.
const MISSED_LIMIT: u32 = 5;
/// Six statuses' time. No other worker repeats a killed one's calls sooner.
const QUIET: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct Workers {
    live: BTreeMap<WorkerId, LiveWorker>,
    /// What workers had in flight when they fell silent. One that is only frozen will still store it.
    pub lost_calls: BTreeMap<MemberId, BTreeSet<QuestionId>>,
    pub losses: BTreeMap<MemberId, Losses>,
    /// The lost calls that the store knows nothing of, and that are not counted yet.
    pub unnoted_losses: BTreeMap<MemberId, u32>,
}

struct LiveWorker {
    work: WorkInHand,
    heard_at: Duration,
    missed: u32,
}

/// Workers that fall silent together are one occasion.
#[derive(Clone, Copy, Default)]
pub struct Losses {
    pub occasions: u32,
    pub calls: u32,
}

impl Workers {
    pub fn hear(&mut self, now: Duration, worker: WorkerId, work: Option<WorkInHand>) {
        match work {
            Some(work) => self.live.insert(worker, LiveWorker { work, heard_at: now, missed: 0 }),
            None => self.live.remove(&worker),
        };
    }

    /// True if there were any.
    pub fn forget_the_silent(&mut self) -> bool {
        let known = self.live.len();
        self.live.values_mut().for_each(|worker| worker.missed += 1);
        let silent = self.live.extract_if(.., |_, worker| worker.missed >= MISSED_LIMIT);
        let mut struck = BTreeSet::new();
        let silent: Vec<_> = silent.map(|(_, worker)| worker.work).collect();
        for (member, calls) in silent.iter().flat_map(|work| &work.unnoted) {
            *self.unnoted_losses.entry(*member).or_default() += calls;
        }
        for (member, calls) in silent.into_iter().flat_map(|work| work.calls) {
            let losses = self.losses.entry(member).or_default();
            losses.occasions += u32::from(struck.insert(member));
            losses.calls += calls.len() as u32;
            self.lost_calls.entry(member).or_default().extend(calls);
        }
        self.live.len() < known
    }

    /// For a model that ends before a killed worker is taken for dead.
    pub fn give_up_on_the_quiet(&mut self, now: Duration, member: MemberId) {
        let quiet = self.live.values_mut().filter(|worker| now >= worker.heard_at + QUIET);
        for calls in quiet.filter_map(|worker| worker.work.unnoted.remove(&member)) {
            *self.unnoted_losses.entry(member).or_default() += calls;
        }
    }

    /// If so, none will start a call that this edition forbids, and `calls` has all that they began.
    pub fn all_obey(&self, wanted: Edition) -> bool {
        let is_current = |obeyed: Edition| {
            obeyed.generation == wanted.generation && obeyed.revision >= wanted.revision
        };
        self.live.values().all(|worker| worker.work.obeys.is_none_or(is_current))
    }

    pub fn calls(&self, member: MemberId) -> u32 {
        self.live
            .values()
            .filter_map(|worker| worker.work.calls.get(&member))
            .map(|calls| calls.len() as u32)
            .sum()
    }
}
