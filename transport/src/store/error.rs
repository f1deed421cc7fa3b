use std::error::Error;

/// No variant holds a password: each `place` has been through [`Store::locate`](super::Store::locate).
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    #[error("cannot use {place} as a store: {problem}")]
    Address { place: String, problem: String },
    #[error("the path {0:?} leads out of the store")]
    Outside(String),
    #[error("{place} is larger than the limit of {limit} bytes")]
    TooLarge { place: String, limit: usize },
    #[error("{0} can only be read: to write, give a directory or an s3://, gs:// or az:// address")]
    ReadOnly(String),
    #[error(
        "a web server cannot list {0}: give the address of one .exam folder, or an s3://, gs:// or az:// address"
    )]
    Unlistable(String),
    #[error(
        "{0} ignores create-only writes, so a stored reply could be replaced: use a store that honours \
         `If-None-Match: *`, such as S3, GCS, Azure or MinIO"
    )]
    Overwrites(String),
    #[error("found no credentials for {place}: {advice}")]
    NoCredentials { place: String, advice: &'static str },
    #[error("cannot {action} {place}: {cause}")]
    Failed { action: &'static str, place: String, cause: String },
}

/// What a backend reports. The store adds the place and the action.
pub(super) enum Fault {
    ReadOnly,
    Unlistable,
    NoCredentials(&'static str),
    Other(String),
}

impl From<std::io::Error> for Fault {
    fn from(error: std::io::Error) -> Self {
        Self::Other(error.to_string())
    }
}

/// An error and the errors that led to it.
pub(super) fn chain<'a>(
    error: &'a (dyn Error + 'static),
) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |&error| error.source())
}

/// The layers above the first cause only say that a request failed.
pub(super) fn first_cause(error: &(dyn Error + 'static)) -> String {
    chain(error).last().unwrap_or(error).to_string()
}
