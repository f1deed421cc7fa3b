//! Plans, the sitting's state machine and the grader role.

mod asking;
mod brief;
mod checking;
mod dispatch;
mod estimate;
pub mod grading;
mod opening;
mod pacing;
mod place;
pub mod plan;
mod purse;
mod records;
mod sealing;
mod sitting;
mod status;
mod tally;

use exam_binder::{now_ms, random};

pub use brief::{Brief, Seat};
pub use estimate::{Estimate, ModelEstimate};
pub use place::Place;
pub use sitting::{Coordinator, Event, Step};
pub use status::{ModelStatus, State, Status};

/// A plan or flags that describe no sitting.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadPlan(pub String);

/// The candidate that a mistyped word was most likely meant to be.
fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let likeness = |candidate: &str| {
        strsim::jaro_winkler(&word, candidate)
            + strsim::normalized_damerau_levenshtein(&word, candidate)
    };
    candidates.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}
