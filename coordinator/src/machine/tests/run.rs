//! One command: the machine in a shell like the real one, with every rule checked as it acts.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use exam_format::{Api, Model, Price, Settings};
use exam_messages::{
    AskTask, Bill, Edition, Limits, MemberId, Pace, QuestionId, ReplyId, StopCause,
};
use exam_plan::{AllowErrors, PanelMember};

use super::world::{Announced, Habit, MAX_TOKENS, REACTION_TIME, RawFile, TIMEOUT, World, seconds};
use crate::machine::{Action, Event, Machine, Marks, Now, OpenMember, ProgressEvent, RunTerms};
use crate::watchdog::{has_stalled, has_waited_too_long};

pub const PATIENCE: Duration = Duration::from_secs(15);
pub const TRIES: u32 = 3;

#[derive(Debug, Clone, Copy)]
pub struct Command {
    pub asks: bool,
    pub seals: bool,
    pub allow_errors: AllowErrors,
    pub deadline: Option<Duration>,
    pub budget: Option<f64>,
    pub tries: u32,
    /// The chance of a fault in each half second.
    pub fault_rate: f64,
}

impl Command {
    pub const PLAIN: Self = Self {
        asks: true,
        seals: true,
        allow_errors: AllowErrors::No,
        deadline: None,
        budget: None,
        tries: TRIES,
        fault_rate: 0.0,
    };
}

#[derive(Debug, Default, PartialEq)]
pub enum Ending {
    #[default]
    Finished,
    Killed,
    /// By the watchdog.
    Overdue,
}

#[derive(Debug, Default)]
pub struct Outcome {
    pub ending: Ending,
    pub left_open: BTreeMap<MemberId, StopCause>,
    pub gave_up: bool,
}

struct Run<'a> {
    world: &'a mut World,
    command: &'a Command,
    started: Duration,
    progressed_at: Duration,
    seals: Vec<(Duration, MemberId, Marks)>,
    asked_once: BTreeSet<(ReplyId, u32)>,
    outcome: Outcome,
}

pub fn run(world: &mut World, command: &Command) -> Outcome {
    (world.budget, world.is_unruly) = (command.budget, command.fault_rate > 0.0);
    let (started, progressed_at, seals, outcome) =
        (world.now, Duration::ZERO, Vec::new(), Outcome::default());
    let mut run =
        Run { world, command, started, progressed_at, seals, asked_once: BTreeSet::new(), outcome };
    run.outcome.ending = run.drive();
    let most_tries = command.tries + run.world.openings - 1;
    assert!(run.world.wasted_calls.values().all(|calls| *calls <= most_tries), "it pays too often");
    if run.outcome.ending == Ending::Finished {
        run.world.announce(None);
        run.world.delete_queues(None);
    }
    run.outcome
}

impl Run<'_> {
    fn drive(&mut self) -> Ending {
        let (mut machine, mut answered_at) = (self.open(), Duration::ZERO);
        while machine.needs_queues() || !self.seals.is_empty() {
            self.world.step();
            let (now, deadline) = (self.now().elapsed, self.command.deadline);
            assert!(now < seconds(3000), "the run does not end");
            assert!(
                deadline.is_none_or(|deadline| now < deadline + seconds(45)),
                "the deadline is long past"
            );
            // Then the run must end by itself, and not because a later fault kills it.
            if now < seconds(40) && self.world.random.f64() < self.command.fault_rate {
                match self.world.random.u8(..12) {
                    0 => return Ending::Killed,
                    // The broker loses the queues.
                    1 if !self.world.services_are_away() => machine = self.open(),
                    _ => self.world.inflict_a_fault(),
                }
            }
            let is_past_deadline = deadline.is_some_and(|deadline| now >= deadline);
            if has_waited_too_long(now - answered_at, PATIENCE, is_past_deadline)
                || has_stalled(now, deadline, self.progressed_at)
            {
                return Ending::Overdue;
            }
            if self.world.services_are_away() {
                continue;
            }
            answered_at = now;
            let sealed: Vec<_> = self.seals.extract_if(.., |(at, ..)| *at <= now).collect();
            let mut events: VecDeque<_> =
                sealed.into_iter().map(|(_, member, marks)| self.seal(member, marks)).collect();
            events.extend(self.world.take_events());
            while let Some(event) = events.pop_front() {
                for action in machine.step(self.now(), event) {
                    self.perform(action).into_iter().for_each(|answer| events.push_front(answer));
                }
            }
        }
        Ending::Finished
    }

    fn now(&self) -> Now {
        Now {
            elapsed: self.world.now - self.started,
            wall_ms: self.world.now.as_millis() as i64 + self.world.clock_error_ms,
        }
    }

    fn member(&self) -> PanelMember {
        let settings = Settings { max_tokens: Some(MAX_TOKENS), ..Settings::default() };
        let limits = Limits { concurrency: Some(1), ..Limits::default() };
        PanelMember {
            model: Model {
                label: String::new(),
                provider: String::new(),
                api: Api::OpenaiChat,
                id: String::new(),
                settings,
            },
            limit_is_default: false,
            pace: Pace { model: limits, endpoint: limits, timeout: TIMEOUT, patience: PATIENCE },
            tries: self.command.tries,
            price: Some(Price {
                input: 0.0,
                output: 1e6 / f64::from(MAX_TOKENS),
                ..Price::default()
            }),
            allow_errors: self.command.allow_errors,
            expect_tokens: None,
            expect_time: None,
        }
    }

    fn open(&mut self) -> Machine {
        let (member, Command { asks, seals, deadline, budget, .. }) =
            (self.member(), *self.command);
        let resumes = self.world.now > Duration::ZERO;
        self.seals.clear();
        self.outcome.left_open.clear();
        let world = &mut *self.world;
        let open = (0..world.habits.len() as u32)
            .map(MemberId)
            .filter(|id| !world.sealed.contains_key(id));
        let obstacle = (!asks).then_some(StopCause::NotAsked(world.k));
        let open: Vec<_> = open
            .map(|id| OpenMember {
                id,
                member: member.clone(),
                obstacle: obstacle.clone(),
                dearest_check: 0.0,
            })
            .collect();
        let edition = Edition { generation: world.random.u32(..), revision: 0 };
        world.delete_queues(None);
        let asking = open.iter().filter(|_| asks).map(|open| open.id).collect();
        world.announce(Some(Announced { edition, asking, is_giving_up: false }));
        world.openings += 1;
        let of_sealed =
            world.bills.iter().filter(|(reply, _)| world.sealed.contains_key(&reply.member));
        let bills = of_sealed.flat_map(|(_, file)| file.clone().into_settled());
        let replies = world.sealed.values().map(|it| member.cost_of_all(it.usage, it.unmetered, 0));
        let terms = RunTerms {
            is_proctored: false,
            k: world.k,
            longest_prompt: 0,
            seals,
            deadline,
            epoch_end_ms: world.epoch_end_ms,
            budget,
            spent: bills.map(|bill| member.cost_of_bill(bill, 0)).chain(replies).sum(),
            generation: edition.generation,
            reaction_time: REACTION_TIME,
            resumes,
        };
        Machine::new(self.now(), terms, open)
    }

    fn perform(&mut self, action: Action) -> Option<Event> {
        let (now, world) = (self.now().elapsed, &mut *self.world);
        if let Action::List(_)
        | Action::LeaveOpen(..)
        | Action::Tell(ProgressEvent::Marked(..) | ProgressEvent::Sealed(_)) = action
        {
            self.progressed_at = now;
        }
        match action {
            Action::Ask(_, tasks) => {
                assert!(
                    self.command.asks
                        && self.command.deadline.is_none_or(|deadline| now < deadline),
                    "it asks when it may not"
                );
                for task in &tasks {
                    if let AskTask::AskOnce { reply, generation, .. } = task {
                        assert!(self.asked_once.insert((*reply, *generation)), "once is twice");
                    }
                }
                world.asks.extend(tasks);
            }
            Action::Grade(member, questions) => {
                questions.into_iter().for_each(|question| world.grade(ReplyId { member, question }))
            }
            Action::GiveUp(member, questions) => {
                let Command { allow_errors, asks, .. } = *self.command;
                assert!(
                    allow_errors == AllowErrors::ByFlag
                        || allow_errors == AllowErrors::ByPlan && asks,
                    "it gives up unbidden"
                );
                self.outcome.gave_up = true;
                world
                    .give_ups
                    .extend(questions.into_iter().map(|question| ReplyId { member, question }));
                world.announce(
                    world.announced.clone().map(|it| Announced { is_giving_up: true, ..it }),
                );
            }
            Action::StopAsking(member, revision) => {
                let mut announced = world.announced.clone().unwrap();
                announced.asking.remove(&member);
                announced.edition.revision = revision;
                world.announce(Some(announced));
                world.delete_queues(Some(member));
            }
            Action::Inspect(queues) => {
                return Some(Event::Inspected(
                    queues.into_iter().map(|queue| (queue, world.depth(queue))).collect(),
                ));
            }
            Action::List(member) => return Some(Event::Listed(member, world.list(member))),
            Action::KeepBills(member, file) => {
                world.bills.insert(ReplyId { member, question: QuestionId::NONE }, file);
            }
            Action::Seal(member, marks) => {
                self.seals.push((now + seconds(world.random.u64(..4)), member, marks))
            }
            Action::LeaveOpen(member, cause) => {
                if let StopCause::Budget { budget, spent } = cause {
                    self.check_stop_for_budget(budget, spent);
                }
                assert_eq!(self.outcome.left_open.insert(member, cause), None);
            }
            Action::Tell(ProgressEvent::GivingUp(_, cause)) => {
                let is_the_models = matches!(
                    cause,
                    StopCause::Provider(_)
                        | StopCause::Deadline
                        | StopCause::NotAsked(_)
                        | StopCause::OutOfTries { .. }
                ) || matches!(cause, StopCause::KeepsGettingLost { .. })
                    && self.command.allow_errors == AllowErrors::ByFlag;
                assert!(is_the_models, "{cause:?} is charged to the model");
            }
            Action::Tell(_) | Action::Expire => {}
        }
        None
    }

    /// What cannot be counted exactly is rightly taken to have cost the most.
    fn check_stop_for_budget(&self, budget: f64, spent: f64) {
        let world = &self.world;
        assert!(spent + 1.0 > budget - 1e-9 || self.command.deadline.is_some());
        let hides = |file: &RawFile| {
            matches!(file, RawFile::Reply { shows_usage: false, .. } | RawFile::Torn)
        };
        let is_exact =
            !world.is_unruly
                && !world.files.values().any(hides)
                && world.bills.values().all(|it| !it.clone().into_settled().contains(&Bill::Lost))
                && !world.habits.contains(&Habit::HidesUsage)
                && self.outcome.left_open.values().all(|cause| {
                    matches!(cause, StopCause::Provider(_) | StopCause::Budget { .. })
                })
                && self.command.deadline.is_none()
                && world.panics_on.is_none()
                && !world.graders_are_down;
        assert!(
            !is_exact || spent <= world.spend() + 1e-9,
            "money that is free is counted as spent"
        );
    }

    fn seal(&mut self, member: MemberId, marks: Marks) -> Event {
        let world = &mut *self.world;
        if world.is_unruly && world.random.u8(..10) == 0 {
            return Event::Sealed(member, Err(StopCause::Binder(String::new())));
        }
        let files: Vec<_> =
            world.files.iter().filter(|(reply, _)| reply.member == member).collect();
        let on_sheet: Vec<_> =
            marks.answers.iter().map(|answer| (answer.id, answer.raw_digest)).collect();
        let in_store: Vec<_> =
            files.iter().map(|(reply, file)| (reply.question.0, file.digest())).collect();
        assert_eq!(
            (on_sheet.len() as u32, &on_sheet),
            (world.k, &in_store),
            "the sheet is not of the stored replies"
        );
        let has_gaps = files.iter().any(|(_, file)| **file == RawFile::GivenUp);
        assert!(
            self.command.seals && (!has_gaps || self.command.allow_errors != AllowErrors::No),
            "it seals unbidden"
        );
        world.sealed.insert(member, marks);
        Event::Sealed(member, Ok(()))
    }
}
