//! The calls that are not questions. The proctor writes their prompts, charges them to the token,
//! and passes on no text of their replies, so they cannot serve to ask a question off the record.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use exam_format::limits;
use exam_messages::{Bill, FailureKind, ProviderFault, Setting, TRIAL_PROMPT};
use exam_worker::protocol::{Check, Message, RelayedFailure, Trial};
use exam_worker::{Answered, CallFailure, ModelClient, trial_prompt};
use tokio::time::Instant;

use crate::accounts::Tab;
use crate::candidates::{Candidate, InHand};
use crate::now_ms;
use crate::proctor::{Caller, Proctor};
use crate::refusal::{Refusal, Result};
use crate::slots::Rejection;

/// How often the trial of a refusal is sent again after an outage that cost nothing.
const TRIAL_RETRIES: u32 = 6;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_mins(1);

impl Proctor {
    pub(crate) async fn check(
        self: Arc<Self>,
        caller: Caller,
        Check { marking, model, may_lower_limit, patience }: Check,
    ) -> Result<<Check as Message>::Answer> {
        let client = self.client(&marking, &model)?;
        let tab = Tab::new(&caller, &model, TRIAL_PROMPT.len())?;
        let held = tab.clone();
        self.ledger.change(move |book| held.hold(book)).await?;
        tracing::info!(token = caller.token.name, model.provider, model.id, "checking a model");
        let checked = client.check(may_lower_limit, patience).await;
        let bills = match &checked {
            Ok((report, _)) => report.bills.clone(),
            // These two faults are found in a reply, which is paid for.
            Err(ProviderFault {
                kind: FailureKind::Declined | FailureKind::Setting(Setting::Thinking),
                ..
            }) => vec![Bill::Trial(None)],
            Err(_) => Vec::new(),
        };
        self.ledger.change(move |book| tab.settle(book, bills)).await?;
        Ok(checked.map_err(|fault| for_operator(fault, true)).map(|(mut report, outage)| {
            let outage = outage.map(|failure| relayed(&client, &failure, None));
            report.warning = outage.as_ref().map(|it| it.fault.advice.clone()).or(report.warning);
            (report, outage)
        }))
    }

    pub(crate) async fn trial(
        &self,
        caller: &Caller,
        candidate: &Arc<Candidate>,
        bytes: usize,
    ) -> Result<<Trial as Message>::Answer> {
        if bytes > limits::PROMPT_BYTES {
            return Err(Refusal::Malformed("a trial is no longer than a prompt".into()));
        }
        let (client, prompt) = (candidate.client()?, trial_prompt(bytes));
        let tab = Tab::new(caller, &candidate.enrolment.model, prompt.len())?;
        let (tried, held) = (candidate.clone(), tab.clone());
        self.ledger
            .change(move |book| tried.require_open(book).and_then(|()| held.hold(book)))
            .await?;
        let (bill, told) = candidate.try_out(client, &prompt).await;
        self.ledger.change(move |book| tab.settle(book, bill)).await?;
        Ok(told)
    }

    /// A rejection is the question's own if the model answered another prompt after it. A worker
    /// finds that out too, but the proctor cannot take its word: an operator could have a filtered
    /// reply asked again for ever. Gives the failure of its own trial, if it needed one that failed.
    pub(crate) async fn weigh(
        &self,
        caller: &Caller,
        InHand { candidate, id, .. }: &InHand,
        Rejection { witness_bytes, at_ms, .. }: Rejection,
    ) -> Result<Option<RelayedFailure>> {
        let age = Duration::from_millis((now_ms() - at_ms).try_into().unwrap_or(0));
        let rejected_at = Instant::now().checked_sub(age);
        let was_barred = candidate.barred_ms.load(Ordering::Relaxed) >= at_ms;
        let has_witness =
            rejected_at.is_some_and(|at| candidate.witnesses.has_one(witness_bytes, at));
        let failure = match was_barred || has_witness {
            true => None,
            false => self.trial(caller, candidate, witness_bytes).await?.err(),
        };
        if failure.as_ref().is_none_or(|it| !it.fault.kind.is_passing()) {
            let (weighed, id, is_own) = (candidate.clone(), *id, !was_barred && failure.is_none());
            self.ledger.change(move |book| weighed.weigh(book, id, is_own)).await?;
        }
        Ok(failure)
    }
}

impl Candidate {
    /// Makes a trial whose cost is held already.
    async fn try_out(
        &self,
        client: &ModelClient,
        prompt: &str,
    ) -> (Option<Bill>, <Trial as Message>::Answer) {
        let started = Instant::now();
        let asked = client.ask(None, prompt, client.request_body(prompt)).await;
        match asked.and_then(Answered::of_trial) {
            Ok(answered) => {
                self.witnesses.answered(prompt.len(), started);
                (Some(Bill::Trial(answered.metered())), Ok((answered.usage, answered.allowance)))
            }
            Err(failure) => {
                if !failure.kind.is_passing() && prompt == TRIAL_PROMPT {
                    self.barred_ms.store(now_ms(), Ordering::Relaxed);
                }
                let bill = failure.bill(started.elapsed(), Bill::Trial);
                (bill, Err(relayed(client, &failure, bill)))
            }
        }
    }

    /// A refusal in place of a reply may be the account's. Gives the failure unless the model now answers
    /// a trivial prompt. The worker cannot judge that, since a reply that it has seen must stand.
    pub(crate) async fn doubt(
        &self,
        client: &ModelClient,
        tab: &mut Tab,
    ) -> Option<RelayedFailure> {
        let (replied_at, mut retries) = (Instant::now(), 0);
        loop {
            let alone = self.inquiry.lock().await;
            if self.witnesses.has_one(0, replied_at) {
                return None;
            }
            let (bill, told) = self.try_out(client, TRIAL_PROMPT).await;
            drop(alone);
            tab.trials.push(bill);
            let failure = told.err()?;
            if !failure.fault.kind.is_passing() || bill.is_some() || retries == TRIAL_RETRIES {
                return Some(failure);
            }
            let pause = failure.wait.unwrap_or(FIRST_PAUSE * (1 << retries));
            tokio::time::sleep(pause.min(LONGEST_PAUSE)).await;
            retries += 1;
        }
    }
}

pub fn relayed(client: &ModelClient, failure: &CallFailure, bill: Option<Bill>) -> RelayedFailure {
    let may_quote = bill.is_none() && failure.status >= Some(400);
    let (fault, code) = (client.explain(failure), failure.code.map(String::from));
    RelayedFailure { fault: for_operator(fault, may_quote), code, wait: failure.wait, bill }
}

/// The provider's words can name the keeper's account, or hold a part of a reply. The operator gets
/// only those that fault a request.
fn for_operator(fault: ProviderFault, may_quote: bool) -> ProviderFault {
    use FailureKind::{Rejected, Setting, Throttled, TooLarge};
    if fault.kind != Throttled {
        tracing::warn!(cause = fault.advice, server = fault.server_text, "a call failed");
    }
    let is_quoted = may_quote && matches!(fault.kind, Rejected | Setting(_) | TooLarge);
    let advice = format!("at the proctor, {}", fault.advice);
    ProviderFault { advice, server_text: fault.server_text.filter(|_| is_quoted), ..fault }
}
