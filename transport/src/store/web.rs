//! Files on an ordinary web server, which can be read and not listed.

use std::io::{self, Write};
use std::sync::OnceLock;
use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use reqwest::{Client, StatusCode};
use url::Url;

use super::backend::{Fetched, parts};
use super::error::{BackendError, first_cause};
use crate::{Blob, BlobWriter, http, without_secrets};

pub struct Web {
    client: Client,
    top: Url,
    pub shown: String,
    first_served: OnceLock<Url>,
}

impl Web {
    pub fn new(top: Url) -> Result<Self, String> {
        // A plain address may redirect to a secure one.
        let client = http::client(true)
            .connect_timeout(Duration::from_secs(10))
            .read_timeout(Duration::from_secs(30))
            .build()
            .map_err(|error| first_cause(&error))?;
        let shown = without_secrets(top.as_str());
        Ok(Self { client, top, shown, first_served: OnceLock::new() })
    }

    pub async fn get(&self, path: &str, limit: usize) -> Result<Fetched, BackendError> {
        Ok(match self.get_blob(path, limit).await? {
            Fetched::File(blob) => Fetched::File(blob.slice(0..blob.size())?),
            Fetched::Nothing => Fetched::Nothing,
            Fetched::TooLarge => Fetched::TooLarge,
        })
    }

    pub async fn get_blob(&self, path: &str, limit: usize) -> Result<Fetched<Blob>, BackendError> {
        let mut url = self.top.clone();
        url.path_segments_mut()
            .expect("an http address has a path")
            .pop_if_empty()
            .extend(parts(path));
        let passing = |error: &reqwest::Error| {
            error.status().is_none_or(|status| {
                status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS
            })
        };
        let tries =
            ExponentialBuilder::new().with_min_delay(Duration::from_millis(100)).with_max_times(3);
        let found = (|| self.fetch(url.clone(), limit)).retry(tries).when(passing).await;
        Ok(found.map_err(|error| BackendError::Other(first_cause(&error.without_url())))??)
    }

    /// A public bucket that may not be listed says 403 of a file that it lacks. So does a server that
    /// bars one file, or has begun to bar them all, and those files are not absent.
    async fn forbids_what_is_absent(&self) -> reqwest::Result<bool> {
        let Some(served) = self.first_served.get() else { return Ok(false) };
        let status = async |url| self.client.get(url).send().await.map(|reply| reply.status());
        let mut absent = served.clone();
        absent.set_path(&format!("{}-{:016x}", served.path(), fastrand::u64(..)));
        Ok(status(absent).await? == StatusCode::FORBIDDEN
            && status(served.clone()).await?.is_success())
    }

    /// The inner error is this machine's.
    async fn fetch(&self, url: Url, limit: usize) -> reqwest::Result<io::Result<Fetched<Blob>>> {
        let response = self.client.get(url.clone()).send().await?;
        let status = response.status();
        let hidden = status == StatusCode::FORBIDDEN && self.forbids_what_is_absent().await?;
        if hidden || matches!(status, StatusCode::NOT_FOUND | StatusCode::GONE) {
            return Ok(Ok(Fetched::Nothing));
        }
        let mut response = response.error_for_status()?;
        self.first_served.get_or_init(|| url);
        if response.content_length().is_some_and(|length| length > limit as u64) {
            return Ok(Ok(Fetched::TooLarge));
        }
        let mut body = BlobWriter::default();
        while let Some(chunk) = response.chunk().await? {
            if body.size() + chunk.len() as u64 > limit as u64 {
                return Ok(Ok(Fetched::TooLarge));
            }
            if let Err(error) = body.write_all(&chunk) {
                return Ok(Err(error));
            }
        }
        Ok(body.finish().map(Fetched::File))
    }
}
