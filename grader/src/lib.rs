//! The grader role: marks stored replies for whichever coordinators are on the queue.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use bytes::Bytes;
use exam_bank::{Bank, Paper, Papers};
use exam_format::{Answer, Digest, Document, Key, ParseError, Raw, layout};
use exam_messages::{Announcement, Assignment, GradeTask, PaperRef, RoleEvent, RoleReport, queues};
use exam_rules::Marker;
use exam_transport::{Announcements, Delivery, Queue, Store};
use futures::future::join_all;
use futures::{StreamExt, stream};
use prometheus::{
    Histogram, IntCounterVec, exponential_buckets, register_histogram, register_int_counter_vec,
};
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

/// Tasks that are ready together share one confirmed publish.
const BATCH: usize = 32;
/// So many replies of a batch are in memory at once, and share one trip to the pool.
const HANDFUL: usize = 8;

static QUESTIONS: LazyLock<IntCounterVec> = LazyLock::new(|| {
    register_int_counter_vec!("exam_questions_total", "Questions marked.", &["model", "outcome"])
        .expect("registered once")
});
static SANDBOX: LazyLock<Histogram> = LazyLock::new(|| {
    let buckets = exponential_buckets(0.00025, 4.0, 8).expect("the buckets grow");
    register_histogram!("exam_sandbox_seconds", "Time taken to mark a code answer.", buckets)
        .expect("registered once")
});

#[derive(Clone)]
pub struct Grader {
    pub queue: Queue,
    pub store: Store,
    pub papers: Papers,
    pub marker: Marker,
}

struct Sitting {
    grader: Grader,
    announcement: Announcement,
    paper_ref: PaperRef,
    lanes: HashMap<u32, Assignment>,
    paper: OnceCell<Arc<Paper>>,
}

impl Grader {
    /// On `stop`, finishes the marks that it has begun and returns.
    pub async fn serve(self, stop: CancellationToken) {
        LazyLock::force(&SANDBOX);
        let mut announcements = Announcements::follow(&self.queue).await;
        let mut following = HashMap::<String, (u64, tokio_util::sync::DropGuard)>::new();
        let tasks = TaskTracker::new();
        while let Some(announcement) = stop.run_until_cancelled(announcements.next()).await {
            let Some(paper_ref) = announcement.paper.filter(|_| !announcement.lanes.is_empty())
            else {
                following.remove(&announcement.sitting);
                continue;
            };
            if following
                .get(&announcement.sitting)
                .is_some_and(|(generation, _)| *generation == announcement.generation)
            {
                continue;
            }
            let leave = stop.child_token();
            following.insert(
                announcement.sitting.clone(),
                (announcement.generation, leave.clone().drop_guard()),
            );
            let lanes = announcement.lanes.iter().map(|lane| (lane.index, lane.clone())).collect();
            let sitting = Sitting {
                grader: self.clone(),
                announcement,
                paper_ref,
                lanes,
                paper: OnceCell::new(),
            };
            tasks.spawn(Arc::new(sitting).grade(leave));
        }
        tasks.close();
        tasks.wait().await;
    }
}

impl Sitting {
    async fn grade(self: Arc<Self>, leave: CancellationToken) {
        tracing::info!(
            sitting = self.announcement.name,
            sitting_id = self.announcement.sitting,
            "grading"
        );
        if leave.run_until_cancelled(self.recognise_store()).await.is_none() {
            return;
        }
        // More batches than cores, since each also waits for the store and the broker.
        let batches = 2 * std::thread::available_parallelism().map_or(1, usize::from).min(32);
        let name = queues::grade(&self.announcement.sitting);
        let consumer = self.grader.queue.consume(&name, (2 * batches * BATCH) as u16).await;
        let deliveries = stream::unfold((consumer, leave), |(mut consumer, leave)| async move {
            let delivery = leave.run_until_cancelled(consumer.next()).await??;
            Some((delivery, (consumer, leave)))
        });
        deliveries
            .ready_chunks(BATCH)
            .for_each_concurrent(batches, |batch| self.clone().settle(batch))
            .await;
    }

    /// A grader that was given another store takes no task, and so cannot spoil the work of the rest.
    async fn recognise_store(&self) {
        let (store, Some(record)) = (&self.grader.store, &self.announcement.record) else { return };
        while !store.exists(record).await.unwrap_or(false) {
            let missing = store.locate(record);
            tracing::warn!(
                sitting = self.announcement.name,
                missing,
                "this grader lacks the coordinator's --store"
            );
            tokio::time::sleep(Duration::from_secs(60)).await;
        }
    }

    async fn settle(self: Arc<Self>, batch: Vec<Delivery<GradeTask>>) {
        let paper = self.paper.get_or_try_init(|| self.load_paper()).await;
        let paper = paper.cloned().map_err(|error| format!("{error:#}"));
        let mut reports = Vec::with_capacity(batch.len());
        for handful in batch.chunks(HANDFUL) {
            let fetch = async |task| (task, self.fetch(task).await);
            let files = join_all(handful.iter().map(|delivery| fetch(delivery.message))).await;
            let (sitting, paper) = (self.clone(), paper.clone());
            let mark_all = move || {
                let mark = |(task, file): (_, Result<_>)| {
                    let paper = paper.clone().map_err(anyhow::Error::msg);
                    sitting.report(task, paper.and_then(|paper| sitting.mark(&paper, task, file?)))
                };
                files.into_iter().map(mark).collect::<Vec<_>>()
            };
            // Deliveries that are dropped come again, and in the end reach the coordinator as dead letters.
            let Ok(marked) = tokio::task::spawn_blocking(mark_all).await else { return };
            reports.extend(marked);
        }
        if self
            .grader
            .queue
            .publish(&queues::reports(&self.announcement.sitting), &reports)
            .await
            .is_ok()
        {
            for delivery in batch {
                delivery.ack().await;
            }
        }
    }

    fn report(&self, GradeTask { lane, id }: GradeTask, marked: Result<RoleEvent>) -> RoleReport {
        let news = marked.unwrap_or_else(|error| {
            let model = self.lanes.get(&lane).map(|lane| &lane.model.label);
            let sitting = &self.announcement.name;
            tracing::warn!(sitting, model, question = id, "cannot mark: {error:#}");
            RoleEvent::Unmarkable { cause: format!("question {id} cannot be marked: {error:#}") }
        });
        RoleReport { lane, news }
    }

    async fn load_paper(&self) -> Result<Arc<Paper>> {
        let Self { grader: Grader { store, papers, .. }, announcement, .. } = self;
        ensure!(
            announcement.marking == exam_rules::Rules::newest().name(),
            "a grader lacks the marking rules {}: upgrade it",
            announcement.marking
        );
        let read = async |file| {
            let path = format!("{}/{file}", announcement.lanes[0].folder);
            let found = store.get(&path).await?;
            found.with_context(|| {
                format!(
                    "a grader finds no {}: give it the coordinator's --store",
                    store.locate(&path)
                )
            })
        };
        let bank = Bank::open(&read(layout::BANK).await?, &read(layout::GENERATOR).await?)?;
        Ok(papers.get(&Arc::new(bank), self.paper_ref.nonce))
    }

    fn lane(&self, task: GradeTask) -> Result<&Assignment> {
        self.lanes.get(&task.lane).context("its model is not open")
    }

    async fn fetch(&self, task: GradeTask) -> Result<Option<Bytes>> {
        Ok(self
            .grader
            .store
            .get(&format!("{}/{}", self.lane(task)?.folder, layout::raw(task.id)))
            .await?)
    }

    fn mark(&self, paper: &Paper, task: GradeTask, file: Option<Bytes>) -> Result<RoleEvent> {
        let (Assignment { model, folder, .. }, id) = (self.lane(task)?, task.id);
        let file = file.unwrap_or_default();
        let raw = match Raw::parse(&file) {
            Ok(raw) => raw,
            Err(ParseError::Malformed(_)) => return Ok(RoleEvent::Torn { id }),
            Err(error) => bail!("{folder}/{} {error}", layout::raw(id)),
        };
        let question = paper.question(id)?;
        // Sealing it would give a folder that the verifier refuses.
        ensure!(
            (raw.id, &raw.label, raw.paper_digest) == (id, &model.label, self.paper_ref.digest)
                && raw.request == exam_rules::Rules::newest().request_body(model, &question.prompt),
            "{folder}/{} is not this model's reply to this question",
            layout::raw(id)
        );
        let started = Instant::now();
        let mark =
            self.grader.marker.mark(exam_rules::Rules::newest(), question, model, &raw.reply)?;
        if matches!(question.key, Key::Javascript { .. }) {
            SANDBOX.observe(started.elapsed().as_secs_f64());
        }
        QUESTIONS.with_label_values(&[model.label.as_str(), mark.outcome.into_str()]).inc();
        let answer = Answer::abridge(&mark.answer, paper.bank().doc().k).to_owned();
        let answer = Answer { answer, id, outcome: mark.outcome, raw_digest: Digest::of(&file) };
        Ok(RoleEvent::Marked { answer, usage: mark.usage, reported_version: mark.reported_version })
    }
}
