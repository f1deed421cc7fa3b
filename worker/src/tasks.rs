//! Takes one model's tasks from its queue until it is halted.

use std::sync::Arc;
use std::time::Duration;

use exam_format::Usage;
use exam_messages::queues::TaskQueue;
use exam_messages::{
    AskTask, Assignment, Bill, CheckReport, MemberId, ProviderFault, QuestionId, ReplyId,
    RoleEvent, WorkerLack,
};
use exam_transport::Delivery;
use futures::stream::{SelectAll, StreamExt};
use tokio::task::JoinSet;
use tokio::time::{Instant, MissedTickBehavior, sleep, sleep_until, timeout};
use tokio_util::sync::CancellationToken;
use tracing::{Instrument, info_span};

use crate::model::ServedModel;
use crate::question::{self, Progress};
use crate::runtime::joined;
use crate::sitting::ServedSitting;

const TICK: Duration = Duration::from_millis(250);
const PREFETCH: (u32, u32) = (8, 60_000);

pub async fn run(sitting: Arc<ServedSitting>, assignment: Assignment, halt: CancellationToken) {
    let (name, id) = (&sitting.announcement.name, &sitting.announcement.sitting);
    let span =
        info_span!("model", sitting = name, sitting_id = %id, model = assignment.model.label);
    let serve = async {
        let Some(rules) = halt.run_until_cancelled(sitting.rules()).await else { return };
        match ServedModel::new(&sitting, rules, &assignment, &halt) {
            Ok(model) => Arc::new(model).take_tasks().await,
            Err(lack) => {
                _ = halt.run_until_cancelled(stand_aside(&sitting, assignment.member, lack)).await
            }
        }
    };
    serve.instrument(span).await;
}

/// Without the key or the endpoint, stops the model: but only if it has something left to be asked,
/// and no other worker takes that on.
async fn stand_aside(sitting: &ServedSitting, member: MemberId, lack: WorkerLack) {
    let (queue, announcement) = (&sitting.worker.queue, &sitting.announcement);
    tracing::warn!(cause = %lack, "this worker cannot ask the model");
    loop {
        sleep(queue.reaction_time().max(TICK / 10)).await;
        match queue.depth(&TaskQueue::Ask(member).name(&announcement.sitting)).await {
            Ok(Some(depth)) if depth.consumers > 0 => return,
            Ok(Some(depth)) if depth.ready > 0 => break,
            _ => {}
        }
    }
    // Another worker passed the check, and may only be restarting.
    let event = match announcement.paper.is_some() && !queue.is_in_process() {
        true => RoleEvent::Waiting(Some(member), lack.into()),
        false => RoleEvent::Stopped(member, lack.into()),
    };
    sitting.report(event).await;
}

impl ServedModel {
    async fn take_tasks(self: Arc<Self>) {
        let (halt, queue) = (&self.halt, &self.sitting.worker.queue);
        let name = TaskQueue::Ask(self.assignment.member).name(&self.sitting.announcement.sitting);
        let (mut deliveries, mut prefetch) = (SelectAll::new(), 0);
        let mut tasks = JoinSet::new();
        // Every model of the panel ticks, so in a large one each does so less often.
        let panel = self.sitting.announcement.assignments.len() as u32;
        let mut ticks = tokio::time::interval(TICK * panel.div_ceil(500).max(1));
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut store_seen_at = Instant::now();
        while !halt.is_cancelled() {
            // A consumer's prefetch is fixed, so a rate that needs more calls gets another consumer.
            let wanted =
                self.limiters.concurrency().saturating_mul(2).clamp(PREFETCH.0, PREFETCH.1);
            if wanted > prefetch {
                let more = (wanted - prefetch).max(prefetch);
                let consumer = halt.run_until_cancelled(queue.consume(&name, more as u16)).await;
                deliveries.extend(consumer.map(|consumer| consumer.until(halt)));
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
                _ = ticks.tick() => {
                    self.watch_limits().await;
                    if self.sitting.worker.store.is_reachable() {
                        store_seen_at = Instant::now();
                    } else if store_seen_at.elapsed() > self.assignment.pace.role_patience() {
                        self.leave("store");
                    }
                }
            }
        }
        drop(deliveries);
        halt.cancel();
        while let Some(ended) = tasks.join_next().await {
            joined(ended);
        }
    }

    /// Lets other workers take the tasks, or the coordinator see that none does.
    fn leave(&self, service: &str) {
        tracing::error!(
            "the {service} has been away for longer than the patience: leaving the model"
        );
        self.halt.cancel();
    }

    async fn handle(self: Arc<Self>, delivery: Delivery<AskTask>) {
        let is_done = match delivery.message.question() {
            None => Box::pin(self.check(&delivery)).await,
            Some((reply, counted)) => {
                let ask = question::ask(&self, reply, counted, &delivery);
                let progress = ask.instrument(info_span!("ask", question = reply.question.0)).await;
                let is_done = progress.is_stored || progress.new_bills.is_some();
                let patience = self.assignment.pace.role_patience();
                if timeout(patience, self.pass_on(reply, progress)).await.is_err() {
                    self.leave("broker");
                }
                is_done
            }
        };
        if is_done { delivery.ack().await } else { delivery.hand_back().await }
    }

    async fn pass_on(&self, reply: ReplyId, Progress { is_stored, new_bills }: Progress) {
        if let Some(new_bills) = new_bills {
            self.sitting.report(RoleEvent::Billed(*new_bills)).await;
        }
        if is_stored {
            self.sitting.hand_to_graders(reply).await;
        }
    }

    async fn check(&self, delivery: &Delivery<AskTask>) -> bool {
        let checked = match delivery.message {
            AskTask::Check { may_lower_limit, .. } if !delivery.was_abandoned() => {
                self.check_patiently(may_lower_limit).await
            }
            // The coordinator holds the money for one call, and decides on the next.
            _ => Ok(Some(CheckReport {
                warning: Some("its worker ended or lost the broker during the check".into()),
                met_outage: true,
                bills: vec![Bill::Trial(None)],
                ..CheckReport::default()
            })),
        };
        match checked {
            Ok(Some(report)) => {
                self.sitting.report(RoleEvent::Checked(self.assignment.member, report)).await
            }
            Ok(None) => return false,
            Err(fault) => self.stop(fault.into()).await,
        }
        true
    }

    /// Waits out an outage for as long as that costs nothing, and the patience lasts. A halt ends it
    /// only between calls, and gives `None`.
    async fn check_patiently(
        &self,
        may_lower_limit: bool,
    ) -> Result<Option<CheckReport>, ProviderFault> {
        let patience = self.assignment.pace.patience;
        let mut failing_since = None;
        loop {
            let turn = self.limiters.shared_permit(Usage::default());
            let Some(permit) = self.halt.run_until_cancelled(turn).await else { return Ok(None) };
            let started = Instant::now();
            self.metrics.in_flight.inc();
            let checked = self.client.check(may_lower_limit, patience).await;
            self.metrics.in_flight.dec();
            drop(permit);
            let (report, outage) = checked?;
            let Some(failure) = outage.filter(|_| report.bills.is_empty()) else {
                return Ok(Some(report));
            };
            let until = self.outages.failed(QuestionId::NONE, started, failure.wait).until;
            if until - *failing_since.get_or_insert(started) > patience {
                return Ok(Some(report));
            }
            if self.outages.is_news(until) {
                let fault = self.client.explain(&failure);
                self.report_waiting(self.with_wait(fault, until - Instant::now())).await;
            }
            self.halt.run_until_cancelled(sleep_until(until)).await;
        }
    }
}
