//! One question: from its task to a stored reply, through any number of passing failures.

use std::sync::atomic::Ordering;
use std::time::Duration;

use bytes::Bytes;
use exam_format::{Document, ParseError, Raw, Reply, layout};
use exam_messages::{AskTask, FailureKind, QuestionId, ReplyId, StopCause};
use exam_transport::Delivery;
use tokio::time::{Instant, sleep, sleep_until};

use crate::calls::InHand;
use crate::model::ServedModel;
use crate::outage::Rest;
use crate::pace::Permit;
use crate::provider::{Answered, CallFailure, TRIAL_PROMPT};
use crate::worker::Worker;

/// After a longer wait for its turn, a question may have been answered through another task.
const LONG_TURN: Duration = Duration::from_secs(1);
/// How long a model that rejects questions gets to answer one.
const REJECTED_PATIENCE: Duration = Duration::from_secs(2);
/// A gateway can report a passing fault as a 400, so one rejection does not settle a question.
const REJECTIONS: u32 = 3;
const AFTER_REJECTION: Duration = Duration::from_secs(1);
const LOOK_AGAIN: Duration = Duration::from_millis(100);

/// Why a question is left without a reply for now.
enum Left {
    /// For another worker or a later try.
    ForLater,
    /// The model cannot go on.
    Stop(StopCause),
}

impl From<StopCause> for Left {
    fn from(cause: StopCause) -> Self {
        Self::Stop(cause)
    }
}

struct QuestionTask<'a> {
    model: &'a ServedModel,
    worker: &'a Worker,
    delivery: &'a Delivery<AskTask>,
    in_hand: InHand<'a>,
    id: QuestionId,
    path: String,
}

/// True once the reply is stored.
pub async fn ask(model: &ServedModel, reply: ReplyId, delivery: &Delivery<AskTask>) -> bool {
    let (worker, id) = (&*model.sitting.worker, reply.question);
    let in_hand = worker.calls.take_in_hand(&model.sitting.announcement.sitting, reply);
    let Some(in_hand) = model.halt.run_until_cancelled(in_hand).await else { return false };
    let path = format!("{}/{}", model.assignment.folder, layout::raw(id.0));
    // It stays in hand until a stop is reported, so that the coordinator hears of that first.
    let task = QuestionTask { model, worker, delivery, in_hand, id, path };
    match task.answer().await {
        Ok(()) => return true,
        Err(Left::ForLater) => {}
        Err(Left::Stop(cause)) => model.stop(cause).await,
    }
    false
}

impl<'a> QuestionTask<'a> {
    async fn answer(&self) -> Result<(), Left> {
        let ServedModel { sitting, assignment, client, outages, .. } = self.model;
        if self.delivery.is_repeat() {
            self.unless_halted(Box::pin(self.worker.calls.hear_the_others(&self.worker.queue)))
                .await?;
        }
        if let Some(rest) = outages.rest_left(self.id) {
            self.rest(rest).await?;
        }
        if let AskTask::ReaskTorn(_) = self.delivery.message {
            Box::pin(self.delete_if_torn()).await?;
        }
        let asked = self.unless_halted(sitting.prompt(&assignment.folder, self.id)).await??;
        let prompt = asked.text;
        let mut rejections = 0;
        while !self.is_answered().await? {
            let queued = Instant::now();
            let mut permit = self.turn(prompt).await?;
            if self.in_hand.is_begun_elsewhere() {
                continue;
            }
            if queued.elapsed() > LONG_TURN && self.is_in_store().await? {
                break;
            }
            let request = client.request_body(prompt);
            let (started, result) = self.call(&mut permit, prompt, Some(&request)).await?;
            let latency_ms = started.elapsed().as_millis().try_into().unwrap_or(u32::MAX);
            // The slot is held until the reply is stored, which bounds what a crash can lose.
            let (Answered { reply, room: _room, .. }, _permit) = match result {
                Ok(answered) => (answered, Some(permit)),
                Err(failure) => {
                    drop(permit);
                    let is_unexplained = failure.kind == FailureKind::Rejected;
                    let Some(declined) = self.after_failure(failure, started).await? else {
                        continue;
                    };
                    rejections += 1;
                    if is_unexplained && rejections < REJECTIONS {
                        self.unless_halted(sleep(AFTER_REJECTION * rejections)).await?;
                        continue;
                    }
                    (Answered::without_usage(declined), None)
                }
            };
            return self.keep(asked.raw_file(assignment, request, reply, latency_ms)).await;
        }
        Ok(())
    }

    /// The reply is paid for, so the operator gets the whole patience to mend a store that fails.
    async fn keep(&self, file: Bytes) -> Result<(), Left> {
        let ServedModel { assignment, told_of_store, .. } = self.model;
        let (patience, started) = (assignment.pace.patience, Instant::now());
        let create = || self.worker.store.create(&self.path, file.clone());
        let mut trouble = None;
        while let Err(cause) = self.worker.storing(create).await {
            if started.elapsed() >= patience {
                return Err(Left::Stop(cause));
            }
            trouble.get_or_insert_with(|| self.worker.store_trouble.clone());
            if !told_of_store.swap(true, Ordering::Relaxed) {
                self.model
                    .report_waiting(StopCause::StoreFailing {
                        problem: cause.to_string(),
                        patience,
                    })
                    .await;
            }
        }
        Ok(())
    }

    /// The task may be stale, and a whole reply is never deleted.
    async fn delete_if_torn(&self) -> Result<(), Left> {
        let store = &self.worker.store;
        self.unless_halted(self.in_hand.wait_for_the_others()).await?;
        let file = self.worker.storing(|| store.get(&self.path)).await?;
        if file.is_some_and(|file| matches!(Raw::parse(&file), Err(ParseError::Malformed(_)))) {
            self.worker.storing(|| store.delete(&self.path)).await?;
        }
        Ok(())
    }

    async fn unless_halted<T>(&self, wait: impl Future<Output = T>) -> Result<T, Left> {
        tokio::select! {
            biased;
            () = self.model.halt.cancelled() => Err(Left::ForLater),
            result = wait => Ok(result),
        }
    }

    /// First lets another worker's call for this question end.
    async fn is_answered(&self) -> Result<bool, Left> {
        self.unless_halted(self.in_hand.wait_for_the_others()).await?;
        self.is_in_store().await
    }

    async fn is_in_store(&self) -> Result<bool, Left> {
        Ok(self
            .unless_halted(self.worker.storing(|| self.worker.store.exists(&self.path)))
            .await??)
    }

    /// Waits for the limits, and for a store that can take the reply.
    async fn turn(&self, prompt: &str) -> Result<Permit<'a>, Left> {
        let turn = async {
            // Until the other workers are back, their calls would not count against the limits.
            self.worker.queue.recovered().await;
            loop {
                let permit = self.model.limiters.permit(prompt).await;
                if self.worker.can_store() {
                    return permit;
                }
                drop(permit);
                while !self.worker.can_store() {
                    sleep(LOOK_AGAIN).await;
                }
            }
        };
        self.unless_halted(turn).await
    }

    /// With no request, this is a trial and not the question. Once begun, a call runs to its end.
    async fn call(
        &self,
        permit: &mut Permit<'_>,
        prompt: &str,
        request: Option<&str>,
    ) -> Result<(Instant, Result<Answered, CallFailure>), Left> {
        let ServedModel { client, outages, metrics, .. } = self.model;
        let _calling = self.unless_halted(outages.calling()).await?;
        if self.delivery.is_stale() {
            return Err(Left::ForLater);
        }
        self.in_hand.set_begun(true);
        let body = request.map_or_else(|| client.request_body(prompt), String::from);
        let started = Instant::now();
        metrics.in_flight.inc();
        // On the heap, so that the tasks that only wait for their turn stay small.
        let result = Box::pin(client.ask(prompt, body)).await;
        metrics.in_flight.dec();
        match &result {
            Ok(Answered { reply, usage, allowance, .. }) => {
                let bytes = if let Reply::Body(body) = reply { body.len() } else { 0 };
                permit.answered(started.elapsed(), *usage, bytes, allowance);
                metrics.answered(started.elapsed(), *usage);
                let mut worked_at = self.model.worked_at.lock();
                *worked_at = worked_at.max(Some(started));
                if request.is_some() {
                    self.model.has_answered.store(true, Ordering::Relaxed);
                    outages.answered(self.id);
                }
            }
            Err(failure) if failure.kind == FailureKind::Throttled => {
                permit.refused(failure.wait, outages.has_failed(self.id));
            }
            Err(_) => {}
        }
        Ok((started, result))
    }

    /// Gives the reply to store if the provider refuses the question for good, and `None` when it
    /// is time to try again.
    async fn after_failure(
        &self,
        mut failure: CallFailure,
        started: Instant,
    ) -> Result<Option<Reply>, Left> {
        let ServedModel { assignment, client, outages, metrics, .. } = self.model;
        let mut patience = assignment.pace.patience;
        let declined = match failure.kind {
            FailureKind::Declined => true,
            FailureKind::Rejected | FailureKind::TooLarge => {
                match Box::pin(self.is_at_fault(failure.kind)).await? {
                    Ok(at_fault) => {
                        patience = patience.min(REJECTED_PATIENCE);
                        // A server's error is an outage, even if it says not to try again.
                        at_fault && failure.status < Some(500)
                    }
                    Err(of_trial) => {
                        failure = of_trial;
                        false
                    }
                }
            }
            kind if kind.is_passing() => false,
            _ => return Err(Left::Stop(client.explain(&failure).into())),
        };
        if declined {
            tracing::warn!(%failure, "the provider refuses this question");
            outages.answered(self.id);
            let status = failure.status.unwrap_or_default();
            return Ok(Some(Reply::Declined { code: failure.code.map(String::from), status }));
        }
        self.in_hand.set_begun(false);
        let mut fault = client.explain(&failure);
        tracing::warn!(cause = fault.advice, "a call failed");
        metrics.retried(failure.kind);
        let rest = outages.failed(self.id, started, failure.wait);
        if self.unless_halted(outages.outlasts(patience, rest.until)).await? {
            if failure.kind.is_passing() {
                let patience = humantime::format_duration(patience);
                fault.advice += &format!(", and gave no reply within the patience of {patience}");
            }
            return Err(Left::Stop(fault.into()));
        }
        if outages.is_news() {
            self.unless_halted(self.model.report_waiting(fault.into())).await?;
        }
        self.rest(rest).await.map(|()| None)
    }

    async fn rest(&self, rest: Rest) -> Result<(), Left> {
        self.unless_halted(sleep_until(rest.until)).await?;
        if rest.give_way { Err(Left::ForLater) } else { Ok(()) }
    }

    /// A rejection is the question's own only if the model has answered another, and still works
    /// after it. Else a wrong setting or an empty account would be sealed as k errors.
    async fn is_at_fault(&self, kind: FailureKind) -> Result<Result<bool, CallFailure>, Left> {
        let ServedModel { assignment, client, has_answered, worked_at, inquiry, .. } = self.model;
        let rejected_at = Instant::now();
        let _alone = self.unless_halted(inquiry.lock()).await?;
        if !has_answered.load(Ordering::Relaxed) {
            let folder = format!("{}/{}", assignment.folder, layout::RAW_DIR);
            let stored = self.worker.storing(|| self.worker.store.list(&folder)).await?;
            has_answered.fetch_or(
                stored.iter().any(|name| layout::raw_id(name).is_some()),
                Ordering::Relaxed,
            );
        }
        let answered = has_answered.load(Ordering::Relaxed);
        let works = worked_at.lock().is_some_and(|at| !answered || at > rejected_at);
        if kind == FailureKind::TooLarge || works {
            return Ok(Ok(answered));
        }
        let mut permit = self.turn(TRIAL_PROMPT).await?;
        match self.call(&mut permit, TRIAL_PROMPT, None).await?.1 {
            Ok(_) => Ok(Ok(has_answered.load(Ordering::Relaxed))),
            Err(failure) if failure.kind.is_passing() => Ok(Err(failure)),
            Err(failure) => {
                // Before the next inquiry can begin.
                self.model.stop(client.explain(&failure).into()).await;
                Err(Left::ForLater)
            }
        }
    }
}
