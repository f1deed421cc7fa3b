use std::time::Duration;

use tokio::task::JoinError;
use tokio::time::Instant;

/// A panic in a task is a panic of the whole worker, so that no model hangs without a word.
pub fn joined<T>(ended: Result<T, JoinError>) -> T {
    ended.unwrap_or_else(|error| match error.try_into_panic() {
        Ok(panic) => std::panic::resume_unwind(panic),
        // Only a runtime that is shutting down cancels a task that is still awaited.
        Err(cancelled) => std::panic::resume_unwind(Box::new(cancelled)),
    })
}

/// The operator's "for ever" can be more than an instant can hold.
pub fn after(start: Instant, wait: Duration) -> Instant {
    start + wait.min(Duration::from_secs(365 * 24 * 60 * 60))
}
