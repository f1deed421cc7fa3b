//! What one command's coordinator has to work with.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use exam_bank::Papers;
use exam_binder::Binder;
use exam_format::{Digest, ProctorTerms};
use exam_messages::{Announcement, Assignment, Bill, Destination, Edition, MemberId, SittingId};
use exam_plan::{PanelMember, ResolvedPlan};
use exam_proof::ProofChecker;
use exam_registry::Log;
use exam_transport::{Queue, Store};
use exam_worker::ProctorClient;
use parking_lot::Mutex;
use tokio::time::Instant;

use crate::machine::{Event, Now, ProgressEvent};
use crate::paths::SittingPaths;

/// How much of a sitting a command does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    /// All of it.
    Run,
    /// Check the models, bind A and derive the paper.
    Paper,
    /// Ask what has no reply.
    Ask,
    /// Mark and seal the models that have all their replies.
    Grade,
    /// As `Grade`, and fetch ceilings that came late.
    Export,
}

impl Step {
    pub fn opens(self) -> bool {
        matches!(self, Self::Run | Self::Paper)
    }

    pub fn asks(self) -> bool {
        matches!(self, Self::Run | Self::Ask)
    }

    pub fn seals(self) -> bool {
        matches!(self, Self::Run | Self::Grade | Self::Export)
    }
}

pub struct Coordinator {
    pub resolved: ResolvedPlan,
    pub paths: SittingPaths,
    pub step: Step,
    pub wait_for_epoch: bool,
    /// Whether the workers take their addresses from this plan, and not from settings of their own.
    pub workers_use_plan: bool,
    /// The deadline counts from here.
    pub started: Instant,
    pub store: Store,
    pub queue: Queue,
    pub binder: Binder,
    pub proctor: Option<ProctorClient>,
    pub checker: ProofChecker,
    pub papers: Papers,
    pub log: Log,
    pub on_event: Box<dyn Fn(ProgressEvent) + Send + Sync>,
    pub state: RunState,
}

/// What a run must remember in order to end well, wherever it is cut short.
#[derive(Default)]
pub struct RunState {
    pub(crate) has_stored_a: AtomicBool,
    /// The id whose queues this run made last.
    pub(crate) announced: Mutex<Option<SittingId>>,
    pub(crate) check_marker: Mutex<Option<String>>,
    /// What the check before A was billed for, by label.
    pub(crate) check_bills: Mutex<BTreeMap<String, Vec<Bill>>>,
    /// The default token limits that the check lowered.
    pub(crate) lowered_limits: Mutex<BTreeMap<MemberId, u32>>,
    /// The plan with the limits that A has fixed.
    pub(crate) bound: OnceLock<ResolvedPlan>,
    /// The stored request's digest, and what it says of its proctor.
    pub(crate) proctored: OnceLock<(Digest, ProctorTerms)>,
    pub(crate) progressed_at: Mutex<Duration>,
    pub(crate) told_destinations: Mutex<BTreeSet<(String, Destination)>>,
    /// The first model that was left open for a cause that `--allow-errors` covers.
    pub(crate) excusable: OnceLock<MemberId>,
}

impl Coordinator {
    /// Whether there is a sitting to resume.
    pub fn has_begun(&self) -> bool {
        self.resolved.resumes || self.state.has_stored_a.load(Ordering::Relaxed)
    }

    /// The label of an open model that `--allow-errors` would seal.
    pub fn excusable(&self) -> Option<&str> {
        self.state.excusable.get().map(|member| &*self.member(*member).model.label)
    }

    pub fn is_past_deadline(&self) -> bool {
        self.resolved.deadline.is_some_and(|deadline| self.started.elapsed() >= deadline)
    }

    pub(crate) fn now(&self) -> Now {
        Now { elapsed: self.started.elapsed(), wall_ms: jiff::Timestamp::now().as_millisecond() }
    }

    pub(crate) fn member(&self, member: MemberId) -> &PanelMember {
        &self.state.bound.get().unwrap_or(&self.resolved).members[member.index()]
    }

    pub(crate) fn member_ids(&self) -> impl Iterator<Item = MemberId> + use<> {
        (0..self.resolved.members.len() as u32).map(MemberId)
    }

    /// The same for all coordinators of this sitting, even before it has an id.
    pub(crate) fn location_id(&self) -> String {
        hex::encode(&Digest::of(self.store.locate(&self.paths.root())).0[..12])
    }

    pub(crate) fn progressed(&self) {
        *self.state.progressed_at.lock() = self.started.elapsed();
    }

    pub(crate) fn tell(&self, event: ProgressEvent) {
        if let ProgressEvent::Marked(..) | ProgressEvent::Sealed(_) | ProgressEvent::Stopped(..) =
            event
        {
            self.progressed();
        }
        (self.on_event)(event);
    }

    /// Only the workers of a fleet know where they send prompts, and each says so before it does.
    pub(crate) fn tell_destinations(&self, event: &Event) {
        let (Event::Worker(_, Some(work)), false) = (event, self.workers_use_plan) else { return };
        for (provider, to) in work.destinations.clone() {
            if self.state.told_destinations.lock().insert((provider.clone(), to.clone())) {
                self.tell(ProgressEvent::Destination(provider, to));
            }
        }
    }

    pub(crate) fn note(&self, text: String) {
        self.tell(ProgressEvent::Note(text));
    }

    /// The first of a new generation. Each member comes with whether it may be asked.
    pub(crate) fn announcement(
        &self,
        sitting: SittingId,
        record: String,
        members: impl Iterator<Item = (MemberId, bool)>,
    ) -> Announcement {
        *self.state.announced.lock() = Some(sitting.clone());
        let assign = |(member, asking)| {
            let PanelMember { model, pace, .. } = self.member(member);
            Assignment {
                member,
                model: model.clone(),
                folder: self.paths.folder(&model.label),
                bills: self.paths.bills(&model.label),
                notes_every_call: self.resolved.budget.is_some() || self.resolved.resumes,
                asking,
                pace: *pace,
                proctor: self.at_proctor(model),
            }
        };
        Announcement {
            sitting,
            edition: Edition { generation: fastrand::u32(..), revision: 0 },
            name: self.paths.name.clone(),
            record,
            marking: self.resolved.rules.name().into(),
            paper: None,
            assignments: members.map(assign).collect(),
            is_giving_up: false,
            is_over: false,
        }
    }
}
