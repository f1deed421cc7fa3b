//! A reply with status 200 that may be the account's trouble, and not the model's word.

use exam_messages::{Bill, TRIAL_PROMPT};
use tokio::time::Instant;

use super::{Left, QuestionTask};
use crate::model::ServedModel;
use crate::provider::Answered;

impl QuestionTask<'_> {
    /// Stops the model if a trivial prompt is now turned away too. Else the reply stands, and the
    /// caller must pass on the trial's bill once it has stored it.
    pub(super) async fn doubt(&mut self, reply: &Answered) -> Result<Option<Bill>, Left> {
        let model = self.model;
        let ServedModel { client, witnesses, inquiry, .. } = model;
        let replied_at = Instant::now();
        let mut inquiry = inquiry.lock().await;
        let mut trial = None;
        if inquiry.bar.is_none() && !witnesses.has_one(0, replied_at) {
            // Even a model that is halted gets this call, or a paid reply could not be kept.
            let _permit = self.turn(TRIAL_PROMPT).await;
            if !witnesses.has_one(0, replied_at) && inquiry.outage().is_none() {
                let (request, started) = (client.request_body(TRIAL_PROMPT), Instant::now());
                match client.ask(None, TRIAL_PROMPT, request).await.and_then(Answered::of_trial) {
                    Ok(answered) => {
                        witnesses.answered(TRIAL_PROMPT.len(), started);
                        trial = Some(Bill::Trial(answered.metered()));
                    }
                    Err(failure) => {
                        trial = failure.bill(started.elapsed(), Bill::Trial);
                        match failure.kind.is_passing() {
                            true => inquiry.met(failure),
                            false => inquiry.bar = Some(client.explain(&failure)),
                        }
                    }
                }
            }
        }
        let Some(fault) = inquiry.bar.clone() else { return Ok(trial) };
        drop(inquiry);
        model.stop(fault.into()).await;
        self.bills.end_call(Some(Bill::Failed(reply.metered()))).await?;
        self.bills.end_call(trial).await?;
        Err(Left::ForLater)
    }
}
