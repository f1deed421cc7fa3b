use std::panic::{AssertUnwindSafe, catch_unwind};

/// A panic over one folder is an error for that folder, and the rest go on.
pub(crate) fn contained<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work))
        .map_err(|_| "the verifier failed on it; please report this".into())
}
