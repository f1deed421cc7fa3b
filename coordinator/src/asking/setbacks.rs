//! What becomes of a model whose marks go missing, whose reply is torn, or that cannot finish.

use std::time::Duration;

use anyhow::Result;
use exam_format::{Document, Raw, layout};

use super::{Asking, Finished, Lane, Phase};
use crate::Coordinator;
use crate::status::stored_replies;

/// For other workers' replies to be stored before a stopped model's gaps are written as errors.
const SETTLE: Duration = Duration::from_secs(2);

impl Asking<'_> {
    /// Has a stalled model's stored replies marked again. After a broker's outage, two coordinators
    /// can both be at work for a while, and the one that gives way takes some marks with it.
    pub(super) async fn sweep(&mut self) -> Result<()> {
        let Coordinator { resolved, paths, store, queue, .. } = &**self.coordinator;
        if queue.is_in_process() || !self.dispatch.graders_are_idle().await? {
            return Ok(());
        }
        for index in [Phase::Asking, Phase::GivingUp].map(|phase| self.lanes_in(phase)).concat() {
            let folder = paths.folder(&self.member(index).model.label);
            let Lane { tally, swept_at, .. } = self.lane(index);
            if std::mem::replace(swept_at, tally.marked) == tally.marked {
                let mut unmarked = stored_replies(store, &folder, resolved.k()).await?;
                unmarked.retain(|&id| tally.is_unmarked(id));
                self.dispatch.grade(index, unmarked).await?;
            }
        }
        Ok(())
    }

    /// Asks again a question whose raw file a power cut tore.
    pub(super) async fn mend(&mut self, index: u32, id: u32) -> Result<()> {
        let Coordinator { resolved, paths, store, step, .. } = &**self.coordinator;
        if !self.lane(index).tally.is_unmarked(id) {
            return Ok(());
        }
        let path = format!("{}/{}", paths.folder(&self.member(index).model.label), layout::raw(id));
        // The news may be stale, and a whole reply is never deleted.
        if store.get(&path).await?.is_some_and(|bytes| Raw::parse(&bytes).is_ok()) {
            let lane = self.lane(index);
            lane.regrades += 1;
            if lane.regrades > resolved.k() {
                return self
                    .stop(
                        index,
                        "a grader cannot read the stored replies: check its --store".into(),
                    )
                    .await;
            }
            return self.dispatch.grade(index, [id]).await;
        }
        store.delete(&path).await?;
        if !step.asks() || self.lane(index).phase != Phase::Asking {
            return self
                .stop(
                    index,
                    format!("the reply to question {id} was torn, and must be asked again"),
                )
                .await;
        }
        let lane = self.lanes.get_mut(&index).expect("the lane is open");
        if lane.tally.recall(id) {
            self.purse.release(lane.dearest_call);
        }
        self.join_line(index);
        Ok(())
    }

    /// Ends the asking of a model that cannot finish. With `--allow-errors` it is sealed all the same.
    pub(super) async fn give_up_or_stop(&mut self, index: u32, cause: String) -> Result<()> {
        let (coordinator, opened) = (self.coordinator.clone(), self.opened.clone());
        let member = self.member(index);
        if member.allow_errors == exam_plan::AllowErrors::No {
            return self.stop(index, cause).await;
        }
        coordinator.note(format!(
            "{}: {cause}\nIts questions that have no reply are sealed as errors",
            member.model.label
        ));
        self.enter(index, Phase::GivingUp).await?;
        let ids = self.lane(index).tally.unmarked();
        self.jobs.spawn(async move {
            if !coordinator.queue.is_in_process() {
                tokio::time::sleep(SETTLE).await;
            }
            let written = coordinator
                .give_up(&opened, &coordinator.resolved.members[index as usize].model, &ids)
                .await;
            Finished::GivingUp(index, written.map(|()| ids))
        });
        Ok(())
    }

    pub(super) async fn stop(&mut self, index: u32, cause: String) -> Result<()> {
        if matches!(self.lane(index).phase, Phase::Stopped | Phase::Marked) {
            return Ok(());
        }
        self.enter(index, Phase::Stopped).await?;
        self.coordinator.leave_open(index as usize, cause).await
    }

    pub(super) async fn expire(&mut self) -> Result<()> {
        for index in [Phase::Asking, Phase::GivingUp].map(|phase| self.lanes_in(phase)).concat() {
            self.stop(index, "the epoch has ended".into()).await?;
        }
        self.coordinator.expire().await
    }
}
