//! Waits, and what the operator is told of them.

use std::sync::Mutex;
use std::time::Duration;

use tokio::time::Instant;

/// A panel's sheets are bound at once, and would all report one outage.
const BETWEEN_NOTES: Duration = Duration::from_secs(30);
/// How long each kind of failure is waited out.
#[derive(Clone, Copy)]
pub(crate) struct Patience<'a> {
    pub(crate) busy: Duration,
    pub(crate) broken: Duration,
    pub(crate) notes: &'a Notes,
}

pub(crate) struct Notes {
    show: Box<dyn Fn(&str) + Send + Sync>,
    last_outage: Mutex<Option<Instant>>,
}

impl Notes {
    pub(crate) fn new(show: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { show: Box::new(show), last_outage: Mutex::default() }
    }

    pub(crate) fn say(&self, text: &str) {
        (self.show)(text);
    }

    /// Says nothing if an outage was reported lately.
    pub(crate) fn outage(&self, text: &str) {
        let mut last = self.last_outage.lock().expect("showing a note does not panic");
        if last.is_none_or(|at| at.elapsed() >= BETWEEN_NOTES) {
            *last = Some(Instant::now());
            self.say(text);
        }
    }
}
