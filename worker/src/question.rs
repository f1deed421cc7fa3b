//! One question: from its task to a stored reply, through any number of passing failures.

use std::sync::atomic::Ordering;
use std::time::Duration;

use bytes::Bytes;
use exam_format::{Document, Raw, Reply, layout};
use exam_messages::{AskTask, GradeTask, RoleEvent, queues};
use exam_transport::Delivery;
use tokio::time::{Instant, sleep, sleep_until};

use crate::Worker;
use crate::lane::Lane;
use crate::outage::Rest;
use crate::pace::Permit;
use crate::provider::{Answered, Failure, FailureKind, TRIAL_PROMPT};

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
    Stop(String),
}

impl From<String> for Left {
    fn from(cause: String) -> Self {
        Self::Stop(cause)
    }
}

struct Question<'a> {
    lane: &'a Lane,
    worker: &'a Worker,
    delivery: &'a Delivery<AskTask>,
    id: u32,
    path: String,
}

/// True once the reply is stored and a grader has been told.
pub async fn ask(lane: &Lane, id: u32, delivery: &Delivery<AskTask>) -> bool {
    let post = &lane.post;
    let path = format!("{}/{}", post.lane.folder, layout::raw(id));
    match (Question { lane, worker: &post.worker, delivery, id, path }).answer().await {
        Ok(()) => {
            let task = GradeTask { lane: post.lane.index, id };
            // If the queue is gone, the coordinator finds the reply in the store.
            let _ = post.worker.queue.publish(&queues::grade(&post.sitting.id), &[task]).await;
            true
        }
        Err(Left::ForLater) => false,
        Err(Left::Stop(cause)) => {
            post.stop(cause);
            false
        }
    }
}

/// Marks a question as being asked in this process, where a second task for it can arrive.
struct InHand<'a>(&'a Question<'a>);

impl Drop for InHand<'_> {
    fn drop(&mut self) {
        self.0.worker.in_hand.lock().remove(&self.0.path);
    }
}

impl<'a> Question<'a> {
    async fn answer(&'a self) -> Result<(), Left> {
        let post = &self.lane.post;
        let _in_hand = self.unless_halted(self.take_in_hand()).await?;
        if let Some(rest) = self.lane.outages.rest_left(self.id) {
            self.rest(rest).await?;
        }
        let paper =
            self.unless_halted(post.sitting.paper(self.worker, &post.lane.folder)).await??;
        let prompt = paper
            .prompt(self.id)
            .ok_or_else(|| format!("the paper has no question {}", self.id))?;
        let mut rejections = 0;
        while !self.is_stored().await? {
            let queued = Instant::now();
            let mut permit = self.turn(prompt).await?;
            if queued.elapsed() > LONG_TURN && self.is_stored().await? {
                break;
            }
            let request = exam_rules::Rules::newest().request_body(&post.lane.model, prompt);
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
            let (id, label, version) =
                (self.id, post.lane.model.label.clone(), Raw::VERSION.into());
            let raw =
                Raw { id, label, latency_ms, paper_digest: paper.digest, reply, request, version };
            return self.keep(raw.into_file().into()).await;
        }
        Ok(())
    }

    /// The reply is paid for, so the operator gets the whole patience to mend a store that fails.
    async fn keep(&self, file: Bytes) -> Result<(), Left> {
        let Lane { post, told_of_store, .. } = self.lane;
        let (patience, started) = (post.lane.pace.patience, Instant::now());
        let create = || self.worker.store.create(&self.path, file.clone());
        let mut trouble = None;
        while let Err(cause) = self.worker.storing(create).await {
            if started.elapsed() >= patience {
                return Err(Left::Stop(cause));
            }
            trouble.get_or_insert_with(|| self.worker.store_trouble.clone());
            if !told_of_store.swap(true, Ordering::Relaxed) {
                let patience = humantime::format_duration(patience);
                let cause = format!("{cause}. Mend that within {patience}, and no reply is lost");
                post.report(RoleEvent::Waiting { cause }).await;
            }
        }
        Ok(())
    }

    async fn take_in_hand(&'a self) -> InHand<'a> {
        while !self.worker.in_hand.lock().insert(self.path.clone()) {
            sleep(LOOK_AGAIN).await;
        }
        InHand(self)
    }

    async fn unless_halted<T>(&self, wait: impl Future<Output = T>) -> Result<T, Left> {
        tokio::select! {
            biased;
            () = self.lane.post.halt.cancelled() => Err(Left::ForLater),
            result = wait => Ok(result),
        }
    }

    async fn is_stored(&self) -> Result<bool, Left> {
        Ok(self
            .unless_halted(self.worker.storing(|| self.worker.store.exists(&self.path)))
            .await??)
    }

    /// Waits for the limits, and for a store that can take the reply.
    async fn turn(&self, prompt: &str) -> Result<Permit<'a>, Left> {
        let turn = async {
            loop {
                let permit = self.lane.limiters.permit(prompt).await;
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
    ) -> Result<(Instant, Result<Answered, Failure>), Left> {
        let Lane { post, client, outages, metrics, .. } = self.lane;
        let _calling = self.unless_halted(outages.calling()).await?;
        if self.delivery.is_stale() || post.sitting.is_past_deadline() {
            return Err(Left::ForLater);
        }
        let body = request.map_or_else(
            || exam_rules::Rules::newest().request_body(&post.lane.model, prompt),
            String::from,
        );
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
                let mut worked_at = self.lane.worked_at.lock();
                *worked_at = worked_at.max(Some(started));
                if request.is_some() {
                    self.lane.has_answered.store(true, Ordering::Relaxed);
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
        mut failure: Failure,
        started: Instant,
    ) -> Result<Option<Reply>, Left> {
        let Lane { post, client, outages, metrics, .. } = self.lane;
        let mut patience = post.lane.pace.patience;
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
            _ => return Err(Left::Stop(client.explain(&failure))),
        };
        if declined {
            tracing::warn!(%failure, "the provider refuses this question");
            outages.answered(self.id);
            let status = failure.status.unwrap_or_default();
            return Ok(Some(Reply::Declined { code: failure.code.map(String::from), status }));
        }
        let cause = client.explain(&failure);
        tracing::warn!(cause, "a call failed");
        metrics.retried(failure.kind);
        let rest = outages.failed(self.id, started, failure.wait);
        if self.unless_halted(outages.outlasts(patience, rest.until)).await? {
            let patience = humantime::format_duration(patience);
            return Err(Left::Stop(match failure.kind.is_passing() {
                true => format!("{cause}, and gave no reply within the patience of {patience}"),
                false => cause,
            }));
        }
        if outages.is_news() {
            self.unless_halted(post.report(RoleEvent::Waiting { cause })).await?;
        }
        self.rest(rest).await.map(|()| None)
    }

    async fn rest(&self, rest: Rest) -> Result<(), Left> {
        self.unless_halted(sleep_until(rest.until)).await?;
        if rest.give_way { Err(Left::ForLater) } else { Ok(()) }
    }

    /// A rejection is the question's own only if the model has answered another, and still works
    /// after it. Else a wrong setting or an empty account would be sealed as k errors.
    async fn is_at_fault(&self, kind: FailureKind) -> Result<Result<bool, Failure>, Left> {
        let Lane { post, client, has_answered, worked_at, inquiry, .. } = self.lane;
        let rejected_at = Instant::now();
        let _alone = self.unless_halted(inquiry.lock()).await?;
        if !has_answered.load(Ordering::Relaxed) {
            let folder = format!("{}/{}", post.lane.folder, layout::RAW_DIR);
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
                post.stop(client.explain(&failure));
                Err(Left::ForLater)
            }
        }
    }
}
