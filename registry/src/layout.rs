//! Where each file lies within a log's directory.

use bytes::Bytes;
use exam_format::limits;
use exam_transport::Store;

use crate::error::Result;

pub const VERSION: &str = "exam.log/1";

/// Entries in a bundle.
pub const BUNDLE: u64 = 256;
/// A commit never crosses a multiple of this, so that the one with a given entry is soon found.
pub const COMMIT: u64 = 32;
/// The declaration of the largest panel fits.
pub const ENTRY_BYTES: usize = 8 << 20;
pub const SEGMENT_BYTES: usize = BUNDLE as usize * ENTRY_BYTES;

pub const IDENTITY: &str = "log.json";
pub const CHECKPOINT: &str = "checkpoint";
pub const INDEX: &str = "index";

pub fn commit(start: u64) -> String {
    format!("commits/{start:012}.jsonl")
}

pub fn bundle(start: u64) -> String {
    format!("bundles/{start:012}.jsonl")
}

pub fn anchor(number: u32) -> String {
    format!("anchors/{number}")
}

/// What became of the Internet Archive's copy of a bundle, or of the checkpoint at a size.
pub fn snapshot(kind: &str, number: u64) -> String {
    format!("snapshots/{kind}-{number:012}.json")
}

/// Whether a log has been begun here, even if most of its files are gone.
pub async fn is_begun(log: &Store) -> Result<bool> {
    Ok(log.exists(CHECKPOINT).await?
        || log.exists(&commit(0)).await?
        || log.exists(&bundle(0)).await?)
}

/// The first log is the directory itself. The log of each further key lies in a numbered one.
pub fn log(registry: &Store, number: u32) -> Store {
    if number == 1 { registry.clone() } else { registry.within(&number.to_string()) }
}

pub async fn small_file(store: &Store, path: &str) -> Result<Option<Bytes>> {
    Ok(store.get_at_most(path, limits::SMALL_FILE_BYTES).await?)
}

/// The number of the first directory whose `file` has this content, which is written into the
/// first free one if there is none. Numbers let a reader of a web server find them all.
pub async fn claim(directory: impl Fn(u32) -> Store, file: &str, content: Bytes) -> Result<u32> {
    let mut number = 1;
    loop {
        let store = directory(number);
        match small_file(&store, file).await? {
            Some(found) if found == content => return Ok(number),
            Some(_) => number += 1,
            None if store.durable().create(file, content.clone()).await? => return Ok(number),
            None if store.exists(file).await? => {}
            // Something that is not a file has the name.
            None => number += 1,
        }
    }
}
