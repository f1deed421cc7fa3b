//! What is tried before A, while a mistake still costs nothing.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use bytes::Bytes;
use exam_binder::{sleep_until, time_until};
use exam_messages::{Announcement, AskTask, RoleEvent, RoleReport};
use exam_proof::iso_time;
use tokio::time::Instant;

use crate::dispatch::{self, Dispatch, Heard};
use crate::{Coordinator, Estimate, now_ms};

/// Kept between the estimated end of a sitting and the end of its epoch.
const EPOCH_MARGIN: Duration = Duration::from_mins(2);
/// After the change of epoch, until the service is surely back.
const EPOCH_RESTART: Duration = Duration::from_mins(6);

impl Coordinator {
    /// Refuses a sitting that is likely to pass its budget or outlast its epoch.
    pub(crate) async fn check_estimate(&self) -> Result<()> {
        let epoch_end = self.binder.epoch_end_ms(now_ms());
        if self.resolved.budget.is_none() && epoch_end.is_none() {
            return Ok(());
        }
        let estimate = Estimate::of(&self.resolved, exam_format::Digest(crate::random()))?;
        if let Some(excess) = self.resolved.budget.and_then(|budget| estimate.excess(budget)) {
            bail!("{excess}. Nothing was bound");
        }
        match epoch_end {
            Some(end_ms) => self.fit_in_epoch(estimate.time(), end_ms).await,
            None => Ok(()),
        }
    }

    async fn fit_in_epoch(&self, estimate: Duration, end_ms: i64) -> Result<()> {
        let needed = self.resolved.deadline.map_or(estimate, |deadline| deadline.min(estimate))
            + EPOCH_MARGIN;
        if needed <= time_until(end_ms) {
            return Ok(());
        }
        let problem = format!(
            "BitGraph's daily epoch ends at {}, and answers bound after that cannot be proved. \
             This sitting is estimated to take {}, with a margin",
            iso_time(end_ms),
            humantime::format_duration(estimate + EPOCH_MARGIN)
        );
        ensure!(
            needed + EPOCH_RESTART < Duration::from_hours(24),
            "{problem}. Nothing was bound. No epoch is that long: use --binder beacon, which is for long sittings, \
             or raise --concurrency (--expect-time corrects the estimate)"
        );
        ensure!(
            self.wait_for_epoch,
            "{problem}. Nothing was bound. Pass --wait-for-epoch to start just after the change, \
             or use --binder beacon, which is for long sittings"
        );
        let start_ms = end_ms + EPOCH_RESTART.as_millis() as i64;
        let (start, wait) = (iso_time(start_ms), time_until(start_ms));
        ensure!(
            self.deadline().is_none_or(|at| Instant::now() + wait < at),
            "{problem}. Nothing was bound. --deadline would pass before the sitting could start, at {start}: \
             raise it, or use --binder beacon"
        );
        // A bad key should show now, while the operator is still there.
        self.check_models().await?.close().await?;
        self.note(format!("{problem}. Waiting until {start} for the next epoch"));
        sleep_until(start_ms).await;
        Ok(())
    }

    /// Names the check's queues after the sitting, so that the next run clears what a killed one left.
    pub(crate) fn check_id(&self) -> String {
        format!("check-{}", self.paths_id())
    }

    /// A file by which a worker knows that it has the coordinator's store.
    pub(crate) fn check_marker(&self) -> String {
        format!(".exam-{}", self.check_id())
    }

    /// Has a worker try every model's key, id and settings. The caller closes the queues, while it goes on.
    pub(crate) async fn check_models(&self) -> Result<Dispatch> {
        let id = self.check_id();
        let marker = (!self.queue.is_in_process()).then(|| self.check_marker());
        if let Some(marker) = &marker {
            self.store.put(marker, Bytes::new()).await?;
        }
        let problems = loop {
            let lanes = (0..)
                .zip(&self.resolved.members)
                .map(|(index, member)| self.lane(index, member, true))
                .collect();
            let announcement =
                Announcement { record: marker.clone(), ..self.announcement(&id, lanes) };
            match self.hear_checks(announcement).await {
                Err(error) if dispatch::is_gone(&error) => {}
                problems => break problems,
            }
        };
        if let Some(marker) = &marker {
            self.store.delete(marker).await?;
        }
        let (problems, dispatch) = problems?;
        if problems.is_empty() {
            return Ok(dispatch);
        }
        dispatch.close().await?;
        bail!("{}\nNothing was bound.", problems.join("\n"))
    }

    async fn hear_checks(&self, announcement: Announcement) -> Result<(Vec<String>, Dispatch)> {
        let mut unheard: BTreeSet<u32> = announcement.lanes.iter().map(|lane| lane.index).collect();
        let mut dispatch = Dispatch::open(&self.queue, announcement).await?;
        for &lane in &unheard {
            dispatch.ask(lane, &[AskTask::Check { lane }]).await?;
        }
        let mut problems = Vec::new();
        while !unheard.is_empty() {
            let heard = tokio::select! {
                heard = dispatch.next() => heard?,
                () = self.deadline_passed() => {
                    problems.push("the deadline passed before every model was checked".into());
                    break;
                }
            };
            let (lane, result) = match heard {
                Heard::RoleReport(RoleReport { lane, news: RoleEvent::Checked { warning } }) => {
                    (lane, Ok(warning))
                }
                Heard::RoleReport(RoleReport { lane, news: RoleEvent::Stopped { cause } })
                | Heard::Dead { lane, cause, .. } => (lane, Err(cause)),
                Heard::RoleReport(RoleReport { news: RoleEvent::Waiting { cause }, .. }) => {
                    self.note(cause);
                    continue;
                }
                Heard::RoleReport(_) => continue,
                Heard::Round => {
                    dispatch.inspect().await?.into_iter().for_each(|note| self.note(note));
                    continue;
                }
            };
            if !unheard.remove(&lane) {
                continue;
            }
            let label = &self.resolved.members[lane as usize].model.label;
            match result {
                Ok(None) => {}
                Ok(Some(warning)) => self.note(format!("warning: {label}: {warning}")),
                Err(cause) => problems.push(format!("{label}: {cause}")),
            }
        }
        Ok((problems, dispatch))
    }
}
