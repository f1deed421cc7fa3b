//! The coordinator's end of a sitting's queues: tasks out, and events in.

use std::sync::LazyLock;
use std::time::Duration;

use anyhow::Result;
use exam_messages::queues::{self, TaskQueue};
use exam_messages::{
    ANNOUNCE_EVERY, ANNOUNCEMENTS, Announcement, AskTask, GiveUpTask, GradeTask, HELLOS, MemberId,
    QuestionId, ReplyId, Role, RoleEvent, SittingId, StopCause, WORKER_STATUSES, WorkerStatus,
};
use exam_transport::{Consumer, Depth, Queue, QueueError, Resend, Subscription};
use futures::future::try_join_all;
use prometheus::{IntCounter, register_int_counter};
use serde::Deserialize;
use tokio::sync::watch;
use tokio::time::{Interval, MissedTickBehavior};
use tokio_util::task::AbortOnDropHandle;

use crate::machine::Event;

const TICK: Duration = Duration::from_millis(100);
/// RabbitMQ 4.2 drops the whole connection of a role that attaches to a queue as it is deleted.
const DETACHING: Duration = Duration::from_millis(300);
const REPORT_PREFETCH: u16 = 1024;

static DEAD_LETTERS: LazyLock<IntCounter> = LazyLock::new(|| {
    let help = "Tasks that were delivered too often and set aside.";
    register_int_counter!("exam_dead_letters_total", help).expect("registered once")
});

pub struct Outbox {
    queue: Queue,
    sitting: SittingId,
    announcement: watch::Sender<Announcement>,
    announcer: AbortOnDropHandle<()>,
}

pub struct Inbox {
    sitting: SittingId,
    reports: Consumer<RoleEvent>,
    dead: Consumer<serde_json::Value>,
    statuses: Subscription<WorkerStatus>,
    ticks: Interval,
}

/// Makes the queues anew. What an earlier coordinator left in them is found again in the store.
pub async fn open(queue: &Queue, announcement: Announcement) -> Result<(Outbox, Inbox)> {
    LazyLock::force(&DEAD_LETTERS);
    let sitting = announcement.sitting.clone();
    clear(queue, &sitting, announcement.assignments.iter().map(|it| it.member)).await?;
    let (dead, reports) = (queues::dead(&sitting), queues::reports(&sitting));
    queue.declare(&dead, None).await?;
    queue.declare(&reports, None).await?;
    let asking =
        announcement.assignments.iter().filter(|it| it.asking).map(|it| TaskQueue::Ask(it.member));
    let tasks: Vec<_> =
        asking.chain([TaskQueue::Grade]).map(|tasks| tasks.name(&sitting)).collect();
    try_join_all(tasks.iter().map(|name| queue.declare(name, Some(&dead)))).await?;

    let mut ticks = tokio::time::interval(TICK);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let inbox = Inbox {
        sitting: sitting.clone(),
        reports: queue.consume(&reports, REPORT_PREFETCH).await,
        dead: queue.consume(&dead, 16).await,
        statuses: queue.subscribe(WORKER_STATUSES).await,
        ticks,
    };
    let (announcement, announcements) = watch::channel(announcement);
    let announcer = AbortOnDropHandle::new(tokio::spawn(announce(queue.clone(), announcements)));
    Ok((Outbox { queue: queue.clone(), sitting, announcement, announcer }, inbox))
}

impl Outbox {
    pub async fn ask(&self, member: MemberId, tasks: &[AskTask]) -> Result<()> {
        // Each of two copies would pass for the only first delivery, and both be paid for.
        let name = TaskQueue::Ask(member).name(&self.sitting);
        Ok(self.queue.send(&name, tasks, Resend::Never).await?)
    }

    pub async fn grade(&self, member: MemberId, questions: Vec<QuestionId>) -> Result<()> {
        let task = |question| GradeTask { grade: ReplyId { member, question } };
        let tasks: Vec<_> = questions.into_iter().map(task).collect();
        Ok(self.queue.publish(&TaskQueue::Grade.name(&self.sitting), &tasks).await?)
    }

    pub async fn give_up(&self, member: MemberId, questions: Vec<QuestionId>) -> Result<()> {
        let name = TaskQueue::GiveUp.name(&self.sitting);
        self.queue.declare(&name, Some(&queues::dead(&self.sitting))).await?;
        self.announcement.send_modify(|announcement| announcement.is_giving_up = true);
        let task = |question| GiveUpTask { give_up: ReplyId { member, question } };
        Ok(self.queue.publish(&name, &Vec::from_iter(questions.into_iter().map(task))).await?)
    }

    /// Withdraws a model's tasks. Its replies are still graded.
    pub async fn stop_asking(&self, member: MemberId, revision: u32) -> Result<()> {
        self.announcement.send_modify(|Announcement { assignments, edition, .. }| {
            if let Ok(place) = assignments.binary_search_by_key(&member, |it| it.member) {
                assignments[place].asking = false;
            }
            edition.revision = revision;
        });
        Ok(self.queue.delete(&TaskQueue::Ask(member).name(&self.sitting)).await?)
    }

    pub async fn inspect(&self, watched: Vec<TaskQueue>) -> Result<Vec<(TaskQueue, Depth)>> {
        let look = async |tasks: TaskQueue| {
            let name = tasks.name(&self.sitting);
            anyhow::Ok((tasks, self.queue.depth(&name).await?.ok_or(QueueError::Gone(name))?))
        };
        try_join_all(watched.into_iter().map(look)).await
    }

    /// Tells the roles that the sitting is over, and deletes its queues.
    pub async fn close(&self) -> Result<()> {
        self.announcer.abort();
        let mut last = Announcement { is_over: true, ..self.announcement.borrow().clone() };
        let assignments = std::mem::take(&mut last.assignments);
        self.queue.broadcast(ANNOUNCEMENTS, &last).await;
        tokio::time::sleep(self.queue.reaction_time().min(DETACHING)).await;
        let asking = assignments.iter().filter(|it| it.asking).map(|it| it.member);
        clear(&self.queue, &self.sitting, asking).await
    }
}

impl Inbox {
    /// Cancel-safe, since an acknowledgement never yields.
    pub async fn next(&mut self) -> Result<Event> {
        let gone = || QueueError::Gone(queues::reports(&self.sitting));
        loop {
            tokio::select! {
                biased;
                // First, so that no tick is judged by older news of the workers than there is.
                WorkerStatus { worker, mut sittings, .. } = self.statuses.next() => {
                    return Ok(Event::Worker(worker, sittings.remove(&self.sitting)));
                }
                _ = self.ticks.tick() => return Ok(Event::Tick),
                delivery = self.reports.next() => {
                    let delivery = delivery.ok_or_else(gone)?;
                    let event = delivery.message.clone();
                    delivery.ack().await;
                    return Ok(Event::Role(event));
                }
                delivery = self.dead.next() => {
                    let delivery = delivery.ok_or_else(gone)?;
                    let letter = DeadLetter::deserialize(&delivery.message);
                    delivery.ack().await;
                    DEAD_LETTERS.inc();
                    match letter {
                        Ok(letter) => return Ok(Event::Role(letter.into())),
                        Err(_) => tracing::warn!(sitting_id = %self.sitting, "a dead letter is not one of our tasks"),
                    }
                }
            }
        }
    }
}

pub async fn clear(
    queue: &Queue,
    sitting: &SittingId,
    members: impl Iterator<Item = MemberId>,
) -> Result<()> {
    let tasks = members.map(TaskQueue::Ask).chain([TaskQueue::GiveUp, TaskQueue::Grade]);
    let others = [queues::reports(sitting), queues::dead(sitting)];
    for name in tasks.map(|tasks| tasks.name(sitting)).chain(others) {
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
        // Many models ending together, or many workers starting, share one announcement. One costs in
        // step with the panel, so the pause does too.
        let for_the_panel = Duration::from_micros(400) * announcement.assignments.len() as u32;
        tokio::time::sleep(for_the_panel.max(Duration::from_millis(50))).await;
        tokio::select! {
            () = hellos.next() => {}
            Ok(()) = announcements.changed() => {}
            () = tokio::time::sleep(ANNOUNCE_EVERY) => {}
        }
    }
}

#[derive(Deserialize)]
#[serde(untagged)]
enum DeadLetter {
    Ask(AskTask),
    GiveUp(GiveUpTask),
    Grade(GradeTask),
}

impl From<DeadLetter> for RoleEvent {
    fn from(letter: DeadLetter) -> Self {
        let cause = |role, question| StopCause::DeadLetter { role, question };
        match letter {
            DeadLetter::Ask(AskTask::Check { member, .. }) => {
                Self::Stopped(member, cause(Role::Worker, None))
            }
            // Each of its deliveries may have been paid for, so the model is asked nothing more.
            DeadLetter::Ask(
                AskTask::AskOnce { reply, .. }
                | AskTask::Ask(reply, _)
                | AskTask::ReaskTorn(reply, _),
            )
            | DeadLetter::GiveUp(GiveUpTask { give_up: reply }) => {
                Self::Stopped(reply.member, cause(Role::Worker, Some(reply.question)))
            }
            DeadLetter::Grade(GradeTask { grade: reply }) => {
                Self::Unmarked(reply, cause(Role::Grader, Some(reply.question)))
            }
        }
    }
}
