//! Runs answers' code, and remembers the results. `table.rs` has the methods that mark.

use std::sync::Arc;

use exam_format::Digest;
use exam_sandbox::SandboxFailure;
use exam_sandbox::v1::{self, Execution, Job};
use quick_cache::Weighter;
use quick_cache::sync::Cache;

const CACHE_BYTES: u64 = 4 << 20;
const SITTING_CACHE_BYTES: u64 = 32 << 20;
const USUAL_EXECUTION_BYTES: u64 = 1 << 10;

#[derive(Clone)]
pub struct Marker(Option<Arc<Cache<Digest, Arc<Execution>, ResultBytes>>>);

impl Marker {
    /// Runs the same code on the same inputs only once, as far as a bounded cache allows.
    pub fn new() -> Self {
        Self::keeping(CACHE_BYTES)
    }

    /// For a process that marks a whole panel and then verifies it, and so meets each answer twice.
    pub fn for_a_sitting() -> Self {
        Self::keeping(SITTING_CACHE_BYTES)
    }

    pub fn uncached() -> Self {
        Self(None)
    }

    fn keeping(bytes: u64) -> Self {
        // Room for this many is taken at the start.
        let usual_count = (CACHE_BYTES / USUAL_EXECUTION_BYTES) as usize;
        Self(Some(Arc::new(Cache::with_weighter(usual_count, bytes, ResultBytes))))
    }

    /// The task alone is the cache's key, so the job's files and fuel must follow from it.
    pub(crate) fn run_v1(&self, job: &Job) -> Result<Arc<Execution>, SandboxFailure> {
        let run = || v1::run(job).map(Arc::new);
        let Some(cache) = &self.0 else { return run() };
        let task = serde_json::to_vec(job.task).expect("a task has string keys");
        cache.get_or_insert_with(&Digest::of(task), run)
    }
}

impl Default for Marker {
    fn default() -> Self {
        Self::new()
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
