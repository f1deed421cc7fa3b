//! The answered calls that show that a model works, for prompts of each size.
//!
//! An account that is nearly out of money still pays for a short prompt, so only one that is at
//! least as long can speak against a rejected question.

use std::collections::BTreeMap;

use exam_messages::{ProviderFault, TRIAL_PROMPT};
use parking_lot::Mutex;
use tokio::time::Instant;

use crate::outage::{APART, back_off};
use crate::provider::CallFailure;

const PADDING: &str = " The rest of this text is padding, and needs no reply.";

/// For each size of prompt in bytes, the start of the latest call that was answered.
#[derive(Default)]
pub struct Witnesses(Mutex<BTreeMap<usize, Instant>>);

impl Witnesses {
    pub fn answered(&self, bytes: usize, started: Instant) {
        let mut all = self.0.lock();
        let latest = all.entry(bytes).or_insert(started);
        *latest = started.max(*latest);
    }

    pub fn is_empty(&self) -> bool {
        self.0.lock().is_empty()
    }

    pub fn has_one(&self, least_bytes: usize, after: Instant) -> bool {
        self.0.lock().range(least_bytes..).any(|(_, started)| *started > after)
    }
}

/// What the trials have met, so that each question in doubt need not send its own.
#[derive(Default)]
pub struct Inquiry {
    /// A trivial prompt was turned away.
    pub bar: Option<ProviderFault>,
    outage: Option<TrialOutage>,
}

struct TrialOutage {
    failure: CallFailure,
    since: Instant,
    next_trial: Instant,
}

impl Inquiry {
    /// What the last trial met, until the next one is due.
    pub fn outage(&self) -> Option<CallFailure> {
        let outage = self.outage.as_ref().filter(|it| Instant::now() < it.next_trial)?;
        Some(outage.failure.clone())
    }

    pub fn met(&mut self, failure: CallFailure) {
        let now = Instant::now();
        let going_on = self.outage.as_ref().filter(|it| now < it.next_trial + APART);
        let since = going_on.map_or(now, |it| it.since);
        let next_trial = now + back_off(now - since).max(failure.wait.unwrap_or_default());
        self.outage = Some(TrialOutage { failure, since, next_trial });
    }
}

/// The trivial prompt, with at least so many bytes.
pub fn trial_prompt(least_bytes: usize) -> String {
    let missing = least_bytes.saturating_sub(TRIAL_PROMPT.len());
    TRIAL_PROMPT.chars().chain(PADDING.chars().cycle().take(missing)).collect()
}
