//! Which questions this worker and the others are in the middle of.
//!
//! A broker that restarts gives every unfinished task out again, and a new coordinator makes them
//! all anew, while the calls for them go on. So workers tell each other what they have in flight.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use exam_messages::{
    Edition, ReplyId, SittingId, WORKER_STATUSES, WorkInHand, WorkerId, WorkerStatus,
};
use exam_transport::{Queue, Subscription};
use parking_lot::Mutex;
use tokio::time::{Instant, MissedTickBehavior, sleep};

const TELL_EVERY: Duration = Duration::from_millis(500);
/// A worker that misses this many statuses, ten seconds' worth, is taken for dead.
const MISSED_LIMIT: u32 = 20;
const LOOK_AGAIN: Duration = Duration::from_millis(100);

type CallId = (SittingId, ReplyId);

pub struct Calls {
    worker: WorkerId,
    /// The questions that a task here is working on, and whether its call has begun.
    in_hand: Mutex<HashMap<CallId, bool>>,
    obeyed: Mutex<HashMap<SittingId, Edition>>,
    others: Mutex<HashMap<WorkerId, OtherWorker>>,
}

struct OtherWorker {
    sittings: BTreeMap<SittingId, WorkInHand>,
    heard_at: Instant,
    missed: u32,
}

/// Keeps other tasks off a question until it is dropped.
pub struct InHand<'a> {
    calls: &'a Calls,
    id: CallId,
}

impl Calls {
    pub fn new() -> Self {
        let (in_hand, obeyed, others) = Default::default();
        Self { worker: WorkerId(fastrand::u64(..)), in_hand, obeyed, others }
    }

    /// Waits for any other task in this process that has the same question.
    pub async fn take_in_hand(&self, sitting: &SittingId, reply: ReplyId) -> InHand<'_> {
        let id = (sitting.clone(), reply);
        loop {
            if let Entry::Vacant(free) = self.in_hand.lock().entry(id.clone()) {
                free.insert(false);
                return InHand { calls: self, id };
            }
            sleep(LOOK_AGAIN).await;
        }
    }

    /// Waits until any worker that was given the same task before can have said so.
    pub async fn hear_the_others(&self, queue: &Queue) {
        let since = Instant::now();
        sleep(queue.reaction_time()).await;
        while self.others.lock().values().any(|other| other.heard_at < since) {
            sleep(LOOK_AGAIN).await;
        }
    }

    pub fn obey(&self, editions: HashMap<SittingId, Edition>) {
        *self.obeyed.lock() = editions;
    }

    pub async fn tell(&self, queue: &Queue) {
        queue.broadcast(WORKER_STATUSES, &self.status()).await;
    }

    /// Never ends.
    pub async fn exchange(&self, queue: &Queue, mut statuses: Subscription<WorkerStatus>) {
        let mut ticks = tokio::time::interval(TELL_EVERY);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut was_busy = false;
        loop {
            tokio::select! {
                biased;
                status = statuses.next() => self.hear(status),
                _ = ticks.tick() => {
                    // While the broker is away, silence says nothing about a worker.
                    let missed = u32::from(queue.is_connected());
                    self.others.lock().retain(|_, other| {
                        other.missed += missed;
                        other.missed < MISSED_LIMIT
                    });
                    let status = self.status();
                    let is_busy = !status.sittings.is_empty();
                    if std::mem::replace(&mut was_busy, is_busy) || is_busy {
                        queue.broadcast(WORKER_STATUSES, &status).await;
                    }
                }
            }
        }
    }

    fn hear(&self, WorkerStatus { worker, sittings }: WorkerStatus) {
        let mut others = self.others.lock();
        if sittings.is_empty() || worker == self.worker {
            others.remove(&worker);
        } else {
            others.insert(worker, OtherWorker { sittings, heard_at: Instant::now(), missed: 0 });
        }
    }

    fn status(&self) -> WorkerStatus {
        let mut sittings = BTreeMap::<_, WorkInHand>::new();
        for (sitting, edition) in self.obeyed.lock().iter() {
            sittings.entry(sitting.clone()).or_default().obeys = Some(*edition);
        }
        for ((sitting, reply), _) in self.in_hand.lock().iter().filter(|(_, begun)| **begun) {
            let work = sittings.entry(sitting.clone()).or_default();
            work.calls.entry(reply.member).or_default().insert(reply.question);
        }
        WorkerStatus { worker: self.worker, sittings }
    }
}

impl InHand<'_> {
    /// Whether the others are told of this question.
    pub fn set_begun(&self, begun: bool) {
        self.calls.in_hand.lock().insert(self.id.clone(), begun);
    }

    pub fn is_begun_elsewhere(&self) -> bool {
        let (sitting, reply) = &self.id;
        self.calls.others.lock().values().any(|other| {
            let calls = other.sittings.get(sitting).and_then(|work| work.calls.get(&reply.member));
            calls.is_some_and(|calls| calls.contains(&reply.question))
        })
    }

    pub async fn wait_for_the_others(&self) {
        // Else two workers whose calls both failed would wait for each other.
        self.set_begun(false);
        while self.is_begun_elsewhere() {
            sleep(LOOK_AGAIN).await;
        }
    }
}

impl Drop for InHand<'_> {
    fn drop(&mut self) {
        self.calls.in_hand.lock().remove(&self.id);
    }
}
