//! The client of the Internet Archive's Wayback Machine.

use std::io::Read;
use std::time::Duration;

use bytes::Bytes;
use exam_format::Digest;
use exam_format::text::excerpt;
use exam_transport::{http, without_secrets};
use flate2::read::GzDecoder;
use reqwest::header::{self, HeaderValue};
use reqwest::{Client, RequestBuilder, Response, StatusCode, redirect};
use serde_json::Value;
use url::{Url, form_urlencoded};

use crate::error::{Error, Result};

/// For all that one file takes. A capture that ends later is found in the index by the next run.
const PATIENCE: Duration = Duration::from_secs(60);
/// Far more than an answer about a job or five captures takes.
const ANSWER_BYTES: usize = 1 << 16;
const MOST_REDIRECTS: usize = 5;
const MOST_FETCHES: u32 = 3;

/// A `String` error says why there is no copy.
pub struct Archive {
    client: Client,
    url: Url,
    authorization: Option<HeaderValue>,
    /// How long one file may take.
    pub patience: Duration,
}

impl Archive {
    /// `key` is the account's `ACCESS:SECRET`.
    pub fn new(url: Url, key: Option<String>) -> Result<Self> {
        let origin = url.origin();
        // The key must not travel to another host.
        let policy = redirect::Policy::custom(move |next| {
            let stays = next.url().origin() == origin && next.previous().len() <= MOST_REDIRECTS;
            if stays { next.follow() } else { next.stop() }
        });
        let client = http::client(url.scheme() == "https").redirect(policy);
        let client = client
            .build()
            .map_err(|error| Error::Input(format!("cannot make an HTTP client: {error}")))?;
        let authorization = key.map(|key| {
            let value = HeaderValue::try_from(format!("LOW {}", key.trim())).ok();
            let mut value = value.filter(|_| key.contains(':')).ok_or_else(|| {
                Error::Input("the Internet Archive's key must have the form ACCESS:SECRET".into())
            })?;
            value.set_sensitive(true);
            Ok::<_, Error>(value)
        });
        Ok(Self { client, url, authorization: authorization.transpose()?, patience: PATIENCE })
    }

    /// Where a person finds a capture.
    pub(super) fn locate(&self, timestamp: &str, target: &str) -> String {
        let site = without_secrets(self.url.as_str());
        format!("{}/web/{timestamp}id_/{target}", site.trim_end_matches('/'))
    }

    /// The timestamp of a capture of `target` that has this content, which is made if there is none.
    pub(super) async fn keep(&self, target: &str, content: &[u8]) -> Result<String, String> {
        if let Some(timestamp) = self.find(target, content).await {
            return Ok(timestamp);
        }
        let saved = async {
            let timestamp = self.save(target).await?;
            // A save can succeed with an older capture, or with a page of the site's own.
            self.compare(&timestamp, target, content).await.map(|()| timestamp)
        };
        match saved.await {
            Ok(timestamp) => Ok(timestamp),
            // A save that lost its answer may still have been made.
            Err(failure) => self.find(target, content).await.ok_or(failure),
        }
    }

    async fn find(&self, target: &str, content: &[u8]) -> Option<String> {
        let query = form(&[
            ("url", target),
            ("output", "json"),
            ("filter", "statuscode:200"),
            ("fl", "timestamp,original,statuscode"),
            ("limit", "-5"),
        ]);
        let request = self.client.get(self.at(&format!("cdx/search/cdx?{query}")));
        // A slow index must leave time for the save.
        let rows = json(send(request.timeout(self.patience / 4)).await.ok()?).await.ok()?;
        for timestamp in rows.as_array()?.iter().rev().take(5).filter_map(|row| stamp(&row[0])) {
            if self.compare(&timestamp, target, content).await.is_ok() {
                return Some(timestamp);
            }
        }
        None
    }

    async fn save(&self, target: &str) -> Result<String, String> {
        let response = send(self.post("save/", ("url", target))).await?;
        // Without a key, the answer may be the capture itself.
        let location = response.headers().get(header::CONTENT_LOCATION);
        let location = location.and_then(|it| it.to_str().ok()).unwrap_or(response.url().path());
        let named = location.split_once("/web/").and_then(|(_, rest)| rest.get(..14));
        if let Some(timestamp) = named.and_then(|named| stamp(&named.into())) {
            return Ok(timestamp);
        }
        let mut answer = json(response).await?;
        if let Some(job) = answer["job_id"].as_str().map(str::to_owned) {
            for poll in 0.. {
                pause(poll).await;
                answer = json(send(self.post("save/status/", ("job_id", &job))).await?).await?;
                if answer["status"] != "pending" {
                    break;
                }
            }
        }
        match answer["status"].as_str() {
            Some("success") => stamp(&answer["timestamp"]).ok_or("it named no capture".into()),
            _ => Err(format!("it made no capture: {}", self.quote(&answer["message"]))),
        }
    }

    async fn compare(&self, timestamp: &str, target: &str, content: &[u8]) -> Result<(), String> {
        let fetch = || send(self.client.get(self.at(&format!("web/{timestamp}id_/{target}"))));
        let mut fetched = fetch().await;
        // A new capture takes a moment to be served.
        for attempt in 1..MOST_FETCHES {
            if fetched.is_err() {
                pause(attempt).await;
                fetched = fetch().await;
            }
        }
        let fetched =
            fetched.map_err(|why| format!("its copy could not be fetched back: {why}"))?;
        let limit = content.len() + ANSWER_BYTES;
        let copy = http::body_at_most(fetched, limit).await.map_err(unreachable)?;
        match copy.map(|copy| Digest::of(unzipped(copy, limit))) == Some(Digest::of(content)) {
            true => Ok(()),
            false => Err("its copy has another digest than the file".into()),
        }
    }

    fn post(&self, path: &str, field: (&str, &str)) -> RequestBuilder {
        let request = self.client.post(self.at(path)).header(header::ACCEPT, "application/json");
        let request = request.header(header::CONTENT_TYPE, "application/x-www-form-urlencoded");
        let authorization = self.authorization.iter().map(|it| (header::AUTHORIZATION, it.clone()));
        request.headers(authorization.collect()).body(form(&[field]))
    }

    fn at(&self, path: &str) -> String {
        format!("{}/{path}", self.url.as_str().trim_end_matches('/'))
    }

    /// The Archive's words, which are stored and printed, without the key if they repeat it.
    fn quote(&self, message: &Value) -> String {
        let key = self.authorization.iter().filter_map(|it| it.to_str().ok()?.strip_prefix("LOW "));
        let parts = key.flat_map(|key| key.split(':')).filter(|part| !part.is_empty());
        let message = message.as_str().unwrap_or("it gave no reason").to_owned();
        let message = parts.fold(message, |message, part| message.replace(part, "[key]"));
        format!("{:?}", excerpt(&message, 200))
    }
}

async fn pause(attempt: u32) {
    tokio::time::sleep(Duration::from_millis(100 << attempt.min(5))).await;
}

fn form(fields: &[(&str, &str)]) -> String {
    form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish()
}

/// A capture's name is its time, in 14 digits.
fn stamp(value: &Value) -> Option<String> {
    let is_stamp = |text: &&str| text.len() == 14 && text.bytes().all(|it| it.is_ascii_digit());
    value.as_str().filter(is_stamp).map(str::to_owned)
}

/// The Archive keeps the bytes that the site sent, which may be compressed.
fn unzipped(copy: Bytes, limit: usize) -> Bytes {
    let mut plain = Vec::new();
    let read = GzDecoder::new(&copy[..]).take(limit as u64).read_to_end(&mut plain);
    if read.is_ok() { plain.into() } else { copy }
}

/// The library's own words could hold the address with its password.
fn unreachable(error: reqwest::Error) -> String {
    if error.is_timeout() { "no answer in time" } else { "it cannot be reached" }.into()
}

async fn send(request: RequestBuilder) -> Result<Response, String> {
    let response = request.send().await.map_err(unreachable)?;
    match response.status() {
        StatusCode::OK => Ok(response),
        StatusCode::UNAUTHORIZED => Err("it wants a valid key: set EXAM_ARCHIVE_KEY".into()),
        status => Err(format!("it answered {status}")),
    }
}

async fn json(response: Response) -> Result<Value, String> {
    let body = http::body_at_most(response, ANSWER_BYTES).await.map_err(unreachable)?;
    body.and_then(|body| serde_json::from_slice(&body).ok()).ok_or("its answer is not JSON".into())
}
