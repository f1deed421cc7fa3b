//! Reads any entry of a log, and proves things about it, from a few of its files.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use bytes::Bytes;
use exam_format::layout::REGISTRY_DIR;
use exam_format::{Digest, json};
use exam_proof::log::{Checkpoint, Consistency, Inclusion, KeyRole, LogEntry, VerifierKey};
use exam_transport::Store;
use futures::future::try_join_all;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::layout::{self, BUNDLE, COMMIT, small_file};
use crate::rules::IndexKey;
use crate::segment::Segment;
use crate::{LogDamage, SegmentFlaw};

/// Several times what the proofs of one folder touch.
const CACHED_SEGMENTS: usize = 64;
const CACHED_SUBTREES: usize = 4096;

/// `log.json`
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct LogIdentity {
    key: String,
    version: String,
}

pub(crate) fn identity(key: &VerifierKey) -> Bytes {
    json::canonical(&LogIdentity { key: key.to_string(), version: layout::VERSION.into() }).into()
}

/// One key's log. Every file that it uses is checked against that key.
pub struct LogReader {
    pub(crate) store: Store,
    key: VerifierKey,
    /// Entries before this one are in bundles.
    bundled: u64,
    segments: BTreeMap<u64, Arc<Segment>>,
    subtrees: HashMap<(u64, u64), Digest>,
}

impl LogReader {
    /// The logs in a store or in its `exam-registry`: one for each key that has written there.
    pub async fn open_all(place: &Store) -> Result<Vec<Self>> {
        for registry in [place.within(REGISTRY_DIR), place.clone()] {
            let mut logs = Vec::new();
            while let Some(log) = Self::open(layout::log(&registry, logs.len() as u32 + 1)).await? {
                logs.push(log);
            }
            if !logs.is_empty() {
                return Ok(logs);
            }
        }
        Err(Error::NoLog(place.locate("")))
    }

    async fn open(store: Store) -> Result<Option<Self>> {
        let place = store.locate("");
        let Some(file) = small_file(&store, layout::IDENTITY).await? else {
            // Another process may have begun the log since that read.
            if layout::is_begun(&store).await? && !store.exists(layout::IDENTITY).await? {
                return Err(Error::Broken { place, problem: LogDamage::NoIdentity });
            }
            return Ok(None);
        };
        if let Some(found) = json::version_of(&file).filter(|found| found != layout::VERSION) {
            return Err(Error::Newer { place, found });
        }
        let key =
            serde_json::from_slice(&file).ok().and_then(|it: LogIdentity| it.key.parse().ok());
        match key.filter(|key: &VerifierKey| key.role() == KeyRole::Log) {
            Some(key) => Ok(Some(Self::new(store, key))),
            None => Err(Error::Broken { place, problem: LogDamage::NoKey }),
        }
    }

    pub(crate) fn new(store: Store, key: VerifierKey) -> Self {
        Self { store, key, bundled: 0, segments: BTreeMap::new(), subtrees: HashMap::new() }
    }

    pub fn key(&self) -> &VerifierKey {
        &self.key
    }

    pub fn place(&self) -> String {
        self.store.locate("")
    }

    pub(crate) fn broken(&self, problem: LogDamage) -> Error {
        Error::Broken { place: self.place(), problem }
    }

    pub(crate) fn newer(&self, found: String) -> Error {
        Error::Newer { place: self.place(), found }
    }

    /// The `checkpoint` file, unless it is missing or not the log's. Commits may lie beyond it.
    pub(crate) async fn published(&mut self) -> Result<Option<Checkpoint>> {
        let file = small_file(&self.store, layout::CHECKPOINT).await?;
        let checkpoint = file.and_then(|file| Checkpoint::parse(&file).ok());
        let checkpoint = checkpoint.filter(|checkpoint| checkpoint.is_signed_by(&self.key));
        self.bundled = checkpoint.as_ref().map_or(0, |it| it.size() - it.size() % BUNDLE);
        Ok(checkpoint)
    }

    /// The checkpoint of the last commit.
    pub async fn head(&mut self) -> Result<Checkpoint> {
        let published = self.published().await?;
        let mut head = published.ok_or_else(|| self.broken(LogDamage::NoCheckpoint))?;
        while let Some(commit) = self.commit(head.size()).await? {
            head = commit.checkpoint.clone();
        }
        Ok(head)
    }

    pub(crate) async fn commit(&mut self, start: u64) -> Result<Option<Arc<Segment>>> {
        self.load(&layout::commit(start), start).await
    }

    /// The segment that begins here. A bundle goes before its commits, which nothing verifies.
    pub(crate) async fn following(&mut self, start: u64) -> Result<Option<Arc<Segment>>> {
        if start.is_multiple_of(BUNDLE)
            && let Some(bundle) = self.load(&layout::bundle(start), start).await?
        {
            return Ok(Some(bundle));
        }
        self.commit(start).await
    }

    async fn load(&mut self, path: &str, start: u64) -> Result<Option<Arc<Segment>>> {
        let Some(file) = self.store.get_at_most(path, layout::SEGMENT_BYTES).await? else {
            return Ok(None);
        };
        let checked = Segment::parse(&file).and_then(|segment| {
            segment.check(&self.key)?;
            if segment.start() == start { Ok(segment) } else { Err(SegmentFlaw::OutOfPlace) }
        });
        let segment =
            checked.map_err(|flaw| self.broken(LogDamage::Segment { path: path.into(), flaw }))?;
        Ok(Some(self.keep(segment)))
    }

    pub(crate) fn keep(&mut self, segment: Segment) -> Arc<Segment> {
        if self.segments.len() >= CACHED_SEGMENTS {
            self.segments.clear();
        }
        let segment = Arc::new(segment);
        self.segments.insert(segment.start(), segment.clone());
        segment
    }

    /// A segment that holds this entry.
    pub(crate) async fn segment(&mut self, seq: u64) -> Result<Arc<Segment>> {
        let mut found = self.segments.range(..=seq).next_back().map(|(_, it)| it.clone());
        found.take_if(|segment| segment.end() <= seq);
        if found.is_none() && seq < self.bundled {
            let start = seq - seq % BUNDLE;
            found = self.load(&layout::bundle(start), start).await?;
        }
        let mut starts = seq - seq % COMMIT..=seq;
        while let (None, Some(start)) = (&found, starts.next_back()) {
            found = self.commit(start).await?;
        }
        found.take_if(|segment| segment.end() <= seq);
        found.ok_or_else(|| self.broken(LogDamage::MissingEntry(seq)))
    }

    pub(crate) async fn entry(&mut self, seq: u64) -> Result<LogEntry> {
        let segment = self.segment(seq).await?;
        self.entry_of(&segment, seq)
    }

    pub(crate) fn entry_of(&self, segment: &Segment, seq: u64) -> Result<LogEntry> {
        let line = segment.line(seq);
        LogEntry::parse(line).map_err(|cause| match LogEntry::later_name(line) {
            Some(found) => self.newer(found),
            None => self.broken(LogDamage::MalformedEntry { entry: seq, cause }),
        })
    }

    /// Those that the index has. It is complete up to the published checkpoint.
    pub(crate) async fn find_all(&mut self, keys: &[IndexKey]) -> Result<Vec<LogEntry>> {
        let paths: Vec<_> = keys.iter().map(|key| key.path()).collect();
        let files = try_join_all(paths.iter().map(|path| small_file(&self.store, path))).await?;
        let mut found = Vec::new();
        for (key, file) in keys.iter().zip(files).filter_map(|(key, file)| Some((key, file?))) {
            let damaged = self.broken(LogDamage::BadIndex { path: key.path() });
            let seq = serde_json::from_slice(&file).map_err(|_| damaged.clone())?;
            let entry = self.entry(seq).await?;
            if !IndexKey::indexed(&entry.event).any(|other| other == *key) {
                return Err(damaged);
            }
            found.push(entry);
        }
        Ok(found)
    }

    async fn subtree(&mut self, start: u64, end: u64) -> Result<Digest> {
        if let Some(hash) = self.subtrees.get(&(start, end)) {
            return Ok(*hash);
        }
        if self.subtrees.len() >= CACHED_SUBTREES {
            self.subtrees.clear();
        }
        let hash = self.segment(end - 1).await?.subtree(start, end);
        self.subtrees.insert((start, end), hash);
        Ok(hash)
    }

    async fn hashes(&mut self, nodes: Vec<(u64, u64)>) -> Result<Vec<Digest>> {
        let mut hashes = Vec::with_capacity(nodes.len());
        for (start, end) in nodes {
            hashes.push(self.subtree(start, end).await?);
        }
        Ok(hashes)
    }

    /// The proof of an entry, with the entry in it.
    pub async fn prove(&mut self, seq: u64, checkpoint: &Checkpoint) -> Result<Inclusion> {
        let proof = self.inclusion(seq, checkpoint).await?;
        let segment = self.segment(seq).await?;
        Ok(Inclusion { extra: Some(segment.line(seq).to_vec()), ..proof })
    }

    pub(crate) async fn inclusion(&mut self, seq: u64, under: &Checkpoint) -> Result<Inclusion> {
        let size = under.size();
        if seq >= size {
            return Err(Error::Absent(format!("entry {seq}: it has {size}, counted from 0")));
        }
        let (siblings, _) = descend(size, |start, end| start == seq && end == seq + 1, seq);
        let path = self.hashes(siblings).await?;
        let leaf = self.subtree(seq, seq + 1).await?;
        if !exam_proof::merkle::verify_inclusion(leaf, seq, size, &path, under.root()) {
            return Err(self.broken(LogDamage::NotIncluded { entry: seq, size }));
        }
        Ok(Inclusion { extra: None, index: seq, path, checkpoint: under.clone() })
    }

    /// The proof that the entries give. It holds only if `old` is the beginning of `new`.
    pub async fn consistency(&mut self, old: &Checkpoint, new: &Checkpoint) -> Result<Consistency> {
        let mut nodes = Vec::new();
        if (1..new.size()).contains(&old.size()) {
            let (siblings, last) = descend(new.size(), |_, end| end == old.size(), old.size() - 1);
            nodes.extend(Some(last).filter(|(start, _)| *start > 0));
            nodes.extend(siblings);
        }
        Ok(Consistency { old: old.clone(), path: self.hashes(nodes).await?, new: new.clone() })
    }

    /// `None` if the log does not begin with `old`, or did not sign it.
    pub async fn prove_growth(
        &mut self,
        old: &Checkpoint,
        new: &Checkpoint,
    ) -> Result<Option<Consistency>> {
        let proof = self.consistency(old, new).await?;
        Ok((old.is_signed_by(&self.key) && proof.holds()).then_some(proof))
    }

    /// The checkpoint that was signed when the log had this size.
    pub async fn checkpoint_at(&mut self, size: u64) -> Result<Checkpoint> {
        if size.is_multiple_of(BUNDLE)
            && let Some(start) = size.checked_sub(BUNDLE)
            && let Some(bundle) = self.load(&layout::bundle(start), start).await?
        {
            return Ok(bundle.checkpoint.clone());
        }
        for start in (size.saturating_sub(COMMIT)..size).rev() {
            match self.commit(start).await {
                Ok(Some(commit)) if commit.end() == size => return Ok(commit.checkpoint.clone()),
                // The log is whole without this commit. Only its checkpoint is lost.
                Err(Error::Broken { .. }) if start < self.bundled => {}
                other => drop(other?),
            }
        }
        Err(Error::Absent(format!("a checkpoint of size {size}: give a checkpoint that you saved")))
    }
}

/// Walks from the root towards a leaf until `arrived`. Gives the siblings passed, lowest first,
/// and the node reached, each as its range of leaves.
fn descend(
    size: u64,
    arrived: impl Fn(u64, u64) -> bool,
    leaf: u64,
) -> (Vec<(u64, u64)>, (u64, u64)) {
    let (mut start, mut end) = (0, size);
    let mut siblings = Vec::new();
    while !arrived(start, end) {
        let middle = start + (1 << (end - start - 1).ilog2());
        if leaf < middle {
            siblings.push((middle, end));
            end = middle;
        } else {
            siblings.push((start, middle));
            start = middle;
        }
    }
    siblings.reverse();
    (siblings, (start, end))
}
