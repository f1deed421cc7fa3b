//! The coordinator role: takes a sitting from its plan to its sealed folders.
//!
//! `sitting` has the steps in order. All that is decided while models are asked, marked and sealed
//! is in `machine`, which does no I/O; `asking` carries out what it says.

mod asking;
mod bills;
mod checking;
mod coordinator;
mod dispatch;
mod machine;
mod opening;
mod paths;
mod private_records;
mod private_sealing;
mod proctoring;
mod records;
mod reported;
mod resolving;
mod sealing;
mod sitting;
mod status;
mod stored;
mod watchdog;

pub use coordinator::{Coordinator, RunState, Step};
pub use machine::ProgressEvent;
pub use paths::SittingPaths;
pub use private_records::{PrivateRecords, SampleRecord};
pub use reported::{Reported, stored_bytes};
pub use resolving::{resolve, resolve_packed};
pub use sealing::build_name;
pub use status::{ModelState, ModelStatus, SittingStatus};
pub use stored::StoredOpening;
pub use watchdog::{Overdue, STALL};
