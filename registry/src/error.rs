use exam_transport::StoreError;

use crate::problem::{Breach, LogDamage};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("there is no log at {0}: give a store, or its exam-registry directory")]
    NoLog(String),
    #[error("the log at {place} uses {found:?}, which is unknown here: use a newer release")]
    Newer { place: String, found: String },
    #[error(
        "the log at {place} is broken: {problem}. `exam registry verify` lists every break. \
         Restore it from a copy, or move exam-registry aside to begin a new log"
    )]
    Broken { place: String, problem: LogDamage },
    /// The entry would break a rule of the log. Nothing was written.
    #[error("the log refuses {0}")]
    Refused(Breach),
    #[error("the log refuses an entry of {limit} bytes or more")]
    EntryTooLarge { limit: usize },
    #[error("the log does not have {0}")]
    Absent(String),
    #[error("{0}")]
    Input(String),
}

impl Error {
    /// An outage may pass. But a witness that can never cosign again must not seem to be at work.
    pub fn may_pass(&self) -> bool {
        match self {
            Self::Store(StoreError::ReadOnly { .. } | StoreError::TooLarge { .. }) => false,
            Self::Store(_) | Self::NoLog(_) => true,
            _ => false,
        }
    }
}
