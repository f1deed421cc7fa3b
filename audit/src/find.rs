//! Finds the folders in whatever the user names.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use exam_format::layout;
use exam_transport::Store;
use exam_verifier::Folder;
use futures::StreamExt;
use futures::channel::mpsc;
use futures::stream::{self, BoxStream};

use crate::archive::{self, ArchiveSource, Packing};
use crate::{Shard, disk, remote};

/// A directory with one of these is a folder, whatever it has been renamed to.
pub(crate) const MARKS: [&str; 3] = [layout::REQUEST, layout::PAPER, layout::SHEET];

pub(crate) fn is_folder_name(name: &str) -> bool {
    name.ends_with(layout::FOLDER_SUFFIX)
}

/// Directories that hold no folder. macOS mirrors an archive's tree, folders' names and all, in one.
pub(crate) fn is_skipped(name: &str) -> bool {
    [layout::REGISTRY_DIR, "__MACOSX", ".git"].contains(&name)
}

pub(crate) struct FoundFolder {
    /// As shown to the user.
    pub name: String,
    pub source: FolderSource,
}

pub(crate) enum FolderSource {
    Disk(PathBuf),
    Remote(Store),
    Ready(Box<dyn Folder + Send>),
    Failed(String),
}

/// Which folders are wanted.
#[derive(Clone, Copy)]
pub(crate) enum Selection {
    All,
    In(Shard),
    Outside(Shard),
}

/// Takes what is found in one place. Paths are relative to that place, and empty for the place itself.
pub(crate) struct Finder {
    place: String,
    selection: Selection,
    counts: Arc<Counts>,
    sender: mpsc::UnboundedSender<FoundFolder>,
}

#[derive(Default)]
pub(crate) struct Counts {
    pub seen: AtomicU64,
    pub wanted: AtomicU64,
    unsearched: Mutex<Vec<String>>,
}

impl Counts {
    pub fn unsearched(&self) -> std::sync::MutexGuard<'_, Vec<String>> {
        self.unsearched.lock().expect("nothing panics under this lock")
    }
}

impl Finder {
    pub fn folder(&self, path: &str, source: FolderSource) {
        if self.wants(path) {
            self.send(path, source);
        }
    }

    /// Counts a folder, and says whether to [`send`](Self::send) it.
    pub fn wants(&self, path: &str) -> bool {
        let key = if path.is_empty() { &self.place } else { path };
        let wanted = match self.selection {
            Selection::All => true,
            Selection::In(shard) => shard.holds(key),
            Selection::Outside(shard) => !shard.holds(key),
        };
        self.counts.seen.fetch_add(1, Ordering::Relaxed);
        self.counts.wanted.fetch_add(wanted.into(), Ordering::Relaxed);
        wanted
    }

    /// What cannot be searched may hide folders of any shard, so every shard reports it.
    pub fn failure(&self, path: &str, cause: impl ToString) {
        self.counts.wanted.fetch_add(1, Ordering::Relaxed);
        self.send(path, FolderSource::Failed(cause.to_string()));
    }

    /// An archive or a link that could hold folders, and is not followed.
    pub fn pass_over(&self, path: &str) {
        self.counts.unsearched().push(self.name(path));
    }

    fn name(&self, path: &str) -> String {
        match path {
            "" => self.place.clone(),
            _ => format!("{}/{path}", self.place.trim_end_matches('/')),
        }
    }

    pub fn send(&self, path: &str, source: FolderSource) {
        let name = self.name(path);
        // It fails only if nobody is listening any more.
        let _ = self.sender.unbounded_send(FoundFolder { name, source });
    }
}

/// The places are searched one after another, each in a fixed order.
pub(crate) fn find(
    places: &[String],
    selection: Selection,
    counts: Arc<Counts>,
) -> BoxStream<'static, FoundFolder> {
    let search = move |place: String| {
        let (sender, receiver) = mpsc::unbounded();
        let finder = Finder { place: shown(&place), selection, counts: counts.clone(), sender };
        tokio::spawn(search(place, finder));
        receiver
    };
    stream::iter(places.to_vec()).flat_map(search).boxed()
}

pub(crate) fn find_packed(
    name: &str,
    packing: Packing,
    archive: Bytes,
    counts: Arc<Counts>,
) -> BoxStream<'static, FoundFolder> {
    let (sender, receiver) = mpsc::unbounded();
    let finder = Finder { place: name.into(), selection: Selection::All, counts, sender };
    in_background(finder, move |finder| {
        archive::find(packing, ArchiveSource::Bytes(archive), finder)
    });
    receiver.boxed()
}

pub fn is_url(place: &str) -> bool {
    place.contains("://")
}

fn shown(place: &str) -> String {
    let shown = match is_url(place).then(|| Store::open(place)) {
        None => place.to_owned(),
        Some(Ok(store)) => store.locate(""),
        // It could hold a password.
        Some(Err(_)) => "an address".to_owned(),
    };
    if shown.len() > 1 { shown.trim_end_matches('/').to_owned() } else { shown }
}

async fn search(place: String, finder: Finder) {
    let packing = Packing::of(&place);
    if !is_url(&place) {
        return search_disk(place.into(), packing, finder);
    }
    if let Some(packing) = packing {
        return match remote::download(&place).await {
            Ok(bytes) => in_background(finder, move |it| {
                archive::find(packing, ArchiveSource::Bytes(bytes), it)
            }),
            Err(cause) => finder.failure("", cause),
        };
    }
    match Store::open(&place) {
        Ok(store) => match store.directory() {
            Some(directory) => search_disk(directory.into(), None, finder),
            None => remote::find(&store, &finder).await,
        },
        Err(error) => finder.failure("", error),
    }
}

fn search_disk(path: PathBuf, packing: Option<Packing>, finder: Finder) {
    in_background(finder, move |finder| {
        match (Path::metadata(&path), packing) {
        (Ok(found), _) if found.is_dir() => disk::find(&path, finder),
        (Ok(found), Some(packing)) if found.is_file() => match std::fs::File::open(&path) {
            Ok(file) => archive::find(packing, ArchiveSource::File(file.into(), found.len()), finder),
            Err(error) => finder.failure("", error),
        },
        (Ok(_), _) => {
            finder.failure("", "it is neither a directory nor a .zip, .tar, .tar.gz or .tgz file: name the .exam folder itself")
        }
        (Err(error), _) if error.kind() == ErrorKind::NotFound => {
            let folder = format!("{}{}", path.display(), layout::FOLDER_SUFFIX);
            let advice = match Path::new(&folder).is_dir() {
                true => format!("did you mean {folder}?"),
                false => "name a .exam folder, or a directory or archive that holds some".into(),
            };
            finder.failure("", format!("it does not exist: {advice}"))
        }
        (Err(error), _) => finder.failure("", error),
    }
    });
}

/// A search that panics on a stranger's archive must not pass for one that has ended.
fn in_background(finder: Finder, search: impl FnOnce(&Finder) + Send + 'static) {
    tokio::task::spawn_blocking(move || {
        if let Err(cause) = crate::contained(|| search(&finder)) {
            finder.failure("", cause);
        }
    });
}
