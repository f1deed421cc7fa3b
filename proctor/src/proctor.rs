//! What all of a proctor's callers share.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use exam_binder::LocalKey;
use exam_format::{Digest, Model};
use exam_proof::ProofChecker;
use exam_rules::Rules;
use exam_worker::{Connections, Endpoints, ModelClient};
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;

use crate::candidates::Candidate;
use crate::ledger::Ledger;
use crate::metrics;
use crate::refusal::{Refusal, Result};
use crate::state::State;
use crate::tokens::{Token, Tokens};

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// In flight. It takes twice as many connections.
    pub calls: u32,
    /// For one reply. An operator who could shorten it could have slow replies asked again.
    pub timeout: Duration,
    /// The most calls for one question that may be lost.
    pub tries: u32,
    /// For the tokens of one name.
    pub open_sittings: usize,
}

pub struct Proctor {
    pub(crate) key: LocalKey,
    pub(crate) tokens: Tokens,
    pub(crate) ledger: Ledger,
    pub(crate) checker: ProofChecker,
    pub(crate) endpoints: Endpoints,
    pub(crate) limits: Limits,
    pub(crate) candidates: Mutex<HashMap<Digest, Arc<Candidate>>>,
    pub(crate) calls: Arc<Semaphore>,
    pub(crate) stop: CancellationToken,
    connections: Connections,
}

/// Whoever sent a message.
pub struct Caller {
    pub digest: Digest,
    pub token: Token,
    /// The message's share of the memory.
    pub _room: OwnedSemaphorePermit,
}

impl Proctor {
    /// After `stop` it starts no call.
    pub fn new(
        State { tokens, key, ledger }: State,
        endpoints: Endpoints,
        checker: ProofChecker,
        limits: Limits,
        stop: CancellationToken,
    ) -> anyhow::Result<Arc<Self>> {
        metrics::register();
        Ok(Arc::new(Self {
            ledger: Ledger::open(ledger, key.public_key())?,
            connections: Connections::new(1),
            calls: Semaphore::new(limits.calls as usize).into(),
            candidates: Mutex::default(),
            key,
            tokens,
            checker,
            endpoints,
            limits,
            stop,
        }))
    }

    /// Why no call can start now.
    pub(crate) fn hindrance(&self) -> Option<Refusal> {
        let is_failing = self.ledger.is_failing() || metrics::UNSTORED.get() > 0;
        let stopping = self.stop.is_cancelled().then_some(Refusal::Stopping);
        stopping.or(is_failing.then_some(Refusal::Ledger))
    }

    /// Runs work that makes a call. It goes on if the caller hangs up.
    pub(crate) async fn see_through<T: Send + 'static>(
        &self,
        work: impl Future<Output = Result<T>> + Send + 'static,
    ) -> Result<T> {
        self.hindrance().map_or(Ok(()), Err)?;
        let busy = |_| Refusal::Busy("it has as many calls in flight as it allows");
        let place = self.calls.clone().try_acquire_owned().map_err(busy)?;
        let task = tokio::spawn(async move {
            metrics::IN_FLIGHT.inc();
            let result = work.await;
            metrics::IN_FLIGHT.dec();
            drop(place);
            result
        });
        task.await.unwrap_or(Err(Refusal::Stopping))
    }

    /// Only for a provider that the keeper has set up, since a built-in one may have a default
    /// address on this very machine.
    pub(crate) fn client(&self, marking: &str, model: &Model) -> Result<ModelClient> {
        let refuse = |why: String| Refusal::NotAllowed(format!("{}: {why}", model.label));
        model.validate().map_err(Refusal::Malformed)?;
        let rules =
            Rules::named(marking).ok_or_else(|| refuse("its rules are unknown here".into()))?;
        if model.is_control() || !self.endpoints.is_set_up(&model.provider) {
            return Err(refuse(format!("the proctor is not set up for {}", model.provider)));
        }
        ModelClient::new(rules, model, self.limits.timeout, &self.endpoints, &self.connections)
            .map_err(|lack| refuse(format!("in the proctor's own settings, {lack}")))
    }
}
