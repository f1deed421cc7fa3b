//! Where everything that must last is kept.

mod directory;
mod error;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::io;

use bytes::Bytes;
use futures::stream::{self, BoxStream, StreamExt};
use tokio::task::coop::consume_budget;

pub use self::error::StoreError;
use crate::Lock;

type Result<T> = std::result::Result<T, StoreError>;

/// Files that are not part of the store's content. Listings leave them out.
const SCRATCH_PREFIX: &str = ".exam-scratch-";

/// A directory, a bucket or a web server. Paths are relative, with `/` between their parts.
#[derive(Clone, Debug)]
pub struct Store {
    root: PathBuf,
    _x: Arc<()>,
}

enum Found {
    File(Bytes),
    Nothing,
    TooLarge,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    File,
    Directory,
}

impl Store {
    pub fn open(place: &str) -> Result<Self> {
        if place.contains("://") {
            return Err(StoreError::Address { place: "a URL".into(), problem: "only directories are built yet".into() });
        }
        Ok(Self { root: place.into(), _x: Arc::new(()) })
    }
    pub fn within(&self, prefix: &str) -> Self {
        Self { root: self.root.join(prefix), _x: self._x.clone() }
    }
    pub fn locate(&self, path: &str) -> String {
        self.root.join(path).display().to_string()
    }
    pub fn directory(&self) -> Option<&Path> {
        Some(&self.root)
    }
    pub fn is_reachable(&self) -> bool {
        true
    }
    async fn on<T>(&self, path: &str, act: impl FnOnce(&Path) -> io::Result<T>) -> Result<T> {
        consume_budget().await;
        act(&self.root.join(path)).map_err(|e| StoreError::Failed { action: "use", place: self.locate(path), cause: e.to_string() })
    }
    pub async fn probe(&self) -> Result<()> {
        let name = format!("{SCRATCH_PREFIX}{:x}", fastrand::u64(..));
        self.create(&name, Bytes::new()).await?;
        self.delete(&name).await
    }
    pub async fn get(&self, path: &str) -> Result<Option<Bytes>> {
        self.get_at_most(path, usize::MAX).await
    }
    pub async fn get_at_most(&self, path: &str, limit: usize) -> Result<Option<Bytes>> {
        match self.on(path, |p| directory::get(p, limit)).await? {
            Found::File(content) => Ok(Some(content)),
            Found::Nothing => Ok(None),
            Found::TooLarge => Err(StoreError::TooLarge { place: self.locate(path), limit }),
        }
    }
    pub async fn exists(&self, path: &str) -> Result<bool> {
        self.on(path, directory::exists).await
    }
    pub async fn create(&self, path: &str, content: Bytes) -> Result<bool> {
        self.on(path, |p| directory::create(p, &content)).await
    }
    pub async fn put(&self, path: &str, content: Bytes) -> Result<()> {
        self.on(path, |p| directory::put(p, &content)).await
    }
    pub async fn delete(&self, path: &str) -> Result<()> {
        self.on(path, directory::delete).await
    }
    pub async fn list(&self, dir: &str) -> Result<Vec<String>> {
        self.on(dir, |p| directory::list(p, Kind::File)).await
    }
    pub async fn list_dirs(&self, dir: &str) -> Result<Vec<String>> {
        self.on(dir, |p| directory::list(p, Kind::Directory)).await
    }
    pub fn walk(&self, dir: &str) -> BoxStream<'static, Result<(String, u64)>> {
        let place = self.locate(dir);
        let above = if dir.is_empty() { String::new() } else { format!("{}/", dir.trim_end_matches('/')) };
        stream::iter(directory::walk(&self.root.join(dir)))
            .map(move |r| r.map(|(p, n)| (format!("{above}{p}"), n)).map_err(|e| StoreError::Failed { action: "list", place: place.clone(), cause: e.to_string() }))
            .boxed()
    }
    pub async fn sync(&self, path: &str) -> Result<()> {
        self.on(path, directory::sync).await
    }
    pub async fn try_lock(&self, dir: &str) -> Result<Option<Lock>> {
        Ok(self.on(dir, directory::try_lock).await?.map(Lock::new))
    }
}
