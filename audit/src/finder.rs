//! What every search shares: how a folder is recognised, and where those found are sent.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use exam_format::layout;
use exam_transport::Store;
use exam_verifier::{Folder, Verification};
use futures::channel::mpsc;
use parking_lot::Mutex;

use crate::{Pack, Shard, VerifiedRecord};

/// A directory with one of these is a folder, whatever it has been renamed to.
pub(crate) const MARKS: [&str; 3] = [layout::REQUEST, layout::PAPER, layout::SHEET];

pub(crate) fn is_folder_name(name: &str) -> bool {
    name.ends_with(layout::FOLDER_SUFFIX)
}

/// Directories that hold no folder. macOS mirrors an archive's tree, folders' names and all, in one.
pub(crate) fn is_skipped(name: &str) -> bool {
    [layout::REGISTRY_DIR, layout::VERIFIED_DIR, layout::SITTING_DIR, "__MACOSX", ".git"]
        .contains(&name)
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
    /// What an earlier command found.
    Recalled(Box<Verification>),
    /// The folders of a sitting, which are found when their turn comes.
    Packed(FoundPack),
    Failed(String),
}

pub(crate) struct FoundPack {
    pub pack: Pack,
    /// The user asked for this very file, so it is read even if its sitting is loose too.
    pub is_named: bool,
    /// False if a listing has shown that nothing else has the sitting's name.
    pub may_be_loose: bool,
    /// The one folder of it that the user named.
    pub only: Option<String>,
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
    pub place: String,
    pub selection: Selection,
    pub options: Options,
    pub counts: Arc<Counts>,
    pub sender: mpsc::UnboundedSender<FoundFolder>,
}

#[derive(Clone)]
pub(crate) struct Options {
    /// Whether archives are held to their limits.
    pub is_bounded: bool,
    /// The folders whose A is earlier are left out.
    pub since_ms: Option<i64>,
    pub record: Option<Arc<VerifiedRecord>>,
    /// The one folder that is wanted of a tar.
    pub only: Option<String>,
}

impl Options {
    /// A folder with no date is never left out.
    pub fn leaves_out(&self, opened_ms: Option<i64>) -> bool {
        opened_ms.zip(self.since_ms).is_some_and(|(opened, since)| opened < since)
    }
}

#[derive(Default)]
pub(crate) struct Counts {
    pub seen: AtomicU64,
    pub wanted: AtomicU64,
    pub unsearched: Mutex<Vec<String>>,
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
        self.counts.unsearched.lock().push(self.name(path));
    }

    /// Every shard opens it, and takes its own folders.
    pub fn pack(&self, path: &str, pack: Pack, may_be_loose: bool) {
        let found = FoundPack { pack, is_named: path.is_empty(), may_be_loose, only: None };
        self.send(path, FolderSource::Packed(found));
    }

    /// Whether the record stands for this folder and all that is in it.
    pub fn is_recalled(&self, path: &str) -> bool {
        self.options.record.as_ref().is_some_and(|record| record.holds(&self.name(path)))
    }

    fn name(&self, path: &str) -> String {
        match path {
            "" => self.place.clone(),
            _ => format!("{}/{path}", self.place.trim_end_matches('/')),
        }
    }

    pub fn send(&self, path: &str, source: FolderSource) {
        // It fails only if nobody is listening any more.
        let _ = self.sender.unbounded_send(FoundFolder { name: self.name(path), source });
    }
}

/// A panic over one folder is an error for that folder, and the rest go on.
pub(crate) fn contained<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work))
        .map_err(|_| "the verifier failed on it; please report this".into())
}
