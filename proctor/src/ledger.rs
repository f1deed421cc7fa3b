//! The database. One thread makes every change in turn, and commits all that are waiting together,
//! so the disk's syncs bound the delay of a call and not the number of calls.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, TryRecvError, channel};
use std::time::Duration;

use anyhow::{Context, ensure};
use exam_format::Digest;
use redb::{Database, DatabaseError, ReadableTable, Table, TableDefinition};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::oneshot;

use crate::refusal::{Refusal, Result};

const TABLE: TableDefinition<&[u8], &[u8]> = TableDefinition::new("exam.ledger/1");
const CACHE_BYTES: usize = 8 << 20;
const MOST_IN_A_COMMIT: usize = 512;
const REOPEN_AFTER: Duration = Duration::from_millis(500);

/// The first byte of each key, so the order is fixed.
#[derive(Clone, Copy)]
pub enum Kind {
    PublicKey,
    Account,
    Sitting,
    OpenSitting,
    Candidate,
    Slot,
    ReplyPart,
    Tries,
    Closing,
    Tally,
}

#[derive(Clone)]
pub struct Key(Vec<u8>);

impl Kind {
    pub fn of(self, digest: Digest) -> Key {
        Key(vec![self as u8]).and(digest.0)
    }
}

impl Key {
    pub fn and(mut self, part: impl AsRef<[u8]>) -> Self {
        self.0.extend(part.as_ref());
        self
    }

    /// Above every key that starts with this one.
    fn end(&self) -> Self {
        self.clone().and([u8::MAX; 33])
    }
}

/// The ledger within one commit. A change must refuse before it writes.
pub struct Book<'t> {
    table: Table<'t, &'static [u8], &'static [u8]>,
    is_changed: bool,
}

/// What a change gives up with. Only a failure spoils the commit for the others in it.
pub enum Stop {
    Refused(Refusal),
    Failed(anyhow::Error),
}

impl From<Refusal> for Stop {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

fn failed(error: impl Into<anyhow::Error>) -> Stop {
    Stop::Failed(error.into())
}

pub type Step<T> = std::result::Result<T, Stop>;

impl Book<'_> {
    pub fn bytes(&self, key: &Key) -> Step<Option<Vec<u8>>> {
        Ok(self.table.get(&*key.0).map_err(failed)?.map(|found| found.value().to_vec()))
    }

    pub fn get<T: DeserializeOwned>(&self, key: &Key) -> Step<Option<T>> {
        self.bytes(key)?.map(|bytes| serde_json::from_slice(&bytes).map_err(failed)).transpose()
    }

    pub fn put_bytes(&mut self, key: &Key, bytes: &[u8]) -> Step<()> {
        self.is_changed = true;
        self.table.insert(&*key.0, bytes).map(drop).map_err(failed)
    }

    pub fn put(&mut self, key: &Key, record: &impl Serialize) -> Step<()> {
        self.put_bytes(key, &serde_json::to_vec(record).map_err(failed)?)
    }

    pub fn has_any_under(&self, key: &Key) -> Step<bool> {
        let end = key.end();
        let first = self.table.range(&*key.0..&*end.0).map_err(failed)?.next();
        Ok(first.transpose().map_err(failed)?.is_some())
    }

    pub fn each_under<T: DeserializeOwned>(&self, key: &Key, mut visit: impl FnMut(T)) -> Step<()> {
        let end = key.end();
        for entry in self.table.range(&*key.0..&*end.0).map_err(failed)? {
            visit(serde_json::from_slice(entry.map_err(failed)?.1.value()).map_err(failed)?);
        }
        Ok(())
    }

    pub fn delete_under(&mut self, key: &Key) -> Step<()> {
        self.is_changed = true;
        let end = key.end();
        self.table.retain_in(&*key.0..&*end.0, |_, _| false).map_err(failed)
    }
}

/// Gives what tells its caller, once the commit is on disk.
type Change = Box<dyn FnOnce(&mut Book) -> anyhow::Result<Box<dyn FnOnce()>> + Send>;

pub struct Ledger {
    changes: Sender<Change>,
    is_failing: Arc<AtomicBool>,
}

impl Ledger {
    pub fn create(path: &Path) -> anyhow::Result<()> {
        Ok(Database::create(path)?.close()?)
    }

    pub fn open(path: PathBuf, public_key: Digest) -> anyhow::Result<Self> {
        let database = open(&path, public_key)
            .with_context(|| format!("cannot use the ledger {}", path.display()))?;
        let ((changes, waiting), is_failing) = (channel(), Arc::<AtomicBool>::default());
        let keeper = Keeper { path, public_key, waiting, is_failing: is_failing.clone() };
        std::thread::Builder::new().name("ledger".into()).spawn(move || keeper.keep(database))?;
        Ok(Self { changes, is_failing })
    }

    pub fn is_failing(&self) -> bool {
        self.is_failing.load(Ordering::Relaxed)
    }

    /// Returns once the change, and all that it has read, is on disk.
    pub async fn change<T: Send + 'static>(
        &self,
        change: impl FnOnce(&mut Book) -> Step<T> + Send + 'static,
    ) -> Result<T> {
        let (tell, told) = oneshot::channel();
        let _ = self.changes.send(Box::new(|book| {
            let result = match change(book) {
                Ok(value) => Ok(value),
                Err(Stop::Refused(refusal)) => Err(refusal),
                Err(Stop::Failed(error)) => return Err(error),
            };
            Ok(Box::new(|| drop(tell.send(result))))
        }));
        told.await.unwrap_or(Err(Refusal::Ledger))
    }
}

struct Keeper {
    path: PathBuf,
    public_key: Digest,
    waiting: Receiver<Change>,
    is_failing: Arc<AtomicBool>,
}

impl Keeper {
    fn keep(self, mut database: Database) {
        while let Ok(first) = self.waiting.recv() {
            let changes = [first].into_iter().chain(self.waiting.try_iter());
            let Err(error) = commit(&database, changes.take(MOST_IN_A_COMMIT)) else { continue };
            tracing::error!("the ledger cannot be written, so no call is made: {error:#}");
            self.is_failing.store(true, Ordering::Relaxed);
            // After a failed write, a database is of no use until it is opened again.
            drop(database);
            let Some(reopened) = self.reopen() else { return };
            database = reopened;
            self.is_failing.store(false, Ordering::Relaxed);
            tracing::info!("the ledger can be written again");
        }
    }

    fn reopen(&self) -> Option<Database> {
        loop {
            std::thread::sleep(REOPEN_AFTER);
            if let Ok(database) = open(&self.path, self.public_key) {
                return Some(database);
            }
            // Dropping a change tells its caller that it failed.
            let emptied =
                std::iter::repeat_with(|| self.waiting.try_recv()).find_map(|it| it.err());
            if emptied == Some(TryRecvError::Disconnected) {
                return None;
            }
        }
    }
}

/// Also shows that it can be written.
fn open(path: &Path, public_key: Digest) -> anyhow::Result<Database> {
    let opened = Database::builder().set_cache_size(CACHE_BYTES).open(path);
    ensure!(
        !matches!(opened, Err(DatabaseError::DatabaseAlreadyOpen)),
        "another server uses it: stop that one, or choose another --state"
    );
    let database = opened?;
    let transaction = database.begin_write()?;
    let mut table = transaction.open_table(TABLE)?;
    let was = table.insert(&[Kind::PublicKey as u8][..], &public_key.0[..])?;
    ensure!(was.is_none_or(|was| was.value() == public_key.0), "it was kept under another key");
    drop(table);
    transaction.commit()?;
    Ok(database)
}

fn commit(database: &Database, changes: impl Iterator<Item = Change>) -> anyhow::Result<()> {
    let transaction = database.begin_write()?;
    let mut book = Book { table: transaction.open_table(TABLE)?, is_changed: false };
    let tellers = changes.map(|change| change(&mut book)).collect::<anyhow::Result<Vec<_>>>()?;
    let is_changed = book.is_changed;
    drop(book);
    if is_changed {
        transaction.commit()?;
    }
    tellers.into_iter().for_each(|tell| tell());
    Ok(())
}
