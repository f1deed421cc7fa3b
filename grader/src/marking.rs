//! From one raw file to what the coordinator is told of it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, LazyLock};
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use exam_bank::Paper;
use exam_format::{Answer, Digest, Document, Key, ParseError, Raw, Reply, layout};
use exam_messages::{Assignment, MarkedReply, ReplyId, RoleEvent, StopCause};
use exam_rules::{Marker, Rules};
use prometheus::{
    Histogram, IntCounterVec, exponential_buckets, register_histogram, register_int_counter_vec,
};

static QUESTIONS: LazyLock<IntCounterVec> = LazyLock::new(|| {
    register_int_counter_vec!("exam_questions_total", "Questions marked.", &["model", "outcome"])
        .expect("registered once")
});
static SANDBOX: LazyLock<Histogram> = LazyLock::new(|| {
    let buckets = exponential_buckets(0.00025, 4.0, 8).expect("the buckets grow");
    register_histogram!("exam_sandbox_seconds", "Time taken to mark a code answer.", buckets)
        .expect("registered once")
});

pub fn register_metrics() {
    LazyLock::force(&SANDBOX);
}

/// All that marks one sitting's replies.
pub struct MarkScheme {
    pub rules: &'static Rules,
    pub marker: Marker,
    pub paper: Arc<Paper>,
    pub paper_digest: Digest,
}

impl MarkScheme {
    /// Blocks while code runs.
    pub fn mark(&self, assignment: &Assignment, reply: ReplyId, file: &[u8]) -> Result<RoleEvent> {
        let (Assignment { model, folder, .. }, id) = (assignment, reply.question.0);
        let raw = match Raw::parse(file) {
            Ok(raw) => raw,
            Err(ParseError::Malformed(_)) => return Ok(RoleEvent::Torn(reply)),
            Err(error) => bail!("{folder}/{} {error}", layout::raw(id)),
        };
        let question = self.paper.question(id)?;
        // Sealing it would give a folder that the verifier refuses.
        ensure!(
            (raw.id, &raw.label, raw.paper_digest) == (id, &model.label, self.paper_digest)
                && raw.request == self.rules.request_body(model, &question.prompt),
            "{folder}/{} is not this model's reply to this question",
            layout::raw(id)
        );
        let started = Instant::now();
        let mark = self.marker.mark(self.rules, &question, model, &raw.reply)?;
        if matches!(question.key, Key::Javascript { .. }) {
            SANDBOX.observe(started.elapsed().as_secs_f64());
        }
        QUESTIONS.with_label_values(&[model.label.as_str(), mark.outcome.into_str()]).inc();
        let answer = Answer::abridge(&mark.answer, self.paper.bank().doc().k).to_owned();
        let marked = MarkedReply {
            answer: Answer { answer, id, outcome: mark.outcome, raw_digest: Digest::of(file) },
            usage: mark.usage,
            names_its_model: mark.reported_version.is_some(),
            is_given_up: raw.reply == Reply::GivenUp,
        };
        Ok(RoleEvent::Marked(reply.member, marked))
    }
}

/// Keeps an error or a panic in the marking of one reply to that reply.
pub fn contained(reply: ReplyId, mark: impl FnOnce() -> Result<RoleEvent>) -> RoleEvent {
    let question = reply.question;
    let cause = match catch_unwind(AssertUnwindSafe(mark)) {
        Ok(Ok(event)) => return event,
        Ok(Err(error)) => StopCause::Unmarkable { question, problem: format!("{error:#}") },
        Err(_) => StopCause::MarkerPanicked(question),
    };
    tracing::warn!(question = question.0, "{cause}");
    RoleEvent::Unmarked(reply, cause)
}
