//! One model's part of a sitting: takes its tasks from the queue until it is halted.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use exam_messages::{self as messages, AskTask, RoleEvent, RoleReport, queues};
use exam_transport::Delivery;
use futures::stream::{self, BoxStream, SelectAll, StreamExt};
use parking_lot::Mutex;
use tokio::task::JoinSet;
use tokio::time::{Instant, MissedTickBehavior, sleep};
use tokio_util::sync::CancellationToken;
use tracing::{Instrument, info_span};

use crate::metrics::Metrics;
use crate::outage::Outages;
use crate::pace::ModelLimiters;
use crate::provider::Client;
use crate::sitting::Sitting;
use crate::{Worker, joined, question};

/// How often a worker that cannot serve a lane looks again at whether it should.
const LOOK_AGAIN: Duration = Duration::from_secs(3);
const TICK: Duration = Duration::from_millis(250);
const PREFETCH: (u32, u32) = (8, 60_000);

/// A lane's queues, and the way to end it.
pub struct Post {
    pub worker: Arc<Worker>,
    pub sitting: Arc<Sitting>,
    pub lane: messages::Assignment,
    /// Once this is cancelled, no call starts and waiting tasks are handed back.
    pub halt: CancellationToken,
    stopped: OnceLock<String>,
}

/// A lane that this worker is able to serve.
pub struct Lane {
    pub post: Arc<Post>,
    pub client: Client,
    pub limiters: ModelLimiters,
    pub outages: Outages,
    pub metrics: Metrics,
    pub has_answered: AtomicBool,
    pub told_of_store: AtomicBool,
    /// The start of the latest call that the model answered.
    pub worked_at: Mutex<Option<Instant>>,
    /// Held while finding out whether a rejection is one question's or every question's.
    pub inquiry: tokio::sync::Mutex<()>,
}

pub async fn run(
    worker: Arc<Worker>,
    sitting: Arc<Sitting>,
    lane: messages::Assignment,
    halt: CancellationToken,
) {
    let span = info_span!(
        "lane",
        sitting = sitting.name,
        sitting_id = sitting.id,
        model = lane.model.label
    );
    let post = Arc::new(Post { worker, sitting, lane, halt, stopped: OnceLock::new() });
    post.serve().instrument(span).await;
}

impl Post {
    async fn serve(self: Arc<Self>) {
        if self.halt.run_until_cancelled(self.recognise_store()).await.is_none() {
            return;
        }
        let Worker { endpoints, connections, pacer, .. } = &*self.worker;
        let messages::Assignment { model, pace, .. } = &self.lane;
        match Client::new(model, pace.timeout, endpoints, connections) {
            Ok(client) => {
                let metrics = Metrics::of(&model.label);
                let limiters = pacer.limiters(
                    model,
                    pace,
                    endpoints.limits(&model.provider),
                    metrics.throttled.clone(),
                );
                let lane = Lane {
                    post: self.clone(),
                    client,
                    limiters,
                    outages: Outages::default(),
                    metrics,
                    has_answered: AtomicBool::new(false),
                    told_of_store: AtomicBool::new(false),
                    worked_at: Mutex::new(None),
                    inquiry: Default::default(),
                };
                Arc::new(lane).take_tasks().await;
            }
            Err(lack) => self.stand_aside(lack).await,
        }
        // Only now, with every reply stored, may the coordinator give up on the rest.
        if let Some(cause) = self.stopped.get() {
            tracing::error!(cause, "the model has stopped");
            self.report(RoleEvent::Stopped { cause: cause.clone() }).await;
        }
    }

    /// Ends the lane. The first cause is the one reported.
    pub fn stop(&self, cause: String) {
        let _ = self.stopped.set(cause);
        self.halt.cancel();
    }

    /// If the queue is gone, so is whoever would have read the news.
    pub async fn report(&self, news: RoleEvent) {
        let report = RoleReport { lane: self.lane.index, news };
        let _ = self.worker.queue.publish(&queues::reports(&self.sitting.id), &[report]).await;
    }

    fn queue_name(&self) -> String {
        queues::ask(&self.sitting.id, self.lane.index)
    }

    /// A worker with another store must take no task, or its replies would be paid for and lost.
    async fn recognise_store(&self) {
        let Some(record) = &self.sitting.record else { return };
        let store = &self.worker.store;
        let found = || async { store.exists(record).await == Ok(true) };
        let wait = || async {
            if found().await {
                return;
            }
            let cause = format!(
                "a worker cannot find {}, and takes no tasks: give it the same --store as the run",
                store.locate(record)
            );
            tracing::error!("{cause}");
            self.report(RoleEvent::Waiting { cause }).await;
            while !found().await {
                sleep(LOOK_AGAIN).await;
            }
        };
        self.sitting.recognised.get_or_init(wait).await;
    }

    /// Without the key or the endpoint, stops the model: but only if it has something left to be
    /// asked, and no other worker takes that on.
    async fn stand_aside(&self, lack: String) {
        let (queue, name) = (&self.worker.queue, self.queue_name());
        if queue.is_in_process() {
            let mut tasks = queue.consume::<AskTask>(&name, 1).await;
            if let Some(Some(task)) = self.halt.run_until_cancelled(tasks.next()).await {
                drop(tasks);
                task.hand_back().await;
                self.stop(lack);
            }
            return;
        }
        tracing::warn!(cause = lack, "this worker cannot ask the model");
        while self.halt.run_until_cancelled(sleep(LOOK_AGAIN)).await.is_some() {
            match self.halt.run_until_cancelled(queue.depth(&name)).await {
                Some(Ok(Some(depth))) if depth.consumers > 0 => return,
                // The worker that passed the check may only be restarting.
                Some(Ok(Some(depth))) if depth.ready > 0 && self.sitting.is_bound() => {
                    return self.report(RoleEvent::Waiting { cause: lack }).await;
                }
                Some(Ok(Some(depth))) if depth.ready > 0 => return self.stop(lack),
                _ => {}
            }
        }
    }
}

impl Lane {
    async fn take_tasks(self: Arc<Self>) {
        let halt = &self.post.halt;
        let (mut deliveries, mut prefetch) = (SelectAll::new(), 0);
        let mut tasks = JoinSet::new();
        let mut ticks = tokio::time::interval(TICK);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        while !halt.is_cancelled() && !self.post.sitting.is_past_deadline() {
            // A consumer's prefetch is fixed, so a rate that needs more calls gets another consumer.
            let wanted =
                self.limiters.concurrency().saturating_mul(2).clamp(PREFETCH.0, PREFETCH.1);
            if wanted > prefetch {
                let more = (wanted - prefetch).max(prefetch);
                deliveries.extend(halt.run_until_cancelled(self.consume(more as u16)).await);
                prefetch += more;
            }
            tokio::select! {
                biased;
                () = halt.cancelled() => {}
                Some(ended) = tasks.join_next() => joined(ended),
                delivery = deliveries.next() => match delivery {
                    Some(delivery) => drop(tasks.spawn(self.clone().handle(delivery).in_current_span())),
                    None => break,
                },
                _ = ticks.tick() => {}
            }
        }
        drop(deliveries);
        halt.cancel();
        while let Some(ended) = tasks.join_next().await {
            joined(ended);
        }
    }

    async fn consume(&self, prefetch: u16) -> BoxStream<'static, Delivery<AskTask>> {
        let consumer = self.post.worker.queue.consume(&self.post.queue_name(), prefetch).await;
        stream::unfold(consumer, |mut consumer| async { Some((consumer.next().await?, consumer)) })
            .boxed()
    }

    async fn handle(self: Arc<Self>, delivery: Delivery<AskTask>) {
        let done = match delivery.message {
            AskTask::Check { .. } => self.check().await,
            AskTask::Ask { id, .. } => {
                question::ask(&self, id, &delivery)
                    .instrument(info_span!("ask", question = id))
                    .await
            }
        };
        if done { delivery.ack().await } else { delivery.hand_back().await }
    }

    async fn check(&self) -> bool {
        match self.post.halt.run_until_cancelled(self.client.check()).await {
            Some(Ok(warning)) => self.post.report(RoleEvent::Checked { warning }).await,
            Some(Err(cause)) => self.post.stop(cause),
            None => return false,
        }
        true
    }
}
