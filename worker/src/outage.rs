//! When a failed question is tried again, and when a model has failed for too long.

use std::collections::HashMap;
use std::time::Duration;

use exam_messages::QuestionId;
use parking_lot::Mutex;
use tokio::sync::{Notify, RwLock, RwLockReadGuard};
use tokio::time::Instant;

use crate::runtime::after;

const SHORTEST_REST: Duration = Duration::from_millis(250);
const LONGEST_REST: Duration = Duration::from_secs(15);
/// While other questions are being answered, a failing one keeps its place no longer than this.
const HOLD: Duration = Duration::from_secs(1);
/// After so many failures, a question goes to the back of the queue between tries.
const TRIES_IN_PLACE: u32 = 3;
/// A shorter outage is not worth telling the operator about.
pub const NEWSWORTHY: Duration = Duration::from_secs(2);
/// Waits that follow a wait which was told are news again after this long.
const RETELL: Duration = Duration::from_secs(30);
/// Failures this far apart, with no call between them, are separate outages.
pub const APART: Duration = Duration::from_secs(120);

/// One model's failures. An outage begins with a failure, and ends with any final reply.
#[derive(Default)]
pub struct Outages {
    state: Mutex<OutageState>,
    /// Each call holds this to read.
    calls: RwLock<()>,
    recovered: Notify,
}

#[derive(Default)]
struct OutageState {
    outage: Option<Outage>,
    failing: HashMap<QuestionId, Failing>,
    told_until: Option<Instant>,
}

#[derive(Clone, Copy)]
struct Outage {
    since: Instant,
    last_due: Instant,
}

struct Failing {
    since: Instant,
    tries: u32,
    due: Instant,
}

/// What to do with a question that has failed.
pub struct Rest {
    pub until: Instant,
    /// Then hand it back, to let other questions by.
    pub give_way: bool,
}

/// Half the time spent failing so far, which makes each wait half as long again as the last.
pub fn back_off(failing_for: Duration) -> Duration {
    (failing_for / 2).clamp(SHORTEST_REST, LONGEST_REST)
}

impl OutageState {
    fn hold(&self, now: Instant) -> Duration {
        self.outage.map_or(HOLD, |outage| back_off(now - outage.since).max(HOLD))
    }
}

impl Outages {
    /// Waits while a verdict is being reached.
    pub async fn calling(&self) -> RwLockReadGuard<'_, ()> {
        self.calls.read().await
    }

    pub fn answered(&self, id: QuestionId) {
        let mut state = self.state.lock();
        state.failing.remove(&id);
        if state.outage.take().is_some() {
            self.recovered.notify_waiters();
        }
    }

    pub fn has_failed(&self, id: QuestionId) -> bool {
        self.state.lock().failing.contains_key(&id)
    }

    /// Whether the other questions in hand have had their turns while this one kept failing.
    pub fn keeps_failing(&self, id: QuestionId) -> bool {
        self.state.lock().failing.get(&id).is_some_and(|failing| failing.tries >= TRIES_IN_PLACE)
    }

    /// `wait` is what the provider asked for.
    pub fn failed(&self, id: QuestionId, started: Instant, wait: Option<Duration>) -> Rest {
        let (now, wait) = (Instant::now(), wait.unwrap_or_default());
        let mut state = self.state.lock();
        let going_on = state.outage.filter(|outage| started < outage.last_due + APART);
        let outage = going_on.unwrap_or(Outage { since: now, last_due: now });
        let failing = state.failing.entry(id).or_insert(Failing { since: now, tries: 0, due: now });
        let jitter = 1.0 - fastrand::f64() / 4.0;
        let due = now + back_off(now - failing.since.min(outage.since)).mul_f64(jitter).max(wait);
        *failing = Failing { due, tries: failing.tries + 1, ..*failing };
        let tired = failing.tries >= TRIES_IN_PLACE;
        state.outage = Some(Outage { last_due: outage.last_due.max(due), ..outage });
        let until = due.min(now + state.hold(now).max(wait));
        Rest { until, give_way: tired || until < due }
    }

    /// For a question that has come round again before it is due.
    pub fn rest_left(&self, id: QuestionId) -> Option<Rest> {
        let (state, now) = (self.state.lock(), Instant::now());
        let due = state.failing.get(&id).map(|failing| failing.due).filter(|due| now < *due)?;
        let until = due.min(now + state.hold(now));
        Some(Rest { until, give_way: until < due })
    }

    /// Whether to tell the operator of a wait that ends at `until`.
    pub fn is_news(&self, until: Instant) -> bool {
        let mut state = self.state.lock();
        let since = state.outage.map_or_else(Instant::now, |outage| outage.since);
        let is_news = until - since >= NEWSWORTHY && Some(until) > state.told_until;
        if is_news {
            state.told_until = Some(until + RETELL);
        }
        is_news
    }

    /// Whether the outage outlasts `patience` by the instant `by`. When patience ends, no new call
    /// starts, and those in flight are waited for: any one of them can still end the outage.
    pub async fn outlasts(&self, patience: Duration, by: Instant) -> bool {
        let recovered = self.recovered.notified();
        let outage = self.state.lock().outage;
        let Some(end) = outage.map(|it| after(it.since, patience)).filter(|end| *end <= by) else {
            return false;
        };
        let quiet = async {
            tokio::time::sleep_until(end).await;
            self.calls.write().await
        };
        tokio::select! {
            biased;
            () = recovered => false,
            _ = quiet => self.state.lock().outage.is_some(),
        }
    }
}
