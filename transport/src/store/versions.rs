//! Listings that show whether a file has been written again.

use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use object_store::ObjectMeta;

use super::directory::unless_absent;
use super::error::BackendError;
use super::{BackendPath, Result, Store, off_thread};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct FileVersion {
    pub size: u64,
    /// A bucket's tag for the content, or else the time of the last write.
    pub tag: String,
}

impl From<Metadata> for FileVersion {
    fn from(file: Metadata) -> Self {
        Self { size: file.len(), tag: format!("{}.{}", file.mtime(), file.mtime_nsec()) }
    }
}

impl From<ObjectMeta> for FileVersion {
    fn from(object: ObjectMeta) -> Self {
        let tag = object.e_tag.unwrap_or_else(|| object.last_modified.to_string());
        Self { size: object.size, tag }
    }
}

impl Store {
    pub async fn version(&self, path: &str) -> Result<Option<FileVersion>> {
        let found = match self.at(path).await? {
            BackendPath::Directory(file) => {
                unless_absent(fs::metadata(file).map(|it| Some(it.into()))).map_err(Into::into)
            }
            BackendPath::Bucket(bucket, key) => bucket.version(&key).await,
            BackendPath::Web(..) => Err(BackendError::Unlistable),
        };
        self.explain("read", path, found)
    }

    /// Every file under `dir` by its path from there, sorted. A link stands for itself.
    pub async fn versions(&self, dir: &str) -> Result<Vec<(String, FileVersion)>> {
        let found = match self.at(dir).await? {
            BackendPath::Directory(dir) => {
                let mut files = Vec::new();
                off_thread(move || unless_absent(gather(&dir, "", &mut files)).map(|()| files))
                    .await
            }
            BackendPath::Bucket(bucket, key) => bucket.versions(&key).await,
            BackendPath::Web(..) => Err(BackendError::Unlistable),
        };
        let mut files = self.explain("list", dir, found)?;
        files.sort_unstable();
        Ok(files)
    }
}

/// An entry's own `metadata` resolves no path, and so takes half the time that a walk does.
fn gather(dir: &Path, above: &str, files: &mut Vec<(String, FileVersion)>) -> io::Result<()> {
    for entry in fs::read_dir(dir)? {
        let entry = entry?;
        let path = [above, &entry.file_name().to_string_lossy()].concat();
        match entry.file_type()?.is_dir() {
            true => gather(&entry.path(), &(path + "/"), files)?,
            false => files.push((path, entry.metadata()?.into())),
        }
    }
    Ok(())
}
