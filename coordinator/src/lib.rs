//! The coordinator role: takes a sitting from its plan to its sealed folders.

mod asking;
mod checking;
mod dispatch;
mod opening;
mod place;
mod purse;
mod records;
mod resolving;
mod sealing;
mod sitting;
mod status;
mod tally;

use exam_binder::{now_ms, random};
use exam_plan::{BadPlan, Brief, Estimate, Seat};

pub use place::Place;
pub use resolving::resolve;
pub use sitting::{Coordinator, Event, Step};
pub use status::{ModelStatus, State, Status};
