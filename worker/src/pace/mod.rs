//! When a call may start: the limits of its model, then those of its endpoint.

mod finder;
mod gate;
mod meter;
mod shares;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use exam_format::{Model, Usage};
use exam_messages::{Limits, Pace};
use parking_lot::Mutex;
use prometheus::Counter;
use tokio::sync::Notify;
use tokio::time::{Instant, timeout};

use self::finder::Ticket;
use self::gate::{Gate, Head, Scope, Terms, Wait, strictest};
pub use self::shares::Fleet;
use self::shares::Share;
use crate::provider::Allowance;

/// What a reply is taken to use until one has come.
const FIRST_GUESS_TOKENS: u32 = 4096;

/// One worker's gates, shared by all its sittings.
pub struct Pacer {
    alone: bool,
    doors: Mutex<HashMap<String, Weak<Door>>>,
    seats: AtomicU64,
    /// A call waits at a gate that has no share.
    demand: Arc<Notify>,
}

/// A gate and the line of calls in front of it.
struct Door {
    gate: Mutex<Gate>,
    line: tokio::sync::Mutex<()>,
    changed: Notify,
    demand: Arc<Notify>,
}

/// A lane's place at its model's and its endpoint's gates. Its limits hold until it is dropped.
pub struct Seat {
    id: u64,
    model: Arc<Door>,
    endpoint: Arc<Door>,
    output_guess: u64,
    throttled: Counter,
}

/// Leave to make one call. It holds the call's slots until it is dropped.
pub struct Pass<'a> {
    model: Slot<'a>,
    endpoint: Option<Slot<'a>>,
    guess: Usage,
}

struct Slot<'a> {
    door: &'a Door,
    ticket: Ticket,
    paid: Duration,
    used: u64,
}

impl Pacer {
    pub fn new(alone: bool) -> Self {
        Self { alone, doors: Mutex::default(), seats: AtomicU64::new(0), demand: Arc::default() }
    }

    /// `own` is what the worker's settings allow at the endpoint. `throttled` counts seconds.
    pub fn seat(&self, model: &Model, pace: &Pace, own: Limits, throttled: Counter) -> Seat {
        let id = self.seats.fetch_add(1, Ordering::Relaxed);
        let enter = |scope, name: String, terms| {
            let door = self.door(scope, name);
            door.update(|gate| gate.set_terms(id, Some(terms)));
            door
        };
        let shared = strictest(pace.endpoint, own);
        let of_model = Terms { limits: pace.model, endpoint_rpm: shared.rpm };
        let of_endpoint = Terms { limits: shared, endpoint_rpm: None };
        Seat {
            id,
            model: enter(Scope::Model, format!("{} {}", model.provider, model.id), of_model),
            endpoint: enter(Scope::Endpoint, model.provider.clone(), of_endpoint),
            output_guess: model
                .settings
                .max_tokens
                .unwrap_or(u32::MAX)
                .min(FIRST_GUESS_TOKENS)
                .into(),
            throttled,
        }
    }

    fn door(&self, scope: Scope, name: String) -> Arc<Door> {
        let mut doors = self.doors.lock();
        doors.get(&name).and_then(Weak::upgrade).unwrap_or_else(|| {
            let door = Arc::new(Door {
                gate: Gate::new(scope, self.alone.then_some(Share::WHOLE), Instant::now()).into(),
                line: Default::default(),
                changed: Notify::new(),
                demand: self.demand.clone(),
            });
            doors.insert(name, Arc::downgrade(&door));
            door
        })
    }

    fn doors(&self) -> Vec<(String, Arc<Door>)> {
        let mut doors = self.doors.lock();
        doors.retain(|_, door| door.strong_count() > 0);
        doors.iter().filter_map(|(name, door)| Some((name.clone(), door.upgrade()?))).collect()
    }
}

impl Seat {
    pub fn concurrency(&self) -> u32 {
        self.model.gate.lock().concurrency(Instant::now())
    }

    /// Waits for the call's turn. Only the head of a model's line stands in its endpoint's, so
    /// models take turns there, and a throttled one holds nothing that another needs.
    pub async fn pass(&self, prompt: &str) -> Pass<'_> {
        let guess =
            Usage { input: prompt.len() as u64 / 4, output: self.output_guess, ..Usage::default() };
        let _head = self.model.line.lock().await;
        let model = self.model.enter(guess, &self.throttled).await;
        let mut endpoint = None;
        if !self.endpoint.gate.lock().limits_nothing() {
            let _head = self.endpoint.line.lock().await;
            endpoint = Some(self.endpoint.enter(guess, &self.throttled).await);
        }
        Pass { model, endpoint, guess }
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        for door in [&self.model, &self.endpoint] {
            door.update(|gate| gate.set_terms(self.id, None));
        }
    }
}

impl Door {
    fn update<T>(&self, change: impl FnOnce(&mut Gate) -> T) -> T {
        let result = change(&mut self.gate.lock());
        self.changed.notify_waiters();
        result
    }

    /// For the head of the line.
    async fn enter(&self, guess: Usage, throttled: &Counter) -> Slot<'_> {
        let (_waiting, mut head) = (Waiting::at(self), Head::expecting(guess));
        loop {
            let (changed, now) = (self.changed.notified(), Instant::now());
            let advanced = head.advance(&mut self.gate.lock(), now);
            match advanced {
                Ok((ticket, paid)) => return Slot { door: self, ticket, paid, used: 0 },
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

struct Waiting<'a>(&'a Door);

impl<'a> Waiting<'a> {
    fn at(door: &'a Door) -> Self {
        let mut gate = door.gate.lock();
        gate.waiting += 1;
        if !gate.has_share() {
            door.demand.notify_one();
        }
        Self(door)
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.0.gate.lock().waiting -= 1;
    }
}

impl Pass<'_> {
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
        for slot in [&mut self.model].into_iter().chain(&mut self.endpoint) {
            slot.used = used.input.saturating_add(used.output);
            slot.door.gate.lock().learn(slot.ticket, took, used, allowance);
        }
    }

    /// The provider said that we are too fast. `again`: this question has failed before.
    pub fn refused(&self, wait: Option<Duration>, again: bool) {
        let Slot { door, ticket, .. } = &self.model;
        door.gate.lock().finder.refuse(Instant::now(), *ticket, wait, again);
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        self.door.update(|gate| gate.end(Instant::now(), self.paid, self.used));
    }
}
