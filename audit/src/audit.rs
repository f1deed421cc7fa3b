//! Verifies folders on all cores while the next ones are found and fetched.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use bytes::Bytes;
use exam_transport::Store;
use exam_verifier::{
    Accepted, Detail, Folder, FolderIdentity, Verification, Verifier, VerifyError,
};
use futures::StreamExt;
use futures::channel::{mpsc, oneshot};
use futures::stream::{self, BoxStream};
use tokio::sync::Semaphore;

use crate::archive::{ArchiveSource, Packing};
use crate::disk::OnDisk;
use crate::finder::{
    Counts, Finder, FolderSource, FoundFolder, FoundPack, Options, Selection, contained,
};
use crate::pack::Opener;
use crate::remote::{self, Remote};
use crate::{Note, NoteKind, Pack, Shard, VerifiedRecord, find};

#[derive(Debug, Clone, PartialEq)]
pub struct Audited {
    pub folder: String,
    /// An error is the machine's or the store's, and says nothing about the folder.
    pub result: Result<Verification, String>,
}

impl Audited {
    pub fn accepted(&self) -> Option<&Accepted> {
        self.result.as_ref().ok()?.accepted()
    }
}

/// Its streams give folders in a fixed order, and need a Tokio runtime.
#[derive(Clone)]
pub struct Audit {
    verifier: Verifier,
    detail: Detail,
    options: Options,
    requests: Arc<Semaphore>,
    counts: Arc<Counts>,
}

impl Audit {
    pub fn new(verifier: Verifier, detail: Detail) -> Self {
        let requests = Arc::new(Semaphore::new(remote::REQUESTS));
        let options =
            Options { is_bounded: verifier.is_bounded(), since_ms: None, record: None, only: None };
        Self { verifier, detail, options, requests, counts: Arc::default() }
    }

    /// Leaves out the folders whose A is earlier, and reads no more of them than shows that.
    pub fn since(mut self, since_ms: Option<i64>) -> Self {
        self.options.since_ms = since_ms;
        self
    }

    /// Takes what the record has recalled in place of verifying it, and adds what it accepts.
    pub fn with_record(mut self, record: Option<Arc<VerifiedRecord>>) -> Self {
        self.options.record = record;
        self
    }

    /// Every folder in these directories, archives and store addresses.
    pub fn run(&self, places: &[String], shard: Option<Shard>) -> BoxStream<'static, Audited> {
        let selection = shard.map_or(Selection::All, Selection::In);
        self.verify(self.find(places, selection, self.counts.clone()))
    }

    fn find(
        &self,
        places: &[String],
        selection: Selection,
        counts: Arc<Counts>,
    ) -> BoxStream<'static, FoundFolder> {
        let found = find::find(places, selection, self.options.clone(), counts.clone());
        Opener::new(self.verifier.clone(), selection, self.options.clone(), counts).open_all(found)
    }

    /// Just these folders of a store. Each is reported as the store locates it.
    pub fn folders(&self, store: &Store, folders: &[String]) -> BoxStream<'static, Audited> {
        let found = |folder: &String| FoundFolder {
            name: store.locate(folder),
            source: match store.directory() {
                Some(directory) => FolderSource::Disk(directory.join(folder)),
                None => FolderSource::Remote(store.within(folder)),
            },
        };
        self.verify(stream::iter(folders.iter().map(found).collect::<Vec<_>>()).boxed())
    }

    /// Every folder in a pack, whether or not its sitting is loose too.
    pub fn stored(&self, pack: &Pack) -> BoxStream<'static, Audited> {
        let found =
            FoundPack { pack: pack.clone(), is_named: true, may_be_loose: false, only: None };
        let found = FoundFolder { name: pack.locate(), source: FolderSource::Packed(found) };
        let (verifier, options) = (self.verifier.clone(), self.options.clone());
        let opener = Opener::new(verifier, Selection::All, options, self.counts.clone());
        self.verify(opener.open_all(stream::iter([found]).boxed()))
    }

    /// Every folder in an archive that is in memory. Each is reported as `name/PATH`.
    pub fn packed(
        &self,
        name: &str,
        packing: Packing,
        archive: Bytes,
    ) -> BoxStream<'static, Audited> {
        let ((sender, found), counts) = (mpsc::unbounded(), self.counts.clone());
        let (selection, options) = (Selection::All, self.options.clone());
        let finder = Finder { place: name.into(), selection, options, counts, sender };
        find::search_archive(ArchiveSource::Bytes(archive), packing, finder);
        self.verify(found.boxed())
    }

    /// What the folders of the other shards say of themselves, so that one shard can compare them all.
    pub fn survey(
        &self,
        places: &[String],
        shard: Shard,
    ) -> BoxStream<'static, (String, Result<Option<FolderIdentity>, String>)> {
        let (requests, verifier) = (self.requests.clone(), self.verifier.clone());
        let identify = move |FoundFolder { name, source }| {
            let source = match source {
                FolderSource::Remote(store) => {
                    FolderSource::Ready(Box::new(Remote::unlisted(store, requests.clone())))
                }
                source => source,
            };
            // On a thread that may wait, since this is all reading.
            let verifier = verifier.clone();
            let identified = tokio::task::spawn_blocking(move || {
                with_folder(source, |it| verifier.identify(it))
            });
            async move { (name, identified.await.unwrap_or_else(|error| Err(error.to_string()))) }
        };
        let found = self.find(places, Selection::Outside(shard), Arc::default());
        found.map(identify).buffered(remote::REQUESTS / 4).boxed()
    }

    /// How many results are known to be coming, those given so far included.
    pub fn expected(&self) -> u64 {
        self.counts.wanted.load(Ordering::Relaxed)
    }

    /// How many folders have been found, in any shard.
    pub fn seen(&self) -> u64 {
        self.counts.seen.load(Ordering::Relaxed)
    }

    /// What was met that could hold more folders.
    pub fn unsearched(&self) -> Vec<Note> {
        let note = |name| Note {
            kind: NoteKind::NotSearched,
            detail: format!("{name} was not searched: give it as an argument of its own"),
        };
        self.counts.unsearched.lock().iter().map(note).collect()
    }

    fn verify(&self, found: BoxStream<'static, FoundFolder>) -> BoxStream<'static, Audited> {
        let audit = Arc::new(self.clone());
        // Enough that no core waits for a download or for a slow folder ahead in the order. A result
        // with texts is large, so fewer of those are held.
        let cores = rayon::current_num_threads();
        let at_once = if self.detail >= Detail::Texts { 2 * cores } else { 16 + 4 * cores };
        let results = found.map(move |found| audit.clone().conclude(found)).buffered(at_once);
        results.filter_map(std::future::ready).boxed()
    }

    /// `None` if it is left out.
    async fn conclude(
        self: Arc<Self>,
        FoundFolder { name, source }: FoundFolder,
    ) -> Option<Audited> {
        let is_loose = matches!(source, FolderSource::Disk(_) | FolderSource::Remote(_));
        let record = self.options.record.as_deref();
        let result = match source {
            FolderSource::Recalled(found) => {
                return Some(Audited { folder: name, result: Ok(*found) });
            }
            source if is_loose && self.is_left_out(&source).await => return None,
            source => {
                if let Some(record) = record.filter(|_| is_loose) {
                    record.begin(&name).await;
                }
                self.clone().verify_one(source).await
            }
        };
        record.inspect(|record| record.keep(&name, result.as_ref().ok()));
        let opened_ms = result.as_ref().ok().and_then(|found| found.opened_ms);
        (!self.options.leaves_out(opened_ms)).then_some(Audited { folder: name, result })
    }

    async fn is_left_out(&self, source: &FolderSource) -> bool {
        let source = match source {
            _ if self.options.since_ms.is_none() => return false,
            FolderSource::Disk(path) => FolderSource::Disk(path.clone()),
            FolderSource::Remote(store) => FolderSource::Ready(Box::new(Remote::unlisted(
                store.clone(),
                self.requests.clone(),
            ))),
            _ => return false,
        };
        let verifier = self.verifier.clone();
        let opened = move || with_folder(source, |it| verifier.opened_ms(it));
        matches!(tokio::task::spawn_blocking(opened).await, Ok(Ok(ms)) if self.options.leaves_out(ms))
    }

    async fn verify_one(self: Arc<Self>, source: FolderSource) -> Result<Verification, String> {
        let source = match source {
            FolderSource::Remote(store) => match Remote::open(store, self.requests.clone()).await {
                Ok(folder) => FolderSource::Ready(Box::new(folder)),
                Err(cause) => FolderSource::Failed(cause),
            },
            source => source,
        };
        let (sender, receiver) = oneshot::channel();
        rayon::spawn_fifo(move || {
            let _ = sender.send(with_folder(source, |it| self.verifier.verify(it, self.detail)));
        });
        receiver.await.unwrap_or_else(|error| Err(error.to_string()))
    }
}

fn with_folder<T>(
    source: FolderSource,
    work: impl FnOnce(&dyn Folder) -> Result<T, VerifyError>,
) -> Result<T, String> {
    let folder: Box<dyn Folder> = match source {
        FolderSource::Disk(path) => Box::new(OnDisk::open(&path).map_err(|it| it.to_string())?),
        FolderSource::Ready(folder) => folder,
        FolderSource::Remote(_) | FolderSource::Packed(_) | FolderSource::Recalled(_) => {
            unreachable!("these are opened on the runtime")
        }
        FolderSource::Failed(cause) => return Err(cause),
    };
    contained(|| work(&*folder))?.map_err(|error| error.to_string())
}
