//! Folders in a bucket or on a web server. Nothing is ever written there.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use bytes::Bytes;
use exam_format::{layout, limits};
use exam_transport::{Store, StoreError};
use exam_verifier::{Folder, Scanner, Unread, limit_of, raw_id_of};
use futures::{StreamExt, TryStreamExt, future, stream};
use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::sync::Semaphore;

use crate::Pack;
use crate::finder::{Finder, FolderSource, MARKS, is_folder_name, is_skipped};

/// Requests at once, over all folders: enough to hide a distant store's latency.
pub(crate) const REQUESTS: usize = 96;
const LISTINGS: usize = 16;
/// What is fetched of one folder before it is needed. Most folders fit whole.
const AHEAD_BYTES: u64 = 2 << 20;
const AHEAD_FILES: usize = 256;
/// What a file is taken to weigh where nothing can be listed.
const UNLISTED_BYTES: u64 = 128 << 10;
/// A remote archive is held in memory.
pub(crate) const ARCHIVE_BYTES: usize = 1 << 30;
const PAGE_BYTES: usize = 64 << 20;

pub(crate) async fn find(store: &Store, finder: &Finder) {
    if is_folder_name(store.locate("").trim_end_matches('/')) {
        return finder.folder("", FolderSource::Remote(store.clone()));
    }
    match future::try_join_all(MARKS.map(|mark| store.exists(mark))).await {
        Ok(marks) if marks.contains(&true) => {
            return finder.folder("", FolderSource::Remote(store.clone()));
        }
        Ok(_) => {}
        Err(error) => return finder.failure("", error),
    }
    // By directory, so that a shard lists the files of its own folders only.
    let mut level = vec![String::new()];
    while !level.is_empty() {
        let list = |path: String| async move { (store.list_both(&path).await, path) };
        let mut listings = stream::iter(std::mem::take(&mut level)).map(list).buffered(LISTINGS);
        while let Some((listing, parent)) = listings.next().await {
            let listing = match listing {
                Err(error @ StoreError::Unlistable(_)) => {
                    linked_folders(store).await.map(|names| (Vec::new(), names)).ok_or(error)
                }
                listing => listing,
            };
            let (files, names) =
                listing.map_err(|error| finder.failure(&parent, error)).unwrap_or_default();
            let below = |name: &str| {
                if parent.is_empty() { name.into() } else { format!("{parent}/{name}") }
            };
            for file in files.iter().filter(|file| Pack::is_name(file)) {
                let sitting = file.strip_suffix(layout::PACK_SUFFIX).unwrap_or(file);
                let roots = ["", layout::FOLDER_SUFFIX].map(|suffix| [sitting, suffix].concat());
                let may_be_loose = roots.iter().any(|root| names.binary_search(root).is_ok());
                finder.pack(&below(file), Pack::of(store, &below(sitting)), may_be_loose);
            }
            // A folder that has been renamed.
            let may_hold = |mark: &&str| names.iter().any(|it| mark.split('/').next() == Some(it));
            for mark in MARKS.into_iter().filter(may_hold).filter(|_| !parent.is_empty()) {
                match store.exists(&format!("{parent}/{mark}")).await {
                    Ok(false) => continue,
                    Ok(true) => finder.folder(&parent, FolderSource::Remote(store.within(&parent))),
                    Err(error) => finder.failure(&parent, error),
                }
                break;
            }
            for name in names.iter().filter(|name| !is_skipped(name)) {
                let path = below(name);
                if is_folder_name(name) {
                    finder.folder(&path, FolderSource::Remote(store.within(&path)));
                } else {
                    level.push(path);
                }
            }
        }
    }
}

/// A web server lists nothing, but a sitting's page links to its folders. The page is believed only
/// on where to look: each folder's request names the whole panel.
async fn linked_folders(store: &Store) -> Option<Vec<String>> {
    let page = store.get_at_most(layout::INDEX, PAGE_BYTES).await.ok()??;
    let page = String::from_utf8_lossy(&page);
    let links = page.split("href=\"").skip(1).filter_map(|link| link.split(['/', '"']).next());
    let is_plain =
        |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
    let names: BTreeSet<_> = links.filter(|name| is_folder_name(name) && is_plain(name)).collect();
    (!names.is_empty()).then(|| names.into_iter().take(limits::PANEL).map(String::from).collect())
}

pub(crate) async fn download(url: &str) -> Result<Bytes, String> {
    let (directory, name) = url.rsplit_once('/').unwrap_or_default();
    let bytes = async { Store::open(directory)?.get_at_most(name, ARCHIVE_BYTES).await };
    bytes.await.map_err(|error| error.to_string())?.ok_or_else(|| "there is no such file".into())
}

fn replies_from(id: u32) -> impl Iterator<Item = String> {
    (id..).map(layout::raw).take(AHEAD_FILES)
}

type Read = Result<Bytes, Unread>;

/// A file that has been asked for. None is fetched ahead twice, so none is left behind in memory.
#[derive(PartialEq)]
enum Ahead {
    Coming,
    Here(Read),
    Taken,
}

/// Its `read` blocks, so it is for a thread that is not the runtime's.
pub(crate) struct Remote {
    store: Store,
    runtime: Handle,
    requests: Arc<Semaphore>,
    /// The size of each file that could be evidence. A web server gives none.
    sizes: Option<BTreeMap<String, u64>>,
    ahead: Mutex<HashMap<String, Ahead>>,
}

impl Remote {
    /// Lists the folder and fetches as much of it as may be held.
    pub async fn open(store: Store, requests: Arc<Semaphore>) -> Result<Self, String> {
        let evidence = |(path, _): &(String, u64)| future::ready(limit_of(path).is_some());
        let listed = store.walk("").try_filter(evidence).try_collect().await;
        let sizes = match listed {
            Ok(sizes) => Some(sizes),
            Err(StoreError::Unlistable(_)) => None,
            Err(error) => return Err(error.to_string()),
        };
        let folder = Self { sizes, ..Self::unlisted(store, requests) };
        let first: Vec<String> = match &folder.sizes {
            Some(sizes) => {
                let is_document =
                    |path: &&String| raw_id_of(path).is_none() && *path != layout::GRADE;
                sizes.keys().filter(is_document).cloned().chain(replies_from(1)).collect()
            }
            None => MARKS.map(String::from).into(),
        };
        folder.fetch_ahead(first).await;
        let is_empty = match &folder.sizes {
            Some(sizes) => sizes.is_empty() && folder.store.walk("").next().await.is_none(),
            None => folder.ahead.lock().values().all(|it| *it == Ahead::Here(Err(Unread::Absent))),
        };
        if is_empty { Err("there is no such folder".into()) } else { Ok(folder) }
    }

    /// For reading a file or two.
    pub fn unlisted(store: Store, requests: Arc<Semaphore>) -> Self {
        Self { store, runtime: Handle::current(), requests, sizes: None, ahead: Mutex::default() }
    }

    fn size(&self, path: &str) -> Option<u64> {
        self.sizes.as_ref().map_or(Some(UNLISTED_BYTES), |sizes| sizes.get(path).copied())
    }

    async fn fetch_ahead(&self, paths: Vec<String>) {
        let mut room = AHEAD_BYTES;
        let fits = |path: &String| {
            let left = self.size(path).and_then(|size| room.checked_sub(size));
            left.map(|left| room = left).is_some()
        };
        let fetch = |path: String| async move {
            let read = self.fetch(&path, AHEAD_BYTES as usize).await;
            // A file that proves too large to hold is fetched when it is needed, under its own limit.
            let mut ahead = self.ahead.lock();
            if read != Err(Unread::TooLarge) && ahead[&path] == Ahead::Coming {
                ahead.insert(path, Ahead::Here(read));
            }
        };
        let paths: Vec<_> = {
            let mut ahead = self.ahead.lock();
            let new = paths.into_iter().take_while(|path| !ahead.contains_key(path));
            let paths: Vec<_> = new.filter(fits).collect();
            ahead.extend(paths.iter().map(|path| (path.clone(), Ahead::Coming)));
            paths
        };
        future::join_all(paths.into_iter().map(fetch)).await;
    }

    async fn fetch(&self, path: &str, limit: usize) -> Read {
        let _permit = self.requests.acquire().await;
        self.judge(self.store.get_at_most(path, limit).await)
    }

    fn judge<T>(&self, fetched: Result<Option<T>, StoreError>) -> Result<T, Unread> {
        match fetched {
            Ok(Some(bytes)) => Ok(bytes),
            Ok(None) if self.sizes.is_some() => {
                Err(Unread::Failed("the store lists it and does not give it".into()))
            }
            Ok(None) => Err(Unread::Absent),
            Err(StoreError::TooLarge { .. }) => Err(Unread::TooLarge),
            Err(error) => Err(Unread::Failed(error.to_string())),
        }
    }
}

impl Folder for Remote {
    fn is_listed(&self) -> bool {
        self.sizes.is_some()
    }

    fn read(&self, path: &str, limit: usize) -> Result<Vec<u8>, Unread> {
        let size = self.size(path).ok_or(Unread::Absent)?;
        if self.sizes.is_some() && size > limit as u64 {
            return Err(Unread::TooLarge);
        }
        // Each core goes through a run of questions in order.
        if let Some(id) = raw_id_of(path).filter(|_| !self.ahead.lock().contains_key(path)) {
            self.runtime.block_on(self.fetch_ahead(replies_from(id).collect()));
        }
        let taken = self.ahead.lock().insert(path.to_owned(), Ahead::Taken);
        let bytes = match taken {
            Some(Ahead::Here(read)) => read,
            _ => self.runtime.block_on(self.fetch(path, limit)),
        }?;
        if bytes.len() > limit { Err(Unread::TooLarge) } else { Ok(bytes.into()) }
    }

    fn scan(&self, path: &str, limit: usize, scanner: Scanner) -> Result<(), Unread> {
        let file = self.judge(self.runtime.block_on(self.store.get_blob(path, limit)))?;
        Ok(scanner(&mut file.reader())?)
    }
}
