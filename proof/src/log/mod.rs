//! The offline part of the registry: entries, signed checkpoints, and proofs about them.

mod checkpoint;
mod entry;
mod folder;
mod note;
mod proofs;

pub use checkpoint::{Checkpoint, Cosigned};
pub use entry::{
    Declared, Entry, Event, Member, Opened, Plan, Registered, Sealed, Submitted, Suite,
};
pub use folder::{Folder, FolderProofs, Logged, check_folder};
pub use note::{Role, VerifierKey, own_keys};
pub use proofs::{Consistency, Inclusion};
