//! What is said of a plan that cannot be used.

/// A plan or flags that describe no sitting.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadPlan(pub String);

/// The candidate that a mistyped word was most likely meant to be.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let likeness = |candidate: &str| {
        strsim::jaro_winkler(&word, candidate)
            + strsim::normalized_damerau_levenshtein(&word, candidate)
    };
    candidates.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}

/// The nearest candidate, unless it is too far off to be a slip of the hand.
pub fn likely_meant<'a>(
    typed: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    nearest(&typed, candidates).filter(|meant| {
        typed.contains(meant) || strsim::normalized_damerau_levenshtein(&typed, meant) >= 0.5
    })
}
