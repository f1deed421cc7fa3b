//! The coordinator role: takes a sitting from its plan to its sealed folders.

mod asking;
mod budget;
mod checking;
mod dispatch;
mod opening;
mod paths;
mod records;
mod resolving;
mod sealing;
mod sitting;
mod status;
mod tally;

use exam_binder::{now_ms, random};
use exam_plan::{BadPlan, Estimate, PanelMember, ResolvedPlan};

pub use paths::SittingPaths;
pub use resolving::resolve;
pub use sitting::{Coordinator, ProgressEvent, Step};
pub use status::{ModelState, ModelStatus, SittingStatus};
