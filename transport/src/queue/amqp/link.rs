//! A connection that is made again whenever it breaks.
//!
//! lapin's own recovery is off: it would declare queues again that a coordinator has deleted, and
//! it leaves a channel closed that the broker has closed.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use backon::{BackoffBuilder, Retryable};
use lapin::protocol::constants::REPLY_SUCCESS;
use lapin::protocol::{AMQPErrorKind, AMQPSoftError};
use lapin::{Connection, ErrorKind};
use parking_lot::Mutex;
use tokio::time::Instant;

use super::address::{Address, describe};
use crate::{QueueError, outage_pauses};

/// A quorum queue without a leader answers nothing.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(30);

/// Twice the longest pause between tries to reconnect.
pub const REACTION_TIME: Duration = Duration::from_secs(4);

pub struct Link {
    pub address: Address,
    current: Mutex<Arc<Connection>>,
    reconnecting: tokio::sync::Mutex<()>,
    reconnected_at: Mutex<Option<Instant>>,
    /// The requests under way, oldest first, each with the cause of its last failure.
    waits: Mutex<BTreeMap<WaitId, Option<String>>>,
    closed: AtomicBool,
}

type WaitId = (Instant, u64);

struct PendingRequest<'a>(&'a Link, WaitId);

impl Drop for PendingRequest<'_> {
    fn drop(&mut self) {
        self.0.waits.lock().remove(&self.1);
    }
}

impl Link {
    pub async fn connect(address: Address) -> Result<Self, QueueError> {
        let current = Mutex::new(Arc::new(address.connect().await?));
        Ok(Self {
            address,
            current,
            reconnecting: tokio::sync::Mutex::default(),
            reconnected_at: Mutex::default(),
            waits: Mutex::default(),
            closed: AtomicBool::new(false),
        })
    }

    pub fn live(&self) -> Option<Arc<Connection>> {
        Some(self.current.lock().clone()).filter(|connection| connection.status().connected())
    }

    pub async fn connection(&self) -> Arc<Connection> {
        if let Some(connection) = self.live() {
            return connection;
        }
        let _turn = self.reconnecting.lock().await;
        if self.closed.load(Ordering::Relaxed) {
            return std::future::pending().await;
        }
        if let Some(connection) = self.live() {
            return connection;
        }
        let broker = &self.address.shown;
        tracing::warn!(broker, "the broker is away: waiting for it");
        let mut last = None;
        let tell_new_cause = |error: &QueueError, _| {
            if last.replace(error.clone()).as_ref() != Some(error) {
                tracing::warn!("{error}");
            }
        };
        let connected =
            (|| self.address.connect()).retry(outage_pauses()).notify(tell_new_cause).await;
        let connection = Arc::new(connected.expect("the pauses never run out"));
        tracing::info!(broker, "the broker is back");
        *self.reconnected_at.lock() = Some(Instant::now());
        *self.current.lock() = connection.clone();
        connection
    }

    pub async fn recovered(&self) {
        let _wait = self.live().is_none().then(|| self.begin_wait());
        self.connection().await;
        let quiet_until = self.reconnected_at.lock().map(|at| at + REACTION_TIME);
        if let Some(until) = quiet_until.filter(|until| Instant::now() < *until) {
            tokio::time::sleep_until(until).await;
        }
    }

    pub fn longest_wait(&self) -> Option<(Duration, String)> {
        let ((since, _), cause) =
            self.waits.lock().iter().next().map(|(id, cause)| (*id, cause.clone()))?;
        let cause = match self.live() {
            None => "there is no connection to it".into(),
            Some(connection) if connection.status().blocked() => {
                "it blocks publishers, as under a memory or disk alarm".into()
            }
            Some(_) => cause.unwrap_or("it gives no answer".into()),
        };
        Some((since.elapsed(), cause))
    }

    fn begin_wait(&self) -> PendingRequest<'_> {
        let id = (Instant::now(), fastrand::u64(..));
        self.waits.lock().insert(id, None);
        PendingRequest(self, id)
    }

    /// Repeats a request about the queue `name` until the broker grants it or refuses it for good.
    pub async fn persist<T, F>(
        &self,
        name: &str,
        request: impl Fn(Arc<Connection>) -> F,
    ) -> Result<T, QueueError>
    where
        F: Future<Output = lapin::Result<T>>,
    {
        let wait = self.begin_wait();
        for (tries, pause) in outage_pauses().build().enumerate() {
            let cause = match tokio::time::timeout(ANSWER_TIMEOUT, request(self.connection().await))
                .await
            {
                Ok(Ok(value)) => return Ok(value),
                Ok(Err(error)) => match refusal(&error) {
                    Some(AMQPSoftError::NOTFOUND) => return Err(QueueError::Gone(name.to_owned())),
                    Some(_) => {
                        return Err(QueueError::Refused {
                            name: name.to_owned(),
                            cause: describe(&error),
                        });
                    }
                    None => describe(&error),
                },
                Err(_) => "it gives no answer".into(),
            };
            if self.live().is_some() && tries % 30 == 1 {
                tracing::warn!(queue = name, cause, "the broker fails a request: trying again");
            }
            self.waits.lock().insert(wait.1, Some(cause));
            tokio::time::sleep(pause).await;
        }
        unreachable!("the pauses never run out")
    }

    pub async fn close(&self) {
        self.closed.store(true, Ordering::Relaxed);
        if let Some(connection) = self.live() {
            let _ = connection.close(REPLY_SUCCESS, "done".into()).await;
        }
    }
}

pub fn refusal(error: &lapin::Error) -> Option<&AMQPSoftError> {
    match error.kind() {
        ErrorKind::ProtocolError(error) => match error.kind() {
            AMQPErrorKind::Soft(refusal) => Some(refusal),
            AMQPErrorKind::Hard(_) => None,
        },
        _ => None,
    }
}
