//! Divides each limit among the workers that have calls waiting for it.
//!
//! Every worker broadcasts its claims and works out the same division. A share lasts only while
//! the worker hears its own claims come back, and the others count it for longer than that.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use exam_transport::Queue;
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, MissedTickBehavior};

use super::pacer::Pacer;
use super::shares::{Share, ShareClaim, divide};

const TOPIC: &str = "exam.shares";
const TICK: Duration = Duration::from_millis(50);
const REPEAT: Duration = Duration::from_millis(500);
/// After its claim has come back, a worker waits this long for the others to answer it.
const SETTLE: Duration = Duration::from_millis(60);
const SHARE_LIFE: Duration = Duration::from_secs(2);
const CLAIM_LIFE: Duration = Duration::from_secs(3);

#[derive(Clone, Serialize, Deserialize)]
struct ShareClaims {
    worker: u64,
    limiters: BTreeMap<String, ShareClaim>,
}

/// What one worker knows of the fleet.
pub struct Fleet {
    own: ShareClaims,
    sent: Option<Instant>,
    others: HashMap<u64, (Instant, BTreeMap<String, ShareClaim>)>,
    echoed: Option<Instant>,
    /// When each of the present claims first came back.
    confirmed: HashMap<String, Instant>,
}

impl Fleet {
    pub fn new() -> Self {
        let own = ShareClaims { worker: fastrand::u64(..), limiters: BTreeMap::new() };
        Self { own, sent: None, others: HashMap::new(), echoed: None, confirmed: HashMap::new() }
    }

    /// Never ends.
    pub async fn share(&mut self, pacer: &Pacer, queue: &Queue) {
        if pacer.alone {
            return std::future::pending().await;
        }
        let mut claims = queue.subscribe(TOPIC).await;
        let mut ticks = tokio::time::interval(TICK);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                biased;
                claims = claims.next() => if !self.hear(claims, Instant::now()) { continue },
                () = pacer.demand.notified() => {}
                _ = ticks.tick(), if !self.own.limiters.is_empty() => {}
            }
            if self.update(pacer, Instant::now()) {
                queue.broadcast(TOPIC, &self.own).await;
            }
        }
    }

    /// Gives up every share at once, which the others would else wait out.
    pub async fn leave(mut self, queue: &Queue) {
        if !std::mem::take(&mut self.own.limiters).is_empty() {
            queue.broadcast(TOPIC, &self.own).await;
        }
    }

    /// True for a newcomer, who is answered at once.
    fn hear(&mut self, claims: ShareClaims, now: Instant) -> bool {
        if claims.worker != self.own.worker {
            let new = self.others.insert(claims.worker, (now, claims.limiters)).is_none();
            self.sent.take_if(|_| new);
            return new;
        }
        if self.echoed.replace(now).is_some_and(|last| now - last > SHARE_LIFE) {
            self.confirmed.clear();
        }
        for (limiter, _) in claims.limiters.into_iter().filter(|(_, claim)| claim.wants) {
            self.confirmed.entry(limiter).or_insert(now);
        }
        false
    }

    /// Sets each limiter's share, and says whether the claims are due to be sent.
    fn update(&mut self, pacer: &Pacer, now: Instant) -> bool {
        self.others.retain(|_, (heard, _)| now - *heard < CLAIM_LIFE);
        let until = self.echoed.map(|echoed| echoed + SHARE_LIFE).filter(|until| now < *until);
        let mut claims = BTreeMap::new();
        for (name, limiter_queue) in pacer.limiter_queues() {
            let claim = limiter_queue.update(|limiter| {
                let wants = limiter.is_wanted(now);
                let settled = self.confirmed.get(&name).is_some_and(|at| now - *at >= SETTLE);
                let share = (wants && settled && until.is_some()).then(|| {
                    let others = self.others.iter();
                    let others: Vec<_> =
                        others.filter_map(|(id, it)| Some((*id, *it.1.get(&name)?))).collect();
                    Share { until, ..divide(limiter.concurrency(now), self.own.worker, &others) }
                });
                limiter.set_share(share, now);
                let holds = limiter.in_flight.max(share.map_or(0, |share| share.slots));
                ShareClaim { wants, holds, found_rpm: limiter.finder.found_rpm() }
            });
            if claim.wants || claim.holds > 0 {
                claims.insert(name, claim);
            }
        }
        self.confirmed.retain(|name, _| claims.get(name).is_some_and(|claim| claim.wants));
        let stale = !claims.is_empty() && self.sent.is_none_or(|sent| now - sent >= REPEAT);
        let due = stale || claims != self.own.limiters;
        self.own.limiters = claims;
        if due {
            self.sent = Some(now);
        }
        due
    }
}
