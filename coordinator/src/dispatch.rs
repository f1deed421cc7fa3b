//! The coordinator's end of a sitting's queues: tasks out, reports in, and a watch on the fleet.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::Result;
use exam_messages::{
    ANNOUNCE_EVERY, ANNOUNCEMENTS, Announcement, AskTask, GradeTask, HELLOS, RoleEvent, RoleReport,
    queues,
};
use exam_transport::{Consumer, DELIVERY_LIMIT, Queue, QueueError};
use futures::future::try_join_all;
use prometheus::{IntCounter, register_int_counter};
use serde::Deserialize;
use tokio::sync::watch;
use tokio::time::{Instant, Interval, MissedTickBehavior};
use tokio_util::task::AbortOnDropHandle;

const ROUND: Duration = Duration::from_secs(3);
/// A role that is running finds a new queue well within this time.
const UNATTENDED: Duration = Duration::from_secs(5);
/// RabbitMQ 4.2 drops the whole connection of a role that attaches to a queue as it is deleted.
const DETACHING: Duration = Duration::from_millis(300);
const REPORT_PREFETCH: u16 = 1024;

static DEAD_LETTERS: LazyLock<IntCounter> = LazyLock::new(|| {
    register_int_counter!(
        "exam_dead_letters_total",
        "Tasks that were delivered too often and set aside."
    )
    .expect("registered once")
});

pub enum Heard {
    RoleReport(RoleReport),
    /// A task was set aside, so its question will get no mark in this run.
    Dead {
        lane: u32,
        id: Option<u32>,
        cause: String,
    },
    /// Time to call [`Dispatch::inspect`].
    Round,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum DeadLetter {
    Ask(AskTask),
    Grade(GradeTask),
}

pub struct Dispatch {
    queue: Queue,
    sitting: String,
    announcement: watch::Sender<Announcement>,
    _announcer: AbortOnDropHandle<()>,
    reports: Consumer<RoleReport>,
    dead: Consumer<serde_json::Value>,
    rounds: Interval,
    /// The lanes that have reported since the last round.
    lively: HashSet<u32>,
    /// Since when a lane's queue, or the graders' under `None`, has had no consumer.
    unattended: BTreeMap<Option<u32>, (Instant, bool)>,
    verdicts: VecDeque<RoleReport>,
}

impl Dispatch {
    /// Makes the queues anew. What an earlier coordinator left in them is found again in the store.
    pub async fn open(queue: &Queue, announcement: Announcement) -> Result<Self> {
        LazyLock::force(&DEAD_LETTERS);
        let sitting = announcement.sitting.clone();
        clear(queue, &sitting, announcement.lanes.iter().map(|lane| lane.index)).await?;
        let (dead, reports) = (queues::dead(&sitting), queues::reports(&sitting));
        queue.declare(&dead, None).await?;
        queue.declare(&reports, None).await?;
        let asking = announcement
            .lanes
            .iter()
            .filter(|lane| lane.asking)
            .map(|lane| queues::ask(&sitting, lane.index));
        let tasks: Vec<_> = asking.chain([queues::grade(&sitting)]).collect();
        try_join_all(tasks.iter().map(|name| queue.declare(name, Some(&dead)))).await?;

        let (announcement, announcements) = watch::channel(announcement);
        let mut rounds = tokio::time::interval_at(Instant::now() + ROUND, ROUND);
        rounds.set_missed_tick_behavior(MissedTickBehavior::Delay);
        Ok(Self {
            reports: queue.consume(&reports, REPORT_PREFETCH).await,
            dead: queue.consume(&dead, 16).await,
            _announcer: AbortOnDropHandle::new(tokio::spawn(announce(
                queue.clone(),
                announcements,
            ))),
            queue: queue.clone(),
            sitting,
            announcement,
            rounds,
            lively: HashSet::new(),
            unattended: BTreeMap::new(),
            verdicts: VecDeque::new(),
        })
    }

    pub async fn ask(&self, lane: u32, tasks: &[AskTask]) -> Result<()> {
        Ok(self.queue.publish(&queues::ask(&self.sitting, lane), tasks).await?)
    }

    pub async fn grade(&self, lane: u32, ids: impl IntoIterator<Item = u32>) -> Result<()> {
        let tasks: Vec<_> = ids.into_iter().map(|id| GradeTask { lane, id }).collect();
        Ok(self.queue.publish(&queues::grade(&self.sitting), &tasks).await?)
    }

    pub async fn graders_are_idle(&self) -> Result<bool> {
        let depth = self.queue.depth(&queues::grade(&self.sitting)).await?;
        Ok(depth.is_some_and(|depth| depth.ready == 0))
    }

    /// Withdraws a lane's tasks. Its replies are still graded.
    pub async fn stop_asking(&mut self, lane: u32) -> Result<()> {
        self.announcement.send_modify(|announcement| {
            announcement
                .lanes
                .iter_mut()
                .filter(|known| known.index == lane)
                .for_each(|known| known.asking = false);
        });
        Ok(self.queue.delete(&queues::ask(&self.sitting, lane)).await?)
    }

    /// Cancel-safe, since an acknowledgement never yields.
    pub async fn next(&mut self) -> Result<Heard> {
        if let Some(report) = self.verdicts.pop_front() {
            return Ok(Heard::RoleReport(report));
        }
        let gone = || QueueError::Gone(queues::reports(&self.sitting));
        loop {
            tokio::select! {
                biased;
                _ = self.rounds.tick() => return Ok(Heard::Round),
                delivery = self.reports.next() => {
                    let delivery = delivery.ok_or_else(gone)?;
                    let report = delivery.message.clone();
                    delivery.ack().await;
                    self.lively.insert(report.lane);
                    return Ok(Heard::RoleReport(report));
                }
                delivery = self.dead.next() => {
                    let delivery = delivery.ok_or_else(gone)?;
                    let letter = DeadLetter::deserialize(&delivery.message);
                    delivery.ack().await;
                    DEAD_LETTERS.inc();
                    match letter {
                        Ok(letter) => return Ok(letter.into()),
                        Err(_) => tracing::warn!(sitting_id = self.sitting, "a dead letter is not one of our tasks"),
                    }
                }
            }
        }
    }

    /// Looks at the queues of the quiet lanes, and gives what the operator should be told. A lane
    /// that nobody serves for longer than its patience is reported as stopped.
    pub async fn inspect(&mut self) -> Result<Vec<String>> {
        let lively = std::mem::take(&mut self.lively);
        if self.queue.is_in_process() {
            return Ok(Vec::new());
        }
        let announcement = self.announcement.borrow().clone();
        let quiet =
            announcement.lanes.iter().filter(|lane| lane.asking && !lively.contains(&lane.index));
        let watched: Vec<_> =
            quiet.map(|lane| Some(lane.index)).chain(announcement.paper.map(|_| None)).collect();
        self.unattended.retain(|lane, _| watched.contains(lane));
        let mut notes = Vec::new();
        for lane in watched {
            let (name, role) = match lane {
                Some(lane) => (queues::ask(&self.sitting, lane), "worker"),
                None => (queues::grade(&self.sitting), "grader"),
            };
            let depth = self.queue.depth(&name).await?.ok_or(QueueError::Gone(name))?;
            if depth.consumers > 0 {
                self.unattended.remove(&lane);
                continue;
            }
            let cause = format!(
                "no {role} is taking the tasks: start `exam {role}` with the same --queue and --store"
            );
            let (since, told) =
                self.unattended.entry(lane).or_insert((Instant::now() - ROUND, false));
            let waited = since.elapsed();
            if waited >= UNATTENDED && !std::mem::replace(told, true) && !notes.contains(&cause) {
                notes.push(cause.clone());
            }
            let served = announcement
                .lanes
                .iter()
                .filter(|known| lane.is_none_or(|lane| lane == known.index));
            let given_up = served.filter(|known| waited >= known.pace.patience.max(UNATTENDED));
            self.verdicts.extend(given_up.map(|known| RoleReport {
                lane: known.index,
                news: RoleEvent::Stopped { cause: cause.clone() },
            }));
        }
        Ok(notes)
    }

    /// Tells the roles that the sitting is over, and deletes its queues.
    pub async fn close(self) -> Result<()> {
        let Self { queue, sitting, announcement, _announcer: announcer, .. } = self;
        drop(announcer);
        let mut last = announcement.borrow().clone();
        let lanes = std::mem::take(&mut last.lanes);
        queue.broadcast(ANNOUNCEMENTS, &last).await;
        if !queue.is_in_process() {
            tokio::time::sleep(DETACHING).await;
        }
        clear(&queue, &sitting, lanes.iter().filter(|lane| lane.asking).map(|lane| lane.index))
            .await
    }
}

pub async fn clear(queue: &Queue, sitting: &str, lanes: impl Iterator<Item = u32>) -> Result<()> {
    let shared = [queues::grade(sitting), queues::reports(sitting), queues::dead(sitting)];
    for name in lanes.map(|lane| queues::ask(sitting, lane)).chain(shared) {
        queue.delete(&name).await?;
    }
    Ok(())
}

/// The broker has lost or replaced the queues, so the work must be found again in the store.
pub fn is_gone(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(QueueError::Gone(_)))
}

async fn announce(queue: Queue, mut announcements: watch::Receiver<Announcement>) {
    let mut hellos = queue.subscribe::<()>(HELLOS).await;
    loop {
        let announcement = announcements.borrow_and_update().clone();
        queue.broadcast(ANNOUNCEMENTS, &announcement).await;
        // Many models ending together, or many workers starting, share one announcement.
        tokio::time::sleep(Duration::from_millis(50)).await;
        tokio::select! {
            () = hellos.next() => {}
            Ok(()) = announcements.changed() => {}
            () = tokio::time::sleep(ANNOUNCE_EVERY) => {}
        }
    }
}

impl From<DeadLetter> for Heard {
    fn from(letter: DeadLetter) -> Self {
        let (lane, id, role) = match letter {
            DeadLetter::Ask(AskTask::Check { lane }) => (lane, None, "worker"),
            DeadLetter::Ask(AskTask::Ask { lane, id }) => (lane, Some(id), "worker"),
            DeadLetter::Grade(GradeTask { lane, id }) => (lane, Some(id), "grader"),
        };
        let task = id.map_or("the check".into(), |id| format!("question {id}"));
        let cause = format!(
            "{task} went to the dead-letter queue: {role}s took it over {DELIVERY_LIMIT} times without finishing it. See their logs"
        );
        Self::Dead { lane, id, cause }
    }
}
