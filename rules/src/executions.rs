//! Runs the same code on the same inputs only once, as far as a bounded cache allows.

use std::sync::Arc;

use exam_format::Digest;
use exam_sandbox::SandboxFailure;
use exam_sandbox::v1::{self, Execution, Job};
use quick_cache::Weighter;
use quick_cache::sync::Cache;

const USUAL_EXECUTION_BYTES: u64 = 1 << 10;
/// Room for this many is taken at the start.
const USUAL_COUNT: usize = 4096;

/// The default keeps none.
#[derive(Clone, Default)]
pub struct Executions(Option<Arc<Cache<Digest, Arc<Execution>, ResultBytes>>>);

impl Executions {
    pub fn keeping(bytes: u64) -> Self {
        Self(Some(Arc::new(Cache::with_weighter(USUAL_COUNT, bytes, ResultBytes))))
    }

    /// The task alone is the cache's key, so the job's files and fuel must follow from it.
    pub fn run_v1(&self, job: &Job) -> Result<Arc<Execution>, SandboxFailure> {
        let run = || v1::run(job).map(Arc::new);
        let Some(cache) = &self.0 else { return run() };
        let task = serde_json::to_vec(job.task).expect("a task has string keys");
        cache.get_or_insert_with(&Digest::of(task), run)
    }
}

#[derive(Clone)]
struct ResultBytes;

impl Weighter<Digest, Arc<Execution>> for ResultBytes {
    fn weight(&self, _: &Digest, execution: &Arc<Execution>) -> u64 {
        let texts = execution.results.iter().chain(&execution.missing);
        let bytes = texts.map(|text| (size_of::<String>() + text.len()) as u64);
        USUAL_EXECUTION_BYTES + bytes.sum::<u64>()
    }
}
