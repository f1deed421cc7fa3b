//! The calls that left no reply: what they cost, and whether their question is tried again.
//!
//! A worker makes no further call for a question that has a bill which is not counted here. So each
//! try goes out as the first did, with its money held.

use std::collections::BTreeMap;

use exam_messages::{Bill, BillFile, NewBills, ProviderFault, QuestionId, StopCause};

use super::{ModelRun, Phase, RunContext};
use crate::machine::io::{Action, ProgressEvent};
use crate::machine::tally::Stage;
use crate::machine::workers::Losses;

impl ModelRun {
    pub fn billed(&mut self, run: &mut RunContext, news: NewBills) {
        let NewBills { reply, bills, is_stored, last_fault } = news;
        let question = reply.question;
        if self.phase == Phase::Ended || !self.count_bills(run, question, &bills) {
            return;
        }
        self.was_tried = true;
        let is_asked = self.tally.stage(question) == Some(Stage::Asked);
        if self.phase == Phase::Asking && is_asked && !is_stored {
            match self.lack_of_tries(question, &bills, last_fault) {
                // Whatever ends the process would do so on the next questions too.
                Some(cause @ StopCause::KeepsGettingLost { .. }) => return self.stop(run, cause),
                Some(cause) => self.ask_no_more(run, question, cause),
                None => self.tally.set(question, Stage::Unasked),
            }
            self.collect(run, vec![question]);
            self.advance(run);
        }
    }

    /// For a listing when no call is in flight. Gives the cause if the model may not be asked.
    ///
    /// The operator may have mended what made a question fail, so each run tries it once more. Not so
    /// if its last call was lost: a process that dies and is started again would pay for ever.
    pub(super) fn found_bills(
        &mut self,
        run: &mut RunContext,
        files: BTreeMap<QuestionId, BillFile>,
    ) -> Option<StopCause> {
        let mut obstacle = None;
        for (question, file) in files {
            let bills = file.into_settled();
            self.count_bills(run, question, &bills);
            if self.has_ask_queue && self.tally.stage(question) == Some(Stage::Unasked) {
                let lack = self.lack_of_tries(question, &bills, None);
                obstacle =
                    obstacle.or(lack.filter(|it| matches!(it, StopCause::KeepsGettingLost { .. })));
            }
        }
        obstacle
    }

    /// A lost question goes to the back of the line, so on a long paper much would be paid in vain
    /// before any one question ran out of tries.
    pub fn stop_if_workers_keep_ending(&mut self, run: &mut RunContext) {
        let Losses { occasions, calls } =
            run.workers.losses.get(&self.id).copied().unwrap_or_default();
        let is_mostly_lost = calls > self.tally.count(Stage::Marked);
        if self.phase == Phase::Asking && occasions >= self.member.tries && is_mostly_lost {
            self.stop(run, StopCause::WorkersKeepEnding { occasions, calls });
        }
    }

    /// Only its last status tells of the calls that a killed worker had not noted in the store.
    pub fn count_unnoted_losses(&mut self, run: &mut RunContext) {
        // A proctor has not lost them.
        if run.terms.is_proctored {
            return;
        }
        // Until the store is listed, the earlier ones are not known.
        let lost = self.is_counted.then(|| run.workers.unnoted_losses.remove(&self.id));
        let Some(lost) = lost.flatten() else { return };
        let earlier = self.tally.bills_counted.get(&QuestionId::NONE).copied().unwrap_or(0);
        let bills = vec![Bill::Lost; (earlier + lost) as usize];
        self.count_bills(run, QuestionId::NONE, &bills);
        run.actions.push(Action::KeepBills(self.id, BillFile { bills, is_calling: false }));
    }

    /// Some providers bill reasoning beyond the token limit. What one call has cost, another can.
    pub(super) fn spend(&mut self, run: &mut RunContext, cost: f64) {
        run.budget.spent += cost;
        if cost > self.dearest_call {
            run.budget.rehold(self.dearest_call, self.held, 0);
            self.has_open_cost = true;
            self.dearest_call = cost;
            run.budget.rehold(cost, 0, self.held);
        }
    }

    /// False if none of them is new.
    fn count_bills(&mut self, run: &mut RunContext, question: QuestionId, bills: &[Bill]) -> bool {
        let counted = self.tally.bills_counted.entry(question).or_default();
        let new = bills.get(*counted as usize..).unwrap_or_default();
        *counted += new.len() as u32;
        for bill in new {
            if run.terms.is_proctored && bill.is_wait() {
                self.begin_wait(run, question);
                continue;
            }
            if !bill.is_trial() {
                self.end_wait(run, question);
            }
            let cost = bill.usage().map_or(self.dearest_call, |usage| self.member.cost(usage));
            self.spend(run, cost);
            if bill.is_waste() {
                let (calls, wasted) = run.budget.wasted;
                run.budget.wasted = (calls + 1, wasted + cost);
            }
        }
        !new.is_empty()
    }

    /// However often a call is waited for, it is charged once.
    fn begin_wait(&mut self, run: &mut RunContext, question: QuestionId) {
        let is_open = !matches!(self.tally.stage(question), None | Some(Stage::Marked));
        if is_open && !self.awaited.contains_key(&question) {
            self.awaited.insert(question, self.dearest_call);
            run.budget.spent += self.dearest_call;
            run.budget.awaited += 1;
        }
    }

    /// The caller charges what the call turned out to cost.
    pub(super) fn end_wait(&mut self, run: &mut RunContext, question: QuestionId) {
        if let Some(charge) = self.awaited.remove(&question) {
            run.budget.spent = (run.budget.spent - charge).max(0.0);
            run.budget.awaited -= 1;
        }
    }

    /// Sends out those that are awaited, whatever is left of the budget: a worker makes no call for them.
    pub(super) fn collect(&mut self, run: &mut RunContext, mut questions: Vec<QuestionId>) {
        questions.retain(|question| {
            self.awaited.contains_key(question)
                && self.tally.stage(*question) == Some(Stage::Unasked)
        });
        if self.phase == Phase::Asking && !questions.is_empty() {
            questions.iter().for_each(|question| self.tally.set(*question, Stage::Asked));
            let tasks = questions.into_iter().map(|it| self.task(run, it, false)).collect();
            run.actions.push(Action::Ask(self.id, tasks));
        }
    }

    fn lack_of_tries(
        &self,
        question: QuestionId,
        bills: &[Bill],
        last: Option<ProviderFault>,
    ) -> Option<StopCause> {
        let mut failed = bills.iter().filter(|bill| bill.is_try());
        let tries = failed.clone().count() as u32;
        (tries >= self.member.tries).then(|| match failed.next_back() {
            Some(Bill::Lost) => StopCause::KeepsGettingLost { question, tries },
            _ => StopCause::OutOfTries { question, tries, last },
        })
    }

    fn ask_no_more(&mut self, run: &mut RunContext, question: QuestionId, cause: StopCause) {
        self.tally.set(question, Stage::OutOfTries);
        if self.out_of_tries.is_none() {
            run.tell(ProgressEvent::Waiting(Some(self.id), cause.clone()));
            self.out_of_tries = Some(cause);
        }
    }
}
