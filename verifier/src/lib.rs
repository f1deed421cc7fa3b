//! From a folder's bytes to a verdict. No network crate is linked here or below.

mod checklist;
mod claim;
mod extras;
mod file;
mod folder;
mod foreign;
mod grade;
mod json;
mod paper;
mod proofs;
mod reply;
mod request;
mod sheet;
mod verdict;
mod verifier;

pub use claim::BOUNDARY;
pub use file::damage;
pub use folder::{Folder, Unread, VerifyError, limit_of, raw_id_of};
pub use grade::counts;
pub use json::error_to_json;
pub use sheet::identify;
pub use verdict::{
    Accepted, AcceptedClaim, CheckState, Disagreed, FolderCheck, FolderIdentity, Marked, Moment,
    SheetIdentity, Texts, Verdict, Verification,
};
pub use verifier::{Detail, Verifier};
