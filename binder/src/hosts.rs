//! Asks a service's hosts in turn until one gives a reply that can be used.

use std::fmt::Display;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use backon::{BackoffBuilder as _, ExponentialBuilder};
use exam_format::text::{excerpt, printable};
use exam_format::{BinderKind, limits};
use exam_proof::ProofFinding;
use exam_transport::http;
use reqwest::{Client, RequestBuilder, StatusCode};
use tokio::time::{Instant, sleep};
use url::Url;

use crate::BindError;
use crate::error::Result;
use crate::waiting::Patience;

/// A relay is often this late with a round, which is not worth a note.
const QUIET_WAIT: Duration = Duration::from_secs(1);

pub(crate) enum HostFailure {
    /// The host is there, and asks for time.
    Busy(String),
    /// No reply, or a server's fault.
    Broken(String),
    /// Asking this host again would not help.
    Refused(String),
    /// The error to give, at once, if no other host does better.
    Final(BindError),
}

impl HostFailure {
    pub(crate) fn unusable(cause: impl Display) -> Self {
        Self::Refused(format!("its reply cannot be used: {cause}"))
    }
}

impl From<ProofFinding> for HostFailure {
    fn from(finding: ProofFinding) -> Self {
        Self::unusable(finding)
    }
}

impl From<reqwest::Error> for HostFailure {
    fn from(error: reqwest::Error) -> Self {
        // The address could hold a password.
        Self::Broken(http::root_cause(&error.without_url()))
    }
}

pub(crate) struct Hosts {
    binder: BinderKind,
    pub(crate) urls: Vec<Url>,
    pub(crate) client: Client,
    /// The last to have served. It is asked first, so that a host that hangs costs only one wait.
    preferred: AtomicUsize,
}

impl Hosts {
    pub(crate) fn new(binder: BinderKind, urls: &[&str], timeout: Duration) -> Result<Self> {
        let parse = |text: &&str| {
            Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
        };
        let urls: Vec<_> = urls.iter().map(parse).collect::<Option<_>>().ok_or_else(|| {
            BindError::Options(format!(
                "--binder-url for {binder} must be an address that starts with http:// or https://"
            ))
        })?;
        let client = http::client(urls.iter().any(|url| url.scheme() == "https"))
            .timeout(timeout)
            .build()
            .map_err(|error| BindError::Options(format!("cannot make an HTTP client: {error}")))?;
        Ok(Self { binder, urls, client, preferred: AtomicUsize::new(0) })
    }

    pub(crate) async fn ask<'a, T, F>(
        &'a self,
        patience: Patience<'_>,
        ask: impl Fn(&'a Url) -> F,
    ) -> Result<T>
    where
        F: Future<Output = Result<T, HostFailure>>,
    {
        let Self { binder, urls, preferred, .. } = self;
        let (start, first) = (Instant::now(), preferred.load(Ordering::Relaxed));
        let pauses = ExponentialBuilder::new()
            .with_min_delay(Duration::from_millis(200))
            .with_max_delay(Duration::from_secs(10));
        let mut pauses = pauses.with_jitter().without_max_times().build();
        // A restart can drop connections between its 503s, so after one busy reply the longer wait applies.
        let mut allowed = Duration::ZERO;
        loop {
            let (mut problems, mut final_error, mut may_mend) = (Vec::new(), None, false);
            for index in (first..urls.len()).chain(0..first) {
                let url = &urls[index];
                let (problem, wait) = match ask(url).await {
                    Ok(reply) => {
                        preferred.store(index, Ordering::Relaxed);
                        return Ok(reply);
                    }
                    Err(HostFailure::Final(error)) => {
                        preferred.store(index, Ordering::Relaxed);
                        final_error = Some(error);
                        continue;
                    }
                    Err(HostFailure::Busy(problem)) => (problem, Some(patience.busy)),
                    Err(HostFailure::Broken(problem)) => (problem, Some(patience.broken)),
                    Err(HostFailure::Refused(problem)) => (problem, None),
                };
                allowed = allowed.max(wait.unwrap_or_default());
                may_mend |= wait.is_some();
                let origin = url.origin().ascii_serialization();
                problems.push(format!("{origin}: {}", printable(&problem)));
            }
            let (problems, left) = (problems.join("; "), allowed.saturating_sub(start.elapsed()));
            if final_error.is_some() || !may_mend || left.is_zero() {
                return Err(
                    final_error.unwrap_or(BindError::Unavailable { binder: *binder, problems })
                );
            }
            tracing::warn!(%binder, problems, "trying again");
            if start.elapsed() >= QUIET_WAIT {
                let seconds = left.as_secs_f64().ceil();
                patience.notes.outage(&format!(
                    "waiting up to {seconds:.0} s more for the {binder} binder: {problems}"
                ));
            }
            sleep(pauses.next().unwrap_or(left).min(left)).await;
        }
    }
}

/// `path` below a host's address, whether or not that ends in a slash.
pub(crate) fn below(host: &Url, path: &str) -> Url {
    let mut url = host.clone();
    url.set_path(&format!("{}/{path}", host.path().trim_end_matches('/')));
    url
}

/// The body of a successful reply. `busy` names the statuses that ask for time.
pub(crate) async fn fetch(request: RequestBuilder, busy: &[u16]) -> Result<Vec<u8>, HostFailure> {
    let response = request.send().await?;
    let status = response.status();
    let body = http::body_at_most(response, limits::SMALL_FILE_BYTES).await?;
    let body = body.ok_or_else(|| HostFailure::Refused("its reply is too long".into()))?;
    let failure = match status {
        _ if busy.contains(&status.as_u16()) => HostFailure::Busy,
        _ if status.is_success() && body.is_empty() => {
            return Err(HostFailure::Broken("its reply is empty".into()));
        }
        _ if status.is_success() => return Ok(body.into()),
        _ if status.is_server_error() || status == StatusCode::REQUEST_TIMEOUT => {
            HostFailure::Broken
        }
        _ => HostFailure::Refused,
    };
    let said = excerpt(String::from_utf8_lossy(&body).trim(), 120);
    Err(failure(format!("HTTP {} {said}", status.as_u16())))
}
