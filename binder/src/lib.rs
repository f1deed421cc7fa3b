//! Clients that bind a request and a sheet. Each checks a proof before it hands it over.

mod error;
mod key;
mod local;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use exam_format::{BinderKind, BinderTerms, Digest, Request};
use exam_proof::{Binding, Checker};

pub use error::BindError;
pub use key::{LocalKey, default_home};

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

#[derive(Clone)]
pub struct Binder(Arc<local::Local>);

impl Binder {
    pub fn new(
        kind: BinderKind,
        options: BinderOptions,
        checker: Checker,
    ) -> Result<Self, BindError> {
        if kind != BinderKind::Local {
            return Err(BindError::Options(format!("the {kind} binder is not built yet")));
        }
        Ok(Self(Arc::new(local::Local { key: LocalKey::load_or_create(options.home)?, checker })))
    }

    pub fn terms(&self, _attempt: u32) -> BinderTerms {
        self.0.terms()
    }

    pub async fn bind_request(
        &self,
        request: &Request,
        request_digest: Digest,
    ) -> Result<Bound, BindError> {
        self.0.bind_request(request, request_digest)
    }

    pub async fn bind_sheet(&self, a: &Binding, sheet_digest: Digest) -> Result<Bound, BindError> {
        self.0.bind_sheet(a, sheet_digest)
    }

    pub fn epoch_end_ms(&self, _at_ms: i64) -> Option<i64> {
        None
    }

    pub async fn epoch_has_ended(&self, _a: &Binding) -> bool {
        false
    }

    pub async fn ceiling(&self, _b: &Binding, _wait: Duration) -> Option<Vec<u8>> {
        None
    }
}

fn now_ms() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}
