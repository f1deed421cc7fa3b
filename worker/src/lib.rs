//! Asks models: HTTP, pacing and retries.
