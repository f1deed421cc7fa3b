//! One question: from a caller's prompt to a stored reply.

use std::sync::Arc;
use std::time::Duration;

use exam_format::{Digest, Reply, limits};
use exam_messages::Bill;
use exam_worker::protocol::{Ask, Outcome, RelayedFailure};
use exam_worker::{Allowance, Answered, CallFailure};
use tokio::time::Instant;

use crate::accounts::Tab;
use crate::candidates::{Candidate, InHand};
use crate::ledger::Book;
use crate::proctor::{Caller, Proctor};
use crate::refusal::{Refusal, Result};
use crate::slots::{Ending, Rejection, Slot, Stored, Turn};
use crate::trials::relayed;
use crate::{metrics, now_ms};

const STORE_AGAIN: Duration = Duration::from_millis(500);
/// More than a raw file holds beside its request and its reply.
const REST_OF_RAW_BYTES: usize = 4096;

/// An outcome, and the body that follows it: its first part, and where the others lie.
pub struct Delivery {
    pub outcome: Outcome,
    pub first_part: Vec<u8>,
    pub parts: u32,
}

impl Delivery {
    fn of((stored, first_part): (Stored, Vec<u8>), allowance: Allowance) -> Self {
        let Stored { receipt, reply, parts, usage } = stored;
        Self { outcome: Outcome::Answered { receipt, reply, usage, allowance }, first_part, parts }
    }

    fn bare(outcome: Outcome) -> Self {
        Self { outcome, first_part: Vec::new(), parts: 0 }
    }
}

impl Proctor {
    pub(crate) async fn ask(
        self: &Arc<Self>,
        caller: Caller,
        candidate: Arc<Candidate>,
        Ask { id, prompt, .. }: Ask,
    ) -> Result<Delivery> {
        let is_too_long = prompt.as_ref().is_some_and(|it| it.len() > limits::PROMPT_BYTES);
        if is_too_long || !(1..=candidate.enrolment.k).contains(&id) {
            return Err(Refusal::Malformed(format!(
                "no paper of this bank has such a question {id}"
            )));
        }
        let in_hand = candidate.clone().take_in_hand(id).await;
        let Some(prompt) = prompt else {
            let collect = move |book: &mut Book| {
                if let Some(stored) = candidate.stored(book, id)? {
                    return Ok(Delivery::of(stored, Allowance::default()));
                }
                let slot = book.get::<Slot>(&candidate.slot_key(id))?;
                Ok(Delivery::bare(Outcome::Unanswered { lost: slot.map_or(0, |it| it.lost()) }))
            };
            return self.ledger.change(collect).await;
        };
        self.see_through(Box::pin(self.clone().answer(caller, in_hand, prompt))).await
    }

    async fn answer(
        self: Arc<Self>,
        caller: Caller,
        in_hand: InHand,
        prompt: String,
    ) -> Result<Delivery> {
        let (candidate, id, tries) = (&in_hand.candidate, in_hand.id, self.limits.tries);
        let tab = Tab::for_question(&caller, &candidate.enrolment.model, prompt.len())?;
        let request = candidate.client()?.request_body(&prompt);
        let body = Digest::of(&request);
        let failure = loop {
            let (asked, held) = (candidate.clone(), tab.clone());
            match self.ledger.change(move |book| asked.begin(book, id, body, &held, tries)).await? {
                Turn::Call => return self.call(&in_hand, &prompt, request, tab).await,
                Turn::Deliver(stored, first) => {
                    return Ok(Delivery::of((stored, first), Allowance::default()));
                }
                Turn::OutOfTries(lost) => {
                    break RelayedFailure::spent_try(format!(
                        "the proctor has lost {lost} calls for this question and makes no more, so only --allow-errors can seal it"
                    ));
                }
                Turn::Weigh(rejection) => {
                    if let Some(failure) =
                        Box::pin(self.weigh(&caller, &in_hand, rejection)).await?
                    {
                        break failure;
                    }
                }
            }
        };
        Ok(Delivery::bare(Outcome::Failed(failure)))
    }

    async fn call(
        &self,
        in_hand: &InHand,
        prompt: &str,
        request: String,
        mut tab: Tab,
    ) -> Result<Delivery> {
        let (candidate, request_bytes, started) =
            (&in_hand.candidate, request.len(), Instant::now());
        match candidate.client()?.ask(None, prompt, request).await {
            Ok(mut answered) => {
                if answered.is_suspect {
                    // The trial may need it.
                    answered.room = None;
                    if let Some(bar) =
                        Box::pin(candidate.doubt(candidate.client()?, &mut tab)).await
                    {
                        let bill = Some(Bill::Failed(answered.metered()));
                        self.record(in_hand, Ending::Failed(bill, None), tab).await;
                        return Ok(Delivery::bare(Outcome::Failed(RelayedFailure { bill, ..bar })));
                    }
                } else {
                    candidate.witnesses.answered(prompt.len(), started);
                }
                let Answered { reply, usage, allowance, room: _room, .. } = answered;
                let ending = Ending::Answered(fitted(reply, request_bytes), usage);
                let stored = self.record(in_hand, ending, tab).await;
                Ok(Delivery::of(stored.ok_or(Refusal::Ledger)?, allowance))
            }
            Err(failure) => {
                let bill = failure.bill(started.elapsed(), Bill::Failed);
                let ending = Ending::Failed(bill, rejection(&failure, prompt.len()));
                self.record(in_hand, ending, tab).await;
                Ok(Delivery::bare(Outcome::Failed(relayed(candidate.client()?, &failure, bill))))
            }
        }
    }

    /// The call may be paid for, so this waits for as long as the ledger cannot be written.
    async fn record(
        &self,
        in_hand: &InHand,
        ending: Ending,
        tab: Tab,
    ) -> Option<(Stored, Vec<u8>)> {
        let outcome = match &ending {
            Ending::Answered(..) => "answered",
            Ending::Failed(bill, _) => bill.map_or("failed", |_| "lost"),
        };
        metrics::CALLS.with_label_values(&[outcome]).inc();
        let (call, id) = (Arc::new((in_hand.candidate.clone(), ending, tab)), in_hand.id);
        let mut has_waited = false;
        loop {
            let call = call.clone();
            let recorded = self.ledger.change(move |book| {
                let (candidate, ending, tab) = &*call;
                candidate.end(book, id, ending, tab)?;
                candidate.stored(book, id)
            });
            if let Ok(stored) = recorded.await {
                metrics::UNSTORED.sub(has_waited.into());
                return stored;
            }
            metrics::UNSTORED.add((!std::mem::replace(&mut has_waited, true)).into());
            tokio::time::sleep(STORE_AGAIN).await;
        }
    }
}

fn rejection(failure: &CallFailure, prompt_bytes: usize) -> Option<Rejection> {
    let (code, status) = (failure.code.map(String::from), failure.status.unwrap_or_default());
    Some(Rejection {
        reply: Reply::Declined { code, status },
        needed: failure.rejections_needed()?,
        witness_bytes: if failure.needs_witness_of_its_size() { prompt_bytes } else { 0 },
        at_ms: now_ms(),
    })
}

/// The receipt must be for what a raw file can hold. Quoting a request at most doubles it, and a
/// reply's control character takes six bytes.
fn fitted(reply: Reply, request_bytes: usize) -> Reply {
    let room = limits::RAW_BYTES.saturating_sub(2 * request_bytes + REST_OF_RAW_BYTES);
    let is_too_long = |body: &String| {
        6 * body.len() > room && serde_json::to_vec(body).is_ok_and(|quoted| quoted.len() > room)
    };
    if matches!(&reply, Reply::Body(body) if is_too_long(body)) { Reply::TooLong } else { reply }
}
