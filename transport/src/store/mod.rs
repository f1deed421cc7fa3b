//! Where everything that must last is kept.

mod backend;
mod bucket;
mod cloud;
mod directory;
mod error;
mod federation;
#[cfg(test)]
mod tests;
mod versions;
mod web;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

use bytes::Bytes;
use exam_format::Digest;
use futures::stream::{self, BoxStream, StreamExt};
use tokio::task::coop::consume_budget;
use url::Url;

use self::backend::{EntryKind, Fetched, SCRATCH_PREFIX, parts};
use self::bucket::Bucket;
use self::directory::NewFile;
use self::error::BackendError;
pub use self::error::StoreError;
pub use self::versions::FileVersion;
use self::web::Web;
use crate::{Blob, Lock, without_secrets};

type Result<T, E = StoreError> = std::result::Result<T, E>;

/// A directory, a bucket or a web server. Paths are relative, with `/` between their parts, and
/// `""` is the top.
#[derive(Clone)]
pub struct Store {
    backend: StoreBackend,
    /// The way from the backend's top to this store's.
    prefix: Arc<str>,
    durable: bool,
}

#[derive(Clone)]
enum StoreBackend {
    /// The whole way to this store's top, prefix included.
    Directory(Arc<Path>),
    Bucket(Arc<Bucket>),
    Web(Arc<Web>),
}

/// A path as its backend knows it.
enum BackendPath<'a> {
    Directory(PathBuf),
    Bucket(&'a Arc<Bucket>, String),
    Web(&'a Web, String),
}

impl Store {
    /// Reads the address and touches nothing.
    pub fn open(place: &str) -> Result<Self> {
        Self::open_with(place, &[])
    }

    /// As [`open`](Self::open), with settings that stand in for the vendor's environment variables.
    pub fn open_with(place: &str, settings: &[(&str, String)]) -> Result<Self> {
        let refuse =
            |problem: String| StoreError::Address { place: without_secrets(place), problem };
        let backend = if place.contains("://") {
            let url = Url::parse(place).map_err(|error| refuse(error.to_string()))?;
            match url.scheme() {
                "file" => StoreBackend::Directory(
                    url.to_file_path().map_err(|()| refuse("write file:///PATH".into()))?.into(),
                ),
                "http" | "https" => StoreBackend::Web(Web::new(url).map_err(refuse)?.into()),
                _ => StoreBackend::Bucket(cloud::open(&url, place, settings)?.into()),
            }
        } else if let Some((scheme @ ("s3" | "gs" | "az" | "http" | "https"), _)) =
            place.split_once(':')
        {
            return Err(refuse(format!("an address begins with {scheme}://")));
        } else {
            StoreBackend::Directory(Path::new(if place.is_empty() { "." } else { place }).into())
        };
        Ok(Self { backend, prefix: "".into(), durable: false })
    }

    /// The part of this store that lies under `prefix`.
    pub fn within(&self, prefix: &str) -> Self {
        let backend = match &self.backend {
            StoreBackend::Directory(top) if parts(prefix).next().is_some() => {
                StoreBackend::Directory(top.join(join("", prefix)).into())
            }
            other => other.clone(),
        };
        Self { backend, prefix: join(&self.prefix, prefix).into(), durable: self.durable }
    }

    /// The same store, where a file is on the disk before it has its name, and its name before the
    /// write returns. That costs milliseconds a file.
    pub fn durable(&self) -> Self {
        Self { durable: true, ..self.clone() }
    }

    /// Where a path is, to show to a person. It holds no password.
    pub fn locate(&self, path: &str) -> String {
        match &self.backend {
            StoreBackend::Directory(top) => {
                let whole: PathBuf =
                    top.components().chain(Path::new(&join("", path)).components()).collect();
                let short =
                    whole.strip_prefix(".").ok().filter(|rest| !rest.as_os_str().is_empty());
                short.unwrap_or(&whole).display().to_string()
            }
            StoreBackend::Bucket(bucket) => below(&bucket.shown, &join(&self.prefix, path)),
            StoreBackend::Web(web) => below(&web.shown, &join(&self.prefix, path)),
        }
    }

    pub fn directory(&self) -> Option<&Path> {
        match &self.backend {
            StoreBackend::Directory(top) => Some(top),
            StoreBackend::Bucket(_) | StoreBackend::Web(_) => None,
        }
    }

    /// False while an outage is being waited out.
    pub fn is_reachable(&self) -> bool {
        !matches!(&self.backend, StoreBackend::Bucket(bucket) if bucket.is_down())
    }

    /// Checks that a file can be created and cannot be created again. From then on a bucket's
    /// outages are waited out however long they last, since a writer may hold a paid reply.
    pub async fn probe(&self) -> Result<()> {
        let name = format!("{SCRATCH_PREFIX}probe-{:016x}", fastrand::u64(..));
        let blame_store = |error| match error {
            StoreError::Failed { cause, is_outage, .. } => {
                StoreError::Failed { action: "write to", place: self.locate(""), cause, is_outage }
            }
            other => other,
        };
        self.create(&name, Bytes::from_static(b"first")).await.map_err(blame_store)?;
        let replaced = self.create(&name, Bytes::from_static(b"second")).await;
        // Credentials that may not delete are enough for a worker.
        if let Err(error) = self.delete(&name).await {
            tracing::warn!(%error, "the probe's file stays in the store");
        }
        if replaced.map_err(blame_store)? {
            return Err(StoreError::Overwrites(self.locate("")));
        }
        if let StoreBackend::Bucket(bucket) = &self.backend {
            bucket.wait_out_every_outage();
        }
        Ok(())
    }

    pub async fn get(&self, path: &str) -> Result<Option<Bytes>> {
        self.get_at_most(path, usize::MAX).await
    }

    pub async fn get_at_most(&self, path: &str, limit: usize) -> Result<Option<Bytes>> {
        let found = match self.at(path).await? {
            BackendPath::Directory(file) => directory::get(&file, limit).map_err(Into::into),
            BackendPath::Bucket(bucket, key) => bucket.get(&key, limit).await,
            BackendPath::Web(web, key) => web.get(&key, limit).await,
        };
        self.fetched(path, limit, found)
    }

    /// For a file that may be too long to hold in memory.
    pub async fn get_blob(&self, path: &str, limit: usize) -> Result<Option<Blob>> {
        let found = match self.at(path).await? {
            BackendPath::Directory(file) => {
                let in_place = |file, size| Ok(Blob::OnDisk(Arc::new(file), size));
                directory::open(&file, limit, in_place).map_err(Into::into)
            }
            BackendPath::Bucket(bucket, key) => bucket.get_blob(&key, limit).await,
            BackendPath::Web(web, key) => web.get_blob(&key, limit).await,
        };
        self.fetched(path, limit, found)
    }

    fn fetched<T>(
        &self,
        path: &str,
        limit: usize,
        found: Result<Fetched<T>, BackendError>,
    ) -> Result<Option<T>> {
        match self.explain("read", path, found)? {
            Fetched::File(content) => Ok(Some(content)),
            Fetched::Nothing => Ok(None),
            Fetched::TooLarge => Err(StoreError::TooLarge { place: self.locate(path), limit }),
        }
    }

    pub async fn exists(&self, path: &str) -> Result<bool> {
        let found = match self.at(path).await? {
            BackendPath::Directory(file) => directory::exists(&file).map_err(Into::into),
            BackendPath::Bucket(bucket, key) => bucket.exists(&key).await,
            BackendPath::Web(web, key) => {
                web.get(&key, 0).await.map(|found| !matches!(found, Fetched::Nothing))
            }
        };
        self.explain("read", path, found)
    }

    /// Writes a file that must never change. False means that another was there first.
    pub async fn create(&self, path: &str, content: Bytes) -> Result<bool> {
        self.create_blob(path, content.into()).await
    }

    /// A bucket takes a long blob in parts, and then cannot refuse the second of two writers at
    /// once. So all who create one path this way must have the same content.
    pub async fn create_blob(&self, path: &str, content: Blob) -> Result<bool> {
        let created = match self.at(path).await? {
            BackendPath::Directory(file) => self.write_file(file, content, directory::create).await,
            BackendPath::Bucket(bucket, key) => bucket.create_blob(&key, content).await,
            BackendPath::Web(..) => Err(BackendError::ReadOnly),
        };
        self.explain("write", path, created)
    }

    /// Replaces a file in one step.
    pub async fn put(&self, path: &str, content: Bytes) -> Result<()> {
        self.put_blob(path, content.into()).await
    }

    pub async fn put_blob(&self, path: &str, content: Blob) -> Result<()> {
        let written = match self.at(path).await? {
            BackendPath::Directory(file) => self.write_file(file, content, directory::put).await,
            BackendPath::Bucket(bucket, key) => bucket.put_blob(&key, content).await,
            BackendPath::Web(..) => Err(BackendError::ReadOnly),
        };
        self.explain("write", path, written)
    }

    async fn write_file<T: Send + 'static>(
        &self,
        file: PathBuf,
        bytes: Blob,
        write: fn(&Path, &NewFile) -> io::Result<T>,
    ) -> Result<T, BackendError> {
        let content = NewFile { bytes, durable: self.durable };
        if !self.durable {
            return Ok(write(&file, &content)?);
        }
        off_thread(move || {
            write(&file, &content).and_then(|written| directory::sync(&file).map(|()| written))
        })
        .await
    }

    /// An absent file is no error.
    pub async fn delete(&self, path: &str) -> Result<()> {
        let deleted = match self.at(path).await? {
            BackendPath::Directory(file) => directory::delete(&file).map_err(Into::into),
            BackendPath::Bucket(bucket, key) => bucket.delete(&key).await,
            BackendPath::Web(..) => Err(BackendError::ReadOnly),
        };
        self.explain("delete", path, deleted)
    }

    /// The sorted names of the files directly in `dir`.
    pub async fn list(&self, dir: &str) -> Result<Vec<String>> {
        Ok(self.list_both(dir).await?.0)
    }

    /// The sorted names of the directories directly in `dir`.
    pub async fn list_dirs(&self, dir: &str) -> Result<Vec<String>> {
        Ok(self.list_both(dir).await?.1)
    }

    /// The files and the directories, from one listing.
    pub async fn list_both(&self, dir: &str) -> Result<(Vec<String>, Vec<String>)> {
        let names = match self.at(dir).await? {
            BackendPath::Directory(dir) => directory::list(&dir).map_err(Into::into),
            BackendPath::Bucket(bucket, key) => bucket.list(&key).await,
            BackendPath::Web(..) => Err(BackendError::Unlistable),
        };
        let (mut files, mut directories) = (Vec::new(), Vec::new());
        for (kind, name) in self.explain("list", dir, names)? {
            let names = if kind == EntryKind::File { &mut files } else { &mut directories };
            names.extend(Some(name).filter(|name| !is_scratch(name)));
        }
        files.sort_unstable();
        directories.sort_unstable();
        Ok((files, directories))
    }

    /// Every file under `dir`: its path from this store's top, and its size. The files of one
    /// directory come together. A directory that cannot be read gives an error, and the walk goes on.
    pub fn walk(&self, dir: &str) -> BoxStream<'static, Result<(String, u64)>> {
        let files = match self.resolve(dir) {
            Ok(BackendPath::Directory(dir)) => {
                stream::iter(directory::walk(&dir)).map(|file| Ok(file?)).boxed()
            }
            Ok(BackendPath::Bucket(bucket, key)) => bucket.clone().walk(&key),
            Ok(BackendPath::Web(..)) => stream::iter([Err(BackendError::Unlistable)]).boxed(),
            Err(error) => return stream::iter([Err(error)]).boxed(),
        };
        let (store, dir) = (self.clone(), dir.to_owned());
        let shown = move |file: Result<(String, u64), _>| match store.explain("list", &dir, file) {
            Ok((path, size)) => (!is_scratch(&path)).then(|| Ok((join(&dir, &path), size))),
            Err(error) => Some(Err(error)),
        };
        files.filter_map(move |file| std::future::ready(shown(file))).boxed()
    }

    /// Makes a file, or all under a directory, survive a power cut, whichever process wrote it.
    /// A bucket's writes are durable already.
    pub async fn sync(&self, path: &str) -> Result<()> {
        let BackendPath::Directory(top) = self.at(path).await? else { return Ok(()) };
        self.explain("sync", path, off_thread(move || directory::sync(&top)).await)
    }

    /// `None` while another holds this name in the same directory. A bucket grants every lock.
    pub async fn try_lock(&self, name: &str) -> Result<Option<Lock>> {
        let file_name = format!("{SCRATCH_PREFIX}lock-{}", Digest::of(name).to_hex());
        let BackendPath::Directory(file) = self.at(&file_name).await? else {
            return Ok(Some(Lock::new(())));
        };
        self.explain("lock", name, directory::try_lock(&file).map_err(Into::into))
    }

    async fn at(&self, path: &str) -> Result<BackendPath<'_>> {
        // A directory never waits, so a loop over its files would otherwise starve the other tasks.
        consume_budget().await;
        self.resolve(path)
    }

    fn resolve(&self, path: &str) -> Result<BackendPath<'_>> {
        // Paths arrive in messages too.
        if parts(&self.prefix).chain(parts(path)).any(|part| part == "..") {
            return Err(StoreError::Outside(join(&self.prefix, path)));
        }
        Ok(match &self.backend {
            StoreBackend::Directory(top) => {
                BackendPath::Directory(top.join(path.trim_start_matches('/')))
            }
            StoreBackend::Bucket(bucket) => BackendPath::Bucket(bucket, join(&self.prefix, path)),
            StoreBackend::Web(web) => BackendPath::Web(web, join(&self.prefix, path)),
        })
    }

    fn explain<T>(
        &self,
        action: &'static str,
        path: &str,
        result: Result<T, BackendError>,
    ) -> Result<T> {
        result.map_err(|fault| match fault {
            BackendError::ReadOnly => StoreError::ReadOnly(self.locate("")),
            BackendError::Unlistable => StoreError::Unlistable(self.locate(path)),
            BackendError::NoCredentials(advice) => {
                StoreError::NoCredentials { place: self.locate(""), advice }
            }
            BackendError::Other(cause) => {
                StoreError::Failed { action, place: self.locate(path), cause, is_outage: false }
            }
            BackendError::Away(cause) => {
                StoreError::Failed { action, place: self.locate(path), cause, is_outage: true }
            }
        })
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Store").field(&self.locate("")).finish()
    }
}

async fn off_thread<T: Send + 'static>(
    wait_for_disk: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> Result<T, BackendError> {
    Ok(tokio::task::spawn_blocking(wait_for_disk).await.map_err(io::Error::from)??)
}

fn join(above: &str, path: &str) -> String {
    parts(above).chain(parts(path)).collect::<Vec<_>>().join("/")
}

fn below(address: &str, path: &str) -> String {
    format!("{}/{path}", address.trim_end_matches('/')).trim_end_matches('/').to_owned()
}

fn is_scratch(path: &str) -> bool {
    path.rsplit('/').next().is_some_and(|name| name.starts_with(SCRATCH_PREFIX))
}
