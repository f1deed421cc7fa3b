//! What a worker knows of one open sitting.

use std::sync::Arc;

use exam_format::{Digest, Raw, Receipt, Reply, layout, limits};
use exam_messages::queues::TaskQueue;
use exam_messages::{
    Announcement, Assignment, GradeTask, QuestionId, ReplyId, Role, RoleEvent, StopCause,
};
use exam_rules::Rules;
use exam_transport::wait_until_fit;
use tokio::sync::OnceCell;
use tokio::task::spawn_blocking;

use crate::paper::StoredPaper;
use crate::runtime::joined;
use crate::worker::Worker;

pub struct ServedSitting {
    pub worker: Arc<Worker>,
    /// The first that was heard of this generation.
    pub announcement: Announcement,
    rules: OnceCell<&'static Rules>,
    has_heard_the_others: OnceCell<()>,
    paper: OnceCell<StoredPaper>,
}

/// A question as the stored paper has it.
pub struct Prompt {
    pub text: Arc<str>,
    question: QuestionId,
    paper_digest: Digest,
}

impl ServedSitting {
    pub fn new(worker: Arc<Worker>, announcement: Announcement) -> Self {
        Self {
            worker,
            announcement,
            rules: OnceCell::new(),
            has_heard_the_others: OnceCell::new(),
            paper: OnceCell::new(),
        }
    }

    /// Returns only if this worker has the sitting's rules and its store.
    pub async fn rules(&self) -> &'static Rules {
        let Self { worker, announcement, .. } = self;
        let look_up = || {
            let rules = Rules::named(&announcement.marking);
            wait_until_fit(Role::Worker, rules, &worker.queue, &worker.store, announcement)
        };
        self.rules.get_or_init(look_up).await
    }

    /// Calls of an earlier generation may still be in flight, but no new one begins.
    pub async fn hear_of_earlier_calls(&self) {
        let Worker { calls, queue, .. } = &*self.worker;
        self.has_heard_the_others.get_or_init(|| calls.hear_the_others(queue)).await;
    }

    /// The paper is read once, from any model's folder.
    pub async fn prompt(&self, folder: &str, question: QuestionId) -> Result<Prompt, StopCause> {
        let worker = &self.worker;
        let unusable = |problem: &str| {
            let problem = format!(
                "{} {problem}",
                worker.store.locate(&format!("{folder}/{}", layout::PAPER))
            );
            StopCause::Store { role: Role::Worker, problem }
        };
        let read = || async {
            let path = format!("{folder}/{}", layout::PAPER);
            let other = || unusable("is missing, or is not this sitting's paper");
            let file = worker.storing(|| worker.store.get_blob(&path, limits::PAPER_BYTES)).await?;
            let (file, named) = file.zip(self.announcement.paper).ok_or_else(other)?;
            let paper = joined(spawn_blocking(|| StoredPaper::index(file)).await);
            let paper = paper.map_err(|error| unusable(&format!("cannot be read: {error}")))?;
            (paper.digest == named.digest).then_some(paper).ok_or_else(other)
        };
        let paper = self.paper.get_or_try_init(read).await?;
        let lacks = |error| unusable(&format!("does not give question {question}: {error}"));
        Ok(Prompt {
            text: paper.prompt(question).map_err(lacks)?,
            question,
            paper_digest: paper.digest,
        })
    }

    pub async fn report(&self, event: RoleEvent) {
        exam_transport::report(&self.worker.queue, &self.announcement.sitting, event).await;
    }

    /// If the queue is gone, the coordinator finds the reply in the store.
    pub async fn hand_to_graders(&self, reply: ReplyId) {
        let name = TaskQueue::Grade.name(&self.announcement.sitting);
        let _ = self.worker.queue.publish(&name, &[GradeTask { grade: reply }]).await;
    }
}

impl Prompt {
    pub fn raw_path(&self, assignment: &Assignment) -> String {
        format!("{}/{}", assignment.folder, layout::raw(self.question.0))
    }

    pub fn raw_file(
        &self,
        assignment: &Assignment,
        request: String,
        reply: Reply,
        receipt: Option<Receipt>,
        latency_ms: u32,
    ) -> bytes::Bytes {
        let Self { question: QuestionId(id), paper_digest, .. } = *self;
        let (label, version) = (assignment.model.label.clone(), Raw::version_for(receipt.as_ref()));
        Raw { id, label, latency_ms, paper_digest, receipt, reply, request, version }
            .into_file()
            .into()
    }
}
