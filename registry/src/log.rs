//! The log as a coordinator sees it.

use std::sync::{Arc, Mutex};

use ed25519_dalek::SigningKey;
use exam_format::{Digest, Document, Outcomes, Request};
use exam_proof::log::{
    Declared, KeyRole, LogEntry, LogEvent, Opened, Registered, Sealed, SittingTerms, VerifierKey,
};
use exam_transport::Store;
use tokio::sync::{MappedMutexGuard, MutexGuard, oneshot};

use crate::LogReader;
use crate::cosignatures::Cosignatures;
use crate::error::{Error, Result};
use crate::rules::IndexKey;
use crate::writer::LogWriter;

/// One key's log in a store. Every call may be repeated or cancelled, and what it has appended
/// is durable when it returns. Calls made at the same time share a commit.
#[derive(Clone)]
pub struct Log(Arc<LogState>);

struct LogState {
    top: Store,
    key: SigningKey,
    writer: tokio::sync::Mutex<Option<LogWriter>>,
    waiting: Mutex<Vec<(LogEvent, PlaceSender)>>,
}

type PlaceSender = oneshot::Sender<Result<u64>>;

impl Log {
    /// Touches nothing. The log is made by the first call that needs it.
    pub fn open(top: Store, key: SigningKey) -> Self {
        Self(Arc::new(LogState { top, key, writer: None.into(), waiting: Mutex::default() }))
    }

    pub async fn declare(
        &self,
        name: &str,
        request: &Request,
        digest: Digest,
        k: u32,
    ) -> Result<()> {
        self.append(LogEvent::Declared(Declared::new(name, request, digest, k))).await.map(drop)
    }

    pub async fn opened(&self, request: Digest, a: Digest) -> Result<()> {
        let plan = self.plan(request).await?;
        self.append(LogEvent::Opened(Opened { a, plan })).await.map(drop)
    }

    pub async fn sealed(
        &self,
        request: Digest,
        label: &str,
        sheet: Digest,
        b: Digest,
        outcomes: Outcomes,
    ) -> Result<()> {
        let plan = self.plan(request).await?;
        let sealed = Sealed { b, label: label.into(), outcomes, plan, sheet };
        self.append(LogEvent::Sealed(sealed)).await.map(drop)
    }

    /// A sealed model's `registry/proofs.json`, with the cosignatures that have been delivered.
    pub async fn folder_proofs(&self, request: Digest, label: &str) -> Result<Vec<u8>> {
        let plan = self.plan(request).await?;
        // These reads are made without the lock, so that a panel's go on side by side.
        let (store, key) =
            self.writer().await.map(|it| (it.reader.store.clone(), it.reader.key().clone()))?;
        let cosigned =
            Cosignatures::dating(&Cosignatures::delivered(&store).await, &key, request).await;

        let mut writer = self.writer().await?;
        let absent = || Error::Absent(format!("a sealed sheet of {label}"));
        let entries = [
            writer.find(IndexKey::request(request)).await?.ok_or_else(absent)?,
            writer.find(IndexKey::a(&plan)).await?.ok_or_else(absent)?,
            writer.find(IndexKey::sheet(request, label)).await?.ok_or_else(absent)?,
        ];

        let entries = entries.map(|entry| LogEntry::clone(&entry));
        Ok(writer.reader.folder_proofs(entries, &cosigned).await?.to_bytes())
    }

    /// What the operator should know if other keys came to this store first.
    pub async fn notice(&self) -> Option<String> {
        let writer = self.0.writer.lock().await;
        writer.as_ref().filter(|writer| writer.number > 1).map(|writer| {
            format!(
                "another key signs this store's first log, so this key keeps its own at {}. To share one log, give every coordinator the same EXAM_HOME",
                writer.reader.place()
            )
        })
    }

    /// The registration of one run of another tool's suite.
    pub async fn registration(&self, suite: &str, run: &str) -> Result<Option<Registered>> {
        // Asking must not begin a log, which would stay in the store for good.
        let own = VerifierKey::own(KeyRole::Log, self.0.key.verifying_key());
        match LogReader::open_all(&self.0.top).await {
            Ok(logs) if logs.iter().all(|log| *log.key() != own) => return Ok(None),
            Err(Error::NoLog(_)) => return Ok(None),
            // The writer says what is wrong, if it matters to this key.
            _ => {}
        }
        let entry = self.writer().await?.find(IndexKey::named_run(suite, run)).await?;
        Ok(match entry.as_ref().map(|entry| &entry.event) {
            Some(LogEvent::Registered(registered)) => Some(registered.clone()),
            _ => None,
        })
    }

    /// Gives the entry's place in the log.
    pub async fn append(&self, event: LogEvent) -> Result<u64> {
        loop {
            let (answer, mut answered) = oneshot::channel();
            self.waiting().push((event.clone(), answer));
            let mut writer = self.writer().await?;
            if answered.is_empty() {
                let mut waiting = std::mem::take(&mut *self.waiting());
                waiting.retain(|(_, answer)| !answer.is_closed());
                let (events, answers): (Vec<_>, Vec<_>) = waiting.into_iter().unzip();
                for (answer, place) in answers.into_iter().zip(writer.append(&events).await?) {
                    let _ = answer.send(place);
                }
            }
            // There is no answer if the call that took this event failed or was cancelled.
            if let Ok(place) = answered.try_recv() {
                return place;
            }
        }
    }

    async fn plan(&self, request: Digest) -> Result<SittingTerms> {
        let entry = self.writer().await?.find(IndexKey::request(request)).await?;
        match entry.as_ref().map(|entry| &entry.event) {
            Some(LogEvent::Declared(declared)) => Ok(declared.plan.clone()),
            _ => Err(Error::Absent(format!("a declaration of the request {request}"))),
        }
    }

    async fn writer(&self) -> Result<MappedMutexGuard<'_, LogWriter>> {
        let mut slot = self.0.writer.lock().await;
        let writer = match slot.take() {
            Some(writer) => writer,
            None => LogWriter::open(&self.0.top, self.0.key.clone()).await?,
        };
        Ok(MutexGuard::map(slot, |slot| slot.insert(writer)))
    }

    fn waiting(&self) -> std::sync::MutexGuard<'_, Vec<(LogEvent, PlaceSender)>> {
        self.0.waiting.lock().expect("nothing panics under this lock")
    }
}
