//! What each binder's client takes and gives.

use std::path::PathBuf;
use std::time::Duration;

use exam_proof::Binding;

#[derive(Debug, Clone, Default)]
pub struct BinderOptions {
    /// If there are any, they replace all of the binder's default hosts.
    pub urls: Vec<String>,
    /// Where the local key is kept.
    pub home: PathBuf,
    /// How far ahead a beacon request names its round.
    pub lead: Option<Duration>,
}

/// A proof, and what checking it gave.
#[derive(Debug, Clone)]
pub struct Bound {
    pub proof: Vec<u8>,
    pub binding: Binding,
}
