//! One open model's way from its first question to its seal, or to being left open.
//!
//! A model that must stop goes through `Draining`, `Listing` and `Closing`. Only after those is it
//! known which questions have no reply, and so which money is free and what may be given up.

mod billing;

use std::collections::BTreeMap;
use std::time::Duration;

use exam_messages::queues::TaskQueue;
use exam_messages::{
    AskTask, Edition, Limits, MarkedReply, MemberId, NewBills, QuestionId, ReplyId, Role, StopCause,
};
use exam_plan::{AllowErrors, PanelMember};

use super::budget::Budget;
use super::io::{Action, Listing, OpenMember, ProgressEvent, RunTerms};
use super::tally::{Stage, Tally, is_unmetered};
use super::workers::Workers;

/// About how many tasks the queues hold for a whole panel. The rest wait here, where they cost less.
const TASKS_OUT: u32 = 200_000;
/// How long after the deadline replies in flight are waited for.
pub const REPLY_GRACE: Duration = Duration::from_secs(8);
/// A torn file can be reported more than once before it is replaced.
const SPARE_TORN_REPORTS: u32 = 8;

/// What the members of one run share.
#[derive(Default)]
pub struct RunContext {
    pub terms: RunTerms,
    pub now: Duration,
    pub budget: Budget,
    pub workers: Workers,
    pub revision: u32,
    /// A role or a service of ours was away, which may be why the deadline was missed.
    pub had_outage: bool,
    pub actions: Vec<Action>,
}

impl RunContext {
    pub fn tell(&mut self, event: ProgressEvent) {
        self.actions.push(Action::Tell(event));
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    /// Until every worker obeys this revision and has stored its replies. A run starts here too.
    Draining {
        revision: u32,
        since: Duration,
    },
    /// Until the store is listed. Without `is_drained`, some calls may still be going on.
    Listing {
        is_drained: bool,
    },
    Asking,
    /// Until the stored replies are marked.
    Closing,
    /// Until workers have recorded the gaps, and those are marked.
    GivingUp,
    /// It is being sealed, or has been left open.
    Ended,
}

/// Whose failure a cause is. When a model has several, the last of these decides.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Blame {
    /// The operator may have the gaps sealed as errors.
    Model,
    /// Ours or the operator's, and never charged to the model.
    Sitting,
    /// The same, and no more marks will come.
    Graders,
}

/// Whether `--allow-errors` would seal a model that was left open for this cause.
pub fn is_excusable(cause: &StopCause) -> bool {
    blame(cause) == Blame::Model || matches!(cause, StopCause::GivenUpEarlier { .. })
}

fn blame(cause: &StopCause) -> Blame {
    use StopCause::*;
    match cause {
        Provider(_) | Deadline | NotAsked(_) | WorkerLacks(_) => Blame::Model,
        OutOfTries { .. } | KeepsGettingLost { .. } => Blame::Model,
        Unattended(Role::Grader) | Store { role: Role::Grader, .. } | RepliesUnreadable => {
            Blame::Graders
        }
        _ => Blame::Sitting,
    }
}

pub struct ModelRun {
    pub id: MemberId,
    pub member: PanelMember,
    pub phase: Phase,
    pub tally: Tally,
    /// What the budget holds for each question that is out.
    pub dearest_call: f64,
    /// Its token limit does not bound what a call costs.
    has_open_cost: bool,
    widest_window: u32,
    pub last_mark_at: Duration,
    pub is_in_line: bool,
    /// Whether what its stored replies cost is in the budget yet.
    pub is_counted: bool,
    /// Why it cannot finish.
    cause: Option<StopCause>,
    /// Of the first question that ran out of tries. It stops the model once the others are done.
    out_of_tries: Option<StopCause>,
    /// How many of its questions the budget holds money for.
    held: u32,
    /// The questions whose reply a proctor may have, and what the budget is charged for each meanwhile.
    awaited: BTreeMap<QuestionId, f64>,
    has_ask_queue: bool,
    /// Whether a call to it is known to have begun in this run.
    was_tried: bool,
    told_of_drain: bool,
    torn_reports: u32,
}

impl ModelRun {
    pub fn new(open: OpenMember, open_models: u32, run: &RunContext) -> Self {
        let OpenMember { id, member, obstacle, dearest_check } = open;
        // Enough to keep its workers busy when half of it is done. Under a budget it is no more than
        // that, since a slow model's queued questions would hold money that the others could use.
        let Limits { concurrency, rpm, .. } = member.pace.model;
        let enough = concurrency.or(rpm.map(|rpm| rpm.min(512))).unwrap_or(16).saturating_mul(4);
        let ample = enough.max((TASKS_OUT / open_models).clamp(256, 4096));
        let at_limit = member.dearest_call(run.terms.longest_prompt);
        Self {
            id,
            phase: Phase::Draining { revision: 0, since: run.now },
            tally: Tally::new(run.terms.k),
            dearest_call: at_limit.max(dearest_check),
            has_open_cost: member.bills_past_limit() || dearest_check > at_limit,
            widest_window: if run.terms.budget.is_some() { enough } else { ample },
            last_mark_at: run.now,
            is_in_line: false,
            is_counted: false,
            has_ask_queue: obstacle.is_none(),
            cause: obstacle,
            out_of_tries: None,
            held: 0,
            awaited: BTreeMap::new(),
            was_tried: false,
            told_of_drain: false,
            torn_reports: 0,
            member,
        }
    }

    /// The queue whose workers it waits for.
    pub fn queue(&self) -> Option<TaskQueue> {
        match self.phase {
            Phase::Asking => Some(TaskQueue::Ask(self.id)),
            Phase::GivingUp => Some(TaskQueue::GiveUp),
            _ => None,
        }
    }

    /// How many questions may be out at once. Where only replies can tell what a call costs, a budget
    /// is staked on no more calls than it has seen.
    pub fn window(&self, budget: &Budget) -> u32 {
        match self.has_open_cost && budget.limit.is_some() {
            true => self.tally.count(Stage::Marked).clamp(1, self.widest_window),
            false => self.widest_window,
        }
    }

    /// Whether a question could go out if no more than `most` are out already.
    pub fn can_ask(&self, most: u32) -> bool {
        self.phase == Phase::Asking && self.tally.waiting() > 0 && self.tally.out() <= most
    }

    pub fn ask_next(&mut self, run: &mut RunContext) -> Option<AskTask> {
        let (question, was) = self.tally.ask_next()?;
        self.rehold(run);
        Some(self.task(run, question, was == Stage::Torn))
    }

    fn task(&self, run: &RunContext, question: QuestionId, is_torn: bool) -> AskTask {
        let RunTerms { generation, resumes, .. } = run.terms;
        let reply = ReplyId { member: self.id, question };
        match self.tally.bills_counted.get(&question).copied().unwrap_or(0) {
            counted if is_torn => AskTask::ReaskTorn(reply, counted),
            0 => AskTask::AskOnce { reply, generation, resumes },
            counted => AskTask::Ask(reply, counted),
        }
    }

    pub fn stop(&mut self, run: &mut RunContext, cause: StopCause) {
        self.note_cause(cause);
        if self.has_ask_queue {
            self.stop_asking(run);
            self.phase = Phase::Draining { revision: run.revision, since: run.now };
        }
        self.advance(run);
    }

    pub fn end_drain_if_due(&mut self, run: &mut RunContext) {
        let calls = run.workers.calls(self.id);
        self.was_tried |= calls > 0;
        let Phase::Draining { revision, since } = self.phase else { return };
        let RunTerms { generation, reaction_time, resumes, deadline, budget, .. } = run.terms;
        let is_heard = run.now >= since + reaction_time
            && run.workers.all_obey(Edition { generation, revision });
        // Workers keep off each other's calls, so asking can start beside an earlier run's. Only a
        // budget must first know what those cost.
        let is_drained = match self.cause {
            None => !resumes || is_heard && (calls == 0 || budget.is_none()),
            Some(_) => is_heard && calls == 0,
        };
        let pace = self.member.pace;
        let is_late = run.now > since + reaction_time + pace.timeout + pace.patience
            || deadline.is_some_and(|deadline| run.now >= deadline.max(since) + REPLY_GRACE);
        if !is_drained && !is_late {
            if calls > 0 && !std::mem::replace(&mut self.told_of_drain, true) {
                let cause = self.cause.clone().unwrap_or(StopCause::EarlierCalls);
                run.tell(ProgressEvent::Draining(self.id, cause, calls));
            }
            return;
        }
        if !is_drained {
            self.note_calls_in_flight(run, calls);
            self.stop_asking(run);
        }
        self.phase = Phase::Listing { is_drained };
        run.actions.push(Action::List(self.id));
    }

    pub fn listed(&mut self, run: &mut RunContext, listing: Listing) {
        let Listing { stored, bills } = listing;
        let Phase::Listing { is_drained } = self.phase else {
            // A sweep: some task, mark or bill may have been lost.
            let mut unmarked = self.tally.at(&[Stage::Asked, Stage::Stored]);
            unmarked.retain(|question| stored.contains(question));
            run.actions.push(Action::Grade(self.id, unmarked));
            for (question, file) in bills {
                let (reply, is_stored) =
                    (ReplyId { member: self.id, question }, stored.contains(&question));
                self.billed(
                    run,
                    NewBills { reply, bills: file.bills, is_stored, last_fault: None },
                );
            }
            return;
        };
        self.tally.move_all(&[Stage::OutOfTries], None, Stage::Unasked);
        let unknown = [Stage::Unasked, Stage::Torn, Stage::Asked];
        let found = self.tally.move_all(&unknown, Some(&stored), Stage::Stored);
        run.actions.push(Action::Grade(self.id, found));
        let obstacle = self.found_bills(run, bills);
        let unanswered = self.tally.move_all(&[Stage::Asked], None, Stage::Unasked);
        if !is_drained {
            run.budget.spent += self.dearest_call * unanswered.len() as f64;
        }
        let is_open = |question: &&QuestionId| self.tally.stage(**question) == Some(Stage::Unasked);
        let lost =
            run.workers.lost_calls.get(&self.id).into_iter().flatten().filter(is_open).count();
        if lost > 0 && is_drained && !self.has_ask_queue {
            self.note_calls_in_flight(run, lost as u32);
        }
        if let Some(StopCause::NotAsked(count)) = &mut self.cause {
            *count = self.tally.waiting();
        }
        self.is_counted = true;
        self.phase = if self.has_ask_queue { Phase::Asking } else { Phase::Closing };
        match obstacle {
            Some(cause) => self.stop(run, cause),
            None => {
                self.collect(run, self.awaited.keys().copied().collect());
                self.advance(run)
            }
        }
    }

    pub fn marked(&mut self, run: &mut RunContext, reply: MarkedReply) {
        let cost =
            if is_unmetered(&reply) { self.dearest_call } else { self.member.cost(reply.usage) };
        self.was_tried |= self.tally.stage(QuestionId(reply.answer.id)) == Some(Stage::Asked);
        if !reply.is_given_up {
            self.end_wait(run, QuestionId(reply.answer.id));
        }
        if self.tally.record(reply) {
            self.spend(run, cost);
            self.last_mark_at = run.now;
            run.tell(ProgressEvent::Marked(self.id, self.tally.count(Stage::Marked)));
            self.advance(run);
        }
    }

    /// The other questions go on, and the model is left open when they are done.
    pub fn set_aside(&mut self, run: &mut RunContext, question: QuestionId, cause: StopCause) {
        if !matches!(self.tally.stage(question), Some(Stage::Asked | Stage::Stored)) {
            return;
        }
        if self.tally.count(Stage::SetAside) == 0 {
            run.tell(ProgressEvent::Waiting(Some(self.id), cause.clone()));
        }
        self.tally.set(question, Stage::SetAside);
        run.budget.spent += self.dearest_call;
        self.note_cause(cause);
        self.advance(run);
    }

    pub fn torn(&mut self, run: &mut RunContext, question: QuestionId) {
        let Some(stage @ (Stage::Asked | Stage::Stored)) = self.tally.stage(question) else {
            return;
        };
        self.torn_reports += 1;
        if self.torn_reports > run.terms.k + SPARE_TORN_REPORTS {
            self.stop(run, StopCause::RepliesUnreadable);
        } else if self.phase != Phase::Asking {
            self.set_aside(run, question, StopCause::Torn(question));
        } else if stage == Stage::Stored {
            self.tally.set(question, Stage::Torn);
            self.advance(run);
        } else {
            // Its money stays held: the report may be stale, and a call for it in flight.
            let task = self.task(run, question, true);
            run.actions.push(Action::Ask(self.id, vec![task]));
        }
    }

    /// Ends the model's run now, for `cause` unless it has a graver one.
    pub fn leave_open(&mut self, run: &mut RunContext, cause: Option<StopCause>) {
        cause.into_iter().for_each(|cause| self.note_cause(cause));
        // What is still out will never be counted, so it counts as spent.
        run.budget.spent += self.dearest_call * f64::from(self.tally.out());
        self.finish(run);
        run.actions.extend(self.cause.take().map(|cause| Action::LeaveOpen(self.id, cause)));
    }

    /// Takes whatever step the tally now allows.
    fn advance(&mut self, run: &mut RunContext) {
        self.rehold(run);
        if self.tally.count(Stage::Marked) == run.terms.k {
            return self.complete(run);
        }
        let is_settled = self.tally.out() == 0;
        let has_asked_all = self.phase == Phase::Asking && is_settled && self.tally.waiting() == 0;
        let Some(cause) = self.cause.clone() else {
            if let Some(cause) = self.out_of_tries.take_if(|_| has_asked_all) {
                self.stop(run, cause);
            }
            return;
        };
        match self.phase {
            Phase::Asking if has_asked_all => self.leave_open(run, None),
            Phase::Closing if is_settled && self.may_give_up(&cause, run.had_outage) => {
                self.phase = Phase::GivingUp;
                let gaps = self.tally.move_all(&[Stage::Unasked], None, Stage::Asked);
                self.rehold(run);
                run.tell(ProgressEvent::GivingUp(self.id, cause));
                run.actions.push(Action::GiveUp(self.id, gaps));
            }
            Phase::Closing if is_settled || blame(&cause) == Blame::Graders => {
                self.leave_open(run, None)
            }
            Phase::GivingUp if blame(&cause) > Blame::Model => self.leave_open(run, None),
            _ => {}
        }
    }

    fn may_give_up(&self, cause: &StopCause, had_outage: bool) -> bool {
        match (self.member.allow_errors, cause) {
            (AllowErrors::ByFlag, _) => blame(cause) == Blame::Model,
            (AllowErrors::ByPlan, StopCause::Provider(_) | StopCause::OutOfTries { .. }) => true,
            (AllowErrors::ByPlan, StopCause::Deadline) => self.was_tried && !had_outage,
            _ => false,
        }
    }

    fn complete(&mut self, run: &mut RunContext) {
        if let (Some((count, first)), AllowErrors::No) =
            (self.tally.given_up, self.member.allow_errors)
        {
            self.cause = Some(StopCause::GivenUpEarlier { count, first });
            return self.leave_open(run, None);
        }
        let tally = self.finish(run);
        if run.terms.seals {
            run.actions.push(Action::Seal(self.id, tally.into_marks()));
        }
    }

    fn finish(&mut self, run: &mut RunContext) -> Tally {
        run.workers.give_up_on_the_quiet(run.now, self.id);
        self.count_unnoted_losses(run);
        self.stop_asking(run);
        (self.phase, self.is_counted) = (Phase::Ended, true);
        let tally = std::mem::replace(&mut self.tally, Tally::new(0));
        self.rehold(run);
        tally
    }

    fn note_calls_in_flight(&mut self, run: &mut RunContext, calls: u32) {
        let after = self.cause.take().unwrap_or(StopCause::EarlierCalls).into();
        self.cause = Some(StopCause::CallsInFlight { calls, after });
        run.budget.spent += self.dearest_call * f64::from(calls);
    }

    fn note_cause(&mut self, cause: StopCause) {
        if self.cause.as_ref().is_none_or(|known| blame(&cause) > blame(known)) {
            self.cause = Some(cause);
        }
    }

    fn stop_asking(&mut self, run: &mut RunContext) {
        if std::mem::take(&mut self.has_ask_queue) {
            run.revision += 1;
            run.actions.push(Action::StopAsking(self.id, run.revision));
        }
    }

    fn rehold(&mut self, run: &mut RunContext) {
        let was = std::mem::replace(&mut self.held, self.tally.out());
        run.budget.rehold(self.dearest_call, was, self.held);
    }
}
