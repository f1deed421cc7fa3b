//! What follows a failed call: a rest, a stop, or a rejection that stands as the question's reply.

use std::sync::atomic::Ordering;
use std::time::Duration;

use exam_format::{Reply, Usage, layout};
use exam_messages::{Bill, FailureKind, StopCause, TRIAL_PROMPT};
use tokio::time::{Instant, sleep};

use super::{Left, QuestionTask};
use crate::model::ServedModel;
use crate::provider::CallFailure;
use crate::witnesses::trial_prompt;

/// How long a model that keeps rejecting questions gets to answer one.
const REJECTED_PATIENCE: Duration = Duration::from_secs(2);
const AFTER_REJECTION: Duration = Duration::from_secs(1);

/// Whose fault a rejection is.
enum Finding {
    TheQuestions,
    /// The model works, but takes no other prompt of this size either.
    TheSizes,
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
        prompt_bytes: usize,
    ) -> Result<Option<Reply>, Left> {
        let ServedModel { assignment, client, outages, metrics, .. } = self.model;
        let bill = failure.bill(started.elapsed(), Bill::Failed);
        metrics.used(bill.and_then(Bill::usage).unwrap_or_default());
        let (fault, patience) = (client.explain(&failure), assignment.pace.patience);
        if failure.stops_at_once() {
            self.bills.end_call(bill).await?;
            return Err(Left::Stop(match failure.is_shut_out() {
                true => StopCause::Proctor(fault.advice),
                false => fault.into(),
            }));
        }
        self.last_fault = Some(fault);
        if failure.kind.is_passing() {
            self.bills.end_call(bill).await?;
            return self.wait_out(&failure, started, patience).await.map(|()| None);
        }

        // No call may follow a bill, so the bills wait until the inquiry is over.
        self.bills.end_call(None).await?;
        let mut trials = Vec::new();
        let least_bytes = if failure.needs_witness_of_its_size() { prompt_bytes } else { 0 };
        let finding = self.inquire(least_bytes, &mut trials).await;
        for trial in trials {
            self.bills.end_call(Some(trial)).await?;
        }
        if let (Ok(Finding::TheQuestions), Some(needed)) = (&finding, failure.rejections_needed()) {
            return self.after_own_rejection(&failure, bill, needed).await;
        }
        self.bills.end_call(bill).await?;
        match finding? {
            Finding::TheQuestions | Finding::TheSizes => {
                // Even if it was free, as a try it keeps the question from holding the model for ever.
                let free_try = bill.is_none().then_some(Bill::Failed(Some(Usage::default())));
                self.bills.end_call(free_try).await?;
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

    /// A later answer shows only that the trouble is over, so the question is sent again until it
    /// has been rejected as often as `needed`.
    async fn after_own_rejection(
        &mut self,
        failure: &CallFailure,
        bill: Option<Bill>,
        needed: u32,
    ) -> Result<Option<Reply>, Left> {
        let (model, rejections) = (self.model, self.bills.rejections() + 1);
        // A proctor keeps its own count, and gives the refusal with its receipt when asked again.
        if rejections < needed || model.assignment.proctor.is_some() {
            let usage = bill.map_or(Some(Usage::default()), Bill::usage);
            let billed = if rejections <= needed { Bill::Rejected } else { Bill::Failed };
            self.bills.end_call(Some(billed(usage))).await?;
            if !failure.is_explained() {
                model.unless_halted(sleep(AFTER_REJECTION * rejections)).await?;
            }
            return Ok(None);
        }
        // The budget counts a stored refusal as the dearest call.
        self.bills.end_call(bill.filter(|_| failure.kind != FailureKind::Declined)).await?;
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
        self.in_hand.rest();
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

    /// A rejection is the question's own only if the model has answered another, and after it still
    /// answers a prompt of `least_bytes`. Else a wrong setting, a barred account or an empty one would
    /// be sealed as k refusals or errors. The caller must pass on what is added to `bills`.
    async fn inquire(
        &mut self,
        least_bytes: usize,
        bills: &mut Vec<Bill>,
    ) -> Result<Finding, Left> {
        let (model, worker) = (self.model, self.worker);
        let ServedModel { assignment, client, has_answered, witnesses, inquiry, .. } = model;
        let rejected_at = Instant::now();
        let mut inquiry = model.unless_halted(inquiry.lock()).await?;
        if !has_answered.load(Ordering::Relaxed) {
            let folder = format!("{}/{}", assignment.folder, layout::RAW_DIR);
            let stored = worker.storing(|| worker.store.list(&folder)).await?;
            let has_reply = stored.iter().any(|name| layout::raw_id(name).is_some());
            has_answered.fetch_or(has_reply, Ordering::Relaxed);
        }
        let known = || match has_answered.load(Ordering::Relaxed) {
            true => witnesses.has_one(least_bytes, rejected_at).then_some(Finding::TheQuestions),
            false => (!witnesses.is_empty()).then_some(Finding::NotKnownYet),
        };
        let mut prompt = trial_prompt(least_bytes);
        loop {
            if let Some(finding) = known() {
                return Ok(finding);
            }
            if let Some(failure) = inquiry.outage() {
                return Ok(Finding::Outage(failure));
            }
            let mut permit = self.turn(&prompt).await?;
            // The questions that were ahead of it in the line may have shown as much.
            if let Some(finding) = known() {
                return Ok(finding);
            }
            let (started, result) = self.call(&mut permit, &prompt, None).await?;
            bills.extend(match &result {
                Ok(answered) => Some(Bill::Trial(answered.metered())),
                Err(failure) => failure.bill(started.elapsed(), Bill::Trial),
            });
            self.bills.end_call(None).await?;
            match result {
                Ok(_) => return Ok(known().unwrap_or(Finding::TheSizes)),
                Err(failure) if failure.kind.is_passing() => {
                    inquiry.met(failure.clone());
                    return Ok(Finding::Outage(failure));
                }
                // Shorter questions may still be answered.
                Err(_) if prompt != TRIAL_PROMPT => prompt = TRIAL_PROMPT.into(),
                Err(failure) => {
                    // Before the next inquiry can begin.
                    model.stop(client.explain(&failure).into()).await;
                    return Err(Left::ForLater);
                }
            }
        }
    }
}
