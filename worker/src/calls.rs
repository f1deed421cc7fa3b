//! Keeps all workers but one off a question, with no request to the store.
//!
//! A question can have several live tasks: a broker gives a task out again while its call goes on, a
//! copy that was handed back can outlive its original, and a new coordinator makes them all anew.
//! Only one of them is a first delivery. Any other claims its question in this worker's status, and
//! goes on once every other worker has answered that status without naming the question.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use exam_messages::{ReplyId, SittingId, WORKER_STATUSES, WorkInHand, WorkerId, WorkerStatus};
use exam_transport::{Queue, Subscription};
use parking_lot::Mutex;
use tokio::time::{MissedTickBehavior, sleep};

const TELL_EVERY: Duration = Duration::from_millis(500);
/// A worker that misses this many rounds, ten seconds' worth, is taken for dead.
const MISSED_LIMIT: u32 = 20;
const LOOK_AGAIN: Duration = Duration::from_millis(100);

type CallId = (SittingId, ReplyId);

pub struct Calls {
    worker: WorkerId,
    in_hand: Mutex<HashMap<CallId, Stage>>,
    /// What each status says of a sitting, apart from its questions.
    obeyed: Mutex<BTreeMap<SittingId, WorkInHand>>,
    peers: Mutex<Peers>,
}

#[derive(Clone, Copy)]
enum Stage {
    /// Another worker may have the question.
    Waiting,
    /// The others are told only if one of them claims it, which keeps a status short.
    Held,
    Claimed,
    Calling {
        is_noted: bool,
    },
}

#[derive(Default)]
struct Peers {
    others: HashMap<WorkerId, OtherWorker>,
    /// Of this worker's latest status.
    serial: u64,
    /// The ticks by which its own status had come back, since the broker was last away. Only in such
    /// a round does silence say anything about another worker.
    rounds: u32,
}

struct OtherWorker {
    status: WorkerStatus,
    missed: u32,
}

/// Keeps other tasks off a question until it is dropped.
pub struct InHand<'a> {
    calls: &'a Calls,
    id: CallId,
}

impl Calls {
    pub fn new() -> Self {
        let (in_hand, obeyed, peers) = Default::default();
        Self { worker: WorkerId(fastrand::u64(..)), in_hand, obeyed, peers }
    }

    /// Waits for any other task in this process that has the same question.
    pub async fn take_in_hand(&self, sitting: &SittingId, reply: ReplyId) -> InHand<'_> {
        let id = (sitting.clone(), reply);
        loop {
            if let Entry::Vacant(free) = self.in_hand.lock().entry(id.clone()) {
                free.insert(Stage::Waiting);
                return InHand { calls: self, id };
            }
            sleep(LOOK_AGAIN).await;
        }
    }

    /// Waits until every live worker has answered a status that is made after this call.
    pub async fn hear_the_others(&self, queue: &Queue) {
        let next = self.peers.lock().serial + 1;
        let rounds_to_meet_all = queue.reaction_time().div_duration_f32(TELL_EVERY) as u32;
        let has_answered = |it: &OtherWorker| it.status.heard.get(&self.worker) >= Some(&next);
        until(|| {
            let peers = self.peers.lock();
            peers.rounds >= rounds_to_meet_all && peers.others.values().all(has_answered)
        })
        .await;
    }

    pub fn obey(&self, sittings: BTreeMap<SittingId, WorkInHand>) {
        *self.obeyed.lock() = sittings;
    }

    pub async fn tell(&self, queue: &Queue) {
        queue.broadcast(WORKER_STATUSES, &self.status()).await;
    }

    /// Never ends.
    pub async fn exchange(&self, queue: &Queue, mut statuses: Subscription<WorkerStatus>) {
        let mut ticks = tokio::time::interval(TELL_EVERY);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut has_come_back = false;
        loop {
            tokio::select! {
                biased;
                status = statuses.next() => match status.worker == self.worker {
                    true => has_come_back = true,
                    false => self.peers.lock().hear(status),
                },
                _ = ticks.tick() => {
                    if !queue.is_connected() {
                        self.peers.lock().start_afresh();
                    } else if std::mem::take(&mut has_come_back) {
                        self.peers.lock().end_round();
                    }
                    self.tell(queue).await;
                }
            }
        }
    }

    fn status(&self) -> WorkerStatus {
        let (mut sittings, mut peers) = (self.obeyed.lock().clone(), self.peers.lock());
        for (id @ (sitting, reply), stage) in self.in_hand.lock().iter() {
            let is_told = match stage {
                Stage::Waiting => false,
                Stage::Held => peers.first_holder(id).is_some(),
                Stage::Claimed | Stage::Calling { .. } => true,
            };
            if is_told {
                let WorkInHand { calls, claims, unnoted, .. } =
                    sittings.entry(sitting.clone()).or_default();
                let list = if let Stage::Calling { .. } = stage { calls } else { claims };
                list.entry(reply.member).or_default().insert(reply.question);
                if let Stage::Calling { is_noted: false } = stage {
                    *unnoted.entry(reply.member).or_default() += 1;
                }
            }
        }
        peers.serial += 1;
        let heard = peers.others.iter().map(|(id, it)| (*id, it.status.serial)).collect();
        WorkerStatus { worker: self.worker, serial: peers.serial, heard, sittings }
    }
}

impl Peers {
    fn hear(&mut self, status: WorkerStatus) {
        if status.sittings.is_empty() {
            self.others.remove(&status.worker);
        } else if self.others.get(&status.worker).is_none_or(|it| it.status.serial < status.serial)
        {
            self.others.insert(status.worker, OtherWorker { status, missed: 0 });
        }
    }

    fn start_afresh(&mut self) {
        self.rounds = 0;
        self.others.values_mut().for_each(|other| other.missed = 0);
    }

    fn end_round(&mut self) {
        self.rounds = self.rounds.saturating_add(1);
        self.others.retain(|_, other| {
            other.missed += 1;
            other.missed < MISSED_LIMIT
        });
    }

    /// Of the other workers that name this question, the one with the lowest id.
    fn first_holder(&self, (sitting, reply): &CallId) -> Option<WorkerId> {
        let statuses = self.others.values().map(|other| &other.status);
        let holders = statuses
            .filter(|status| status.sittings.get(sitting).is_some_and(|work| work.names(*reply)));
        holders.map(|status| status.worker).min()
    }
}

impl InHand<'_> {
    /// For a first delivery, which any rival has to ask.
    pub async fn hold(&self) {
        until(|| self.rival().is_none()).await;
        self.set(Stage::Held);
    }

    /// For any other task. Once this returns, a rival's reply is in the store, or its call has failed.
    pub async fn claim(&self, queue: &Queue) {
        loop {
            until(|| self.rival().is_none()).await;
            self.set(Stage::Claimed);
            self.calls.hear_the_others(queue).await;
            // Of two claims that cross, that of the higher id is taken back.
            until(|| self.rival().is_none_or(|rival| rival < self.calls.worker)).await;
            if self.rival().is_none() {
                return;
            }
            self.set(Stage::Waiting);
        }
    }

    /// `is_noted`: the store will tell of this call if the process is killed.
    pub fn begin_call(&self, is_noted: bool) {
        self.set(Stage::Calling { is_noted });
    }

    pub fn rest(&self) {
        self.set(Stage::Claimed);
    }

    fn rival(&self) -> Option<WorkerId> {
        self.calls.peers.lock().first_holder(&self.id)
    }

    fn set(&self, stage: Stage) {
        self.calls.in_hand.lock().insert(self.id.clone(), stage);
    }
}

impl Drop for InHand<'_> {
    fn drop(&mut self) {
        self.calls.in_hand.lock().remove(&self.id);
    }
}

async fn until(holds: impl Fn() -> bool) {
    while !holds() {
        sleep(LOOK_AGAIN).await;
    }
}
