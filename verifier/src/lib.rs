//! From a folder's bytes to a verdict. No network crate is linked here or below.

mod accepted;
mod checklist;
mod claim;
mod damage;
mod detail;
mod extras;
mod file;
mod finding;
mod folder;
mod foreign;
mod grade;
mod inquiry;
mod json;
mod loose;
mod paper;
mod proofs;
mod reply;
mod request;
mod sheet;
mod verification;
mod verifier;

pub use accepted::{Accepted, Moment};
pub use checklist::{CheckState, CheckStep, Disagreed, FolderCheck};
pub use claim::{AcceptedClaim, BOUNDARY};
pub use damage::Damage;
pub use detail::{Detail, Marked, Texts};
pub use exam_proof::Verdict;
pub use finding::{Contradiction, Finding, Lack, RunMember};
pub use folder::{Folder, Unread, VerifyError, limit_of, raw_id_of};
pub use grade::counts;
pub use json::error_to_json;
pub use loose::ProofVerification;
pub use sheet::{FolderIdentity, SheetIdentity, identify};
pub use verification::Verification;
pub use verifier::Verifier;
