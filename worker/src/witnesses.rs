//! The answered calls that show that a model works, for prompts of each size.
//!
//! An account that is nearly out of money still pays for a short prompt, so only one that is at
//! least as long can speak against a rejected question.

use std::collections::BTreeMap;

use exam_messages::TRIAL_PROMPT;
use parking_lot::Mutex;
use tokio::time::Instant;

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

/// The trivial prompt, with at least so many bytes.
pub fn trial_prompt(least_bytes: usize) -> String {
    let missing = least_bytes.saturating_sub(TRIAL_PROMPT.len());
    TRIAL_PROMPT.chars().chain(PADDING.chars().cycle().take(missing)).collect()
}
