//! One HTTP exchange, bounded in time and memory.

use std::io;
use std::sync::OnceLock;
use std::time::Duration;

use bytes::Bytes;
use exam_messages::{FailureKind, WorkerLack};
use exam_transport::http::{client, root_cause};
use exam_transport::open_files;
use reqwest::header::HeaderMap;
use reqwest::redirect::Policy;
use reqwest::{Client, RequestBuilder};
use tokio::sync::SemaphorePermit;
use tokio::time::error::Elapsed;
use tokio::time::{Instant, timeout_at};
use url::Url;

use super::failure::{CallFailure, Charge};
use super::route::Route;
use super::secrets::is_loopback;
use super::spool::Spool;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// A connection that was stale fails sooner than this. Any other may have delivered its request.
const ROUND_TRIP: Duration = Duration::from_millis(250);
/// Enough for any error that is worth reading.
const ERROR_BYTES: usize = 64 << 10;

/// Pools of connections, each made on first use: loading the platform's certificates takes longer
/// than a whole small sitting.
pub struct Connections {
    pools: [[OnceLock<Result<Client, WorkerLack>>; 2]; 2],
    idle_for_each_host: usize,
}

pub struct Received {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
    /// Why the body is not all that the server meant to send.
    pub cut: Option<Cut>,
    /// To be kept for as long as the body is.
    pub room: Option<SemaphorePermit<'static>>,
}

pub enum Cut {
    TooLong,
    Broken(CallFailure),
}

impl Connections {
    pub fn new(most_hosts: usize) -> Self {
        Self { pools: Default::default(), idle_for_each_host: open_files::calls() / most_hosts }
    }

    pub(super) fn to(&self, url: &Url) -> Result<Client, WorkerLack> {
        let (secure, local) = (url.scheme() == "https", is_loopback(url));
        let build = || {
            // HTTP/2 would put every call on one connection, which a server caps at about 100.
            let mut builder = client(secure)
                .http1_only()
                .pool_max_idle_per_host(self.idle_for_each_host)
                .redirect(Policy::none())
                .connect_timeout(CONNECT_TIMEOUT);
            if local {
                builder = builder.no_proxy();
            }
            builder.build().map_err(|error| WorkerLack::Http(root_cause(&error)))
        };
        self.pools[usize::from(secure)][usize::from(local)].get_or_init(build).clone()
    }
}

/// For a server that takes any number of calls on one connection of HTTP/2.
pub(super) fn multiplexed(url: &Url) -> Result<Client, WorkerLack> {
    const PING: Duration = Duration::from_secs(60);
    let mut builder = client(url.scheme() == "https")
        .http2_prior_knowledge()
        .http2_keep_alive_interval(PING)
        .http2_keep_alive_timeout(PING)
        .redirect(Policy::none())
        .connect_timeout(CONNECT_TIMEOUT);
    if is_loopback(url) {
        builder = builder.no_proxy();
    }
    builder.build().map_err(|error| WorkerLack::Http(root_cause(&error)))
}

impl Route {
    /// A POST if there is a body, and else a GET. Any status but a success is a failure.
    pub async fn send(
        &self,
        client: &Client,
        url: Url,
        body: Option<String>,
        timeout: Duration,
        most_bytes: usize,
    ) -> Result<Received, CallFailure> {
        let body = body.map(Bytes::from);
        let request = || {
            let request = match body.clone() {
                Some(body) => client.post(url.clone()).body(body),
                None => client.get(url.clone()),
            };
            request.headers(self.headers.clone())
        };
        let exchange = |request| self.exchange(request, timeout, most_bytes);
        match self.token() {
            Some(token) => {
                Box::pin(token.authorize(|it| exchange(request().bearer_auth(it)))).await
            }
            None => exchange(request()).await,
        }
    }

    async fn exchange(
        &self,
        request: RequestBuilder,
        timeout: Duration,
        most_bytes: usize,
    ) -> Result<Received, CallFailure> {
        let deadline = crate::runtime::after(Instant::now(), timeout);
        let sent = timeout_at(deadline, request.send()).await;
        let mut response = self.judge(sent, timeout)?;
        let is_success = response.status().is_success();
        let most = if is_success { most_bytes } else { ERROR_BYTES };
        let unkept = |error: io::Error| {
            CallFailure::new(
                FailureKind::Passing,
                format!("cannot keep a long reply in TMPDIR: {}", error.kind()),
            )
            .charged(Charge::Unknown)
        };
        let mut spool = Spool::default();
        let cut = loop {
            match self.judge(timeout_at(deadline, response.chunk()).await, timeout) {
                Ok(Some(chunk)) if spool.length() + chunk.len() > most => break Some(Cut::TooLong),
                Ok(Some(chunk)) => spool.push(&chunk).map_err(unkept)?,
                Ok(None) => break None,
                Err(failure) => break Some(Cut::Broken(failure)),
            }
        };
        let (body, room) = match cut {
            Some(Cut::TooLong) => Default::default(),
            _ => spool.into_text().await.map_err(unkept)?,
        };
        let (status, headers) =
            (response.status().as_u16(), std::mem::take(response.headers_mut()));
        if !is_success {
            return Err(CallFailure::of_reply(status, &headers, &body));
        }
        Ok(Received { status, headers, body, cut, room })
    }

    fn judge<T>(
        &self,
        step: Result<reqwest::Result<T>, Elapsed>,
        timeout: Duration,
    ) -> Result<T, CallFailure> {
        let Ok(result) = step else {
            let timeout = humantime::format_duration(timeout);
            let failure =
                CallFailure::new(FailureKind::Passing, format!("timed out after {timeout}"));
            return Err(failure.charged(Charge::Unknown));
        };
        result.map_err(|error| {
            let (kind, charge) = match error.is_connect() {
                true => (FailureKind::Unreachable, Charge::Nothing),
                false => (FailureKind::Passing, Charge::After(ROUND_TRIP)),
            };
            let cause = root_cause(&error.without_url());
            // What follows this phrase lists the names in the server's certificate.
            match cause.split_once("invalid peer certificate") {
                Some(_) => CallFailure::new(FailureKind::Untrusted, "invalid peer certificate"),
                None => CallFailure::new(kind, self.secrets.hide_in_message(cause)).charged(charge),
            }
        })
    }
}
