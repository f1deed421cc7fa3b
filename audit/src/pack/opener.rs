//! Puts its folders in the place of each pack that a search finds, and what the record recalls in
//! the place of either.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use exam_format::layout::{FOLDER_SUFFIX, OPENING};
use exam_transport::Store;
use exam_verifier::{Verification, Verifier};
use futures::StreamExt;
use futures::channel::mpsc;
use futures::stream::{self, BoxStream};
use parking_lot::Mutex;

use super::loose::is_left_over;
use super::{Pack, as_if_loose};
use crate::archive::{ArchiveSource, FolderDigests, Packing, digests, first_files};
use crate::find::search_archive;
use crate::finder::{Counts, Finder, FolderSource, FoundFolder, FoundPack, Options, Selection};

type Found = BoxStream<'static, FoundFolder>;

pub(crate) struct Opener {
    verifier: Verifier,
    selection: Selection,
    options: Options,
    counts: Arc<Counts>,
    /// The sittings whose packs count.
    packed: Mutex<HashMap<String, Pack>>,
    /// The last pack that loose folders were compared with, by its place.
    compared: Mutex<(String, Arc<FolderDigests>)>,
}

impl Opener {
    pub fn new(
        verifier: Verifier,
        selection: Selection,
        options: Options,
        counts: Arc<Counts>,
    ) -> Self {
        Self {
            verifier,
            selection,
            options,
            counts,
            packed: Mutex::default(),
            compared: Mutex::default(),
        }
    }

    /// One pack is open at a time, so a year of them takes no more memory than a few nights.
    pub fn open_all(self, found: Found) -> Found {
        let opener = Arc::new(self);
        found.then(move |found| opener.clone().open(found)).flatten().boxed()
    }

    async fn open(self: Arc<Self>, FoundFolder { name, source }: FoundFolder) -> Found {
        let source = match source {
            FolderSource::Packed(pack) => return self.open_pack(name, pack).await,
            source => source,
        };
        let loose = match &source {
            FolderSource::Disk(_) | FolderSource::Remote(_) if self.pack_of(&name).is_none() => {
                None
            }
            FolderSource::Disk(path) => path.to_str().and_then(|path| Store::open(path).ok()),
            FolderSource::Remote(store) => Some(store.clone()),
            _ => return stream::iter([FoundFolder { name, source }]).boxed(),
        };
        // A later sitting may have been given a name below the packed one's, and has its own opening.
        if let Some(folder) = loose
            && matches!(folder.exists(OPENING).await, Ok(false))
            && self.is_in_its_pack(&name, &folder).await
        {
            self.counts.wanted.fetch_sub(1, Ordering::Relaxed);
            return self.pass_over(name);
        }
        match self.recall(&name) {
            Some(recalled) => in_order(recalled),
            None => stream::iter([FoundFolder { name, source }]).boxed(),
        }
    }

    async fn open_pack(&self, name: String, found: FoundPack) -> Found {
        let FoundPack { pack, is_named, may_be_loose, only } = found;
        if only.is_some() {
            return self.search(name, &pack, Options { only, ..self.options.clone() }).await;
        }
        if !(may_be_loose && pack.is_loose().await.unwrap_or(false)) {
            self.packed.lock().insert(as_if_loose(&name).into(), pack.clone());
        } else if !is_named {
            return self.pass_over(name);
        }
        if let Some(recalled) = self.recall(&name) {
            self.counts.seen.fetch_add(recalled.len().max(1) as u64, Ordering::Relaxed);
            return in_order(recalled);
        }
        if let Some(record) = &self.options.record {
            record.begin(&name).await;
        }
        self.search(name, &pack, self.options.clone()).await
    }

    async fn search(&self, name: String, pack: &Pack, options: Options) -> Found {
        let content = content_of(pack).await;
        let (sender, found) = mpsc::unbounded();
        let (selection, counts) = (self.selection, self.counts.clone());
        let finder = Finder { place: name, selection, options, counts, sender };
        match content {
            Ok(content) if self.is_left_out(&content) => {
                self.counts.seen.fetch_add(1, Ordering::Relaxed);
            }
            Ok(content) => search_archive(content, Packing::Tar, finder),
            Err(cause) => finder.failure("", cause),
        }
        found.boxed()
    }

    /// A pack begins with its request and A.
    fn is_left_out(&self, content: &ArchiveSource) -> bool {
        let opened = || self.verifier.opened_ms(&first_files(content.clone()).ok()?).ok()?;
        self.options.since_ms.is_some() && self.options.leaves_out(opened())
    }

    /// The pack that would hold a folder of this name, and the folder's name in it.
    fn pack_of(&self, name: &str) -> Option<(Pack, String)> {
        let sittings = [name.strip_suffix(FOLDER_SUFFIX), name.rsplit_once('/').map(|it| it.0)];
        sittings.into_iter().flatten().find_map(|sitting| {
            let pack = self.packed.lock().get(sitting)?.clone();
            let within = [pack.sitting.as_str(), &name[sitting.len()..]].concat();
            Some((pack, within))
        })
    }

    /// Whether the pack holds this folder and all its evidence, as after a killed `exam pack`.
    async fn is_in_its_pack(&self, name: &str, folder: &Store) -> bool {
        let Some((pack, within)) = self.pack_of(name) else { return false };
        let (place, mut packed) = self.compared.lock().clone();
        if place != pack.locate() {
            let (content, is_bounded) = (content_of(&pack).await, self.options.is_bounded);
            let read = tokio::task::spawn_blocking(move || digests(content.ok()?, is_bounded).ok());
            // A pack that cannot be read stands for nothing, and its own search says why.
            packed = Arc::new(read.await.ok().flatten().unwrap_or_default());
            *self.compared.lock() = (pack.locate(), packed.clone());
        }
        match packed.get(&within) {
            Some(files) => is_left_over(folder, files).await,
            None => false,
        }
    }

    fn recall(&self, name: &str) -> Option<Vec<(String, Verification)>> {
        self.options
            .record
            .as_ref()?
            .take(name, |opened_ms| !self.options.leaves_out(Some(opened_ms)))
    }

    fn pass_over(&self, name: String) -> Found {
        self.counts.unsearched.lock().push(name);
        stream::empty().boxed()
    }
}

async fn content_of(pack: &Pack) -> Result<ArchiveSource, String> {
    match pack.store.directory() {
        Some(directory) => {
            ArchiveSource::open(&directory.join(pack.file())).map_err(|it| it.to_string())
        }
        None => match pack.read().await {
            Ok(bytes) => bytes.map(ArchiveSource::Bytes).ok_or("there is no such file".into()),
            Err(error) => Err(error.to_string()),
        },
    }
}

fn in_order(recalled: Vec<(String, Verification)>) -> Found {
    let found = |(name, it)| FoundFolder { name, source: FolderSource::Recalled(Box::new(it)) };
    stream::iter(recalled).map(found).boxed()
}
