//! One question: from its task to a stored reply, through any number of failures that cost nothing.

mod doubting;
mod failing;

use std::pin::pin;
use std::sync::atomic::Ordering;
use std::time::Duration;

use bytes::Bytes;
use exam_format::{Document, ParseError, Raw, Reply, layout};
use exam_messages::{
    AskTask, Bill, FailureKind, NewBills, ProviderFault, QuestionId, ReplyId, StopCause,
};
use exam_transport::Delivery;
use tokio::time::{Instant, sleep, sleep_until};

use crate::bills::BillKeeper;
use crate::calls::InHand;
use crate::model::ServedModel;
use crate::outage::Rest;
use crate::pace::Permit;
use crate::provider::protocol::Seat;
use crate::provider::{Answered, CallFailure};
use crate::sitting::ServedSitting;
use crate::worker::Worker;

/// Where no other process would count a lost call, one that has lasted this long is noted.
const LONG_CALL: Duration = Duration::from_millis(250);
const LOOK_AGAIN: Duration = Duration::from_millis(100);

/// What a task has come to. With neither, it has to be handed back.
#[derive(Default)]
pub struct Progress {
    pub is_stored: bool,
    pub new_bills: Option<Box<NewBills>>,
}

/// What may have happened to a question before this task.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum History {
    New,
    /// This is its only first delivery, but an earlier run may have asked it.
    Resumed,
    /// Another task for it may be live.
    Repeated,
}

impl History {
    fn of(delivery: &Delivery<AskTask>, sitting: &ServedSitting) -> Self {
        match delivery.message {
            AskTask::AskOnce { generation, resumes, .. }
                if generation == sitting.announcement.edition.generation
                    && !delivery.is_repeat() =>
            {
                // With no broker, nothing keeps two runs on one bucket apart.
                let may_be_asked = resumes || sitting.worker.queue.is_in_process();
                if may_be_asked { Self::Resumed } else { Self::New }
            }
            _ => Self::Repeated,
        }
    }
}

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

impl ServedModel {
    async fn unless_halted<T>(&self, wait: impl Future<Output = T>) -> Result<T, Left> {
        tokio::select! {
            biased;
            () = self.halt.cancelled() => Err(Left::ForLater),
            result = wait => Ok(result),
        }
    }
}

struct QuestionTask<'a> {
    model: &'a ServedModel,
    worker: &'a Worker,
    delivery: &'a Delivery<AskTask>,
    in_hand: InHand<'a>,
    bills: BillKeeper<'a>,
    id: QuestionId,
    path: String,
    last_fault: Option<ProviderFault>,
}

/// `counted` is the task's count of the question's bills.
pub async fn ask(
    model: &ServedModel,
    reply: ReplyId,
    counted: u32,
    delivery: &Delivery<AskTask>,
) -> Progress {
    let (worker, id) = (&*model.sitting.worker, reply.question);
    let in_hand = worker.calls.take_in_hand(&model.sitting.announcement.sitting, reply);
    let Ok(in_hand) = model.unless_halted(in_hand).await else { return Progress::default() };
    let history = History::of(delivery, &model.sitting);
    // It stays in hand until a stop is reported, so that the coordinator hears of that first.
    let mut task = QuestionTask {
        model,
        worker,
        delivery,
        in_hand,
        bills: BillKeeper::new(worker, &model.assignment, id, counted, history),
        id,
        path: format!("{}/{}", model.assignment.folder, layout::raw(id.0)),
        last_fault: None,
    };
    let result = task.answer(history).await;
    let (is_stored, last_fault) = (result.is_ok(), task.last_fault.take());
    if let Err(Left::Stop(cause)) = result {
        model.stop(cause).await;
    }
    let tell = |bills: &[Bill]| NewBills { reply, bills: bills.into(), is_stored, last_fault };
    Progress { is_stored, new_bills: task.bills.news().map(tell).map(Box::new) }
}

impl<'a> QuestionTask<'a> {
    async fn answer(&mut self, history: History) -> Result<(), Left> {
        let model = self.model;
        let ServedModel { sitting, assignment, client, outages, .. } = model;
        model.unless_halted(self.keep_rivals_off(history)).await?;
        if let Some(rest) = outages.rest_left(self.id) {
            self.rest(rest).await?;
        }
        if let AskTask::ReaskTorn(..) = self.delivery.message {
            Box::pin(self.delete_if_torn()).await?;
        }
        let asked = model.unless_halted(sitting.prompt(&assignment.folder, self.id)).await??;
        let prompt = &*asked.text;
        if history != History::New && self.is_in_store().await? {
            return Ok(());
        }
        loop {
            if self.bills.news().is_some() {
                return Err(Left::ForLater);
            }
            let mut permit = self.turn(prompt).await?;
            let request = client.request_body(prompt);
            // On the heap, so that the tasks that only wait for their turn stay small.
            let (started, result) =
                Box::pin(self.call(&mut permit, prompt, Some(&request))).await?;
            let latency_ms = started.elapsed().as_millis().try_into().unwrap_or(u32::MAX);
            // The slot is held until the reply is stored, which bounds what a crash can lose.
            let mut trial = None;
            let (Answered { reply, receipt, usage, room: _room, .. }, _permit) = match result {
                Ok(mut answered) if answered.is_suspect => {
                    // The trial may need either.
                    drop((permit, answered.room.take()));
                    trial = Box::pin(self.doubt(&answered)).await?;
                    (answered, None)
                }
                Ok(answered) => (answered, Some(permit)),
                Err(failure) => {
                    drop(permit);
                    match Box::pin(self.after_failure(failure, started, prompt.len())).await? {
                        Some(declined) => (Answered::without_usage(declined), None),
                        None => continue,
                    }
                }
            };
            let is_dropped = !matches!(reply, Reply::Body(_)) && usage.output > 0;
            if let Some(lost) = receipt.as_ref().map(|it| it.lost).filter(|lost| *lost > 0) {
                // A store that fails must not cost the reply.
                let _ = Box::pin(self.bills.catch_up(lost)).await;
            }
            self.keep(asked.raw_file(assignment, request, reply, receipt, latency_ms)).await?;
            // The reply is safe. If this fails, its call is only counted twice.
            let bill = is_dropped.then_some(Bill::Failed(Some(usage)));
            for bill in [bill, trial] {
                let _ = Box::pin(self.bills.end_call(bill)).await;
            }
            return Ok(());
        }
    }

    async fn keep_rivals_off(&self, history: History) {
        match history {
            History::New => {}
            History::Resumed => Box::pin(self.model.sitting.hear_of_earlier_calls()).await,
            History::Repeated => return Box::pin(self.in_hand.claim(&self.worker.queue)).await,
        }
        self.in_hand.hold().await;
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
        let file = self.worker.storing(|| store.get(&self.path)).await?;
        if file.is_some_and(|file| matches!(Raw::parse(&file), Err(ParseError::Malformed(_)))) {
            self.worker.storing(|| store.delete(&self.path)).await?;
        }
        Ok(())
    }

    async fn is_in_store(&self) -> Result<bool, Left> {
        Ok(self
            .model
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
        self.model.unless_halted(turn).await
    }

    /// With no request, this is a trial and not the question. Once begun, a call runs to its end, and
    /// the caller must tell `bills` of that.
    async fn call(
        &mut self,
        permit: &mut Permit<'_>,
        prompt: &str,
        request: Option<&str>,
    ) -> Result<(Instant, Result<Answered, CallFailure>), Left> {
        let model = self.model;
        let ServedModel { assignment, client, outages, metrics, .. } = model;
        let _calling = model.unless_halted(outages.calling()).await?;
        self.in_hand.begin_call(self.bills.notes_calls);
        if !self.bills.begin_call().await? || self.delivery.is_stale() || model.halt.is_cancelled()
        {
            self.bills.end_call(None).await?;
            return Err(Left::ForLater);
        }
        let body = request.map_or_else(|| client.request_body(prompt), String::from);
        let started = Instant::now();
        metrics.in_flight.inc();
        let result = {
            let (id, billed) = (self.id, self.bills.lost_at_proctor());
            // The coordinator holds no money for a new call while an earlier one is awaited.
            let awaited_at = (self.worker.endpoints.proctor.as_ref())
                .zip(assignment.proctor.and_then(|at| at.sitting))
                .filter(|_| request.is_some() && self.bills.is_awaiting());
            let mut reply = pin!(async move {
                let Some((proctor, sitting)) = awaited_at else {
                    return client.ask(request.map(|_| id), prompt, body).await;
                };
                let seat = Seat { sitting, label: assignment.model.label.clone() };
                Box::pin(proctor.wait_again(seat, id, &body, billed, assignment.pace.timeout)).await
            });
            let early = tokio::select! {
                biased;
                result = &mut reply => Some(result),
                () = self.worker.stop.cancelled() => None,
                () = sleep(LONG_CALL), if self.worker.queue.is_in_process() => None,
            };
            match early {
                Some(result) => result,
                None => {
                    self.in_hand.begin_call(true);
                    tokio::join!(reply, Box::pin(self.bills.note_call())).0
                }
            }
        };
        let result = if request.is_some() { result } else { result.and_then(Answered::of_trial) };
        metrics.in_flight.dec();
        match &result {
            Ok(Answered { reply, usage, allowance, is_suspect, .. }) => {
                let bytes = if let Reply::Body(body) = reply { body.len() } else { 0 };
                permit.answered(started.elapsed(), *usage, bytes, allowance);
                metrics.answered(started.elapsed(), *usage);
                if !is_suspect {
                    model.witnesses.answered(prompt.len(), started);
                }
                if request.is_some() {
                    model.has_answered.store(true, Ordering::Relaxed);
                    outages.answered(self.id);
                }
            }
            Err(failure) if failure.kind == FailureKind::Throttled => {
                // A longer wait stops this model, and must not stall another sitting's.
                let wait = failure.wait.map(|wait| wait.min(assignment.pace.patience));
                permit.refused(wait, outages.has_failed(self.id));
            }
            Err(_) => {}
        }
        Ok((started, result))
    }

    async fn rest(&self, rest: Rest) -> Result<(), Left> {
        self.model.unless_halted(sleep_until(rest.until)).await?;
        if rest.give_way { Err(Left::ForLater) } else { Ok(()) }
    }
}
