//! How workers and graders learn of sittings.

use std::collections::HashMap;
use std::time::Duration;

use tokio::time::{Interval, MissedTickBehavior};

use crate::{Queue, Subscription};
use exam_messages::{ANNOUNCE_EVERY, ANNOUNCEMENTS, Announcement, HELLOS};

/// A coordinator that misses this many announcements, a minute's worth, is taken for dead.
const MISSED_LIMIT: u32 = 30;

/// The changes in every open sitting.
pub struct Announcements {
    queue: Queue,
    subscription: Subscription<Announcement>,
    open: HashMap<String, Heard>,
    clock: Interval,
}

struct Heard {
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
    /// silent, that is an announcement with no lanes. Cancel-safe.
    pub async fn next(&mut self) -> Announcement {
        loop {
            if let Some((_, silent)) =
                self.open.extract_if(|_, heard| heard.missed >= MISSED_LIMIT).next()
            {
                let Announcement { sitting, name, .. } = &silent.announcement;
                tracing::warn!(
                    sitting,
                    name,
                    "the coordinator has fallen silent: leaving its sitting"
                );
                return Announcement { lanes: Vec::new(), ..silent.announcement };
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
        if announcement.lanes.is_empty() {
            return self.open.remove(&announcement.sitting).is_some();
        }
        let last = self.open.insert(
            announcement.sitting.clone(),
            Heard { announcement: announcement.clone(), missed: 0 },
        );
        last.is_none_or(|last| last.announcement != *announcement)
    }
}

#[cfg(test)]
mod tests {
    use exam_format::{Api, Model, Settings};
    use serde_json::json;

    use super::*;
    use exam_messages::{Assignment, Limits, Pace};

    fn announcement(generation: u64) -> Announcement {
        let (any, long) = (Limits::default(), Duration::from_secs(1));
        let lane = Assignment {
            index: 0,
            model: Model {
                label: "a".into(),
                provider: "control".into(),
                api: Api::Control,
                id: "guess".into(),
                settings: Settings::default(),
            },
            folder: "a.exam".into(),
            asking: true,
            pace: Pace { model: any, endpoint: any, timeout: long, patience: long },
        };
        let rest = json!({"sitting": "s", "generation": generation, "name": "a", "marking": "", "lanes": [lane]});
        serde_json::from_value(rest).unwrap()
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
        assert_eq!(
            announcements.next().await,
            Announcement { lanes: Vec::new(), ..announcement(2) }
        );
        queue.broadcast(ANNOUNCEMENTS, &announcement(2)).await;
        assert_eq!(announcements.next().await, announcement(2));
    }
}
