use std::error::Error;

use object_store::RetryError;
use object_store::client::HttpError;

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
    Failed { action: &'static str, place: String, cause: String, is_outage: bool },
}

/// What a backend reports. The store adds the place and the action.
pub(super) enum BackendError {
    ReadOnly,
    Unlistable,
    NoCredentials(&'static str),
    Away(String),
    Other(String),
}

impl From<std::io::Error> for BackendError {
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

/// The layers above the first cause only say that a request failed. A bucket's gets advice too.
pub(super) fn first_cause(error: &(dyn Error + 'static)) -> String {
    let reply = chain(error).find_map(|cause| cause.downcast_ref::<RetryError>());
    if let Some((status, body)) = reply.and_then(|it| Some((it.status()?, it.body()))) {
        return refusal(status.as_u16(), body.unwrap_or_default());
    }
    let cause = chain(error).last().unwrap_or(error);
    if chain(error).any(|cause| cause.is::<HttpError>()) {
        return format!(
            "the store does not answer ({cause}): check the network, and any variable that gives \
             its address, such as AWS_ENDPOINT_URL"
        );
    }
    cause.to_string()
}

pub(super) fn is_outage(error: &(dyn Error + 'static)) -> bool {
    chain(error).any(|cause| {
        if let Some(reply) = cause.downcast_ref::<RetryError>() {
            let status = reply.status().map_or(0, |status| status.as_u16());
            return is_passing(&status.to_string())
                || is_passing(code_in(reply.body().unwrap_or_default()));
        }
        // A failed part of a batch comes as a private type, whose words end in its code.
        let words = cause.to_string();
        let code = words.strip_suffix(')').and_then(|words| words.rsplit_once("(code: "));
        cause.is::<HttpError>() || code.is_some_and(|(_, code)| is_passing(code))
    })
}

/// Takes a status or a vendor's code. S3 sends some of those with status 400, and others with 200.
pub(super) fn is_passing(code: &str) -> bool {
    const CODES: &str = "RequestTimeout IncompleteBody OperationAborted InternalError SlowDown \
                         ServiceUnavailable ServerBusy OperationTimedOut";
    matches!(code.parse(), Ok(408 | 429 | 499 | 500 | 502..=504 | 520..=524))
        || CODES.split(' ').any(|passing| passing == code)
}

/// All three vendors put a `<Code>` in the body. The rest of it can quote the key's id.
fn code_in(body: &str) -> &str {
    let code = body.split_once("<Code>").and_then(|(_, rest)| rest.split_once("</Code>"));
    code.map_or("", |(code, _)| code)
}

fn refusal(status: u16, body: &str) -> String {
    let code = code_in(body);
    let reply = format!("HTTP {status} {code}");
    let (what, advice) = match (status, code) {
        (_, "NoSuchBucket" | "ContainerNotFound") => {
            ("the bucket does not exist", "check its name, or create it")
        }
        (301, _) | (_, "AuthorizationHeaderMalformed") => {
            ("the bucket is in another region", "set AWS_REGION")
        }
        (_, "RequestTimeTooSkewed") => ("this machine's clock is wrong", "set it"),
        (401 | 403, _) | (_, "ExpiredToken" | "InvalidToken") => (
            "access is denied",
            "check the credentials, and that they may read, list and, for a sitting, write there",
        ),
        _ if matches!(status, 408 | 429 | 500..) || is_passing(code) => {
            ("the store is failing or busy", "try again later")
        }
        _ => ("the store refused the request", "check its address and settings"),
    };
    format!("{what} ({}): {advice}", reply.trim_end())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_shows_its_code_and_what_to_do_but_no_markup() {
        let body = "<?xml version=\"1.0\"?>\n<Error><Code>NoSuchBucket</Code><Key>k</Key></Error>";
        assert_eq!(
            refusal(404, body),
            "the bucket does not exist (HTTP 404 NoSuchBucket): check its name, or create it"
        );
        assert!(refusal(403, "").starts_with("access is denied (HTTP 403): check the credentials"));
    }
}
