//! Appends with create-only writes alone.
//!
//! An entry is in the log once the commit that holds it exists. A commit is named by the size of
//! the log before it, so of racing writers exactly one wins, and the others read it and try again.
//! The index, the bundles and the `checkpoint` file are copies: whoever finds a commit beyond the
//! checkpoint writes them, the checkpoint last. So a writer may die at any point.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use ed25519_dalek::SigningKey;
use exam_format::layout::REGISTRY_DIR;
use exam_format::merkle;
use exam_proof::log::{Checkpoint, Declared, KeyRole, LogEntry, LogEvent, VerifierKey};
use exam_transport::Store;
use futures::future::try_join_all;

use crate::LogDamage;
use crate::error::{Error, Result};
use crate::layout::{self, BUNDLE, COMMIT};
use crate::reader::{LogReader, identity};
use crate::rules::{IndexKey, SequenceRules};
use crate::segment::{Frontier, Segment};

pub struct LogWriter {
    pub reader: LogReader,
    /// 1, unless other keys came to this store first.
    pub number: u32,
    signer: SigningKey,
    /// The entries that this writer has made or looked up, and what they settle.
    known: HashMap<IndexKey, Arc<LogEntry>>,
    rules: SequenceRules,
}

/// What the next commit follows.
#[derive(Default)]
struct Tip {
    frontier: Frontier,
    last: Option<LogEntry>,
}

impl LogWriter {
    pub async fn open(top: &Store, signer: SigningKey) -> Result<Self> {
        let registry = top.within(REGISTRY_DIR);
        let key = VerifierKey::own(KeyRole::Log, signer.verifying_key());
        // A log that has lost its identity must not be taken over by this key.
        match LogReader::open_all(&registry).await {
            Ok(_) | Err(Error::NoLog(_) | Error::Newer { .. }) => {}
            Err(error) => return Err(error),
        }
        let log = |number| layout::log(&registry, number);
        let number = layout::claim(log, layout::IDENTITY, identity(&key)).await?;
        let store = log(number);
        if !store.exists(layout::CHECKPOINT).await? {
            let empty = Checkpoint::sign(&signer, 0, merkle::root(&[]));
            store.durable().create(layout::CHECKPOINT, empty.to_string().into()).await?;
        }
        let reader = LogReader::new(store, key);
        let mut writer =
            Self { reader, number, signer, known: HashMap::new(), rules: SequenceRules::default() };
        writer.catch_up().await?;
        Ok(writer)
    }

    pub async fn find(&mut self, key: IndexKey) -> Result<Option<Arc<LogEntry>>> {
        self.look_up(HashSet::from([key])).await?;
        Ok(self.known.get(&key).cloned())
    }

    async fn look_up(&mut self, keys: HashSet<IndexKey>) -> Result<()> {
        let unknown: Vec<_> =
            keys.into_iter().filter(|key| !self.known.contains_key(key)).collect();
        self.reader.find_all(&unknown).await?.into_iter().for_each(|entry| self.learn(entry));
        Ok(())
    }

    fn learn(&mut self, entry: LogEntry) {
        self.rules.record(&entry.event);
        let entry = Arc::new(entry);
        self.known.extend(IndexKey::indexed(&entry.event).map(|key| (key, entry.clone())));
    }

    /// Gives each event's place in the log, whether it is put there now or was there already.
    pub async fn append(&mut self, events: &[LogEvent]) -> Result<Vec<Result<u64>>> {
        let mut places = Vec::with_capacity(events.len());
        let mut races_lost = 0;
        while places.len() < events.len() {
            let rest = &events[places.len()..];
            if let Some(place) = self.logged(&rest[0]) {
                places.push(Ok(place));
                continue;
            }
            let tip = self.catch_up().await?;
            let (answers, fresh) = self.select(rest, &tip).await?;
            if fresh.is_empty() || self.commit(&tip, fresh).await? {
                places.extend(answers);
                races_lost = 0;
            } else {
                // Some writer won, so the log moves on. The pause spreads out the others.
                races_lost += 1;
                tokio::time::sleep(Duration::from_millis(fastrand::u64(..1 << races_lost.min(8))))
                    .await;
            }
        }
        Ok(places)
    }

    fn logged(&self, event: &LogEvent) -> Option<u64> {
        let entry = self.known.get(&IndexKey::of(event))?;
        let same = match (&entry.event, event) {
            // A sitting that was moved is resumed under another name.
            (LogEvent::Declared(old), LogEvent::Declared(new)) => {
                *old == Declared { name: old.name.clone(), ..new.clone() }
            }
            (old, new) => old == new,
        };
        same.then_some(entry.seq)
    }

    /// Answers as many of the first events as one commit can, and gives those that it must hold.
    async fn select(
        &mut self,
        events: &[LogEvent],
        tip: &Tip,
    ) -> Result<(Vec<Result<u64>>, Vec<LogEvent>)> {
        let size = tip.frontier.size;
        let (mut answers, mut fresh, mut settling) = (Vec::new(), Vec::new(), HashSet::new());
        let events = &events[..events.len().min((COMMIT - size % COMMIT) as usize)];
        self.look_up(events.iter().flat_map(IndexKey::consulted).collect()).await?;
        for event in events {
            if IndexKey::consulted(event).any(|key| settling.contains(&key)) {
                break;
            }

            answers.push(match (self.logged(event), self.rules.check(event).into_iter().next()) {
                (Some(place), _) => Ok(place),
                (None, Some(breach)) => Err(Error::Refused(breach)),
                (None, None) => {
                    settling.extend(IndexKey::indexed(event));
                    fresh.push(event.clone());
                    Ok(size + fresh.len() as u64 - 1)
                }
            });
        }
        Ok((answers, fresh))
    }

    /// False if another writer took the place.
    async fn commit(&mut self, tip: &Tip, events: Vec<LogEvent>) -> Result<bool> {
        let (mut prev, earliest) = match &tip.last {
            Some(last) => (merkle::leaf(&last.to_bytes()), last.time_ms),
            None => (LogEntry::NO_PREV, 0),
        };
        // Coordinators' clocks differ, and time in the log must not run backwards.
        let time_ms = jiff::Timestamp::now().as_millisecond().max(earliest);
        let (mut entries, mut lines, mut leaves) = (Vec::new(), Vec::new(), Vec::new());
        for (seq, event) in (tip.frontier.size..).zip(events) {
            let entry = LogEntry { event, prev, seq, time_ms };
            let line = Bytes::from(entry.to_bytes());
            if line.len() >= layout::ENTRY_BYTES {
                return Err(Error::EntryTooLarge { limit: layout::ENTRY_BYTES });
            }
            prev = merkle::leaf(&line);
            entries.push(entry);
            lines.push(line);
            leaves.push(prev);
        }
        let after = tip.frontier.extended(&leaves);
        let checkpoint = Checkpoint::sign(&self.signer, after.size, after.root());
        let segment = Segment { before: tip.frontier.clone(), lines, leaves, checkpoint };

        let path = layout::commit(segment.start());
        if !self.reader.store.durable().create(&path, segment.to_bytes()).await? {
            let taken = self.reader.store.exists(&path).await?;
            let blocked = || self.reader.broken(LogDamage::NotAFile { path });
            return if taken { Ok(false) } else { Err(blocked()) };
        }
        entries.into_iter().for_each(|entry| self.learn(entry));
        let segment = self.reader.keep(segment);
        self.publish_from(segment).await?;
        Ok(true)
    }

    /// Finishes what other writers left, and gives the end of the log.
    async fn catch_up(&mut self) -> Result<Tip> {
        let published = self.reader.published().await?;
        let mut tip = self.tip(published.as_ref().map_or(0, Checkpoint::size)).await?;
        if let Some(checkpoint) = &published
            && checkpoint.root() != tip.frontier.root()
        {
            return Err(self.reader.broken(LogDamage::OtherEntries));
        }
        // A copy made without the index is a whole log, so the index is built again.
        if let Some(last) = &tip.last
            && !self.reader.store.exists(&IndexKey::of(&last.event).path()).await?
        {
            tip = Tip::default();
        }
        if let Some(commit) = self.reader.following(tip.frontier.size).await? {
            let size = self.publish_from(commit).await?;
            return self.tip(size).await;
        }
        match published {
            Some(checkpoint) if checkpoint.size() == tip.frontier.size => Ok(tip),
            _ => Err(self.reader.broken(LogDamage::NoBeginning)),
        }
    }

    async fn tip(&mut self, size: u64) -> Result<Tip> {
        let Some(seq) = size.checked_sub(1) else { return Ok(Tip::default()) };
        let segment = self.reader.segment(seq).await?;
        let frontier =
            segment.before.extended(&segment.leaves[..(size - segment.start()) as usize]);
        Ok(Tip { frontier, last: Some(self.reader.entry(seq).await?) })
    }

    /// Writes the copies of this commit and of all after it, and gives the size reached.
    async fn publish_from(&mut self, mut commit: Arc<Segment>) -> Result<u64> {
        loop {
            self.index(&commit).await?;
            if commit.end().is_multiple_of(BUNDLE) {
                self.bundle(&commit).await?;
            }
            let mut next = self.reader.following(commit.end()).await?;
            if next.is_none() {
                let checkpoint = commit.checkpoint.to_string().into();
                self.reader.store.durable().put(layout::CHECKPOINT, checkpoint).await?;
                // That may have replaced a later checkpoint, which then has to be put back.
                next = self.reader.commit(commit.end()).await?;
            }
            match next {
                Some(next) => commit = next,
                None => return Ok(commit.end()),
            }
        }
    }

    async fn index(&mut self, commit: &Segment) -> Result<()> {
        let mut files = Vec::new();
        for seq in commit.start()..commit.end() {
            let entry = self.reader.entry_of(commit, seq)?;
            files.extend(IndexKey::indexed(&entry.event).map(|key| (key.path(), seq.to_string())));
        }
        // One entry's files are synced each alone, and a batch's all at once.
        let batch = commit.lines.len() > 1;
        let store = if batch { self.reader.store.clone() } else { self.reader.store.durable() };
        try_join_all(files.iter().map(|(path, seq)| store.put(path, seq.clone().into()))).await?;
        if batch {
            store.sync(layout::INDEX).await?;
        }
        Ok(())
    }

    async fn bundle(&mut self, last: &Segment) -> Result<()> {
        let start = last.end() - BUNDLE;
        let path = layout::bundle(start);
        if self.reader.store.exists(&path).await? {
            return Ok(());
        }
        let before = self.reader.segment(start).await?.before.clone();
        let checkpoint = last.checkpoint.clone();
        let mut bundle = Segment { before, lines: Vec::new(), leaves: Vec::new(), checkpoint };
        while bundle.end() < last.end() {
            let end = bundle.end();
            let commit = self.reader.commit(end).await?;
            let commit = commit.ok_or_else(|| self.reader.broken(LogDamage::MissingEntry(end)))?;
            bundle.lines.extend_from_slice(&commit.lines);
            bundle.leaves.extend_from_slice(&commit.leaves);
        }
        self.reader.store.durable().create(&path, bundle.to_bytes()).await?;
        Ok(())
    }
}
