//! A run of entries with what it takes to check them alone. Commits and bundles are both this.

use bytes::Bytes;
use exam_format::{Digest, merkle};
use exam_proof::log::{Checkpoint, VerifierKey};
use serde::{Deserialize, Serialize};

use crate::SegmentFlaw;
use crate::layout::BUNDLE;

/// The roots of the complete subtrees that make up a tree, largest first.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Frontier {
    pub size: u64,
    hashes: Vec<Digest>,
}

impl Frontier {
    pub fn extended(&self, leaves: &[Digest]) -> Self {
        let mut next = self.clone();
        for leaf in leaves {
            let merged = next.size.trailing_ones();
            let hash = next.join(merged, *leaf);
            next.hashes.truncate(next.hashes.len() - merged as usize);
            next.hashes.push(hash);
            next.size += 1;
        }
        next
    }

    pub fn root(&self) -> Digest {
        let hashes = self.hashes.iter().rev().copied();
        hashes.reduce(|right, left| merkle::node(&left, &right)).unwrap_or(merkle::root(&[]))
    }

    /// The root over the last `count` subtrees and one more leaf.
    fn join(&self, count: u32, leaf: Digest) -> Digest {
        let lefts = self.hashes.iter().rev().take(count as usize);
        lefts.fold(leaf, |right, left| merkle::node(left, &right))
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct Segment {
    pub before: Frontier,
    pub lines: Vec<Bytes>,
    pub leaves: Vec<Digest>,
    /// Of the tree that ends with the last line.
    pub checkpoint: Checkpoint,
}

/// The file's first line. Each line after it is an entry.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Header {
    before: Vec<Digest>,
    checkpoint: Checkpoint,
    start: u64,
}

impl Segment {
    pub fn parse(file: &Bytes) -> Result<Self, SegmentFlaw> {
        let text = str::from_utf8(file).map_err(|_| SegmentFlaw::NotUtf8)?;
        let mut lines = text.strip_suffix('\n').ok_or(SegmentFlaw::CutShort)?.split('\n');
        let Header { before, checkpoint, start } =
            serde_json::from_str(lines.next().unwrap_or_default())
                .map_err(|error| SegmentFlaw::BadHeader(error.to_string()))?;
        if before.len() != start.count_ones() as usize || start > u64::MAX / 2 {
            return Err(SegmentFlaw::HashCount);
        }
        // A few lines too many are read, so that each can be reported.
        let lines = lines.take(2 * BUNDLE as usize);
        let lines: Vec<_> = lines.map(|line| file.slice_ref(line.as_bytes())).collect();
        if lines.is_empty() {
            return Err(SegmentFlaw::Empty);
        }
        let leaves = lines.iter().map(|line| merkle::leaf(line)).collect();
        Ok(Self { before: Frontier { size: start, hashes: before }, lines, leaves, checkpoint })
    }

    pub fn to_bytes(&self) -> Bytes {
        let (before, checkpoint) = (self.before.hashes.clone(), self.checkpoint.clone());
        let header = Header { before, checkpoint, start: self.start() };
        let mut file = serde_json::to_vec(&header).expect("it has string keys");
        file.push(b'\n');
        for line in &self.lines {
            file.extend_from_slice(line);
            file.push(b'\n');
        }
        file.into()
    }

    pub fn start(&self) -> u64 {
        self.before.size
    }

    pub fn end(&self) -> u64 {
        self.start() + self.lines.len() as u64
    }

    pub fn line(&self, seq: u64) -> &Bytes {
        &self.lines[(seq - self.start()) as usize]
    }

    /// Without the entries before this one, if it has that one.
    pub fn trimmed(mut self, start: u64) -> Self {
        if (self.start()..self.end()).contains(&start) {
            let count = (start - self.start()) as usize;
            self.before = self.before.extended(&self.leaves[..count]);
            self.lines.drain(..count);
            self.leaves.drain(..count);
        }
        self
    }

    pub fn check(&self, key: &VerifierKey) -> Result<(), SegmentFlaw> {
        if !self.checkpoint.is_signed_by(key) {
            return Err(SegmentFlaw::NotSigned);
        }
        let after = self.before.extended(&self.leaves);
        if (after.size, after.root()) != (self.checkpoint.size(), self.checkpoint.root()) {
            return Err(SegmentFlaw::OtherEntries);
        }
        Ok(())
    }

    /// The hash of a node of the tree, given by its leaves, the last of which is in this segment.
    pub fn subtree(&self, start: u64, end: u64) -> Digest {
        let last = (end - 1 - self.start()) as usize;
        if let Some(first) = start.checked_sub(self.start()) {
            return merkle::root(&self.leaves[first as usize..=last]);
        }
        let before_last = self.before.extended(&self.leaves[..last]);
        before_last.join((end - 1 - start).count_ones(), self.leaves[last])
    }
}

#[cfg(test)]
mod tests {
    use ed25519_dalek::SigningKey;
    use exam_proof::log::KeyRole;
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_segment_survives_its_round_trip(start in 0..300_usize, lines in vec(".{0,12}", 1..40)) {
            let mut all = Vec::from_iter((0..start).map(|seq| merkle::leaf(&seq.to_be_bytes())));
            let before = Frontier::default().extended(&all);
            let lines = Vec::from_iter(lines.into_iter().map(Bytes::from));
            all.extend(lines.iter().map(|line| merkle::leaf(line)));
            let key = SigningKey::from_bytes(&[1; 32]);
            let checkpoint = Checkpoint::sign(&key, all.len() as u64, merkle::root(&all));
            let segment = Segment { before, lines, leaves: all.split_off(start), checkpoint };

            let read = Segment::parse(&segment.to_bytes()).unwrap();
            assert_eq!(read.check(&VerifierKey::own(KeyRole::Log, key.verifying_key())), Ok(()));
            assert_eq!(read, segment);
        }
    }
}
