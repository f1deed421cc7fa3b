//! What a witness publishes, and how it reaches a folder.

use exam_format::layout::{LOG_PROOFS, REQUEST, SHEET};
use exam_format::private::PublicSheet;
use exam_format::{Digest, Document, Sheet, limits};
use exam_proof::log::{Checkpoint, FolderProofs, KeyRole, LogEntry, LogEvent, VerifierKey};
use exam_transport::Store;

use crate::LogReader;
use crate::error::{Error, Result};
use crate::layout::{self, small_file};
use crate::rules::IndexKey;

const KEY: &str = "witness.vkey";
/// As many as a folder's proofs have room for.
const MOST_DELIVERED: u32 = 32;

/// One witness's cosigned checkpoints: in its own place, or delivered into a log's directory.
#[derive(Clone)]
pub struct Cosignatures {
    pub(crate) store: Store,
    pub(crate) witness: VerifierKey,
}

impl Cosignatures {
    pub async fn open(store: Store) -> Result<Self> {
        let file = small_file(&store, KEY).await?.unwrap_or_default();
        let key = String::from_utf8_lossy(&file).trim().parse().ok();
        match key.filter(|key: &VerifierKey| key.role() == KeyRole::Witness) {
            Some(witness) => Ok(Self { store, witness }),
            None => Err(Error::Input(format!(
                "no witness publishes at {}: give the --state of an `exam witness`",
                store.locate("")
            ))),
        }
    }

    /// Others write these files, so one that cannot be read must not stop a run.
    pub(crate) async fn delivered(log: &Store) -> Vec<Self> {
        let mut found = Vec::new();
        for number in 1..=MOST_DELIVERED {
            let Ok(witness) = Self::open(delivery(log, number)).await else { break };
            found.push(witness);
        }
        found
    }

    /// A witness's own place, which no other witness may use.
    pub(crate) async fn create(store: Store, witness: VerifierKey) -> Result<Self> {
        store.durable().create(KEY, format!("{witness}\n").into()).await?;
        let place = Self::open(store).await?;
        if place.witness != witness {
            return Err(Error::Input(format!(
                "{} belongs to the witness {}: set EXAM_HOME to its key, or give another --state",
                place.store.locate(""),
                place.witness.name()
            )));
        }
        Ok(place)
    }

    /// This witness's place within a log's directory.
    pub(crate) async fn delivery_to(&self, log: &Store) -> Result<Self> {
        let key = format!("{}\n", self.witness).into();
        let number = layout::claim(|number| delivery(log, number), KEY, key).await?;
        Ok(Self { store: delivery(log, number), witness: self.witness.clone() })
    }

    pub(crate) async fn latest(&self, log: &VerifierKey) -> Result<Option<Checkpoint>> {
        self.read(log, &latest_path(log)).await
    }

    /// Whoever names a witness must not be told that all is well when nothing was compared.
    pub(crate) async fn require_one_of(&self, logs: &[LogReader]) -> Result<()> {
        for log in logs {
            if self.latest(log.key()).await?.is_some() {
                return Ok(());
            }
        }
        Err(Error::Input(format!(
            "the witness at {} has cosigned none of these logs: it follows another place, or the log was replaced by another key's",
            self.store.locate("")
        )))
    }

    /// From each witness, the checkpoint that best dates a request's declaration: the first that
    /// held it, which is kept only for a beacon's request, or else the latest.
    pub(crate) async fn dating(
        witnesses: &[Self],
        log: &VerifierKey,
        request: Digest,
    ) -> Vec<Checkpoint> {
        let mut found = Vec::new();
        for witness in witnesses {
            match witness.read(log, &first_path(log, request)).await {
                Ok(Some(first)) => found.push(first),
                _ => found.extend(witness.latest(log).await.ok().flatten()),
            }
        }
        found
    }

    async fn read(&self, log: &VerifierKey, path: &str) -> Result<Option<Checkpoint>> {
        let Some(file) = small_file(&self.store, path).await? else { return Ok(None) };
        let cosigned =
            Checkpoint::parse(&file).ok().and_then(|it| it.cosigned_by(log, &self.witness));
        let damaged =
            || format!("{} is not a cosigned checkpoint: restore it", self.store.locate(path));
        cosigned.map(Some).ok_or_else(|| Error::Input(damaged()))
    }

    pub(crate) async fn record(
        &self,
        log: &VerifierKey,
        cosigned: &Checkpoint,
        requests: &[Digest],
    ) -> Result<()> {
        let (store, note) = (self.store.durable(), bytes::Bytes::from(cosigned.to_string()));
        // Remembered before anything else shows it, so that a crash cannot lead to two histories.
        store.put(&latest_path(log), note.clone()).await?;
        for request in requests {
            self.store.create(&first_path(log, *request), note.clone()).await?;
        }
        Ok(())
    }
}

fn delivery(log: &Store, number: u32) -> Store {
    log.within(&format!("witnesses/{number}"))
}

fn latest_path(log: &VerifierKey) -> String {
    format!("{}/checkpoint", log.to_hex())
}

fn first_path(log: &VerifierKey, request: Digest) -> String {
    format!("{}/first/{}", log.to_hex(), request.to_hex())
}

impl LogReader {
    pub(crate) async fn folder_proofs(
        &mut self,
        entries: [LogEntry; 3],
        cosigned: &[Checkpoint],
    ) -> Result<FolderProofs> {
        let head = self.segment(entries[2].seq).await?.checkpoint.clone();
        let mut proofs = Vec::new();
        for entry in &entries {
            proofs.push(self.inclusion(entry.seq, &head).await?);
        }
        for checkpoint in cosigned {
            // One that is too early to hold the declaration adds nothing.
            proofs.extend(self.inclusion(entries[0].seq, checkpoint).await.ok());
        }
        Ok(FolderProofs::new(entries, &proofs))
    }

    /// Writes a folder's log proofs anew, with what these witnesses and those that deliver have
    /// cosigned. Gives how many cosignatures it then has, or nothing if this log lacks its sheet.
    pub async fn attach(
        &mut self,
        folder: &Store,
        witnesses: &[Cosignatures],
    ) -> Result<Option<usize>> {
        let (request, label) = identify(folder).await?;
        let size = self.head().await?.size();
        let old =
            small_file(folder, LOG_PROOFS).await?.and_then(|old| FolderProofs::parse(&old).ok());
        // A published log need not have an index, so the places that the folder names come first.
        let mut named = Vec::new();
        for entry in old.iter().flat_map(|old| &old.entries).filter(|entry| entry.seq < size) {
            named.push(self.entry(entry.seq).await?);
        }
        let sealed = self.find_among(&named, IndexKey::sheet(request, &label)).await?;
        let Some(sealed) = sealed else { return Ok(None) };
        let LogEvent::Sealed(sheet) = &sealed.event else { return Ok(None) };
        let declared = self.find_among(&named, IndexKey::request(request)).await?;
        let opened = self.find_among(&named, IndexKey::a(&sheet.plan)).await?;
        let (Some(declared), Some(opened)) = (declared, opened) else { return Ok(None) };

        let mut all = Cosignatures::delivered(&self.store).await;
        all.retain(|it| !witnesses.iter().any(|given| given.witness == it.witness));
        all.extend_from_slice(witnesses);
        let cosigned = Cosignatures::dating(&all, self.key(), request).await;
        let mut proofs = self.folder_proofs([declared, opened, sealed], &cosigned).await?;

        // Cosignatures that were attached before stay.
        let old = old.filter(|old| old.entries == proofs.entries);
        for proof in old.into_iter().flat_map(|old| old.proofs).skip(3) {
            if !proofs.proofs.contains(&proof) && proofs.proofs.len() < FolderProofs::MOST_PROOFS {
                proofs.proofs.push(proof);
            }
        }
        folder.durable().put(LOG_PROOFS, proofs.to_bytes().into()).await?;
        Ok(Some(proofs.proofs.len() - proofs.entries.len()))
    }

    async fn find_among(&mut self, named: &[LogEntry], key: IndexKey) -> Result<Option<LogEntry>> {
        match named.iter().find(|entry| IndexKey::of(&entry.event) == key) {
            Some(entry) => Ok(Some(entry.clone())),
            None => Ok(self.find_all(&[key]).await?.pop()),
        }
    }
}

/// A sealed folder's request digest and label.
async fn identify(folder: &Store) -> Result<(Digest, String)> {
    let request = folder.get_at_most(REQUEST, limits::REQUEST_BYTES).await?;
    let sheet = folder.get_at_most(SHEET, limits::sheet_bytes(*limits::QUESTIONS.end())).await?;
    let public = |sheet| PublicSheet::parse(sheet).map(|it| it.model);
    let model = sheet
        .as_ref()
        .map(|sheet| Sheet::parse(sheet).map(|it| it.model).or_else(|_| public(sheet)));
    match (request, model) {
        (Some(request), Some(Ok(model))) => Ok((Digest::of(request), model.label)),
        _ => Err(Error::Input(format!("{} is not a sealed .exam folder", folder.locate("")))),
    }
}
