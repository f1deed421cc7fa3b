//! Reads a log from end to end, and lists every break.

use exam_format::Digest;
use exam_proof::log::{Checkpoint, LogEntry};
use futures::{StreamExt, stream};

use crate::error::{Error, Result};
use crate::layout::{self, BUNDLE};
use crate::rules::SequenceRules;
use crate::segment::Segment;
use crate::{Break, LogReader, Problem};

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
            None => self.problems.push(Problem::of_log(
                Break::Edit,
                "the checkpoint file is missing, malformed or not signed by the log's key",
            )),
            Some(_) if self.size < size => self.gap(size),
            Some(published) => match &self.checkpoint {
                Some(last) if last.size() == size && last.root() != published.root() => {
                    let detail = "the entries are not those of the checkpoint file";
                    self.problems.push(Problem::of_log(Break::Fork, detail));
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
        let (old, new) = (then.size(), self.size);
        let problem = match &self.checkpoint {
            _ if new < old => {
                let detail =
                    format!("a cut tail: {who} saw {old} entries, and now there are {new}");
                Problem::of_log(Break::CutTail, detail)
            }
            None => return Ok(false),
            Some(now) => match log.consistency(then, now).await {
                Ok(proof) if proof.holds() => return Ok(true),
                Ok(_) | Err(Error::Broken { .. }) => Problem::of_log(
                    Break::Fork,
                    format!(
                        "a rewrite or a fork: the first {old} entries are not those that {who} saw"
                    ),
                ),
                Err(error) => return Err(error),
            },
        };
        self.problems.push(problem);
        Ok(false)
    }

    fn gap(&mut self, end: u64) {
        let detail = format!("a gap: entries {} to {} are missing", self.size, end - 1);
        self.problems.push(Problem::at(self.size, Break::Gap, detail));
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
            Err(problem) => {
                self.problems.push(Problem::at(
                    start,
                    Break::Malformed,
                    format!("{path}: {problem}"),
                ));
                (self.size, self.head, self.checkpoint) = (self.size.max(start + 1), None, None);
                return Ok(());
            }
        };
        let mut report = |kind, problem: &str| {
            self.problems.push(Problem::at(start, kind, format!("{path}: {problem}")))
        };
        let in_place = segment.start() == start && start == self.size;
        if !in_place {
            report(Break::Reordering, "a reordering: the file is out of place");
        } else if self.checkpoint.as_ref().is_some_and(|last| last.root() != segment.before.root())
        {
            report(Break::Fork, "it does not continue the entries before it");
        }
        if let Err(problem) = segment.check(log.key()) {
            report(Break::Edit, &format!("an edit: {problem}"));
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
                    let detail = format!("malformed: {problem}");
                    self.problems.push(Problem::at(expected, Break::Malformed, detail));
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
        let mut report = |kind, detail: String| self.problems.push(Problem::at(seq, kind, detail));
        let prev = if expected == 0 { Some(LogEntry::NO_PREV) } else { self.head };
        if seq > expected {
            report(Break::Gap, format!("a gap: it stands where entry {expected} should"));
        } else if seq < expected {
            report(
                Break::Reordering,
                format!("a reordering: it stands where entry {expected} should"),
            );
        } else if prev.is_some_and(|prev| prev != entry.prev) {
            report(Break::Edit, "an edit: it does not link to the entry before it".into());
        }
        if entry.time_ms < self.time_ms {
            report(Break::TimeBackwards, "time runs backwards".into());
        }
        for (kind, breach) in self.rules.check(&entry.event) {
            report(kind, breach.into());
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
