//! Has the Internet Archive keep a published log's checkpoint and bundles, and records the results.

use bytes::Bytes;
use exam_format::{Digest, json};
use exam_proof::log::Checkpoint;
use exam_transport::Store;
use serde::{Deserialize, Serialize};
use tokio::time::timeout;
use url::Url;

use super::Archive;
use crate::error::{Error, Result};
use crate::layout::{self, BUNDLE, CHECKPOINT, small_file};
use crate::{LogDamage, LogReader};

/// An Archive that is down would otherwise be asked for every bundle.
const MOST_FAILURES: usize = 3;

/// Where a store or its registry is published.
pub struct PublicAddress(Store);

impl PublicAddress {
    /// The address goes to the Archive and into the records, so it may hold no secret.
    pub fn new(address: &str) -> Result<Self> {
        let is_public = |url: Url| {
            matches!(url.scheme(), "http" | "https")
                && (url.username(), url.password(), url.query()) == ("", None, None)
        };
        if !address.parse().is_ok_and(is_public) {
            let wanted = "an http:// or https:// address with no user, password or query";
            return Err(Error::Input(format!("the log's public address must be {wanted}")));
        }
        Ok(Self(Store::open(address)?))
    }

    /// The published copy of this log, and its checkpoint as the site serves it.
    async fn find(&self, log: &mut LogReader) -> Result<(Store, u64, Bytes)> {
        let copies = LogReader::open_all(&self.0).await?;
        let absent = || Error::Input(format!("{} publishes another log", self.0.locate("")));
        let copy = copies.into_iter().find(|copy| copy.key() == log.key()).ok_or_else(absent)?;
        let note = small_file(&copy.store, CHECKPOINT).await?.unwrap_or_default();
        let signed = Checkpoint::parse(&note).ok().filter(|it| it.is_signed_by(log.key()));
        let signed = signed.ok_or_else(|| copy.broken(LogDamage::NoCheckpoint))?;
        // One key may sign the logs of several stores.
        let head = log.head().await?;
        if signed.size() > head.size() || log.prove_growth(&signed, &head).await?.is_none() {
            return Err(absent());
        }
        Ok((copy.store, signed.size(), note))
    }
}

/// What became of one file's copy.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot {
    /// Its path within the log.
    pub file: String,
    /// Its public address, with its SHA-256 as the query so that each version has its own.
    pub url: Option<String>,
    pub status: SnapshotStatus,
    /// The Archive's name for the capture.
    pub timestamp: Option<String>,
    pub failure: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SnapshotStatus {
    Failed,
    /// The copy was fetched back, and had the file's digest.
    Kept,
}

impl Snapshot {
    fn new(file: &str, url: Option<String>, kept: Result<String, String>) -> Self {
        let status = if kept.is_ok() { SnapshotStatus::Kept } else { SnapshotStatus::Failed };
        Self { file: file.into(), url, status, timestamp: kept.clone().ok(), failure: kept.err() }
    }
}

impl Archive {
    pub fn describe(&self, Snapshot { file, url, timestamp, failure, .. }: &Snapshot) -> String {
        match timestamp.as_ref().zip(url.as_ref()) {
            Some((timestamp, url)) => format!("{file}: kept at {}", self.locate(timestamp, url)),
            None => format!(
                "{file}: failed. The Internet Archive has no checked copy: {}",
                failure.as_deref().unwrap_or_default()
            ),
        }
    }
}

/// Archives the published checkpoint and the bundles below it, and shows each result as it comes.
pub async fn snapshot(
    log: &mut LogReader,
    address: &PublicAddress,
    archive: &Archive,
    mut show: impl FnMut(&Snapshot),
) -> Result<()> {
    let late = |what| format!("{what} within {:?}", archive.patience);
    let found = match timeout(archive.patience, address.find(log)).await {
        Ok(found) => found.map_err(|error| error.to_string()),
        Err(_) => Err(late("the log's public address did not answer")),
    };
    let (site, size, note) = match found {
        Ok(found) => found,
        Err(error) => {
            let failed = Snapshot::new(CHECKPOINT, None, Err(error));
            let record = layout::snapshot(CHECKPOINT, log.head().await?.size());
            if recorded(&log.store, &record).await?.is_none() {
                log.store.put(&record, json::canonical(&failed).into()).await?;
            }
            show(&failed);
            return Ok(());
        }
    };
    let starts = (0..size / BUNDLE).map(|bundle| bundle * BUNDLE);
    let bundles = starts.map(|start| (layout::bundle(start), layout::snapshot("bundle", start)));
    let checkpoint = (CHECKPOINT.to_owned(), layout::snapshot(CHECKPOINT, size));
    let mut failures = 0;
    for (file, record) in [checkpoint].into_iter().chain(bundles) {
        let place = site.locate(&file);
        let is_here = |it: &Snapshot| it.url.as_ref().is_some_and(|url| url.starts_with(&place));
        if let Some(kept) = recorded(&log.store, &record).await?.filter(is_here) {
            show(&kept);
            continue;
        }
        let content = match &*file {
            CHECKPOINT => Some(note.clone()),
            bundle => log.store.get_at_most(bundle, layout::SEGMENT_BYTES).await?,
        };
        let content = content.ok_or_else(|| Error::Absent(file.clone()))?;
        let url = format!("{place}?sha256={}", Digest::of(&content).to_hex());
        let kept = timeout(archive.patience, archive.keep(&url, &content)).await;
        let has_stalled = kept.is_err();
        let kept = kept.unwrap_or_else(|_| Err(late("it did not finish")));
        failures += usize::from(kept.is_err());
        let snapshot = Snapshot::new(&file, Some(url), kept);
        log.store.put(&record, json::canonical(&snapshot).into()).await?;
        show(&snapshot);
        if has_stalled || failures == MOST_FAILURES {
            break;
        }
    }
    Ok(())
}

/// The record, if it is of a copy that was kept.
async fn recorded(log: &Store, record: &str) -> Result<Option<Snapshot>> {
    let file = small_file(log, record).await?.unwrap_or_default();
    Ok(serde_json::from_slice(&file).ok().filter(|it: &Snapshot| it.status == SnapshotStatus::Kept))
}
