//! The worker role: takes tasks from the queue, asks models, and stores their replies.
//!
//! A `sitting` has a `lane` for each model, which runs a task for each `question`. A question waits
//! for its turn in `pace`, is sent by `provider`, and after a failure rests as `outage` says.

mod lane;
mod metrics;
mod outage;
mod pace;
mod provider;
mod question;
mod sitting;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use exam_transport::{Announcements, Queue, Store, StoreError};
use parking_lot::Mutex;
use tokio::task::{JoinError, JoinSet};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use self::pace::{Fleet, Pacer};
use self::provider::Connections;
pub use self::provider::{EndpointError, Endpoints};
use self::sitting::Sittings;

/// A bucket's outage is waited out by the store itself. What still fails after these tries, about
/// eight seconds of them, needs the operator: a full disk, for one.
const STORE_RETRIES: ExponentialBuilder =
    ExponentialBuilder::new().with_min_delay(Duration::from_millis(125)).with_max_times(6);

struct Worker {
    queue: Queue,
    store: Store,
    endpoints: Endpoints,
    connections: Connections,
    pacer: Pacer,
    /// The raw files that a task is working towards.
    in_hand: Mutex<HashSet<String>>,
    /// Each use of the store that is being tried again holds a clone.
    store_trouble: Arc<()>,
}

/// Serves every sitting that is announced on the queue. After `stop` it starts no call, stores the
/// replies in flight, hands the other tasks back and returns. Dropping the future abandons them.
///
/// What goes wrong belongs to one model, and is reported to its coordinator.
pub async fn serve(queue: Queue, store: Store, endpoints: Endpoints, stop: CancellationToken) {
    let worker = Arc::new(Worker {
        pacer: Pacer::new(queue.is_in_process()),
        queue,
        store,
        endpoints,
        connections: Connections::default(),
        in_hand: Mutex::default(),
        store_trouble: Arc::default(),
    });
    let mut fleet = Fleet::new();
    tokio::select! {
        () = worker.follow_announcements(stop) => {}
        () = fleet.share(&worker.pacer, &worker.queue) => {}
    }
    fleet.leave(&worker.queue).await;
}

impl Worker {
    async fn follow_announcements(self: &Arc<Self>, stop: CancellationToken) {
        let mut lanes = JoinSet::new();
        let follow = async {
            let mut sittings = Sittings::default();
            let mut announcements = Announcements::follow(&self.queue).await;
            loop {
                tokio::select! {
                    announcement = announcements.next() => sittings.follow(announcement, self, &mut lanes),
                    Some(ended) = lanes.join_next() => joined(ended),
                }
            }
        };
        // Dropping the sittings halts their lanes.
        stop.run_until_cancelled(follow).await;
        while let Some(ended) = lanes.join_next().await {
            joined(ended);
        }
    }

    fn can_store(&self) -> bool {
        self.store.is_reachable() && Arc::strong_count(&self.store_trouble) == 1
    }

    /// Uses the store, with retries. No call starts meanwhile, as its reply could be lost.
    async fn storing<T, F>(&self, action: impl FnMut() -> F) -> Result<T, String>
    where
        F: Future<Output = Result<T, StoreError>>,
    {
        let mut trouble = None;
        let failed = |error: &StoreError, _| {
            if trouble.replace(self.store_trouble.clone()).is_none() {
                tracing::warn!(%error, "the store failed: trying again");
            }
        };
        action.retry(STORE_RETRIES).notify(failed).await.map_err(|error| error.to_string())
    }
}

/// A panic in a task is a panic of the whole worker, so that no lane hangs without a word.
fn joined<T>(ended: Result<T, JoinError>) -> T {
    ended.unwrap_or_else(|error| match error.try_into_panic() {
        Ok(panic) => std::panic::resume_unwind(panic),
        // Only a runtime that is shutting down cancels a task that is still awaited.
        Err(cancelled) => std::panic::resume_unwind(Box::new(cancelled)),
    })
}

/// The operator's "for ever" can be more than an instant can hold.
fn after(start: Instant, wait: Duration) -> Instant {
    start + wait.min(Duration::from_secs(365 * 24 * 60 * 60))
}
