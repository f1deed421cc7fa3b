//! How workers and graders learn of sittings, and whether they are fit to serve one.

use std::collections::HashMap;
use std::time::Duration;

use tokio::time::{Interval, MissedTickBehavior};

use crate::{Queue, Store, Subscription};
use exam_messages::{
    ANNOUNCE_EVERY, ANNOUNCEMENTS, Announcement, HELLOS, Role, RoleEvent, SittingId, StopCause,
    queues,
};

/// A coordinator that misses this many announcements, a minute's worth, is taken for dead.
const MISSED_LIMIT: u32 = 30;

const LOOK_AGAIN: Duration = Duration::from_secs(3);

/// The changes in every open sitting.
pub struct Announcements {
    queue: Queue,
    subscription: Subscription<Announcement>,
    open: HashMap<SittingId, LastAnnouncement>,
    clock: Interval,
}

struct LastAnnouncement {
    announcement: Announcement,
    missed: u32,
}

impl Announcements {
    pub async fn follow(queue: &Queue) -> Self {
        Self::expecting_every(ANNOUNCE_EVERY, queue).await
    }

    async fn expecting_every(period: Duration, queue: &Queue) -> Self {
        let subscription = queue.subscribe(ANNOUNCEMENTS).await;
        queue.broadcast(HELLOS, &()).await;
        let mut clock = tokio::time::interval(period);
        clock.set_missed_tick_behavior(MissedTickBehavior::Delay);
        Self { queue: queue.clone(), subscription, open: HashMap::new(), clock }
    }

    /// The next announcement that differs from the last of its sitting. When a coordinator has fallen
    /// silent, that is one that ends its sitting. Cancel-safe.
    pub async fn next(&mut self) -> Announcement {
        loop {
            if let Some((_, silent)) =
                self.open.extract_if(|_, heard| heard.missed >= MISSED_LIMIT).next()
            {
                let Announcement { sitting, name, .. } = &silent.announcement;
                tracing::warn!(%sitting,
                    name,
                    "the coordinator has fallen silent: leaving its sitting"
                );
                return Announcement { is_over: true, ..silent.announcement };
            }
            tokio::select! {
                biased;
                announcement = self.subscription.next() => {
                    if self.is_news(&announcement) {
                        return announcement;
                    }
                }
                _ = self.clock.tick(), if !self.open.is_empty() => {
                    // While the broker is away, silence says nothing about a coordinator.
                    let missed = u32::from(self.queue.is_connected());
                    self.open.values_mut().for_each(|heard| heard.missed += missed);
                }
            }
        }
    }

    fn is_news(&mut self, announcement: &Announcement) -> bool {
        if announcement.is_over {
            return self.open.remove(&announcement.sitting).is_some();
        }
        let last = self.open.insert(
            announcement.sitting.clone(),
            LastAnnouncement { announcement: announcement.clone(), missed: 0 },
        );
        last.is_none_or(|last| last.announcement != *announcement)
    }
}

/// Tells the coordinator. If its queue is gone, so is whoever would have read this.
pub async fn report(queue: &Queue, sitting: &SittingId, event: RoleEvent) {
    let _ = queue.publish(&queues::reports(sitting), &[event]).await;
}

/// Returns the sitting's `rules` once the role is fit to take its tasks, and says why until then.
/// With other rules or another store, replies would be paid for and never marked.
pub async fn wait_until_fit<T>(
    role: Role,
    rules: Option<T>,
    queue: &Queue,
    store: &Store,
    announcement: &Announcement,
) -> T {
    let Announcement { sitting, name, record, marking, .. } = announcement;
    let say = async |cause: StopCause| {
        tracing::error!(sitting = name, "{cause}");
        report(queue, sitting, RoleEvent::Waiting(None, cause)).await;
    };
    let Some(rules) = rules else {
        say(StopCause::UnknownRules { role, marking: marking.clone() }).await;
        return std::future::pending().await;
    };
    if store.exists(record).await != Ok(true) {
        say(StopCause::OtherStore { role, missing: store.locate(record) }).await;
        while store.exists(record).await != Ok(true) {
            tokio::time::sleep(LOOK_AGAIN).await;
        }
    }
    rules
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn announcement(generation: u32) -> Announcement {
        let announcement = json!({
            "sitting": "s", "edition": { "generation": generation, "revision": 0 }, "name": "a",
            "record": "", "marking": "", "assignments": [], "is_giving_up": false, "is_over": false,
        });
        serde_json::from_value(announcement).unwrap()
    }

    #[tokio::test]
    async fn a_follower_says_hello_and_hears_each_change_and_then_the_silence() {
        let queue = Queue::in_process();
        let mut hellos = queue.subscribe::<()>(HELLOS).await;
        let mut announcements =
            Announcements::expecting_every(Duration::from_millis(1), &queue).await;
        hellos.next().await;
        for generation in [1, 1, 2, 2] {
            queue.broadcast(ANNOUNCEMENTS, &announcement(generation)).await;
        }
        assert_eq!(announcements.next().await, announcement(1));
        assert_eq!(announcements.next().await, announcement(2));
        assert_eq!(announcements.next().await, Announcement { is_over: true, ..announcement(2) });
        queue.broadcast(ANNOUNCEMENTS, &announcement(2)).await;
        assert_eq!(announcements.next().await, announcement(2));
    }
}
