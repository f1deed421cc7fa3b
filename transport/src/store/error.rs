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
    #[error("a web server cannot list {0}: give the address of one .exam folder, or an s3://, gs:// or az:// address")]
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
