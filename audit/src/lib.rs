//! Finds folders in trees, stores and archives, and verifies them on all cores.

mod across;
mod archive;
mod audit;
mod disk;
mod find;
mod pages;
mod remote;
mod shard;
mod summary;

use std::panic::{AssertUnwindSafe, catch_unwind};

pub use across::{Across, ExpectedSheets, Note, NoteKind};
pub use archive::Packing;
pub use audit::{Audit, Audited};
pub use disk::is_folder;
pub use find::is_url;
pub use shard::Shard;
pub use summary::{AuditSummary, Group};

/// A panic over one folder is an error for that folder, and the rest go on.
fn contained<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work))
        .map_err(|_| "the verifier failed on it; please report this".into())
}
