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

use crate::archive::Packing;
use crate::disk::OnDisk;
use crate::finder::{Counts, Finder, FolderSource, FoundFolder, Selection, contained};
use crate::remote::{self, Remote};
use crate::{Note, NoteKind, Shard, find};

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
    requests: Arc<Semaphore>,
    counts: Arc<Counts>,
}

impl Audit {
    pub fn new(verifier: Verifier, detail: Detail) -> Self {
        let requests = Arc::new(Semaphore::new(remote::REQUESTS));
        Self { verifier, detail, requests, counts: Arc::default() }
    }

    /// Every folder in these directories, archives and store addresses.
    pub fn run(&self, places: &[String], shard: Option<Shard>) -> BoxStream<'static, Audited> {
        let selection = shard.map_or(Selection::All, Selection::In);
        self.verify(find::find(places, selection, self.counts.clone()))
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

    /// Every folder in an archive that is in memory. Each is reported as `name/PATH`.
    pub fn packed(
        &self,
        name: &str,
        packing: Packing,
        archive: Bytes,
    ) -> BoxStream<'static, Audited> {
        let ((sender, found), counts) = (mpsc::unbounded(), self.counts.clone());
        let finder = Finder { place: name.into(), selection: Selection::All, counts, sender };
        find::search_bytes(archive, packing, finder);
        self.verify(found.boxed())
    }

    /// What the folders of the other shards say of themselves, so that one shard can compare them all.
    pub fn survey(
        &self,
        places: &[String],
        shard: Shard,
    ) -> BoxStream<'static, (String, Result<Option<FolderIdentity>, String>)> {
        let requests = self.requests.clone();
        let identify = move |FoundFolder { name, source }| {
            let source = match source {
                FolderSource::Remote(store) => {
                    FolderSource::Ready(Box::new(Remote::unlisted(store, requests.clone())))
                }
                source => source,
            };
            // On a thread that may wait, since this is all reading.
            let identified =
                tokio::task::spawn_blocking(|| with_folder(source, exam_verifier::identify));
            async move { (name, identified.await.unwrap_or_else(|error| Err(error.to_string()))) }
        };
        let found = find::find(places, Selection::Outside(shard), Arc::default());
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
        found.map(move |found| audit.clone().verify_one(found)).buffered(at_once).boxed()
    }

    async fn verify_one(self: Arc<Self>, FoundFolder { name, source }: FoundFolder) -> Audited {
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
        let result = receiver.await.unwrap_or_else(|error| Err(error.to_string()));
        Audited { folder: name, result }
    }
}

fn with_folder<T>(
    source: FolderSource,
    work: impl FnOnce(&dyn Folder) -> Result<T, VerifyError>,
) -> Result<T, String> {
    let folder: Box<dyn Folder> = match source {
        FolderSource::Disk(path) => Box::new(OnDisk::open(&path).map_err(|it| it.to_string())?),
        FolderSource::Ready(folder) => folder,
        FolderSource::Remote(_) => unreachable!("a remote folder is opened on the runtime"),
        FolderSource::Failed(cause) => return Err(cause),
    };
    contained(|| work(&*folder))?.map_err(|error| error.to_string())
}
