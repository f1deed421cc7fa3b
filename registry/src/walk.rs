//! Reads a log from end to end, and lists every break.

use exam_format::Digest;
use exam_proof::log::{Checkpoint, LogEntry};
use futures::{StreamExt, stream};

use crate::error::{Error, Result};
use crate::layout::{self, BUNDLE};
use crate::rules::SequenceRules;
use crate::segment::Segment;
use crate::{Defect, LogReader, Problem};

const READS_AT_ONCE: usize = 8;
/// A checkpoint can claim any size, so the search for entries beyond a gap has to end.
const MOST_MISSING_FILES: u32 = 256;

/// What has been read of one log. It can go on from there when the log has grown.
#[derive(Default)]
pub struct LogWalk {
    pub problems: Vec<Problem>,
    /// The last that was read.
    pub checkpoint: Option<Checkpoint>,
    /// The leaf hash of the last entry.
    pub head: Option<Digest>,
    /// How many entries were read, which in a broken log need not be its size.
    pub entries: u64,
    size: u64,
    time_ms: i64,
    rules: SequenceRules,
}

impl LogWalk {
    pub async fn advance(
        &mut self,
        log: &mut LogReader,
        mut visit: impl FnMut(LogEntry),
    ) -> Result<()> {
        // A log's first writer may not have come as far as the checkpoint of no entries.
        if !layout::is_begun(&log.store).await? {
            return Ok(());
        }
        let published = log.published().await?;
        let size = published.as_ref().map_or(0, Checkpoint::size);
        let store = &log.store;
        let read = |(start, path): (u64, String)| async move {
            let file = store.get_at_most(&path, layout::SEGMENT_BYTES).await;
            (start, path, file)
        };

        let mut files = stream::iter(candidates(self.size, size)).map(read).buffered(READS_AT_ONCE);
        let mut missing = 0;
        while let Some((start, path, file)) =
            files.next().await.filter(|_| missing < MOST_MISSING_FILES)
        {
            match file? {
                Some(file) => {
                    missing = 0;
                    self.segment(log, start, &path, &file, &mut visit)?;
                }
                None => missing += 1,
            }
        }
        match published {
            None => self.problems.push(Problem::of_log(Defect::NoCheckpoint)),
            Some(_) if self.size < size => self.gap(size),
            Some(published) => match &self.checkpoint {
                Some(last) if last.size() == size && last.root() != published.root() => {
                    self.problems.push(Problem::of_log(Defect::OtherCheckpoint));
                }
                Some(_) => {}
                None => self.checkpoint = Some(published),
            },
        }

        // A writer may be between its commit and the checkpoint, or may have died there.
        loop {
            let (start, path, file) = read((self.size, layout::commit(self.size))).await;
            let Some(file) = file? else { return Ok(()) };
            self.segment(log, start, &path, &file, &mut visit)?;
        }
    }

    /// Whether the log that was read begins with a checkpoint that it signed and `who` kept.
    pub async fn hold_to(
        &mut self,
        log: &mut LogReader,
        then: &Checkpoint,
        who: &str,
    ) -> Result<bool> {
        let (who, saw, now) = (who.to_owned(), then.size(), self.size);
        let defect = match &self.checkpoint {
            _ if now < saw => Defect::CutTail { who, saw, now },
            None => return Ok(false),
            Some(newest) => match log.consistency(then, newest).await {
                Ok(proof) if proof.holds() => return Ok(true),
                Ok(_) | Err(Error::Broken { .. }) => Defect::Rewritten { who, saw },
                Err(error) => return Err(error),
            },
        };
        self.problems.push(Problem::of_log(defect));
        Ok(false)
    }

    fn gap(&mut self, end: u64) {
        let missing = Defect::Missing { first: self.size, last: end - 1 };
        self.problems.push(Problem::at(self.size, missing));
        (self.size, self.head, self.checkpoint) = (end, None, None);
    }

    fn segment(
        &mut self,
        log: &LogReader,
        start: u64,
        path: &str,
        file: &bytes::Bytes,
        visit: &mut impl FnMut(LogEntry),
    ) -> Result<()> {
        if start > self.size {
            self.gap(start);
        }
        let segment = match Segment::parse(file) {
            // A walk that goes on may have read the beginning of this bundle from its commits.
            Ok(segment) if path == layout::bundle(segment.start()) => segment.trimmed(start),
            Ok(segment) => segment,
            Err(flaw) => {
                self.problems
                    .push(Problem::at(start, Defect::UnreadableFile { path: path.into(), flaw }));
                (self.size, self.head, self.checkpoint) = (self.size.max(start + 1), None, None);
                return Ok(());
            }
        };
        let mut report = |defect: Defect| self.problems.push(Problem::at(start, defect));
        let in_place = segment.start() == start && start == self.size;
        if !in_place {
            report(Defect::MisplacedFile { path: path.into() });
        } else if self.checkpoint.as_ref().is_some_and(|last| last.root() != segment.before.root())
        {
            report(Defect::ForkedFile { path: path.into() });
        }
        if let Err(flaw) = segment.check(log.key()) {
            report(Defect::EditedFile { path: path.into(), flaw });
        }

        let mut expected = start;
        for (line, leaf) in segment.lines.iter().zip(&segment.leaves) {
            match LogEntry::parse(line) {
                Ok(entry) => {
                    self.entry(&entry, expected);
                    expected = entry.seq;
                    visit(entry);
                }
                Err(problem) => {
                    // What a later release signed is no break, and what follows it cannot be judged.
                    if self.problems.is_empty()
                        && let Some(found) = LogEntry::later_name(line)
                    {
                        return Err(log.newer(found));
                    }
                    self.problems.push(Problem::at(expected, Defect::MalformedEntry(problem)));
                }
            }
            expected = expected.saturating_add(1);
            self.head = Some(*leaf);
            self.entries += 1;
        }
        // Going on from what was signed keeps one break from being reported in every later file.
        let signed = segment.checkpoint.size();
        let plausible = in_place && (start + 1..=start + BUNDLE).contains(&signed);
        self.size = if plausible { signed } else { start + segment.lines.len() as u64 };
        self.checkpoint = plausible.then_some(segment.checkpoint);
        Ok(())
    }

    fn entry(&mut self, entry: &LogEntry, expected: u64) {
        let seq = entry.seq;
        let mut report = |defect: Defect| self.problems.push(Problem::at(seq, defect));
        let prev = if expected == 0 { Some(LogEntry::NO_PREV) } else { self.head };
        if seq > expected {
            report(Defect::EntryAhead { expected });
        } else if seq < expected {
            report(Defect::EntryBehind { expected });
        } else if prev.is_some_and(|prev| prev != entry.prev) {
            report(Defect::Unlinked);
        }
        if entry.time_ms < self.time_ms {
            report(Defect::TimeBackwards { before_ms: self.time_ms, time_ms: entry.time_ms });
        }
        for breach in self.rules.check(&entry.event) {
            report(breach.into());
        }
        self.time_ms = entry.time_ms;
        self.rules.record(&entry.event);
    }
}

/// The files that may hold these entries: whole bundles, and elsewhere a commit at any place.
fn candidates(from: u64, size: u64) -> impl Iterator<Item = (u64, String)> {
    let mut next = from;
    std::iter::from_fn(move || {
        let start = Some(next).filter(|start| *start < size)?;
        let first = start - start % BUNDLE;
        let bundled = size - first >= BUNDLE;
        next = if bundled { first + BUNDLE } else { start + 1 };
        Some((start, if bundled { layout::bundle(first) } else { layout::commit(start) }))
    })
}
