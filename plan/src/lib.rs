//! Plans, endpoints and the estimate. Nothing here touches the store.

mod endpoint;
mod estimate;
mod file;
mod pacing;
mod resolved;

pub use endpoint::Endpoint;
pub use estimate::{Estimate, ModelEstimate, dearest_call};
pub use file::{Count, Level, ModelPlan, Plan, Span};
pub use pacing::Pacing;
pub use resolved::{Earlier, PanelMember, ResolvedPlan};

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
