//! Makes a pack of a loose sitting.

use std::collections::HashSet;
use std::io;
use std::time::SystemTime;

use bytes::Bytes;
use exam_format::layout::{self, FOLDER_SUFFIX, OPENING, SITTING_DIR};
use exam_transport::StoreError;
use flate2::Compression;
use flate2::write::GzEncoder;
use futures::{StreamExt, TryStreamExt, stream};

use super::Pack;
use super::loose::is_page;
use crate::remote::ARCHIVE_BYTES;

pub(super) const READS_AT_ONCE: usize = 16;

#[derive(Debug, thiserror::Error)]
pub enum PackError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("the pack is damaged or cut short")]
    Damaged(#[from] io::Error),
    #[error("it holds no sitting named {0:?}. If it has been renamed, give it back its name")]
    Misnamed(String),
    #[error("{0} has gone")]
    Gone(String),
    #[error("the pack would be larger than {} MiB", ARCHIVE_BYTES >> 20)]
    TooLarge,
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

    pub(super) fn root(&self, is_single: bool) -> String {
        [self.sitting.as_str(), if is_single { FOLDER_SUFFIX } else { "" }].concat()
    }

    pub(super) async fn files(&self, root: &str) -> Result<Vec<String>, StoreError> {
        self.store.walk(root).map_ok(|(path, _)| path).try_collect().await
    }
}
