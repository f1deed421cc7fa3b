//! The steps of a sitting, in order. Every step can be repeated, since all state is in the store.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use exam_format::{BinderKind, layout};
use exam_messages::{BillFile, MemberId, StopCause, TRIAL_PROMPT};
use exam_plan::Pacing;
use exam_transport::Lock;
use futures::{StreamExt, TryStreamExt, stream};
use tokio::time::Instant;

use crate::coordinator::{Coordinator, Step};
use crate::machine::{OpenMember, ProgressEvent};
use crate::records::{self, SealRecord};
use crate::stored::OpenSitting;
use crate::{asking, dispatch};

const FOLDERS_AT_ONCE: usize = 8;
/// After waiting longer than this for workers, the sitting may no longer fit in its epoch.
const STALE_ESTIMATE: Duration = Duration::from_secs(30);
const LOCK_RETRY: Duration = Duration::from_millis(400);

impl Coordinator {
    /// Takes the sitting as far as its step allows. Dropping the future at any point loses nothing.
    pub async fn sit(self: &Arc<Self>) -> Result<()> {
        ensure!(
            self.resolved.resumes || self.step.opens(),
            "the sitting {:?} has no paper yet: start it with `exam paper` or `exam run`",
            self.paths.name
        );
        tokio::select! {
            ended = self.sit_in_turn() => ended,
            overdue = self.overdue() => Err(overdue.into()),
        }
    }

    /// Takes an interrupted run's tasks back from the workers, unless another run has the sitting now.
    pub async fn withdraw(&self) -> Result<()> {
        let announced = self.state.announced.lock().take();
        if let Some(sitting) = announced
            && let Some(_lock) = self.try_fleet_lock().await?
        {
            dispatch::clear(&self.queue, &sitting, self.member_ids()).await?;
        }
        self.delete_check_marker().await
    }

    async fn sit_in_turn(self: &Arc<Self>) -> Result<()> {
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

    async fn sit_alone(self: &Arc<Self>) -> Result<()> {
        if self.store.exists(&self.paths.opening()).await? {
            return self.sit_checked(true).await;
        }
        self.check_estimate().await?;
        let estimated = Instant::now();
        let checks = self.check_models().await?;
        if estimated.elapsed() > STALE_ESTIMATE {
            checks.close().await?;
            self.check_estimate().await?;
            return self.sit_checked(false).await;
        }
        let (closed, sat) = tokio::join!(checks.close(), self.sit_checked(false));
        sat.and(closed)
    }

    async fn sit_checked(self: &Arc<Self>, resumes: bool) -> Result<()> {
        let Self { paths, store, resolved, .. } = &**self;
        let _directory_lock =
            self.wait_for(async || Ok(store.try_lock(&paths.root()).await?)).await?;
        let opened = Arc::new(self.open().await?);
        self.note(match resolved.binder {
            BinderKind::Local => "The paper is drawn. Only your own key vouches for when.".into(),
            _ => format!("The paper is drawn, from {}.", opened.a.moment),
        });
        let pacing = Pacing::new(resolved.budget, &resolved.members);
        // A power cut must not lift a budget.
        let keeper = if resolved.budget.is_some() { &store.durable() } else { store };
        keeper.put(&paths.pacing(), serde_json::to_vec(&pacing)?.into()).await?;

        let restored = stream::iter(self.member_ids()).map(|member| self.restore(&opened, member));
        let costs: Vec<_> = restored.buffered(FOLDERS_AT_ONCE).try_collect().await?;
        let open = self.member_ids().filter(|member| costs[member.index()].is_none());
        let open: Vec<_> = open.map(|member| self.open_member(&opened, member)).collect();
        if open.is_empty() || self.step == Step::Paper {
            // A coordinator that was killed just after its last seal has left these behind.
            return dispatch::clear(&self.queue, &opened.stored.sitting_id(), [].into_iter()).await;
        }
        if store.exists(&paths.expiry()).await? || self.binder.epoch_has_ended(&opened.a).await {
            return self.expire().await;
        }
        self.open_at_proctor(&opened).await?;
        let checks = self.member_ids().flat_map(|member| self.check_costs(&opened, member));
        let spent = checks.chain(costs.into_iter().flatten()).sum();
        asking::drive(self, &opened, open, spent, resumes).await
    }

    /// Brings a folder up to date with the records. Gives what the model cost, if it is sealed.
    async fn restore(&self, opened: &OpenSitting, id: MemberId) -> Result<Option<f64>> {
        let (paths, member) = (&self.paths, self.member(id));
        let label = &member.model.label;
        if let Some(price) = member.price {
            let path = format!("{}/{}", paths.folder(label), layout::PRICE);
            self.store.put(&path, serde_json::to_vec(&price)?.into()).await?;
        }
        let Some(record) = records::read::<SealRecord>(&self.store, &paths.seal(label)).await?
        else {
            self.write_inputs(opened, member).await?;
            self.store.delete(&paths.cause(label)).await?;
            return Ok(None);
        };
        let mut cost = member.cost_of_all(record.usage, record.unmetered(), opened.longest_prompt);
        if self.resolved.budget.is_some() {
            let bills =
                self.read_bills(label).await?.into_values().flat_map(BillFile::into_settled);
            let is_proctored = opened.stored.request.proctor.is_some();
            let bills = bills.filter(|bill| !(is_proctored && bill.is_wait()));
            cost += bills.map(|bill| member.cost_of_bill(bill, opened.longest_prompt)).sum::<f64>();
        }
        let ceiling_wait = (self.step == Step::Export).then_some(Duration::ZERO);
        self.complete(opened, &member.model, record, ceiling_wait).await?;
        self.tell(ProgressEvent::Sealed(id));
        Ok(Some(cost))
    }

    fn open_member(&self, opened: &OpenSitting, id: MemberId) -> OpenMember {
        let member = self.member(id).clone();
        let provider = &member.model.provider;
        // Else the rest of the sheet would come from another server, at the vendor's prices.
        let lacks_address = self.workers_use_plan
            && opened.stored.addressed.contains(provider)
            && !self.resolved.addressed.contains(provider);
        let obstacle = match self.step.asks() {
            false => Some(StopCause::NotAsked(self.resolved.k())),
            true => {
                lacks_address.then(|| StopCause::AddressNotGiven { provider: provider.clone() })
            }
        };
        let dearest_check = self.check_costs(opened, id).into_iter().fold(0.0, f64::max);
        OpenMember { id, member, obstacle, dearest_check }
    }

    fn check_costs(&self, opened: &OpenSitting, id: MemberId) -> Vec<f64> {
        let member = self.member(id);
        let bills = opened.stored.check_bills.get(&member.model.label).into_iter().flatten();
        bills.map(|bill| member.cost_of_bill(*bill, TRIAL_PROMPT.len() as u64)).collect()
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
                !self.is_past_deadline(),
                "the deadline passed while another run held the sitting"
            );
            tokio::time::sleep(LOCK_RETRY).await;
        }
    }

    async fn try_fleet_lock(&self) -> Result<Option<Lock>> {
        // A worker that is not back yet could not tell of its calls in flight.
        self.queue.recovered().await;
        Ok(self.queue.try_lock(&format!("exam.lock.{}", self.location_id())).await?)
    }
}
