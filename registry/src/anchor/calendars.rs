//! The client of OpenTimestamps calendars.

use std::time::Duration;

use exam_format::Digest;
use exam_transport::http;
use reqwest::{Client, RequestBuilder, StatusCode, header, redirect};
use url::Url;

use super::ots::Promise;
use crate::error::{Error, Result};

const PUBLIC_POOLS: [&str; 4] = [
    "https://a.pool.opentimestamps.org",
    "https://b.pool.opentimestamps.org",
    "https://a.pool.eternitywall.com",
    "https://ots.btc.catallaxy.com",
];
/// Where the promises of those pools point.
const PUBLIC_HOSTS: [&str; 3] =
    [".calendar.opentimestamps.org", ".calendar.eternitywall.com", ".calendar.catallaxy.com"];

const TIMEOUT: Duration = Duration::from_secs(30);
/// A real answer has one or two thousand.
const ANSWER_BYTES: usize = 10_000;

/// A `String` error says why a calendar gave no answer.
pub struct Calendars {
    client: Client,
    /// None stands for the public ones.
    chosen: Vec<Url>,
}

impl Calendars {
    pub fn new(chosen: Vec<Url>) -> Result<Self> {
        let client = http::client(true).redirect(redirect::Policy::none()).timeout(TIMEOUT).build();
        let client =
            client.map_err(|error| Error::Input(format!("cannot make an HTTP client: {error}")))?;
        Ok(Self { client, chosen })
    }

    pub(super) fn urls(&self) -> Vec<Url> {
        if self.chosen.is_empty() {
            return PUBLIC_POOLS.iter().filter_map(|pool| pool.parse().ok()).collect();
        }
        self.chosen.clone()
    }

    pub(super) async fn submit(&self, calendar: &Url, digest: Digest) -> Result<Vec<u8>, String> {
        let request = self.client.post(join(calendar, "digest")).body(digest.0.to_vec());
        answer(request).await?.ok_or_else(|| StatusCode::NOT_FOUND.to_string())
    }

    /// Nothing, while the promise is pending.
    pub(super) async fn upgrade(&self, promise: &Promise) -> Result<Option<Vec<u8>>, String> {
        // The address comes from a file, so it is followed only to a calendar that the user chose.
        let calendar = promise.calendar.parse().ok().and_then(|url| self.allowed(url));
        let calendar = calendar.ok_or("not asked: name it with --calendar")?;
        let path = format!("timestamp/{}", hex::encode(&promise.message));
        answer(self.client.get(join(&calendar, &path))).await
    }

    fn allowed(&self, url: Url) -> Option<Url> {
        if !self.chosen.is_empty() {
            let place = |url: &Url| (url.origin(), url.path().trim_end_matches('/').to_owned());
            return self.chosen.iter().find(|chosen| place(chosen) == place(&url)).cloned();
        }
        let public = |host: &str| PUBLIC_HOSTS.iter().any(|suffix| host.ends_with(suffix));
        (url.scheme() == "https" && url.domain().is_some_and(public)).then_some(url)
    }
}

fn join(calendar: &Url, path: &str) -> String {
    format!("{}/{path}", calendar.as_str().trim_end_matches('/'))
}

async fn answer(request: RequestBuilder) -> Result<Option<Vec<u8>>, String> {
    // The library's own words could hold the address with its password.
    let failed = |error: reqwest::Error| {
        if error.is_timeout() { "no answer in time" } else { "cannot be reached" }
    };
    let request = request.header(header::ACCEPT, "application/vnd.opentimestamps.v1");
    let response = request.send().await.map_err(failed)?;
    match response.status() {
        StatusCode::OK => {}
        StatusCode::NOT_FOUND => return Ok(None),
        status => return Err(status.to_string()),
    }
    let body = http::body_at_most(response, ANSWER_BYTES).await.map_err(failed)?;
    Ok(Some(body.ok_or(format!("its answer is longer than {ANSWER_BYTES} bytes"))?.into()))
}
