//! What all of a worker's sittings share.

use std::sync::Arc;
use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use exam_messages::{Role, StopCause};
use exam_transport::{Queue, Store, StoreError};
use tokio_util::sync::CancellationToken;

use crate::calls::Calls;
use crate::pace::Pacer;
use crate::provider::{Connections, Endpoints};

/// A bucket's outage is waited out by the store itself. What still fails after these tries, about
/// eight seconds of them, needs the operator: a full disk, for one.
const STORE_RETRIES: ExponentialBuilder =
    ExponentialBuilder::new().with_min_delay(Duration::from_millis(125)).with_max_times(6);

pub struct Worker {
    pub queue: Queue,
    pub store: Store,
    pub endpoints: Endpoints,
    pub connections: Connections,
    pub pacer: Pacer,
    pub calls: Calls,
    /// Each use of the store that is being tried again holds a clone.
    pub store_trouble: Arc<()>,
    /// Once this is cancelled, the process may end at any moment.
    pub stop: CancellationToken,
}

impl Worker {
    pub fn new(queue: Queue, store: Store, endpoints: Endpoints, stop: CancellationToken) -> Self {
        Self {
            pacer: Pacer::new(queue.is_in_process()),
            connections: Connections::new(endpoints.most_hosts()),
            queue,
            store,
            endpoints,
            calls: Calls::new(),
            store_trouble: Arc::default(),
            stop,
        }
    }

    pub fn can_store(&self) -> bool {
        self.store.is_reachable() && Arc::strong_count(&self.store_trouble) == 1
    }

    /// Uses the store, with retries. No call starts meanwhile, as its reply could be lost.
    pub async fn storing<T, F>(&self, action: impl FnMut() -> F) -> Result<T, StopCause>
    where
        F: Future<Output = Result<T, StoreError>>,
    {
        let mut trouble = None;
        let failed = |error: &StoreError, _| {
            if trouble.replace(self.store_trouble.clone()).is_none() {
                tracing::warn!(%error, "the store failed: trying again");
            }
        };
        let stored = action.retry(STORE_RETRIES).notify(failed).await;
        stored.map_err(|error| StopCause::Store { role: Role::Worker, problem: error.to_string() })
    }
}
