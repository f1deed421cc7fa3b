//! Stamps a log's checkpoints with OpenTimestamps, which shows that they existed by some time.

mod archive;
mod calendars;
mod ots;
mod snapshots;

use exam_format::{Digest, json};
use exam_proof::Verdict;
use exam_proof::log::Checkpoint;
use exam_transport::Store;
use futures::future::join_all;
use serde::Serialize;

pub use url::Url;

pub use self::archive::Archive;
pub use self::calendars::Calendars;
pub use self::ots::{BitcoinBlock, OtsFlaw, OtsProof};
pub use self::snapshots::{PublicAddress, Snapshot, SnapshotStatus, snapshot};
use crate::LogReader;
use crate::error::Result;
use crate::layout::{self, CHECKPOINT, small_file};

const STAMP: &str = "checkpoint.ots";
const STATUS: &str = "status.json";

/// How far one checkpoint's stamp has come.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Anchor {
    pub entries: u64,
    pub status: AnchorStatus,
    pub block: Option<BitcoinBlock>,
    /// What went wrong this time.
    pub failures: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum AnchorStatus {
    /// No calendar took it.
    Failed,
    /// Calendars have promised, which proves nothing.
    Pending,
    /// The stamp leads to what it says is a Bitcoin block's Merkle root.
    Attested,
}

impl OtsProof {
    /// Reads the stamp of these bytes. It is evidence only once it is attested.
    pub fn check(stamp: &[u8], bytes: &[u8]) -> (Verdict, Result<Self, OtsFlaw>) {
        let file = Digest::of(bytes);
        match Self::parse(stamp) {
            Ok(it) if it.digest != file => {
                (Verdict::Reject, Err(OtsFlaw::OtherFile { stamped: it.digest, file }))
            }
            Ok(it) if it.progress() == AnchorStatus::Attested => (Verdict::Accept, Ok(it)),
            Ok(it) => (Verdict::NoEvidence, Ok(it)),
            Err(flaw) => (Verdict::Reject, Err(flaw)),
        }
    }

    pub fn progress(&self) -> AnchorStatus {
        match (self.block(), self.promises().is_empty()) {
            (Some(_), _) => AnchorStatus::Attested,
            (None, false) => AnchorStatus::Pending,
            (None, true) => AnchorStatus::Failed,
        }
    }
}

/// Stamps the log's head unless it has a stamp, and upgrades those that are pending. The head's
/// anchor comes last.
pub async fn anchor(log: &mut LogReader, calendars: &Calendars) -> Result<Vec<Anchor>> {
    let head = log.head().await?.to_string();
    let directory = |number: u32| log.store.within(&layout::anchor(number)).durable();
    let newest = layout::claim(directory, CHECKPOINT, head.into()).await?;
    let mut anchors = Vec::new();
    for number in 1..=newest {
        anchors.push(advance(&directory(number), calendars, number == newest).await?);
    }
    Ok(anchors)
}

/// The checkpoints that the log has signed and sent to be stamped, each with its directory.
pub(crate) async fn stamped(log: &LogReader) -> Result<Vec<(String, Checkpoint)>> {
    let mut found = Vec::new();
    for directory in (1..).map(layout::anchor) {
        let Some(note) = small_file(&log.store.within(&directory), CHECKPOINT).await? else {
            break;
        };
        let signed = Checkpoint::parse(&note).ok().filter(|it| it.is_signed_by(log.key()));
        found.extend(signed.map(|checkpoint| (directory, checkpoint)));
    }
    Ok(found)
}

/// An older checkpoint whose stamp failed stays so: the head's stamp covers its entries.
async fn advance(directory: &Store, calendars: &Calendars, is_head: bool) -> Result<Anchor> {
    let note = small_file(directory, CHECKPOINT).await?.unwrap_or_default();
    let entries = Checkpoint::parse(&note).map_or(0, |checkpoint| checkpoint.size());
    let anchor = |stamp: &OtsProof, failures| {
        let (status, block) = (stamp.progress(), stamp.block());
        Anchor { entries, status, block, failures }
    };
    let mut stamp = OtsProof::new(Digest::of(&note));
    match small_file(directory, STAMP).await?.map(|file| OtsProof::parse(&file)) {
        Some(Ok(stored)) if stored.digest == stamp.digest => stamp = stored,
        Some(damaged) => {
            let problem =
                damaged.err().map_or("it stamps another checkpoint".into(), |it| it.to_string());
            let failures = vec![format!("{STAMP}: {problem}. Restore it, or delete it")];
            return record(directory, anchor(&stamp, failures)).await;
        }
        None => {}
    }

    let (before, mut failures) = (stamp.clone(), Vec::new());
    match stamp.progress() {
        AnchorStatus::Failed if is_head => submit(&mut stamp, calendars, &mut failures).await,
        AnchorStatus::Pending => upgrade(&mut stamp, calendars, &mut failures).await,
        status => {
            let anchor = anchor(&stamp, Vec::new());
            // A record that agrees with the stamp stays, since it says why a stamp failed.
            let file = small_file(directory, STATUS).await?.unwrap_or_default();
            let recorded: serde_json::Value = serde_json::from_slice(&file).unwrap_or_default();
            let agrees = recorded["status"] == status.to_string();
            return if agrees { Ok(anchor) } else { record(directory, anchor).await };
        }
    }
    if stamp != before && stamp.progress() != AnchorStatus::Failed {
        directory.put(STAMP, stamp.to_bytes().into()).await?;
    }
    record(directory, anchor(&stamp, failures)).await
}

async fn record(directory: &Store, anchor: Anchor) -> Result<Anchor> {
    directory.put(STATUS, json::canonical(&anchor).into()).await?;
    Ok(anchor)
}

async fn submit(stamp: &mut OtsProof, calendars: &Calendars, failures: &mut Vec<String>) {
    let (digest, urls) = (stamp.digest, calendars.urls());
    let answers = join_all(urls.iter().map(|url| calendars.submit(url, digest))).await;
    for (url, answer) in urls.iter().zip(answers) {
        if let Err(problem) = answer.and_then(|answer| graft(stamp, &digest.0, &answer)) {
            failures.push(format!("{}: {problem}", url.origin().ascii_serialization()));
        }
    }
}

async fn upgrade(stamp: &mut OtsProof, calendars: &Calendars, failures: &mut Vec<String>) {
    for promise in stamp.promises() {
        let grafted = match calendars.upgrade(&promise).await {
            Ok(Some(answer)) => graft(stamp, &promise.message, &answer),
            other => other.map(drop),
        };
        failures.extend(grafted.err().map(|problem| format!("{}: {problem}", promise.calendar)));
    }
}

fn graft(stamp: &mut OtsProof, message: &[u8], answer: &[u8]) -> Result<(), String> {
    stamp.graft(message, answer).map_err(|problem| format!("its answer cannot be used: {problem}"))
}
