//! The marking rules: from a raw file and a question to an outcome.

mod fences;
#[rustfmt::skip]
pub(crate) mod v1;

use std::sync::Arc;

use exam_format::{Digest, Model, Question, Reply};
pub use exam_sandbox::HostError;
use exam_sandbox::{Job, Run};
pub use fences::fences;
use quick_cache::Weighter;
use quick_cache::sync::Cache;
pub use v1::{CHECK_FAILED, Mark};

use crate::Rules;

const CACHE_BYTES: u64 = 4 << 20;
const SITTING_CACHE_BYTES: u64 = 32 << 20;
const USUAL_RUN_BYTES: u64 = 1 << 10;

#[derive(Clone)]
pub struct Marker {
    runs: Option<Arc<Cache<Digest, Arc<Run>, RunBytes>>>,
}

impl Marker {
    /// Runs the same code on the same inputs only once, as far as a bounded cache allows.
    pub fn new() -> Self {
        Self::with_cache(CACHE_BYTES)
    }

    /// For a process that marks a whole panel and then verifies it, and so meets each answer twice.
    pub fn for_a_sitting() -> Self {
        Self::with_cache(SITTING_CACHE_BYTES)
    }

    fn with_cache(bytes: u64) -> Self {
        // Room for this many is taken at the start.
        let usual_count = (CACHE_BYTES / USUAL_RUN_BYTES) as usize;
        Self { runs: Some(Arc::new(Cache::with_weighter(usual_count, bytes, RunBytes))) }
    }

    pub fn uncached() -> Self {
        Self { runs: None }
    }

    /// Blocks while code runs. The engine is loaded when the first answer needs it.
    pub fn mark(
        &self,
        rules: &Rules,
        question: &Question,
        model: &Model,
        reply: &Reply,
    ) -> Result<Mark, HostError> {
        (rules.mark)(question, model, reply, &|job| self.run(job))
    }

    /// Marks text as if it were a finished reply's. The mark's own `text` is left empty.
    pub fn mark_text(
        &self,
        rules: &Rules,
        question: &Question,
        text: &str,
    ) -> Result<Mark, HostError> {
        (rules.mark_text)(question, text, &|job| self.run(job))
    }

    fn run(&self, job: &Job) -> Result<Arc<Run>, HostError> {
        let run = || exam_sandbox::run(job).map(Arc::new);
        let Some(runs) = &self.runs else { return run() };
        // An answer's files and fuel follow from its task.
        let task = serde_json::to_vec(job.task).expect("a task has string keys");
        runs.get_or_insert_with(&Digest::of(task), run)
    }
}

impl Default for Marker {
    fn default() -> Self {
        Self::new()
    }
}

#[derive(Clone)]
struct RunBytes;

impl Weighter<Digest, Arc<Run>> for RunBytes {
    fn weight(&self, _: &Digest, run: &Arc<Run>) -> u64 {
        let texts = run.results.iter().chain(&run.missing);
        USUAL_RUN_BYTES + texts.map(|text| (size_of::<String>() + text.len()) as u64).sum::<u64>()
    }
}
