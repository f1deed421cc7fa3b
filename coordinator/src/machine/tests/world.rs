//! The store, the broker, the providers, the workers and the graders, as their contracts have them.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use exam_format::{Answer, Digest, Outcome, Usage};
use exam_messages::queues::TaskQueue;
use exam_messages::*;
use exam_transport::Depth;
use fastrand::Rng;

use crate::machine::{Event, Listing, Marks};

pub const STEP: Duration = Duration::from_millis(500);
pub const REACTION_TIME: Duration = Duration::from_secs(4);
pub const TIMEOUT: Duration = Duration::from_secs(20);
/// At the simulated price, so many tokens cost 1.
pub const MAX_TOKENS: u32 = 1000;
const CALLS_AT_ONCE: usize = 2;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Habit {
    Answers,
    HidesUsage,
    /// Its credit runs out after so many calls.
    FailsAfter(u32),
    Hangs,
    /// Every third question fails after the model has written all that it may, and so do some others.
    FailsDearly,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum RawFile {
    Reply { serial: u32, tokens: u32, shows_usage: bool },
    GivenUp,
    Torn,
}

#[derive(Clone, Default)]
pub struct Announced {
    pub edition: Edition,
    pub asking: BTreeSet<MemberId>,
    pub is_giving_up: bool,
}

struct Call {
    reply: ReplyId,
    task: AskTask,
    ends_at: Duration,
    /// `None` if it will fail, and cost the most.
    result: Option<RawFile>,
    /// False once the broker has taken its task back, or the queue is gone.
    holds_task: bool,
}

#[derive(Default)]
struct Worker {
    id: u64,
    is_down: bool,
    frozen_from: Option<Duration>,
    obeys: Option<Announced>,
    /// Announcements on their way to it, in order.
    unheard: VecDeque<(Duration, Option<Announced>)>,
    has_stopped: BTreeSet<MemberId>,
    calls: Vec<Call>,
}

#[derive(Default)]
pub struct World {
    pub random: Rng,
    pub k: u32,
    pub habits: Vec<Habit>,
    pub now: Duration,
    pub clock_error_ms: i64,
    pub epoch_end_ms: Option<i64>,
    pub latency: (u64, u64),
    /// Whether queued messages may come late and twice.
    pub is_unruly: bool,
    pub files: BTreeMap<ReplyId, RawFile>,
    pub sealed: BTreeMap<MemberId, Marks>,
    pub calls_made: u32,
    /// How often a coordinator has made the queues.
    pub openings: u32,
    pub bills: BTreeMap<ReplyId, BillFile>,
    /// What the calls that left no reply really cost.
    wasted: f64,
    /// How many of them each question had.
    pub wasted_calls: BTreeMap<ReplyId, u32>,
    pub budget: Option<f64>,
    /// As without a budget, the store is not told of a question's first call.
    pub skips_first_notes: bool,
    pub graders_are_down: bool,
    /// The first worker is killed and started again after each so many milliseconds.
    pub crashes_every: Option<u128>,
    pub crashes_at: Option<Duration>,
    pub panics_on: Option<ReplyId>,
    pub services_back_at: Duration,
    pub announced: Option<Announced>,
    workers: Vec<Worker>,
    pub asks: Vec<AskTask>,
    pub give_ups: Vec<ReplyId>,
    grades: Vec<(Duration, ReplyId)>,
    reports: Vec<(Duration, RoleEvent)>,
    statuses: VecDeque<(Duration, Event)>,
}

impl RawFile {
    pub fn digest(self) -> Digest {
        let mut digest = [0; 32];
        if let Self::Reply { serial, .. } = self {
            digest[..4].copy_from_slice(&serial.to_le_bytes());
        }
        Digest(digest)
    }

    fn cost(self) -> f64 {
        match self {
            Self::Reply { tokens, .. } => f64::from(tokens) / f64::from(MAX_TOKENS),
            _ => 0.0,
        }
    }
}

pub fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

fn parts_of(task: AskTask) -> (ReplyId, usize) {
    let (reply, counted) = task.question().expect("the machine checks nothing");
    (reply, counted as usize)
}

impl Call {
    fn cost(&self) -> f64 {
        self.result.map_or(1.0, RawFile::cost)
    }
}

impl World {
    pub fn new(random: Rng, k: u32, habits: &[Habit], workers: usize) -> Self {
        let workers = (0..workers as u64).map(|id| Worker { id, ..Worker::default() }).collect();
        Self { random, k, habits: habits.into(), workers, latency: (1, 12), ..Self::default() }
    }

    pub fn services_are_away(&self) -> bool {
        self.now < self.services_back_at
    }

    /// What every call has cost, and what those in flight will.
    pub fn spend(&self) -> f64 {
        let stored = self.files.values().map(|file| file.cost());
        stored.chain(self.calls().map(Call::cost)).sum::<f64>() + self.wasted
    }

    fn waste(&mut self, call: &Call) {
        self.wasted += call.cost();
        *self.wasted_calls.entry(call.reply).or_default() += 1;
    }

    fn calls(&self) -> impl Iterator<Item = &Call> {
        self.workers.iter().flat_map(|worker| &worker.calls)
    }

    pub fn list(&self, member: MemberId) -> Listing {
        let stored = self.files.keys().filter(|reply| reply.member == member);
        let bills = self.bills.iter().filter(|(reply, _)| reply.member == member);
        Listing {
            stored: stored.map(|reply| reply.question).collect(),
            bills: bills.map(|(reply, file)| (reply.question, file.clone())).collect(),
        }
    }

    pub fn depth(&self, queue: TaskQueue) -> Depth {
        let serves = |worker: &&Worker| match (queue, &worker.obeys) {
            (TaskQueue::Ask(member), Some(obeys)) => {
                obeys.asking.contains(&member) && !worker.has_stopped.contains(&member)
            }
            (_, obeys) => obeys.as_ref().is_some_and(|obeys| obeys.is_giving_up),
        };
        match queue {
            TaskQueue::Grade if self.graders_are_down => {
                Depth { ready: self.grades.len() as u32, consumers: 0 }
            }
            TaskQueue::Grade => Depth { ready: 0, consumers: 1 },
            _ => Depth { ready: 0, consumers: self.workers.iter().filter(serves).count() as u32 },
        }
    }

    pub fn announce(&mut self, announced: Option<Announced>) {
        for worker in self.workers.iter_mut().filter(|worker| !worker.is_down) {
            worker.unheard.push_back((self.now + STEP * self.random.u32(..4), announced.clone()));
        }
        self.announced = announced;
    }

    pub fn delete_queues(&mut self, of: Option<MemberId>) {
        let is_deleted = |reply: ReplyId| of.is_none_or(|member| member == reply.member);
        self.asks.retain(|task| !is_deleted(parts_of(*task).0));
        let calls = self.workers.iter_mut().flat_map(|worker| &mut worker.calls);
        calls.for_each(|call| call.holds_task &= !is_deleted(call.reply));
        if of.is_none() {
            (self.give_ups, self.grades, self.reports, self.statuses) = Default::default();
        }
    }

    fn arrivals(&mut self) -> Vec<Duration> {
        let copies = 1 + usize::from(self.is_unruly && self.random.u8(..6) == 0);
        let is_late = |random: &mut Rng| self.is_unruly && random.u8(..10) == 0;
        (0..copies)
            .map(|_| {
                self.now
                    + seconds(if is_late(&mut self.random) { self.random.u64(..20) } else { 0 })
            })
            .collect()
    }

    pub fn grade(&mut self, reply: ReplyId) {
        let arrivals = self.arrivals();
        self.grades.extend(arrivals.into_iter().map(|at| (at, reply)));
    }

    fn report(&mut self, event: RoleEvent) {
        let arrivals = self.arrivals();
        self.reports.extend(arrivals.into_iter().map(|at| (at, event.clone())));
    }

    /// What has reached the coordinator by now.
    pub fn take_events(&mut self) -> Vec<Event> {
        let now = self.now;
        let statuses = std::iter::from_fn(|| self.statuses.pop_front_if(|(at, _)| *at <= now));
        let mut events: Vec<_> = statuses.map(|(_, event)| event).chain([Event::Tick]).collect();
        events.extend(
            self.reports.extract_if(.., |(at, _)| *at <= now).map(|(_, event)| Event::Role(event)),
        );
        events
    }

    pub fn step(&mut self) {
        self.now += STEP;
        if self.crashes_every.is_some_and(|millis| self.now.as_millis().is_multiple_of(millis))
            || self.crashes_at == Some(self.now)
        {
            (0..2).for_each(|_| self.kill_or_start_worker(0));
        }
        if self.services_are_away() {
            return;
        }
        for index in 0..self.workers.len() {
            let Worker { is_down, frozen_from, .. } = self.workers[index];
            if !is_down && frozen_from.is_none_or(|from| self.now < from) {
                self.step_worker(index);
            }
        }
        let is_due = |(at, _): &mut (Duration, _)| *at <= self.now && !self.graders_are_down;
        for (_, reply) in self.grades.extract_if(.., is_due).collect::<Vec<_>>() {
            self.report(self.mark(reply));
        }
        assert!(
            self.budget.is_none_or(|budget| self.spend() <= budget + 1e-9),
            "the budget is passed"
        );
    }

    fn mark(&self, reply: ReplyId) -> RoleEvent {
        let file = self.files.get(&reply).copied().unwrap_or(RawFile::Torn);
        let (outcome, output) = match file {
            RawFile::Torn => return RoleEvent::Torn(reply),
            _ if self.panics_on == Some(reply) => {
                return RoleEvent::Unmarked(reply, StopCause::MarkerPanicked(reply.question));
            }
            RawFile::GivenUp => (Outcome::Error, 0),
            RawFile::Reply { tokens, shows_usage, .. } => {
                (Outcome::Correct, if shows_usage { tokens.into() } else { 0 })
            }
        };
        let answer = Answer {
            answer: String::new(),
            id: reply.question.0,
            outcome,
            raw_digest: file.digest(),
        };
        let usage = Usage { output, ..Usage::default() };
        RoleEvent::Marked(
            reply.member,
            MarkedReply {
                answer,
                usage,
                names_its_model: false,
                is_given_up: file == RawFile::GivenUp,
            },
        )
    }

    fn step_worker(&mut self, index: usize) {
        let (now, worker) = (self.now, &mut self.workers[index]);
        while let Some((_, heard)) = worker.unheard.pop_front_if(|(at, _)| *at <= now) {
            let generation = |it: &Option<Announced>| it.as_ref().map(|it| it.edition.generation);
            if generation(&heard) != generation(&worker.obeys) {
                worker.has_stopped.clear();
            }
            worker.obeys = heard;
        }
        for call in worker.calls.extract_if(.., |call| call.ends_at <= now).collect::<Vec<_>>() {
            let bills = self.bills.get_mut(&call.reply).unwrap();
            bills.is_calling = false;
            match call.result {
                Some(file) => {
                    assert_eq!(
                        self.files.insert(call.reply, file),
                        None,
                        "a paid reply is dropped"
                    );
                    self.grade(call.reply);
                }
                None => {
                    bills.bills.push(Bill::Failed(None));
                    self.waste(&call);
                    match self.habits[call.reply.member.index()] {
                        Habit::Hangs => {
                            self.stop(index, call.task, FailureKind::Passing, call.holds_task)
                        }
                        _ => self.report_bills(call.reply),
                    }
                }
            }
        }
        self.take_tasks(index);

        let worker = &self.workers[index];
        let mut work = WorkInHand {
            obeys: worker.obeys.as_ref().map(|it| it.edition),
            ..WorkInHand::default()
        };
        for Call { reply, .. } in &worker.calls {
            work.calls.entry(reply.member).or_default().insert(reply.question);
            if !self.bills[reply].is_calling {
                *work.unnoted.entry(reply.member).or_default() += 1;
            }
        }
        let status = Event::Worker(
            WorkerId(worker.id),
            Some(work).filter(|work| *work != WorkInHand::default()),
        );
        self.statuses.push_back((now + STEP * self.random.u32(..4), status));
    }

    fn report_bills(&mut self, reply: ReplyId) {
        let bills = self.bills[&reply].bills.clone();
        self.report(RoleEvent::Billed(NewBills {
            reply,
            bills,
            is_stored: false,
            last_fault: None,
        }));
    }

    fn stop(&mut self, index: usize, task: AskTask, kind: FailureKind, hands_back: bool) {
        let reply = parts_of(task).0;
        self.asks.extend(hands_back.then_some(task));
        if hands_back && self.workers[index].has_stopped.insert(reply.member) {
            self.report(RoleEvent::Stopped(
                reply.member,
                ProviderFault { kind, status: None, advice: String::new(), server_text: None }
                    .into(),
            ));
        }
    }

    fn take_tasks(&mut self, index: usize) {
        let Some(obeys) = self.workers[index].obeys.clone() else { return };
        // On purpose, this does not wait for calls in flight: the machine must have done that.
        for reply in
            if obeys.is_giving_up { std::mem::take(&mut self.give_ups) } else { Vec::new() }
        {
            self.files.entry(reply).or_insert(RawFile::GivenUp);
            self.grade(reply);
        }
        for task in std::mem::take(&mut self.asks) {
            let ((reply, counted), worker) = (parts_of(task), &self.workers[index]);
            let own_calls =
                worker.calls.iter().filter(|call| call.reply.member == reply.member).count();
            let is_served =
                obeys.asking.contains(&reply.member) && !worker.has_stopped.contains(&reply.member);
            if !is_served
                || own_calls >= CALLS_AT_ONCE
                || self.calls().any(|call| call.reply == reply)
            {
                self.asks.push(task);
                continue;
            }
            if matches!(task, AskTask::ReaskTorn(..))
                && self.files.get(&reply) == Some(&RawFile::Torn)
            {
                self.files.remove(&reply);
            }
            if self.files.contains_key(&reply) {
                self.grade(reply);
                continue;
            }
            let file = self.bills.entry(reply).or_default();
            file.bills = std::mem::take(file).into_settled();
            if file.bills.len() > counted {
                self.report_bills(reply);
            } else {
                file.bills.resize(counted, Bill::Lost);
                self.call(index, task);
            }
        }
    }

    fn call(&mut self, index: usize, task: AskTask) {
        let reply = parts_of(task).0;
        let habit = &mut self.habits[reply.member.index()];
        match habit {
            Habit::FailsAfter(0) => return self.stop(index, task, FailureKind::NoCredit, true),
            Habit::FailsAfter(left) => *left -= 1,
            _ => {}
        }
        self.calls_made += 1;
        self.bills.get_mut(&reply).unwrap().is_calling =
            !self.skips_first_notes || self.wasted_calls.contains_key(&reply);
        let tokens = if self.random.bool() { MAX_TOKENS } else { self.random.u32(1..MAX_TOKENS) };
        let file = RawFile::Reply {
            serial: self.calls_made,
            tokens,
            shows_usage: *habit != Habit::HidesUsage,
        };
        let (latency, result) = match habit {
            Habit::Hangs => (TIMEOUT, None),
            Habit::FailsDearly
                if reply.question.0.is_multiple_of(3) || self.random.u8(..4) == 0 =>
            {
                (STEP, None)
            }
            _ => (seconds(self.random.u64(self.latency.0..=self.latency.1)), Some(file)),
        };
        self.workers[index].calls.push(Call {
            reply,
            task,
            ends_at: self.now + latency,
            result,
            holds_task: true,
        });
    }

    /// The broker gives out again the tasks that this worker holds.
    fn requeue(&mut self, index: usize) {
        let held = self.workers[index]
            .calls
            .iter_mut()
            .filter_map(|call| std::mem::take(&mut call.holds_task).then_some(call.task));
        self.asks.extend(held);
    }

    pub fn kill_or_start_worker(&mut self, index: usize) {
        self.requeue(index);
        std::mem::take(&mut self.workers[index].calls).iter().for_each(|call| self.waste(call));
        let is_down = !self.workers[index].is_down;
        let unheard = (!is_down).then(|| (self.now, self.announced.clone())).into_iter().collect();
        self.workers[index] =
            Worker { id: self.random.u64(..), is_down, unheard, ..Worker::default() };
    }

    /// It keeps its tasks and its calls, and says nothing.
    pub fn freeze_worker_at(&mut self, index: usize, at: Duration) {
        self.workers[index].frozen_from = Some(at);
    }

    pub fn inflict_a_fault(&mut self) {
        let worker = self.random.usize(..self.workers.len());
        match self.random.u8(..8) {
            0 | 1 => self.kill_or_start_worker(worker),
            2 => self.graders_are_down ^= true,
            3 => self.clock_error_ms = self.random.i64(-5_000_000..5_000_000),
            4 => {
                self.services_back_at =
                    self.now + seconds(self.random.choice([2, 8, 600]).unwrap());
                (0..self.workers.len()).for_each(|index| self.requeue(index));
            }
            // Another coordinator takes the reports, and gives way.
            5 => self.reports.clear(),
            6 => {
                self.panics_on = self.random.choice(self.files.keys().copied().collect::<Vec<_>>())
            }
            _ => self.asks.extend(self.random.choice(self.asks.clone())),
        }
    }

    /// Workers go on for a while, and a power cut may tear a reply that no B names yet.
    pub fn between_commands(&mut self) {
        self.services_back_at = self.now;
        (0..self.random.u8(..8)).for_each(|_| self.step());
        let unsealed =
            self.files.iter_mut().filter(|(reply, _)| !self.sealed.contains_key(&reply.member));
        for (_, file) in unsealed.filter(|_| self.random.u8(..20) == 0) {
            *file = RawFile::Torn;
        }
    }

    pub fn mend_everything(&mut self) {
        self.habits.fill(Habit::Answers);
        (self.graders_are_down, self.panics_on, self.epoch_end_ms) = Default::default();
        for index in 0..self.workers.len() {
            if self.workers[index].is_down {
                self.kill_or_start_worker(index);
            }
        }
    }
}
