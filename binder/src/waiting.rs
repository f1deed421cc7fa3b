//! The wall clock, waits, and what the operator is told of them.

use std::sync::Mutex;
use std::time::Duration;

use tokio::time::{Instant, sleep};

/// A panel's sheets are bound at once, and would all report one outage.
const BETWEEN_NOTES: Duration = Duration::from_secs(30);
/// A timer stands still while the machine is suspended, so the clock is read again this often.
const LONGEST_NAP_MS: i64 = 10_000;

pub(crate) fn now_ms() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

/// Sleeps until the wall clock shows an instant.
pub(crate) async fn sleep_until(ms: i64) {
    while let left @ 1.. = ms - now_ms() {
        sleep(Duration::from_millis(left.min(LONGEST_NAP_MS).unsigned_abs())).await;
    }
}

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
