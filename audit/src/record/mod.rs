//! What earlier commands accepted, kept in the store so that history is not verified every night.
//!
//! There is a file for each sitting, key and trust. One that is absent, damaged, forged or from
//! another build only means that its folders are verified again.

mod file;
mod scrutiny;
mod stamp;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;

use exam_format::layout::{FOLDER_SUFFIX, PACK_SUFFIX, VERIFIED_DIR};
use exam_transport::{Store, StoreError};
use exam_verifier::{Verification, Verifier};
use futures::{StreamExt, TryStreamExt, stream};
use parking_lot::Mutex;

use self::file::{Entry, RecordKey, RecordedFolder, Shared, SittingFile, SittingId};
pub use self::scrutiny::Scrutiny;
use self::scrutiny::Standing;
use self::stamp::Stamp;
use crate::{find, pack};

const AT_ONCE: usize = 32;
const FILE_SUFFIX: &str = ".verified";
/// Several times that of the largest panel.
const FILE_BYTES: usize = 256 << 20;

/// The record as it concerns one directory of a store, or one sitting.
pub struct VerifiedRecord {
    store: Store,
    /// Where the files of this key and trust are.
    files: Store,
    key: RecordKey,
    /// The directory, from the top of the store.
    within: String,
    /// The same, as the names of its folders begin.
    shown: String,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// By sitting, and then by path.
    entries: BTreeMap<String, BTreeMap<String, Arc<Entry>>>,
    /// The sitting of each entry that was read, by its path.
    sittings: HashMap<String, String>,
    shared: HashMap<SittingId, Arc<Shared>>,
    /// The sittings whose files are to be written.
    changed: BTreeSet<String>,
    /// The entries that stand for their folders in this command, by path.
    recalled: HashMap<String, Arc<Entry>>,
    /// The entries that are being verified, by path, with their sittings once those are known.
    begun: HashMap<String, (Entry, Option<String>)>,
}

impl VerifiedRecord {
    /// `secret` is the operator's key, and `build` tells this program from every other.
    pub fn new(
        store: &Store,
        within: &str,
        secret: &[u8],
        build: &str,
        verifier: &Verifier,
    ) -> Self {
        let trust = verifier.checker().trust().digest();
        let scope = RecordKey::new(secret).derive(format!("exam.verified/1\0{trust}").as_bytes());
        let scope = RecordKey::new(&scope.0);
        // The build is not in the name, so that an upgrade replaces the files.
        let directory = format!("{VERIFIED_DIR}/{}", &scope.derive(b"name").to_hex()[..16]);
        Self {
            store: store.clone(),
            files: store.within(&directory),
            key: RecordKey::new(&scope.derive(format!("build\0{build}").as_bytes()).0),
            within: within.into(),
            shown: store.locate(within),
            state: Mutex::default(),
        }
    }

    /// That of the nearest store at or above a place that has one.
    pub async fn above(
        place: &str,
        secret: &[u8],
        build: &str,
        verifier: &Verifier,
    ) -> Option<Self> {
        let whole = match Store::open(place).ok()?.directory() {
            Some(directory) => directory.canonicalize().ok()?.to_str()?.to_owned(),
            None => place.trim_end_matches('/').to_owned(),
        };
        let ends = whole.rmatch_indices('/').map(|(slash, _)| slash);
        for end in [whole.len()].into_iter().chain(ends) {
            let (top, within) = (&whole[..end], whole[end..].trim_start_matches('/'));
            let store = Store::open(top).ok().filter(|_| !top.is_empty() && !top.ends_with('/'))?;
            if !store.list_dirs(VERIFIED_DIR).await.ok()?.is_empty() {
                let record = Self::new(&store, within, secret, build, verifier);
                return Some(Self { shown: find::shown(place), ..record });
            }
        }
        None
    }

    /// Reads the record, and settles which entries stand for their folders.
    pub async fn recall(&self, scrutiny: Scrutiny, since_ms: Option<i64>) {
        let own = pack::as_if_loose(&self.within);
        let own = own.strip_suffix(FOLDER_SUFFIX).unwrap_or(&own).to_owned();
        let listed = self
            .files
            .walk(&self.within)
            .filter_map(async |file| Some(file.ok()?.0.strip_suffix(FILE_SUFFIX)?.to_owned()));
        let read = async |sitting: String| {
            let sealed = self.files.get_at_most(&file_of(&sitting), FILE_BYTES).await.ok()??;
            Some((sitting, self.key.open(&sealed)?))
        };
        let files = listed.chain(stream::iter([own])).map(read).buffered(AT_ONCE);
        let files: Vec<_> = files.filter_map(std::future::ready).collect().await;

        let (mut state, mut here) = (State::default(), Vec::new());
        for (sitting, SittingFile { shared, entries }) in files {
            state.shared.extend(shared.into_iter().map(|it| (it.id, it)));
            for entry in entries {
                if Path::new(&entry.path).starts_with(&self.within) {
                    state.sittings.insert(entry.path.clone(), sitting.clone());
                    here.push(entry.clone());
                }
                state.entries.entry(sitting.clone()).or_default().insert(entry.path.clone(), entry);
            }
        }
        for (entry, standing) in scrutiny.judge(&self.store, here, since_ms).await {
            match standing {
                Standing::Stands => drop(state.recalled.insert(entry.path.clone(), entry)),
                Standing::Unused => {}
                Standing::Stale => state.forget(&entry.path),
            }
        }
        *self.state.lock() = state;
    }

    /// Writes what has changed. The audit's stream must have ended, so that each pack is whole.
    pub async fn save(&self) -> Result<(), StoreError> {
        let changed = self.state.lock().finish();
        let write = async |(sitting, file): (String, SittingFile)| match file.entries.is_empty() {
            true => self.files.delete(&file_of(&sitting)).await,
            false => self.files.put(&file_of(&sitting), self.key.seal(&file).into()).await,
        };
        stream::iter(changed).map(write).buffer_unordered(AT_ONCE).try_collect().await
    }

    /// From the top of the store, if this record is for such a name.
    fn path_of(&self, name: &str) -> Option<String> {
        let [name, shown] = [name, &self.shown].map(|it| Path::new(it.trim_start_matches("./")));
        let below = if shown == Path::new(".") { name } else { name.strip_prefix(shown).ok()? };
        let parts = [&self.within, below.to_str().filter(|_| below.is_relative())?];
        Some(Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("/"))
    }

    pub(crate) fn holds(&self, name: &str) -> bool {
        self.path_of(name).is_some_and(|path| self.state.lock().recalled.contains_key(&path))
    }

    /// The recalled folders of a pack, or the one of that name, if their A's time is `wanted`.
    pub(crate) fn take(
        &self,
        name: &str,
        wanted: impl Fn(i64) -> bool,
    ) -> Option<Vec<(String, Verification)>> {
        let (path, state) = (self.path_of(name)?, self.state.lock());
        let folders = state.recalled.get(&path)?.folders.iter().filter(|it| wanted(it.opened_ms));
        let recall = |folder: &RecordedFolder| {
            let found = state.shared.get(&folder.sitting)?.recall(folder)?;
            Some(([name, &folder.within].concat(), found))
        };
        folders.map(recall).collect()
    }

    /// Lists a folder or a pack that is about to be read.
    pub(crate) async fn begin(&self, name: &str) {
        let Some(path) = self.path_of(name) else { return };
        if let Some(stamp) = Stamp::of(&self.store, &path).await {
            let entry = Entry { path: path.clone(), stamp, folders: Vec::new() };
            self.state.lock().begun.insert(path, (entry, None));
        }
    }

    /// A pack is recorded only if all of it is accepted.
    pub(crate) fn keep(&self, name: &str, found: Option<&Verification>) {
        let (name, within) = pack::split(name).unwrap_or((name, ""));
        let Some(path) = self.path_of(name) else { return };
        let state = &mut *self.state.lock();
        let Some((mut entry, _)) = state.begun.remove(&path) else { return };
        let folder = found.and_then(|found| RecordedFolder::of(within, found));
        let Some((folder, accepted)) = folder.zip(found.and_then(Verification::accepted)) else {
            return state.forget(&path);
        };
        let shared = || Arc::new(Shared::of(folder.sitting, accepted));
        state.shared.entry(folder.sitting).or_insert_with(shared);
        entry.folders.push(folder);
        let on_panel = format!("/{}{FOLDER_SUFFIX}", accepted.model().label);
        let ends = [PACK_SUFFIX, &on_panel, FOLDER_SUFFIX];
        let sitting =
            ends.iter().find_map(|end| path.strip_suffix(end)).unwrap_or(&path).to_owned();
        state.begun.insert(path, (entry, Some(sitting)));
    }
}

impl State {
    fn forget(&mut self, path: &str) {
        if let Some(sitting) = self.sittings.remove(path) {
            self.entries.entry(sitting.clone()).or_default().remove(path);
            self.changed.insert(sitting);
        }
    }

    /// The files that have changed.
    fn finish(&mut self) -> Vec<(String, SittingFile)> {
        for (path, (mut entry, sitting)) in self.begun.drain() {
            let Some(sitting) = sitting else { continue };
            entry.folders.sort_by(|a, b| a.within.cmp(&b.within));
            // A folder may have been named by itself as well as by its pack.
            entry.folders.dedup_by(|a, b| a.within == b.within);
            let entries = self.entries.entry(sitting.clone()).or_default();
            if entries.get(&path).is_none_or(|old| **old != entry) {
                entries.insert(path, entry.into());
                self.changed.insert(sitting);
            }
        }
        let file = |sitting: String| {
            let entries = Vec::from_iter(self.entries[&sitting].values().cloned());
            let ids =
                BTreeSet::from_iter(entries.iter().flat_map(|it| &it.folders).map(|it| it.sitting));
            let shared = ids.iter().filter_map(|id| self.shared.get(id)).cloned().collect();
            (sitting, SittingFile { shared, entries })
        };
        std::mem::take(&mut self.changed).into_iter().map(file).collect()
    }
}

fn file_of(sitting: &str) -> String {
    [sitting, FILE_SUFFIX].concat()
}
