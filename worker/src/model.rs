//! One model of one sitting, as a worker that can ask it knows it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use exam_messages::{Assignment, FailureKind, ProviderFault, RoleEvent, StopCause, WorkerLack};
use exam_rules::Rules;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::metrics::Metrics;
use crate::outage::{NEWSWORTHY, Outages};
use crate::pace::ModelLimiters;
use crate::provider::ModelClient;
use crate::sitting::ServedSitting;
use crate::witnesses::{Inquiry, Witnesses};
use crate::worker::Worker;

pub struct ServedModel {
    pub sitting: Arc<ServedSitting>,
    pub assignment: Assignment,
    /// Once this is cancelled, no call starts and waiting tasks are handed back.
    pub halt: CancellationToken,
    pub client: ModelClient,
    pub limiters: ModelLimiters,
    pub outages: Outages,
    pub metrics: Metrics,
    pub has_answered: AtomicBool,
    pub told_of_store: AtomicBool,
    pub told_of_rejection: AtomicBool,
    pub witnesses: Witnesses,
    /// Held while finding out whether a rejection is one question's or every question's.
    pub inquiry: tokio::sync::Mutex<Inquiry>,
    has_stopped: AtomicBool,
}

impl ServedModel {
    pub fn new(
        sitting: &Arc<ServedSitting>,
        rules: &'static Rules,
        assignment: &Assignment,
        halt: &CancellationToken,
    ) -> Result<Self, WorkerLack> {
        let Worker { endpoints, connections, pacer, .. } = &*sitting.worker;
        let Assignment { model, pace, .. } = assignment;
        let client = match assignment.proctor {
            Some(at) => ModelClient::through_proctor(rules, model, pace.timeout, endpoints, at),
            None => ModelClient::new(rules, model, pace.timeout, endpoints, connections),
        }?;
        if !model.is_control()
            && assignment.proctor.is_none()
            && let Some(to) = endpoints.destination(&model.provider)
        {
            tracing::info!(model = model.label, "its prompts go to {}", to.for_log);
        }
        let metrics = Metrics::of(&model.label);
        Ok(Self {
            limiters: pacer.limiters(
                model,
                pace,
                endpoints.limits(&model.provider),
                metrics.throttled.clone(),
            ),
            sitting: sitting.clone(),
            assignment: assignment.clone(),
            halt: halt.clone(),
            client,
            metrics,
            outages: Outages::default(),
            has_answered: false.into(),
            told_of_store: false.into(),
            told_of_rejection: false.into(),
            witnesses: Witnesses::default(),
            inquiry: Default::default(),
            has_stopped: false.into(),
        })
    }

    /// Reports the first cause, and any failure of the store, since that may have lost a reply.
    pub async fn stop(&self, cause: StopCause) {
        self.halt.cancel();
        if !self.has_stopped.swap(true, Ordering::Relaxed)
            || matches!(cause, StopCause::Store { .. })
        {
            tracing::error!(cause = cause.for_terminal(), "the model has stopped");
            self.sitting.report(RoleEvent::Stopped(self.assignment.member, cause)).await;
        }
    }

    /// Shows a long wait for the provider's limits, and stops the model if it outlasts the patience.
    pub async fn watch_limits(&self) {
        let (wait, patience) = (self.limiters.held_for(), self.assignment.pace.patience);
        if wait < NEWSWORTHY {
            return;
        }
        let (provider, status, server_text) = (&self.assignment.model.provider, None, None);
        let advice = format!("{provider} has a rate limit");
        let fault = ProviderFault { kind: FailureKind::Throttled, status, advice, server_text };
        if wait > patience {
            self.stop(self.with_wait(fault, wait)).await;
        } else if self.outages.is_news(Instant::now() + wait) {
            self.report_waiting(self.with_wait(fault, wait)).await;
        }
    }

    /// Says how long the fault makes the model wait.
    pub fn with_wait(&self, mut fault: ProviderFault, wait: Duration) -> StopCause {
        let patience = self.assignment.pace.patience;
        let shown =
            humantime::format_duration(Duration::from_secs(wait.as_secs_f64().ceil() as u64));
        fault.advice += &match wait > patience {
            true => format!(
                ", and allows no call for {shown}, which is longer than the patience of {}: resume later, or raise --patience",
                humantime::format_duration(patience)
            ),
            false => format!(". Waiting {shown}"),
        };
        fault.into()
    }

    pub async fn report_waiting(&self, cause: StopCause) {
        self.sitting.report(RoleEvent::Waiting(Some(self.assignment.member), cause)).await;
    }
}
