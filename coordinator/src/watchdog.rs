//! Ends a run that waits in vain. The store and the queue themselves wait out any outage.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use crate::coordinator::Coordinator;

/// A busy store or broker can take this long without being away.
const LEAST_WAIT: Duration = Duration::from_secs(5);
/// After the deadline a run goes on only while something is marked or sealed this often.
pub const STALL: Duration = Duration::from_secs(10);
const PROBE_EVERY: Duration = Duration::from_secs(2);
const LOOK_AGAIN: Duration = Duration::from_millis(250);

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Overdue {
    #[error("the store has been away for {} s, and the run cannot wait longer. Replies that it has not taken may be lost", .0.as_secs())]
    Store(Duration),
    #[error("the broker has been away for {} s, and the run cannot wait longer: {reason}", waited.as_secs())]
    Broker { waited: Duration, reason: String },
    #[error("the deadline has passed, and the store, the broker or the binder does not answer")]
    Deadline,
}

pub fn has_waited_too_long(waited: Duration, patience: Duration, is_past_deadline: bool) -> bool {
    waited >= LEAST_WAIT && (waited >= patience || is_past_deadline)
}

pub fn has_stalled(now: Duration, deadline: Option<Duration>, progressed_at: Duration) -> bool {
    deadline.is_some_and(|deadline| now >= deadline.max(progressed_at) + STALL)
}

async fn poll<T>(mut look: impl FnMut() -> Option<T>) -> T {
    loop {
        match look() {
            Some(seen) => return seen,
            None => sleep(LOOK_AGAIN).await,
        }
    }
}

impl Coordinator {
    pub(crate) async fn overdue(&self) -> Overdue {
        let mut was_away = false;
        let look = || {
            let outage = self.queue.longest_wait().filter(|(waited, _)| *waited >= LEAST_WAIT);
            let is_news = !std::mem::replace(&mut was_away, outage.is_some());
            match outage {
                Some((waited, reason)) if self.is_too_long(waited) => {
                    return Some(Overdue::Broker { waited, reason });
                }
                Some((_, reason)) if is_news => {
                    self.note(format!("waiting for the broker: {reason}"))
                }
                _ => {}
            }
            let (now, progressed_at) = (self.started.elapsed(), *self.state.progressed_at.lock());
            has_stalled(now, self.resolved.deadline, progressed_at).then_some(Overdue::Deadline)
        };
        tokio::select! {
            overdue = self.store_is_away() => overdue,
            overdue = poll(look) => overdue,
        }
    }

    /// Returns only if the store stays away for too long.
    pub async fn store_is_away(&self) -> Overdue {
        loop {
            sleep(PROBE_EVERY).await;
            let asked_at = Instant::now();
            let answers = async {
                let _ = self.store.exists(&self.paths.opening()).await;
                // It may answer reads and still fail writes.
                poll(|| self.store.is_reachable().then_some(())).await;
            };
            let too_long = poll(|| Some(asked_at.elapsed()).filter(|it| self.is_too_long(*it)));
            tokio::select! {
                biased;
                () = answers => {}
                waited = too_long => return Overdue::Store(waited),
            }
        }
    }

    fn is_too_long(&self, waited: Duration) -> bool {
        has_waited_too_long(waited, self.resolved.patience(), self.is_past_deadline())
    }
}
