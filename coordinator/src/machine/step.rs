//! Hands each event to the models that it concerns, and shares the budget among them.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use exam_messages::queues::TaskQueue;
use exam_messages::{AskTask, MemberId, RoleEvent, StopCause};
use exam_transport::Depth;

use super::attendance::{Attendance, INSPECT_EVERY};
use super::budget::Budget;
use super::io::{Action, Event, Now, OpenMember, ProgressEvent, RunTerms};
use super::member::{ModelRun, Phase, RunContext};

const SWEEP_EVERY: Duration = Duration::from_secs(10);
/// After the deadline, marks are waited for only while they come this often.
const MARK_GRACE: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Machine {
    run: RunContext,
    /// The models that are being asked or marked.
    working: BTreeMap<MemberId, ModelRun>,
    /// How many models' stored replies are not in the budget yet.
    uncounted: usize,
    /// Models with room for more questions. They take turns, so that a budget is shared fairly.
    line: VecDeque<MemberId>,
    attendance: Attendance,
    is_overdue: bool,
    has_expired: bool,
    inspected_at: Duration,
    swept_at: Duration,
    /// When a mark last came, or a model began to wait for some.
    moved_at: Duration,
}

impl Machine {
    pub fn new(now: Now, terms: RunTerms, open: Vec<OpenMember>) -> Self {
        let (budget, count) = (Budget::new(terms.budget, terms.spent), open.len());
        let run = RunContext { terms, now: now.elapsed, budget, ..RunContext::default() };
        let start = |open: OpenMember| (open.id, ModelRun::new(open, count as u32, &run));
        let working = open.into_iter().map(start).collect();
        Self { working, uncounted: count, inspected_at: run.now, run, ..Self::default() }
    }

    pub fn needs_queues(&self) -> bool {
        !self.working.is_empty()
    }

    pub fn budget(&self) -> &Budget {
        &self.run.budget
    }

    pub fn step(&mut self, now: Now, event: Event) -> Vec<Action> {
        // Ticks cease only while the shell waits for the broker or the store.
        self.run.had_outage |= now.elapsed > self.run.now + INSPECT_EVERY;
        self.run.now = now.elapsed;
        self.check_clocks(now);
        match event {
            Event::Tick => self.tick(now.elapsed),
            Event::Role(event) => self.hear(event),
            Event::Worker(worker, work) => {
                self.run.workers.hear(now.elapsed, worker, work);
                self.each(|model, run| model.end_drain_if_due(run));
            }
            Event::Inspected(depths) => self.inspected(&depths),
            Event::Listed(member, listing) => {
                self.with(member, |model, run| model.listed(run, listing))
            }
            Event::Sealed(member, result) => match result {
                Ok(()) => self.run.tell(ProgressEvent::Sealed(member)),
                Err(StopCause::EpochEnded) => self.expire(),
                Err(cause) => self.run.actions.push(Action::LeaveOpen(member, cause)),
            },
        }
        self.release();
        std::mem::take(&mut self.run.actions)
    }

    fn check_clocks(&mut self, now: Now) {
        let RunTerms { deadline, epoch_end_ms, .. } = self.run.terms;
        if epoch_end_ms.is_some_and(|end| now.wall_ms >= end) {
            self.expire();
        }
        if !self.is_overdue && deadline.is_some_and(|deadline| now.elapsed >= deadline) {
            (self.is_overdue, self.moved_at) = (true, now.elapsed);
            // A model that waited for money, a worker or a grader did not fail.
            self.each(|model, run| match model.is_in_line {
                true => model.stop(run, run.budget.shortage()),
                false => model.stop(run, StopCause::Deadline),
            });
            self.stop_the_unattended(|_| Duration::ZERO);
        }
    }

    fn tick(&mut self, now: Duration) {
        let marks_have_ceased = self.is_overdue && now >= self.moved_at + MARK_GRACE;
        self.each(|model, run| match model.phase {
            Phase::Closing | Phase::GivingUp if marks_have_ceased => model.leave_open(run, None),
            _ => model.end_drain_if_due(run),
        });
        if now >= self.inspected_at + INSPECT_EVERY {
            self.inspected_at = now;
            let quiet =
                self.working.values().filter(|model| now >= model.last_mark_at + INSPECT_EVERY);
            let queues: BTreeSet<_> =
                quiet.filter_map(ModelRun::queue).chain([TaskQueue::Grade]).collect();
            self.run.actions.push(Action::Inspect(queues.into_iter().collect()));
        }
    }

    fn hear(&mut self, event: RoleEvent) {
        match event {
            RoleEvent::Marked(member, reply) => {
                self.moved_at = self.run.now;
                self.with(member, |model, run| model.marked(run, reply));
            }
            RoleEvent::Stopped(member, cause) => {
                self.with(member, |model, run| model.stop(run, cause))
            }
            RoleEvent::Billed(news) => {
                self.with(news.reply.member, |model, run| model.billed(run, news))
            }
            RoleEvent::Torn(reply) => {
                self.with(reply.member, |model, run| model.torn(run, reply.question))
            }
            RoleEvent::Unmarked(reply, cause) => {
                self.with(reply.member, |model, run| model.set_aside(run, reply.question, cause))
            }
            RoleEvent::Waiting(member, cause) => {
                if member.is_none_or(|member| self.working.contains_key(&member)) {
                    self.run.tell(ProgressEvent::Waiting(member, cause));
                }
            }
            RoleEvent::Checked(..) => {}
        }
    }

    fn inspected(&mut self, depths: &[(TaskQueue, Depth)]) {
        let now = self.run.now;
        if self.run.workers.forget_the_silent() {
            self.run.had_outage = true;
            self.each(|model, run| {
                model.count_unnoted_losses(run);
                model.stop_if_workers_keep_ending(run);
            });
        }
        for cause in self.attendance.observe(now, depths) {
            self.run.had_outage = true;
            self.run.tell(ProgressEvent::Waiting(None, cause));
        }
        self.stop_the_unattended(|model| model.member.pace.patience);

        // After a broker's outage, two coordinators can both be at work for a while, and the one that
        // gives way takes some marks with it.
        let graders_are_idle =
            depths.iter().any(|(queue, depth)| *queue == TaskQueue::Grade && depth.ready == 0);
        if graders_are_idle && now >= self.swept_at + SWEEP_EVERY {
            self.swept_at = now;
            let is_stalled = |model: &&ModelRun| {
                matches!(model.phase, Phase::Asking | Phase::Closing | Phase::GivingUp)
                    && model.tally.out() > 0
                    && now >= model.last_mark_at + SWEEP_EVERY
            };
            let stalled = self.working.values().filter(is_stalled);
            self.run.actions.extend(stalled.map(|model| Action::List(model.id)));
        }
    }

    fn stop_the_unattended(&mut self, patience: impl Fn(&ModelRun) -> Duration) {
        let attendance = std::mem::take(&mut self.attendance);
        self.each(|model, run| {
            let mut queues =
                [TaskQueue::Grade, model.queue().unwrap_or(TaskQueue::Ask(model.id))].into_iter();
            if let Some(cause) =
                queues.find_map(|queue| attendance.lapse(queue, run.now, patience(model)))
            {
                model.stop(run, cause);
            }
        });
        self.attendance = attendance;
    }

    fn expire(&mut self) {
        if !std::mem::replace(&mut self.has_expired, true) {
            self.each(|model, run| model.leave_open(run, Some(StopCause::EpochEnded)));
            self.run.actions.push(Action::Expire);
        }
    }

    /// Hands the workers as many questions as the windows and the budget allow.
    fn release(&mut self) {
        if self.uncounted > 0 && self.run.budget.limit.is_some() {
            return;
        }
        let mut batches = BTreeMap::<MemberId, Vec<AskTask>>::new();
        while let Some(&member) = self.line.front() {
            let budget = &self.run.budget;
            match self
                .working
                .get_mut(&member)
                .filter(|model| model.can_ask(model.window(budget) - 1))
            {
                None => {
                    self.line.pop_front();
                    self.working.entry(member).and_modify(|model| model.is_in_line = false);
                }
                Some(model) if budget.affords(model.dearest_call) => {
                    batches.entry(member).or_default().extend(model.ask_next(&mut self.run));
                    self.line.rotate_left(usize::from(model.dearest_call > 0.0));
                }
                Some(_) if budget.may_gain_room() => break,
                Some(_) => self.with(member, |model, run| model.stop(run, run.budget.shortage())),
            }
        }
        let asks = batches.into_iter().map(|(member, tasks)| Action::Ask(member, tasks));
        self.run.actions.extend(asks);
    }

    fn each(&mut self, change: impl Fn(&mut ModelRun, &mut RunContext)) {
        for member in self.working.keys().copied().collect::<Vec<_>>() {
            self.with(member, &change);
        }
    }

    /// Changes one model, and keeps the machine's own counts in step. News of a model that has
    /// ended changes nothing.
    fn with(&mut self, member: MemberId, change: impl FnOnce(&mut ModelRun, &mut RunContext)) {
        let Some(model) = self.working.get_mut(&member) else { return };
        let (was, was_counted) = (model.phase, model.is_counted);
        change(model, &mut self.run);
        self.uncounted -= usize::from(model.is_counted && !was_counted);
        if model.phase != was && matches!(model.phase, Phase::Closing | Phase::GivingUp) {
            self.moved_at = self.run.now;
        }
        // Topping up by half a window at a time keeps the publishes large.
        if model.can_ask(model.window(&self.run.budget) / 2)
            && !std::mem::replace(&mut model.is_in_line, true)
        {
            // A model that costs nothing does not wait behind one that lacks money.
            let place = if model.dearest_call > 0.0 { self.line.len() } else { 0 };
            self.line.insert(place, member);
        }
        if model.phase == Phase::Ended {
            self.working.remove(&member);
        }
    }
}
