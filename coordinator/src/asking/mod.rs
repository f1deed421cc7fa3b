//! Sees the open models through: releases their questions, gathers the marks, and seals each model
//! as soon as it is done.

mod setbacks;

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use anyhow::Result;
use exam_format::{Answer, Outcome, Usage};
use exam_messages::{Announcement, AskTask, PaperRef, RoleEvent, RoleReport};
use prometheus::{IntGaugeVec, register_int_gauge_vec};
use tokio::task::JoinSet;
use tokio::time::Instant;

use crate::budget::Budget;
use crate::dispatch::{Dispatch, Heard};
use crate::opening::OpenSitting;
use crate::sitting::Epoch;
use crate::status::stored_replies;
use crate::tally::Tally;
use crate::{Coordinator, PanelMember, ProgressEvent, now_ms};

/// About how many tasks the queues hold for a whole panel. The rest wait here, where they cost less.
const TASKS_OUT: u32 = 200_000;

const SWEEP_EVERY: Duration = Duration::from_secs(10);

static BACKLOG: LazyLock<IntGaugeVec> = LazyLock::new(|| {
    register_int_gauge_vec!(
        "exam_backlog_questions",
        "Questions of an open model that have no mark yet.",
        &["model"]
    )
    .expect("registered once")
});

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Asking,
    /// Its gaps are being written as errors and marked.
    GivingUp,
    Stopped,
    /// Every question has its mark.
    Marked,
}

struct Lane {
    tally: Tally,
    phase: Phase,
    /// How many questions may be out at once.
    window: u32,
    /// What the purse holds for each question that is out.
    dearest_call: f64,
    in_line: bool,
    regrades: u32,
    /// How many marks it had at the last sweep.
    swept_at: u32,
}

enum Finished {
    Sealing(u32, Result<()>),
    GivingUp(u32, Result<Vec<u32>>),
}

struct Asking<'a> {
    coordinator: &'a Arc<Coordinator>,
    opened: &'a Arc<OpenSitting>,
    dispatch: Dispatch,
    lanes: BTreeMap<u32, Lane>,
    /// Lanes with room for more questions. They take turns, so that a budget is shared fairly.
    line: VecDeque<u32>,
    /// Lanes that are asking or giving up.
    active: usize,
    purse: Budget,
    jobs: JoinSet<Finished>,
}

pub async fn drive(
    coordinator: &Arc<Coordinator>,
    opened: &Arc<OpenSitting>,
    open: &[usize],
    spent: f64,
) -> Result<()> {
    let Coordinator { resolved, step, queue, binder, .. } = &**coordinator;
    let epoch_end = binder.epoch_end_ms(opened.a.time_ms);
    let deadline = coordinator
        .deadline()
        .map(|at| now_ms() + at.saturating_duration_since(Instant::now()).as_millis() as i64);
    let lanes = open
        .iter()
        .map(|&member| coordinator.lane(member as u32, &resolved.members[member], step.asks()));
    let announcement = Announcement {
        paper: Some(PaperRef { digest: opened.paper_digest, nonce: opened.a.nonce }),
        ask_until_ms: epoch_end.into_iter().chain(deadline).min(),
        ..coordinator.announcement(&opened.stored.request.sitting_id, lanes.collect())
    };
    let mut asking = Asking {
        coordinator,
        opened,
        // Before the store is listed: a reply stored after that is announced in these queues.
        dispatch: Dispatch::open(queue, announcement).await?,
        lanes: BTreeMap::new(),
        line: VecDeque::new(),
        active: open.len(),
        purse: Budget::new(resolved.budget, spent),
        jobs: JoinSet::new(),
    };
    for &member in open {
        asking.admit(member as u32, open.len() as u32).await?;
    }
    asking.run(epoch_end).await?;

    // A broker takes a while over deleting queues, and the last seals need none of them.
    let Asking { dispatch, mut jobs, .. } = asking;
    let last_seals = async {
        while let Some(finished) = jobs.join_next().await {
            if let Finished::Sealing(index, result) = finished? {
                coordinator.sealing_ended(index as usize, result).await?;
            }
        }
        Ok(())
    };
    let (closed, sealed) = tokio::join!(dispatch.close(), last_seals);
    sealed.and(closed)
}

impl Asking<'_> {
    async fn admit(&mut self, index: u32, lanes: u32) -> Result<()> {
        let Coordinator { resolved, paths, store, queue, step, .. } = &**self.coordinator;
        let member = &resolved.members[index as usize];
        store.delete(&paths.cause(&member.model.label)).await?;
        let stored =
            stored_replies(store, &paths.folder(&member.model.label), resolved.k()).await?;
        let mut tally = Tally::new(resolved.k(), &stored);
        if !stored.is_empty() && !queue.is_in_process() {
            tally.start_from_the_end();
        }
        let dearest_call = member.dearest_call(self.opened.longest_prompt);
        self.purse.hold(dearest_call * f64::from(tally.out));
        BACKLOG.with_label_values(&[&member.model.label]).set(resolved.k().into());
        (self.coordinator.on_event)(ProgressEvent::Marked { member: index as usize, marked: 0 });
        let missing = resolved.k() - tally.out;
        let window = window(member, lanes, resolved.budget.is_some());
        self.lanes.insert(
            index,
            Lane {
                tally,
                phase: Phase::Asking,
                window,
                dearest_call,
                in_line: false,
                regrades: 0,
                swept_at: 0,
            },
        );
        self.dispatch.grade(index, stored).await?;
        if missing > 0 && !step.asks() {
            return self
                .give_up_or_stop(index, format!("{missing} questions have not been asked yet"))
                .await;
        }
        // Else the rest of the sheet would come from another server, at the vendor's prices.
        let provider = &member.model.provider;
        let lacks_address = self.opened.stored.addressed.contains(provider)
            && !resolved.addressed.contains(provider);
        if missing > 0 && lacks_address && queue.is_in_process() {
            let cause = format!(
                "the sitting began with its own address for {provider}: give --endpoint or the plan again"
            );
            return self.stop(index, cause).await;
        }
        self.join_line(index);
        Ok(())
    }

    async fn run(&mut self, epoch_end_ms: Option<i64>) -> Result<()> {
        let coordinator = self.coordinator;
        let deadline = coordinator.deadline_passed();
        tokio::pin!(deadline);
        let (mut overdue, mut swept) = (false, Instant::now());
        loop {
            self.release().await?;
            if self.active == 0 {
                return Ok(());
            }
            tokio::select! {
                biased;
                Some(finished) = self.jobs.join_next() => self.finished(finished?).await?,
                () = &mut deadline, if !overdue => {
                    overdue = true;
                    for index in self.lanes_in(Phase::Asking) {
                        self.give_up_or_stop(index, "the deadline has passed".into()).await?;
                    }
                }
                heard = self.dispatch.next() => match heard? {
                    Heard::RoleReport(report) => self.hear(report).await?,
                    Heard::Dead { lane, id, cause } => {
                        let matters = |lane: &mut Lane| id.is_some_and(|id| lane.tally.is_unmarked(id));
                        if self.lanes.get_mut(&lane).is_some_and(matters) {
                            self.stop(lane, cause).await?;
                        }
                    }
                    Heard::Round => {
                        self.dispatch.inspect().await?.into_iter().for_each(|note| coordinator.note(note));
                        if swept.elapsed() >= SWEEP_EVERY {
                            self.sweep().await?;
                            swept = Instant::now();
                        }
                        if epoch_end_ms.is_some_and(|end| now_ms() >= end) {
                            self.expire().await?;
                        }
                    }
                },
            }
        }
    }

    fn join_line(&mut self, index: u32) {
        let lane = self.lane(index);
        // Topping up by half a window at a time keeps the publishes large.
        if !lane.in_line && lane.tally.has_waiting() && lane.tally.out <= lane.window / 2 {
            lane.in_line = true;
            self.line.push_back(index);
        }
    }

    /// Hands the workers as many questions as the windows and the budget allow.
    async fn release(&mut self) -> Result<()> {
        let mut batches = BTreeMap::<u32, Vec<AskTask>>::new();
        while let Some(&index) = self.line.front() {
            let lane = self.lanes.get_mut(&index).expect("only open lanes join the line");
            if lane.phase != Phase::Asking
                || lane.tally.out >= lane.window
                || !lane.tally.has_waiting()
            {
                lane.in_line = false;
                self.line.pop_front();
            } else if self.purse.affords(lane.dearest_call) {
                self.purse.hold(lane.dearest_call);
                batches
                    .entry(index)
                    .or_default()
                    .extend(lane.tally.send_next().map(|id| AskTask::Ask { lane: index, id }));
                self.line.rotate_left(1);
            } else if self
                .lanes
                .values()
                .any(|lane| lane.phase == Phase::Asking && lane.tally.out > 0)
            {
                // Replies cost less than is held for them, so each one may make room.
                break;
            } else {
                let Budget { spent, budget, .. } = self.purse;
                let budget = budget.unwrap_or_default();
                let cause = format!(
                    "another reply could pass the budget of {budget}, of which {spent:.4} is spent: raise --budget"
                );
                self.stop(index, cause).await?;
            }
        }
        let dispatch = &self.dispatch;
        futures::future::try_join_all(
            batches.iter().map(|(&index, tasks)| dispatch.ask(index, tasks)),
        )
        .await?;
        Ok(())
    }

    async fn hear(&mut self, RoleReport { lane: index, news }: RoleReport) -> Result<()> {
        let Some(lane) = self.lanes.get(&index).filter(|lane| lane.phase != Phase::Marked) else {
            return Ok(());
        };
        match news {
            RoleEvent::Marked { answer, usage, reported_version } => {
                self.record(index, answer, usage, reported_version).await
            }
            RoleEvent::Torn { id } => self.mend(index, id).await,
            RoleEvent::Stopped { cause } if lane.phase == Phase::Asking => {
                self.give_up_or_stop(index, cause).await
            }
            RoleEvent::Waiting { cause } if lane.phase == Phase::Asking => {
                self.coordinator.note(format!("{}: {cause}", self.member(index).model.label));
                Ok(())
            }
            RoleEvent::Unmarkable { cause } => self.stop(index, cause).await,
            _ => Ok(()),
        }
    }

    async fn record(
        &mut self,
        index: u32,
        answer: Answer,
        usage: Usage,
        reported_version: Option<String>,
    ) -> Result<()> {
        let (coordinator, opened) = (self.coordinator.clone(), self.opened.clone());
        let member = &coordinator.resolved.members[index as usize];
        let lane = self.lanes.get_mut(&index).expect("the lane is open");
        // A reply that does not say what it used may have used all that it could.
        let is_silent = usage == Usage::default() && answer.outcome != Outcome::Error;
        let cost = if is_silent {
            lane.dearest_call
        } else {
            member.price.map_or(0.0, |price| price.cost(usage))
        };
        let was_out = lane.tally.out;
        if !lane.tally.record(answer, usage, reported_version) {
            return Ok(());
        }
        self.purse.release(lane.dearest_call * f64::from(was_out - lane.tally.out));
        self.purse.spent += cost;
        BACKLOG.with_label_values(&[&member.model.label]).dec();
        (coordinator.on_event)(ProgressEvent::Marked {
            member: index as usize,
            marked: lane.tally.marked,
        });
        if !lane.tally.is_complete() {
            self.join_line(index);
            return Ok(());
        }
        let marks = lane.tally.take_marks();
        self.enter(index, Phase::Marked).await?;
        if coordinator.step.seals() {
            self.jobs.spawn(async move {
                let model = &coordinator.resolved.members[index as usize].model;
                Finished::Sealing(index, coordinator.seal(&opened, model, marks).await)
            });
        }
        Ok(())
    }

    async fn finished(&mut self, finished: Finished) -> Result<()> {
        match finished {
            Finished::Sealing(index, result) => {
                if self.coordinator.sealing_ended(index as usize, result).await? == Epoch::Ended {
                    self.expire().await?;
                }
                Ok(())
            }
            Finished::GivingUp(index, ids) => self.dispatch.grade(index, ids?).await,
        }
    }

    async fn enter(&mut self, index: u32, phase: Phase) -> Result<()> {
        let is_active = |phase| matches!(phase, Phase::Asking | Phase::GivingUp);
        let was = std::mem::replace(&mut self.lane(index).phase, phase);
        self.active -= usize::from(is_active(was) && !is_active(phase));
        if was == Phase::Asking {
            self.dispatch.stop_asking(index).await?;
        }
        Ok(())
    }

    fn lanes_in(&self, phase: Phase) -> Vec<u32> {
        self.lanes.iter().filter(|(_, lane)| lane.phase == phase).map(|(&index, _)| index).collect()
    }

    fn lane(&mut self, index: u32) -> &mut Lane {
        self.lanes.get_mut(&index).expect("the lane is open")
    }

    fn member(&self, index: u32) -> &PanelMember {
        &self.coordinator.resolved.members[index as usize]
    }
}

/// Enough to keep a model's workers busy when half of it is done. Under a budget it is no more than
/// that, since a slow model's queued questions would hold money that the others could use.
fn window(member: &PanelMember, lanes: u32, has_budget: bool) -> u32 {
    let at_once = member.pace.model.concurrency.or(member.pace.model.rpm.map(|rpm| rpm.min(512)));
    let enough = at_once.unwrap_or(16).saturating_mul(4);
    if has_budget { enough } else { enough.max((TASKS_OUT / lanes).clamp(256, 4096)) }
}
