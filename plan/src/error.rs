//! What is said of a plan that cannot be used.

/// A plan or flags that describe no sitting.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadPlan(pub String);
