//! One HTTP exchange, bounded in time and memory.

use std::io;
use std::sync::OnceLock;
use std::time::Duration;

use exam_messages::{FailureKind, WorkerLack};
use exam_transport::http::{client, root_cause};
use reqwest::header::HeaderMap;
use reqwest::redirect::Policy;
use reqwest::{Client, Response};
use tokio::sync::SemaphorePermit;
use tokio::time::{Instant, timeout_at};
use url::Url;

use super::failure::CallFailure;
use super::route::Route;
use super::secrets::is_loopback;
use super::spool::Spool;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Enough for any error that is worth reading.
const ERROR_BYTES: usize = 64 << 10;

/// Pools of connections, each made on first use: loading the platform's certificates takes longer
/// than a whole small sitting.
#[derive(Default)]
pub struct Connections([[OnceLock<Result<Client, WorkerLack>>; 2]; 2]);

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
    pub(super) fn to(&self, url: &Url) -> Result<Client, WorkerLack> {
        let (secure, local) = (url.scheme() == "https", is_loopback(url));
        let build = || {
            // HTTP/2 would put every call on one connection, which a server caps at about 100.
            let mut builder = client(secure)
                .http1_only()
                .redirect(Policy::none())
                .connect_timeout(CONNECT_TIMEOUT);
            if local {
                builder = builder.no_proxy();
            }
            builder.build().map_err(|error| WorkerLack::Http(root_cause(&error)))
        };
        self.0[usize::from(secure)][usize::from(local)].get_or_init(build).clone()
    }
}

pub struct Exchange<'a> {
    pub client: &'a Client,
    pub route: &'a Route,
    pub timeout: Duration,
    pub most_bytes: usize,
}

impl Exchange<'_> {
    /// A POST if there is a body, and else a GET.
    pub async fn send(&self, url: Url, body: Option<String>) -> Result<Received, CallFailure> {
        let deadline = crate::runtime::after(Instant::now(), self.timeout);
        let request = match body {
            Some(body) => self.client.post(url).body(body),
            None => self.client.get(url),
        };
        let sent = request.headers(self.route.headers.clone()).send();
        let mut response = self.before(deadline, sent).await?;
        let most = if response.status().is_success() { self.most_bytes } else { ERROR_BYTES };
        let unkept = |error: io::Error| {
            CallFailure::new(
                FailureKind::Passing,
                format!("cannot keep a long reply in TMPDIR: {}", error.kind()),
            )
        };
        let mut spool = Spool::default();
        let cut = self.read(&mut response, &mut spool, most, deadline).await.map_err(unkept)?;
        let (body, room) = match cut {
            Some(Cut::TooLong) => Default::default(),
            _ => spool.into_text().await.map_err(unkept)?,
        };
        let headers = std::mem::take(response.headers_mut());
        Ok(Received { status: response.status().as_u16(), headers, body, cut, room })
    }

    async fn read(
        &self,
        response: &mut Response,
        spool: &mut Spool,
        most: usize,
        deadline: Instant,
    ) -> io::Result<Option<Cut>> {
        loop {
            match self.before(deadline, response.chunk()).await {
                Ok(Some(chunk)) if spool.length() + chunk.len() > most => {
                    return Ok(Some(Cut::TooLong));
                }
                Ok(Some(chunk)) => spool.push(&chunk)?,
                Ok(None) => return Ok(None),
                Err(failure) => return Ok(Some(Cut::Broken(failure))),
            }
        }
    }

    async fn before<T>(
        &self,
        deadline: Instant,
        step: impl Future<Output = reqwest::Result<T>>,
    ) -> Result<T, CallFailure> {
        let Ok(result) = timeout_at(deadline, step).await else {
            let timeout = humantime::format_duration(self.timeout);
            return Err(CallFailure::new(
                FailureKind::Passing,
                format!("timed out after {timeout}"),
            ));
        };
        result.map_err(|error| {
            let kind =
                if error.is_connect() { FailureKind::Unreachable } else { FailureKind::Passing };
            let cause = root_cause(&error.without_url());
            // What follows this phrase lists the names in the server's certificate.
            match cause.split_once("invalid peer certificate") {
                Some(_) => CallFailure::new(FailureKind::Untrusted, "invalid peer certificate"),
                None => CallFailure::new(kind, self.route.secrets.hide_in_message(cause)),
            }
        })
    }
}
