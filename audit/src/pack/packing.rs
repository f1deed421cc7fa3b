//! Makes a pack, and removes the files that it stands for. Any step may be the last, and be repeated.

use std::collections::HashSet;
use std::io::{self, Read};
use std::path::Path;
use std::time::SystemTime;

use bytes::Bytes;
use exam_format::layout::{self, FOLDER_SUFFIX, OPENING, SITTING_DIR};
use exam_transport::StoreError;
use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;
use futures::{StreamExt, TryStreamExt, stream};

use super::Pack;
use crate::remote::ARCHIVE_BYTES;

const READS_AT_ONCE: usize = 16;
const DELETES_AT_ONCE: usize = 64;
/// A bank's generator is in it, in hex.
const OPENING_BYTES: u64 = 256 << 20;

#[derive(Debug, thiserror::Error)]
pub enum PackError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("the pack is damaged or cut short: {0}")]
    Damaged(#[from] io::Error),
    #[error("{0} has gone")]
    Gone(String),
    #[error("the pack would be larger than {} MiB", ARCHIVE_BYTES >> 20)]
    TooLarge,
}

pub struct PackContents {
    /// The sitting's opening record.
    pub opening: Vec<u8>,
    /// Whether the sitting is one folder, and no directory of them.
    pub is_single: bool,
    paths: HashSet<String>,
}

impl Pack {
    /// The loose sitting as a `.tar.gz`. Its pages are left out, as they repeat every reply.
    pub async fn build(&self, labels: &[String], is_single: bool) -> Result<Bytes, PackError> {
        let root = self.root(is_single);
        let own: HashSet<_> =
            labels.iter().map(|label| format!("{label}{FOLDER_SUFFIX}")).collect();
        let is_own = |path: &String| {
            let first = path[root.len() + 1..].split('/').next().unwrap_or_default();
            (is_single || first == SITTING_DIR || own.contains(first)) && !is_page(&root, path)
        };
        let mut paths = self.files(&root).await?;
        paths.retain(is_own);
        // A folder's request and A come first, so that the date is soon read.
        paths.sort_by_cached_key(|path| {
            let (opening, record) = (format!("{root}/{OPENING}"), format!("{root}/{SITTING_DIR}/"));
            let folder = path.find(&format!("{FOLDER_SUFFIX}/")).map(|end| path[..end].to_owned());
            let is_date = [layout::REQUEST, layout::PROOF_A].iter().any(|it| path.ends_with(it));
            (*path == opening, path.starts_with(&record), folder, !is_date)
        });

        let mut tar = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::default()));
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let read = stream::iter(&paths).map(async |path| (path, self.store.get(path).await));
        let mut files = read.buffered(READS_AT_ONCE);
        while let Some((path, content)) = files.next().await {
            let content = content?.ok_or_else(|| PackError::Gone(self.store.locate(path)))?;
            let mut header = tar::Header::new_gnu();
            header.set_size(content.len() as u64);
            header.set_mode(0o644);
            header.set_mtime(now);
            tar.append_data(&mut header, path, &content[..])?;
            if tar.get_ref().get_ref().len() > ARCHIVE_BYTES {
                return Err(PackError::TooLarge);
            }
        }
        Ok(tar.into_inner()?.finish()?.into())
    }

    pub async fn write(&self, packed: Bytes) -> Result<(), StoreError> {
        self.store.durable().put(&self.file(), packed).await
    }

    pub async fn delete(&self) -> Result<(), StoreError> {
        self.store.delete(&self.file()).await
    }

    /// `None` if there is no pack.
    pub async fn contents(&self) -> Result<Option<PackContents>, PackError> {
        let Some(packed) = self.read().await? else { return Ok(None) };
        let (mut paths, mut opening) = (HashSet::new(), None);
        for entry in tar::Archive::new(MultiGzDecoder::new(&packed[..])).entries()? {
            let entry = entry?;
            let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            let opens = |is_single: &bool| path == format!("{}/{OPENING}", self.root(*is_single));
            if let Some(is_single) = [false, true].into_iter().find(opens) {
                let mut bytes = Vec::new();
                entry.take(OPENING_BYTES).read_to_end(&mut bytes)?;
                opening = Some((bytes, is_single));
            }
            paths.insert(path);
        }
        let lacks = || io::Error::other(format!("it holds no sitting named {:?}", self.sitting));
        let (opening, is_single) = opening.ok_or_else(lacks)?;
        Ok(Some(PackContents { opening, is_single, paths }))
    }

    /// Deletes the loose files that the pack holds, and their pages. Gives how many there were.
    pub async fn remove_loose(&self, contents: &PackContents) -> Result<usize, StoreError> {
        let root = self.root(contents.is_single);
        let mut paths = self.files(&root).await?;
        let is_packed_page = |path: &String| {
            let beside =
                path.strip_suffix(layout::REPORT).map(|it| format!("{it}{}", layout::REQUEST));
            is_page(&root, path) && beside.is_none_or(|request| contents.paths.contains(&request))
        };
        paths.retain(|path| contents.paths.contains(path) || is_packed_page(path));
        self.store.delete(&format!("{root}/{OPENING}")).await?;
        self.store.sync(&root).await?;
        let deletions = stream::iter(&paths).map(|path| self.store.delete(path));
        deletions.buffer_unordered(DELETES_AT_ONCE).try_collect::<()>().await?;
        if let Some(top) = self.store.directory() {
            remove_empty(&top.join(root));
        }
        Ok(paths.len())
    }

    fn root(&self, is_single: bool) -> String {
        [self.sitting.as_str(), if is_single { FOLDER_SUFFIX } else { "" }].concat()
    }

    async fn files(&self, root: &str) -> Result<Vec<String>, StoreError> {
        self.store.walk(root).map_ok(|(path, _)| path).try_collect().await
    }
}

/// Whether a run wrote this page.
fn is_page(root: &str, path: &str) -> bool {
    let is_number =
        |page: &str| page.strip_suffix(".html").is_some_and(|it| it.parse::<u32>().is_ok());
    match (root.ends_with(FOLDER_SUFFIX), &Vec::from_iter(path[root.len() + 1..].split('/'))[..]) {
        (true, [layout::REPORT]) | (false, [layout::INDEX]) => true,
        (false, [folder, layout::REPORT]) => folder.ends_with(FOLDER_SUFFIX),
        (false, ["questions", page]) => is_number(page),
        _ => false,
    }
}

fn remove_empty(top: &Path) {
    let entries = walkdir::WalkDir::new(top).contents_first(true).into_iter().flatten();
    for directory in entries.filter(|entry| entry.file_type().is_dir()) {
        // One that holds somebody's own files stays.
        let _ = std::fs::remove_dir(directory.path());
    }
}
