//! What follows a failed call: a rest, a stop, or a rejection that stands as the question's reply.

use std::sync::atomic::Ordering;
use std::time::Duration;

use exam_format::{Reply, Usage, layout};
use exam_messages::{Bill, FailureKind, TRIAL_PROMPT};
use tokio::time::{Instant, sleep};

use super::{Left, QuestionTask};
use crate::model::ServedModel;
use crate::provider::CallFailure;

/// How long a model that keeps rejecting questions gets to answer one.
const REJECTED_PATIENCE: Duration = Duration::from_secs(2);
/// A gateway can report a passing fault as a 400, so one rejection does not settle a question.
const REJECTIONS: u32 = 3;
const AFTER_REJECTION: Duration = Duration::from_secs(1);

/// Whose fault a rejection is.
enum Finding {
    TheQuestions,
    /// The model takes a trivial prompt, but has yet to answer any question.
    NotKnownYet,
    /// The trivial prompt met an outage.
    Outage(CallFailure),
}

impl QuestionTask<'_> {
    /// Gives the reply to store if the provider refuses the question for good, and `None` when it
    /// is time to try again.
    pub(super) async fn after_failure(
        &mut self,
        failure: CallFailure,
        started: Instant,
    ) -> Result<Option<Reply>, Left> {
        let ServedModel { assignment, client, outages, metrics, .. } = self.model;
        let mut bill = failure.bill(started.elapsed(), Bill::Failed);
        metrics.used(bill.and_then(Bill::usage).unwrap_or_default());
        // If it is stored, the budget counts it there.
        let bill_unless_stored = bill.take_if(|_| failure.kind == FailureKind::Declined);
        self.bills.end_call(bill).await?;
        let (fault, patience) = (client.explain(&failure), assignment.pace.patience);
        if failure.kind.stops_at_once() {
            return Err(Left::Stop(fault.into()));
        }
        self.last_fault = Some(fault);
        if failure.kind.is_passing() {
            return self.wait_out(&failure, started, patience).await.map(|()| None);
        }

        let earlier_trials = self.bills.trials();
        let finding = self.inquire().await;
        if let (Ok(Finding::TheQuestions), true) = (&finding, failure.can_be_final()) {
            // Each trial ends a task, so the bills remember the rejections of the earlier ones.
            self.rejections = self.rejections.max(earlier_trials) + 1;
            return self.after_own_rejection(&failure).await;
        }
        self.bills.end_call(bill_unless_stored).await?;
        match finding? {
            Finding::TheQuestions => {
                // It cost nothing, but as a try it keeps the question from holding the model for ever.
                self.bills.end_call(Some(Bill::Failed(Some(Usage::default())))).await?;
                self.wait_out(&failure, started, patience).await?;
            }
            Finding::NotKnownYet if outages.keeps_failing(self.id) => {
                self.wait_out(&failure, started, patience.min(REJECTED_PATIENCE)).await?;
            }
            Finding::NotKnownYet => self.wait_out(&failure, started, patience).await?,
            Finding::Outage(of_trial) => self.wait_out(&of_trial, started, patience).await?,
        }
        Ok(None)
    }

    async fn after_own_rejection(&mut self, failure: &CallFailure) -> Result<Option<Reply>, Left> {
        let model = self.model;
        let is_explained = matches!(failure.kind, FailureKind::Declined | FailureKind::TooLarge);
        if !is_explained && self.rejections < REJECTIONS {
            model.unless_halted(sleep(AFTER_REJECTION * self.rejections)).await?;
            return Ok(None);
        }
        let mut fault = model.client.explain(failure);
        tracing::warn!(%failure, server = fault.server_text, "the provider refuses this question");
        if !model.told_of_rejection.swap(true, Ordering::Relaxed) {
            fault.advice = format!(
                "question {} gets no reply ({failure}), though the model answers others",
                self.id
            );
            let _ = model.unless_halted(model.report_waiting(fault.into())).await;
        }
        model.outages.answered(self.id);
        let status = failure.status.unwrap_or_default();
        Ok(Some(Reply::Declined { code: failure.code.map(String::from), status }))
    }

    /// Rests until the next try, or stops the model if that would take more than `patience`.
    async fn wait_out(
        &self,
        failure: &CallFailure,
        started: Instant,
        patience: Duration,
    ) -> Result<(), Left> {
        let model = self.model;
        let ServedModel { assignment, client, outages, metrics, .. } = model;
        let mut fault = client.explain(failure);
        tracing::warn!(cause = fault.advice, server = fault.server_text, "a call failed");
        if let Some(wait) = failure.wait.filter(|wait| *wait > assignment.pace.patience) {
            return Err(Left::Stop(model.with_wait(fault, wait)));
        }
        self.in_hand.set_begun(false);
        metrics.retried(failure.kind);
        let rest = outages.failed(self.id, started, failure.wait);
        let wait = (rest.until - Instant::now()).min(patience);
        if failure.kind.is_passing() && outages.is_news(rest.until) {
            model.unless_halted(model.report_waiting(model.with_wait(fault.clone(), wait))).await?;
        }
        if model.unless_halted(outages.outlasts(patience, rest.until)).await? {
            if failure.kind.is_passing() {
                let patience = humantime::format_duration(patience);
                fault.advice += &format!(", and gave no reply within the patience of {patience}");
            }
            return Err(Left::Stop(fault.into()));
        }
        self.rest(rest).await
    }

    /// A rejection is the question's own only if the model has answered another, and still works
    /// after it. Else a wrong setting or a barred account would be sealed as k refusals or errors.
    async fn inquire(&mut self) -> Result<Finding, Left> {
        let (model, worker) = (self.model, self.worker);
        let ServedModel { assignment, client, has_answered, worked_at, inquiry, .. } = model;
        let rejected_at = Instant::now();
        let _alone = model.unless_halted(inquiry.lock()).await?;
        if !has_answered.load(Ordering::Relaxed) {
            let folder = format!("{}/{}", assignment.folder, layout::RAW_DIR);
            let stored = worker.storing(|| worker.store.list(&folder)).await?;
            let has_reply = stored.iter().any(|name| layout::raw_id(name).is_some());
            has_answered.fetch_or(has_reply, Ordering::Relaxed);
        }
        let finding = || match has_answered.load(Ordering::Relaxed) {
            true => Finding::TheQuestions,
            false => Finding::NotKnownYet,
        };
        let needs_no_trial = || {
            let answered = has_answered.load(Ordering::Relaxed);
            worked_at.lock().is_some_and(|at| !answered || at > rejected_at)
        };
        if needs_no_trial() {
            return Ok(finding());
        }
        let mut permit = self.turn(TRIAL_PROMPT).await?;
        // The questions that were ahead of it in the line may have shown as much.
        if needs_no_trial() {
            return Ok(finding());
        }
        let (started, result) = self.call(&mut permit, TRIAL_PROMPT, None).await?;
        let bill = match &result {
            Ok(answered) => Some(Bill::Trial(answered.metered())),
            Err(failure) => failure.bill(started.elapsed(), Bill::Trial),
        };
        self.bills.end_call(bill).await?;
        match result {
            Ok(_) => Ok(finding()),
            Err(failure) if failure.kind.is_passing() => Ok(Finding::Outage(failure)),
            Err(failure) => {
                // Before the next inquiry can begin.
                model.stop(client.explain(&failure).into()).await;
                Err(Left::ForLater)
            }
        }
    }
}
