//! Takes one sitting's grade tasks, a batch at a time.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use bytes::Bytes;
use exam_bank::{Bank, Papers};
use exam_format::layout;
use exam_messages::queues::{self, TaskQueue};
use exam_messages::{
    Announcement, Assignment, GradeTask, MemberId, PaperRef, ReplyId, Role, RoleEvent, SittingId,
    StopCause,
};
use exam_rules::{Marker, Rules};
use exam_transport::{Delivery, Queue, Store, wait_until_fit};
use futures::StreamExt;
use futures::future::join_all;
use tokio::sync::OnceCell;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use crate::marking::{MarkScheme, contained};

/// Tasks that are ready together share one confirmed publish.
const BATCH: usize = 32;
/// So many replies of a batch are in memory at once, and share one trip to the pool.
const HANDFUL: usize = 8;

#[derive(Clone)]
pub struct Grader {
    pub queue: Queue,
    pub store: Store,
    pub papers: Papers,
    pub marker: Marker,
}

struct GradedSitting {
    grader: Grader,
    id: SittingId,
    name: String,
    rules: &'static Rules,
    paper: PaperRef,
    assignments: HashMap<MemberId, Assignment>,
    patience: Duration,
    scheme: OnceCell<Arc<MarkScheme>>,
}

impl Grader {
    pub(crate) async fn grade(
        self,
        announcement: Announcement,
        paper: PaperRef,
        leave: CancellationToken,
    ) {
        let rules = Rules::named(&announcement.marking);
        let fit = wait_until_fit(Role::Grader, rules, &self.queue, &self.store, &announcement);
        let Some(rules) = leave.run_until_cancelled(fit).await else { return };
        let Announcement { sitting: id, name, assignments, .. } = announcement;
        tracing::info!(sitting = name, sitting_id = %id, "grading");
        // More batches than cores, since each also waits for the store and the broker.
        let batches = 2 * std::thread::available_parallelism().map_or(1, usize::from).min(32);
        let tasks =
            self.queue.consume(&TaskQueue::Grade.name(&id), (2 * batches * BATCH) as u16).await;
        let sitting = Arc::new(GradedSitting {
            patience: assignments
                .iter()
                .map(|it| it.pace.role_patience())
                .max()
                .unwrap_or(Duration::MAX),
            assignments: assignments.into_iter().map(|it| (it.member, it)).collect(),
            scheme: OnceCell::new(),
            grader: self,
            id,
            name,
            rules,
            paper,
        });
        let settle = async |batch| {
            // Leaving lets other graders take the tasks, or the coordinator see that none does.
            if let Err(error) = sitting.settle(batch).await {
                tracing::error!(sitting = sitting.name, "leaving the sitting: {error:#}");
                leave.cancel();
            }
        };
        tasks.until(&leave).ready_chunks(BATCH).for_each_concurrent(batches, settle).await;
    }
}

impl GradedSitting {
    async fn settle(self: &Arc<Self>, batch: Vec<Delivery<GradeTask>>) -> Result<()> {
        let mut events = Vec::with_capacity(batch.len());
        for handful in batch.chunks(HANDFUL) {
            let fetch = async |reply| (reply, self.fetch(reply).await);
            let files = join_all(handful.iter().map(|delivery| fetch(delivery.message.grade)));
            let files = timeout(self.patience, files).await.context("the store is away")?;
            let sitting = self.clone();
            let mark_all = move || {
                files.into_iter().map(|(reply, file)| sitting.mark(reply, file)).collect::<Vec<_>>()
            };
            events.extend(tokio::task::spawn_blocking(mark_all).await?);
        }
        let reports = queues::reports(&self.id);
        let publish = self.grader.queue.publish(&reports, &events);
        if timeout(self.patience, publish).await.context("the broker is away")?.is_ok() {
            for delivery in batch {
                delivery.ack().await;
            }
        }
        Ok(())
    }

    fn mark(&self, reply: ReplyId, fetched: Result<(Arc<MarkScheme>, Bytes)>) -> RoleEvent {
        let model = self.assignments.get(&reply.member).map(|it| &it.model.label);
        let _span = tracing::info_span!("mark", sitting = self.name, model).entered();
        match fetched {
            Ok((scheme, file)) => {
                contained(reply, || scheme.mark(&self.assignments[&reply.member], reply, &file))
            }
            Err(error) => {
                let problem = format!("a grader cannot mark: {error:#}");
                tracing::warn!(question = reply.question.0, "{problem}");
                RoleEvent::Stopped(reply.member, StopCause::Store { role: Role::Grader, problem })
            }
        }
    }

    async fn fetch(&self, reply: ReplyId) -> Result<(Arc<MarkScheme>, Bytes)> {
        let folder = &self.assignments.get(&reply.member).context("the model is not open")?.folder;
        let scheme = self.scheme.get_or_try_init(|| self.load_scheme(folder)).await?;
        let file =
            self.grader.store.get(&format!("{folder}/{}", layout::raw(reply.question.0))).await?;
        Ok((scheme.clone(), file.unwrap_or_default()))
    }

    async fn load_scheme(&self, folder: &str) -> Result<Arc<MarkScheme>> {
        let Grader { store, papers, marker, .. } = &self.grader;
        let read = async |file| {
            let path = format!("{folder}/{file}");
            store.get(&path).await?.with_context(|| format!("there is no {}", store.locate(&path)))
        };
        let bank = Bank::open_shared(&read(layout::BANK).await?, read(layout::GENERATOR).await?)?;
        let paper = papers.get(&Arc::new(bank), self.paper.nonce);
        Ok(Arc::new(MarkScheme {
            rules: self.rules,
            marker: marker.clone(),
            paper,
            paper_digest: self.paper.digest,
        }))
    }
}
