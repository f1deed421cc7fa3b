//! When a call may start: the limits of its model, then those of its endpoint, then the process's.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use exam_format::{Model, Usage};
use exam_messages::{Limits, Pace};
use parking_lot::Mutex;
use prometheus::Counter;
use tokio::sync::{Notify, Semaphore, SemaphorePermit};
use tokio::time::{Instant, timeout};

use super::finder::Ticket;
use super::limiter::{Head, Limiter, LimiterTerms, Scope, Wait, strictest};
use super::shares::Share;
use crate::provider::Allowance;

/// What a reply is taken to use until one has come.
const FIRST_GUESS_TOKENS: u32 = 4096;

/// One worker's limiters, shared by all its sittings.
pub struct Pacer {
    pub alone: bool,
    limiter_queues: Mutex<HashMap<String, Weak<LimiterQueue>>>,
    /// The calls at once that the limit on open files allows.
    sockets: Arc<Semaphore>,
    /// A call waits at a limiter that has no share.
    pub demand: Arc<Notify>,
}

/// A limiter and the line of calls in front of it.
pub struct LimiterQueue {
    limiter: Mutex<Limiter>,
    turn: tokio::sync::Mutex<()>,
    changed: Notify,
    demand: Arc<Notify>,
}

/// A model's own limiter and its endpoint's. One sitting's limits hold there until it is dropped.
pub struct ModelLimiters {
    /// What it asks of the two.
    terms: [LimiterTerms; 2],
    model: Arc<LimiterQueue>,
    endpoint: Arc<LimiterQueue>,
    sockets: Arc<Semaphore>,
    output_guess: u64,
    throttled: Counter,
}

/// Allows one call. It holds the call's slots until it is dropped.
pub struct Permit<'a> {
    model: HeldSlot<'a>,
    shared: SharedPermit<'a>,
    guess: Usage,
}

/// A call's place among those of all the models.
pub struct SharedPermit<'a> {
    endpoint: Option<HeldSlot<'a>>,
    _socket: SemaphorePermit<'a>,
}

struct HeldSlot<'a> {
    limiter_queue: &'a LimiterQueue,
    ticket: Ticket,
    paid: Duration,
    used: u64,
}

impl Pacer {
    pub fn new(alone: bool) -> Self {
        Self {
            alone,
            limiter_queues: Mutex::default(),
            sockets: Semaphore::new(exam_transport::open_files::calls()).into(),
            demand: Arc::default(),
        }
    }

    /// `own` is what the worker's settings allow at the endpoint. `throttled` counts seconds.
    pub fn limiters(
        &self,
        model: &Model,
        pace: &Pace,
        own: Limits,
        throttled: Counter,
    ) -> ModelLimiters {
        let enter = |scope, name: String, terms| {
            let limiter_queue = self.limiter_queue(scope, name);
            limiter_queue.update(|limiter| limiter.count_terms(terms, 1));
            limiter_queue
        };
        let shared = strictest(pace.endpoint, own);
        let of_model = LimiterTerms { limits: pace.model, endpoint_rpm: shared.rpm };
        let of_endpoint = LimiterTerms { limits: shared, endpoint_rpm: None };
        ModelLimiters {
            terms: [of_model, of_endpoint],
            model: enter(Scope::Model, format!("{} {}", model.provider, model.id), of_model),
            endpoint: enter(Scope::Endpoint, model.provider.clone(), of_endpoint),
            sockets: self.sockets.clone(),
            output_guess: model
                .settings
                .max_tokens
                .unwrap_or(u32::MAX)
                .min(FIRST_GUESS_TOKENS)
                .into(),
            throttled,
        }
    }

    fn limiter_queue(&self, scope: Scope, name: String) -> Arc<LimiterQueue> {
        let mut limiter_queues = self.limiter_queues.lock();
        limiter_queues.get(&name).and_then(Weak::upgrade).unwrap_or_else(|| {
            let limiter_queue = Arc::new(LimiterQueue {
                limiter: Limiter::new(scope, self.alone.then_some(Share::WHOLE), Instant::now())
                    .into(),
                turn: Default::default(),
                changed: Notify::new(),
                demand: self.demand.clone(),
            });
            limiter_queues.insert(name, Arc::downgrade(&limiter_queue));
            limiter_queue
        })
    }

    pub fn limiter_queues(&self) -> Vec<(String, Arc<LimiterQueue>)> {
        let mut limiter_queues = self.limiter_queues.lock();
        limiter_queues.retain(|_, limiter_queue| limiter_queue.strong_count() > 0);
        limiter_queues
            .iter()
            .filter_map(|(name, limiter_queue)| Some((name.clone(), limiter_queue.upgrade()?)))
            .collect()
    }
}

impl ModelLimiters {
    pub fn concurrency(&self) -> u32 {
        self.model.limiter.lock().concurrency(Instant::now())
    }

    /// Waits for the call's turn. Only the head of a model's line stands in its endpoint's, so
    /// models take turns there, and a throttled one holds nothing that another needs.
    pub async fn permit(&self, prompt: &str) -> Permit<'_> {
        let guess =
            Usage { input: prompt.len() as u64 / 4, output: self.output_guess, ..Usage::default() };
        let _head = self.model.turn.lock().await;
        let model = self.model.enter(guess, &self.throttled).await;
        Permit { model, shared: self.shared_permit(guess).await, guess }
    }

    /// Enough for the check before A, which is the model's only call.
    pub async fn shared_permit(&self, guess: Usage) -> SharedPermit<'_> {
        let mut endpoint = None;
        if !self.endpoint.limiter.lock().limits_nothing() {
            let _head = self.endpoint.turn.lock().await;
            endpoint = Some(self.endpoint.enter(guess, &self.throttled).await);
        }
        let _socket = self.sockets.acquire().await.expect("it is never closed");
        SharedPermit { endpoint, _socket }
    }

    /// For how much longer the provider's headers or refusals hold back the next call.
    pub fn held_for(&self) -> Duration {
        let limiter = self.model.limiter.lock();
        if limiter.waiting > 0 { limiter.held_until - Instant::now() } else { Duration::ZERO }
    }
}

impl Drop for ModelLimiters {
    fn drop(&mut self) {
        for (limiter_queue, terms) in [&self.model, &self.endpoint].into_iter().zip(self.terms) {
            limiter_queue.update(|limiter| limiter.count_terms(terms, -1));
        }
    }
}

impl LimiterQueue {
    pub fn update<T>(&self, change: impl FnOnce(&mut Limiter) -> T) -> T {
        let result = change(&mut self.limiter.lock());
        self.changed.notify_waiters();
        result
    }

    /// For the head of the line.
    async fn enter(&self, guess: Usage, throttled: &Counter) -> HeldSlot<'_> {
        let (_waiting, mut head) = (WaitingCall::at(self), Head::expecting(guess));
        loop {
            let (changed, now) = (self.changed.notified(), Instant::now());
            let advanced = head.advance(&mut self.limiter.lock(), now);
            match advanced {
                Ok((ticket, paid)) => {
                    return HeldSlot { limiter_queue: self, ticket, paid, used: 0 };
                }
                Err(Wait::ForRoom(wait)) => drop(timeout(wait, changed).await),
                Err(Wait::ForRate(wait)) => {
                    // A second at a time, so that a long wait shows in the metrics while it lasts.
                    let _ = timeout(wait.min(Duration::from_secs(1)), changed).await;
                    throttled.inc_by(now.elapsed().as_secs_f64());
                }
            }
        }
    }
}

struct WaitingCall<'a>(&'a LimiterQueue);

impl<'a> WaitingCall<'a> {
    fn at(limiter_queue: &'a LimiterQueue) -> Self {
        let mut limiter = limiter_queue.limiter.lock();
        limiter.waiting += 1;
        if !limiter.has_share() {
            limiter_queue.demand.notify_one();
        }
        Self(limiter_queue)
    }
}

impl Drop for WaitingCall<'_> {
    fn drop(&mut self) {
        self.0.limiter.lock().waiting -= 1;
    }
}

impl Permit<'_> {
    /// A server that reports no usage is taken to have used four bytes a token.
    pub fn answered(
        &mut self,
        took: Duration,
        mut used: Usage,
        reply_bytes: usize,
        allowance: &Allowance,
    ) {
        if used == Usage::default() {
            used = Usage { output: reply_bytes as u64 / 4, ..self.guess };
        }
        for slot in [&mut self.model].into_iter().chain(&mut self.shared.endpoint) {
            slot.used = used.input.saturating_add(used.output);
            slot.limiter_queue.limiter.lock().learn(slot.ticket, took, used, allowance);
        }
    }

    /// The provider said that we are too fast. `again`: this question has failed before.
    pub fn refused(&self, wait: Option<Duration>, again: bool) {
        let HeldSlot { limiter_queue, ticket, .. } = &self.model;
        limiter_queue.limiter.lock().finder.refuse(Instant::now(), *ticket, wait, again);
    }
}

impl Drop for HeldSlot<'_> {
    fn drop(&mut self) {
        self.limiter_queue.update(|limiter| limiter.end(Instant::now(), self.paid, self.used));
    }
}
