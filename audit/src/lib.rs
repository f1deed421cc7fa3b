//! Finds folders in trees, stores and archives, and verifies them on all cores.

mod across;
mod archive;
mod audit;
mod conclusion;
mod disk;
mod find;
mod finder;
mod known;
mod pack;
mod record;
mod remote;
mod shard;
mod summary;

pub use across::{Across, ExpectedSheets, Note, NoteKind};
pub use archive::Packing;
pub use audit::{Audit, Audited};
pub use conclusion::Conclusion;
pub use disk::is_folder;
pub use find::is_url;
pub use known::{KnownVerdict, SelfTest, check_known};
pub use pack::{Pack, PackContents, PackError, Removal, as_if_loose, is_in_pack, with_packs};
pub use record::{Scrutiny, VerifiedRecord};
pub use shard::Shard;
pub use summary::{AuditSummary, Group, SummaryRow};
