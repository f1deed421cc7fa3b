//! The steps of a sitting, in order. Every step can be repeated, since all state is in the store.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Result, ensure};
use exam_bank::Papers;
use exam_binder::{BindError, Binder};
use exam_format::{Digest, layout};
use exam_messages::{Announcement, Assignment};
use exam_proof::ProofChecker;
use exam_registry::Log;
use exam_transport::{Lock, Queue, Store};
use futures::{StreamExt, TryStreamExt, stream};
use tokio::time::Instant;

use crate::opening::{OpenSitting, StoredOpening};
use crate::records::{self, SealRecord};
use crate::{PanelMember, ResolvedPlan, SittingPaths, asking, dispatch, random};

const FOLDERS_AT_ONCE: usize = 8;
/// After waiting longer than this for workers, the sitting may no longer fit in its epoch.
const STALE_ESTIMATE: Duration = Duration::from_secs(30);
/// A broker frees a lock within this time of its holder going.
const LOCK_RELEASE: Duration = Duration::from_millis(400);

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

/// What a sitting tells its operator as it goes. `member` is a place in [`ResolvedPlan::members`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ProgressEvent {
    Note(String),
    Marked { member: usize, marked: u32 },
    Sealed { member: usize },
    Stopped { member: usize, cause: String },
}

#[derive(PartialEq)]
pub(crate) enum Epoch {
    Live,
    Ended,
}

pub struct Coordinator {
    pub resolved: ResolvedPlan,
    pub paths: SittingPaths,
    pub step: Step,
    pub wait_for_epoch: bool,
    /// The deadline counts from here.
    pub started: Instant,
    pub store: Store,
    pub queue: Queue,
    pub binder: Binder,
    pub checker: ProofChecker,
    pub papers: Papers,
    pub log: Log,
    /// Set once this run has stored A.
    pub begun: AtomicBool,
    pub on_event: Box<dyn Fn(ProgressEvent) + Send + Sync>,
}

impl Coordinator {
    /// Takes the sitting as far as its step allows. Dropping the future at any point loses nothing.
    pub async fn sit(self: &Arc<Self>) -> Result<()> {
        let paths = &self.paths;
        ensure!(
            self.resolved.resumes || self.step.opens(),
            "the sitting {:?} has no paper yet: start it with `exam paper` or `exam run`",
            paths.name
        );
        self.store.probe().await?;
        loop {
            let fleet_lock = self.wait_for(async || self.try_fleet_lock().await).await?;
            let ended = tokio::select! {
                ended = self.sit_alone() => ended,
                () = fleet_lock.lost() => continue,
            };
            match ended {
                Err(error) if dispatch::is_gone(&error) => {
                    self.note("the broker has lost the sitting's queues: making them again from the store".into());
                }
                ended => return ended,
            }
        }
    }

    /// Takes an interrupted sitting's tasks back from the fleet, unless another run has it now.
    pub async fn withdraw(&self) -> Result<()> {
        tokio::time::sleep(LOCK_RELEASE).await;
        let Some(_lock) = self.try_fleet_lock().await? else { return Ok(()) };
        self.store.delete(&self.check_marker()).await?;
        let stored = StoredOpening::read(&self.store, &self.paths).await?;
        let sitting = stored.map_or_else(|| self.check_id(), |stored| stored.request.sitting_id);
        dispatch::clear(&self.queue, &sitting, 0..self.resolved.members.len() as u32).await
    }

    /// Whether there is a sitting to resume.
    pub fn has_begun(&self) -> bool {
        self.resolved.resumes || self.begun.load(Ordering::Relaxed)
    }

    async fn sit_alone(self: &Arc<Self>) -> Result<()> {
        if self.store.exists(&self.paths.opening()).await? {
            return self.sit_checked().await;
        }
        self.check_estimate().await?;
        let estimated = Instant::now();
        let checks = self.check_models().await?;
        if estimated.elapsed() > STALE_ESTIMATE {
            checks.close().await?;
            self.check_estimate().await?;
            return self.sit_checked().await;
        }
        let (closed, sat) = tokio::join!(checks.close(), self.sit_checked());
        sat.and(closed)
    }

    async fn sit_checked(self: &Arc<Self>) -> Result<()> {
        let paths = &self.paths;
        let _directory_lock =
            self.wait_for(async || Ok(self.store.try_lock(&paths.root()).await?)).await?;
        let opened = Arc::new(self.open().await?);
        self.note(format!("A is {}", opened.a.moment));
        self.store
            .put(
                &paths.pacing(),
                serde_json::to_vec(&exam_plan::Pacing::new(
                    self.resolved.budget,
                    &self.resolved.members,
                ))?
                .into(),
            )
            .await?;

        let members = (0..self.resolved.members.len()).map(|member| self.restore(&opened, member));
        let spends: Vec<_> = stream::iter(members).buffered(FOLDERS_AT_ONCE).try_collect().await?;
        let open: Vec<usize> =
            (0..spends.len()).filter(|&member| spends[member].is_none()).collect();
        if open.is_empty() || self.step == Step::Paper {
            // A coordinator that was killed just after its last seal has left these behind.
            return dispatch::clear(&self.queue, &opened.stored.request.sitting_id, 0..0).await;
        }
        if self.store.exists(&paths.expiry()).await? || self.binder.epoch_has_ended(&opened.a).await
        {
            return self.expire().await;
        }
        asking::drive(self, &opened, &open, spends.into_iter().flatten().sum()).await
    }

    /// Brings a folder up to date with the records. Gives what the model cost, if it is sealed.
    async fn restore(&self, opened: &OpenSitting, index: usize) -> Result<Option<f64>> {
        let (paths, member) = (&self.paths, &self.resolved.members[index]);
        let label = &member.model.label;
        if let Some(price) = member.price {
            let path = format!("{}/{}", paths.folder(label), layout::PRICE);
            self.store.put(&path, serde_json::to_vec(&price)?.into()).await?;
        }
        let Some(record) = records::read::<SealRecord>(&self.store, &paths.seal(label)).await?
        else {
            self.write_inputs(opened, member).await?;
            return Ok(None);
        };
        let cost = member.price.map_or(0.0, |price| price.cost(record.usage));
        let ceiling_wait = (self.step == Step::Export).then_some(Duration::ZERO);
        self.complete(opened, &member.model, record, ceiling_wait).await?;
        (self.on_event)(ProgressEvent::Sealed { member: index });
        Ok(Some(cost))
    }

    /// A binder that fails leaves one model open; any other failure ends the run.
    pub(crate) async fn sealing_ended(&self, member: usize, result: Result<()>) -> Result<Epoch> {
        match result.map_err(anyhow::Error::downcast) {
            Ok(()) => (self.on_event)(ProgressEvent::Sealed { member }),
            Err(Ok(BindError::EpochEnded)) => return self.expire().await.map(|()| Epoch::Ended),
            Err(Ok(error)) => self.leave_open(member, error.to_string()).await?,
            Err(Err(error)) => return Err(error),
        }
        Ok(Epoch::Live)
    }

    pub(crate) async fn leave_open(&self, member: usize, cause: String) -> Result<()> {
        (self.on_event)(ProgressEvent::Stopped { member, cause: cause.clone() });
        let path = self.paths.cause(&self.resolved.members[member].model.label);
        Ok(self.store.put(&path, cause.into()).await?)
    }

    /// Records that the models still open can never be sealed.
    pub(crate) async fn expire(&self) -> Result<()> {
        let reason = BindError::EpochEnded.to_string();
        self.store.create(&self.paths.expiry(), reason.into()).await?;
        Ok(())
    }

    async fn wait_for(&self, try_lock: impl AsyncFn() -> Result<Option<Lock>>) -> Result<Lock> {
        let mut tries = 0;
        loop {
            if let Some(lock) = try_lock().await? {
                return Ok(lock);
            }
            tries += 1;
            if tries == 3 {
                self.note(format!(
                    "another run is working on {:?}: waiting for it to end",
                    self.paths.name
                ));
            }
            ensure!(
                self.deadline().is_none_or(|at| Instant::now() < at),
                "the deadline passed while another run held the sitting"
            );
            tokio::time::sleep(LOCK_RELEASE).await;
        }
    }

    async fn try_fleet_lock(&self) -> Result<Option<Lock>> {
        Ok(self.queue.try_lock(&format!("exam.lock.{}", self.paths_id())).await?)
    }

    /// The same for all coordinators of this sitting, even before it has an id.
    pub(crate) fn paths_id(&self) -> String {
        hex::encode(&Digest::of(self.store.locate(&self.paths.root())).0[..12])
    }

    pub(crate) fn deadline(&self) -> Option<Instant> {
        self.resolved.deadline.map(|deadline| self.started + deadline)
    }

    pub async fn deadline_passed(&self) {
        match self.deadline() {
            Some(at) => tokio::time::sleep_until(at).await,
            None => std::future::pending().await,
        }
    }

    pub(crate) fn note(&self, text: String) {
        (self.on_event)(ProgressEvent::Note(text));
    }

    pub(crate) fn lane(&self, index: u32, member: &PanelMember, asking: bool) -> Assignment {
        let folder = self.paths.folder(&member.model.label);
        Assignment { index, model: member.model.clone(), folder, asking, pace: member.pace }
    }

    pub(crate) fn announcement(&self, sitting: &str, lanes: Vec<Assignment>) -> Announcement {
        Announcement {
            sitting: sitting.into(),
            generation: u32::from_le_bytes(random()).into(),
            name: self.paths.name.clone(),
            record: (!self.queue.is_in_process()).then(|| self.paths.opening()),
            marking: exam_rules::Rules::newest().name().into(),
            paper: None,
            ask_until_ms: None,
            lanes,
        }
    }
}
