//! The offline part of the registry: entries, signed checkpoints, and proofs about them.

mod checkpoint;
mod entry;
mod folder;
mod proofs;

pub use crate::note::{KeyRole, VerifierKey, own_keys};
pub use checkpoint::{Checkpoint, Cosigned};
pub use entry::{
    Declared, DeclaredModel, LogEntry, LogEvent, Opened, Registered, Sealed, SittingTerms,
    Submitted, Suite,
};
pub(crate) use folder::{Declarations, check_remembering};
pub use folder::{FolderProofs, Logged, RecomputedFolder, check_folder};
pub use proofs::{Consistency, Inclusion, LogFact};
