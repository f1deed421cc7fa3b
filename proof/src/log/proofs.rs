//! Proofs as text that needs nothing else in hand.

use std::fmt;
use std::str::FromStr;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use exam_format::{Digest, merkle};

use super::Checkpoint;
use super::checkpoint::decimal;
use crate::finding::{Result, require};
use crate::merkle::{verify_consistency, verify_inclusion};
use crate::{LogFlaw, Trust, Verdict};

/// That an entry is in a log (c2sp.org/tlog-proof).
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Inclusion {
    /// The entry, unless it travels beside the proof.
    pub extra: Option<Vec<u8>>,
    pub index: u64,
    pub path: Vec<Digest>,
    pub checkpoint: Checkpoint,
}

/// That one checkpoint of a log is the beginning of another.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Consistency {
    pub old: Checkpoint,
    pub path: Vec<Digest>,
    pub new: Checkpoint,
}

/// What a proof that holds shows of the log that signed `checkpoint`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LogFact {
    pub sentence: String,
    pub checkpoint: Checkpoint,
    /// Whether the log's key is trusted.
    pub trusted: bool,
}

impl LogFact {
    /// A reader who names the keys that they trust is not told ACCEPT of a log under another.
    pub fn verdict(&self, needs_trust: bool) -> Verdict {
        if needs_trust && !self.trusted { Verdict::NoEvidence } else { Verdict::Accept }
    }
}

impl Inclusion {
    pub const HEADER: &str = "c2sp.org/tlog-proof@v1\n";

    /// Whether the entry is under the checkpoint's root. Who signed that is another question.
    pub fn holds_for(&self, entry: &[u8]) -> bool {
        self.holds_for_leaf(merkle::leaf(entry))
    }

    pub(crate) fn holds_for_leaf(&self, leaf: Digest) -> bool {
        let Self { index, path, checkpoint, .. } = self;
        verify_inclusion(leaf, *index, checkpoint.size(), path, checkpoint.root())
    }

    pub fn check(self, entry: &[u8], trust: &Trust) -> Result<LogFact> {
        require!(self.holds_for(entry), LogFlaw::NotIncluded);
        let sentence = format!("Entry {} is {}", self.index, String::from_utf8_lossy(entry));
        let trusted = self.checkpoint.authenticate(trust)?;
        Ok(LogFact { sentence, checkpoint: self.checkpoint, trusted })
    }
}

impl Consistency {
    pub const HEADER: &str = "exam.log-consistency/1\n";

    pub fn holds(&self) -> bool {
        let Self { old, path, new } = self;
        old.origin() == new.origin()
            && verify_consistency(old.size(), old.root(), new.size(), new.root(), path)
    }

    pub fn check(self, trust: &Trust) -> Result<LogFact> {
        require!(self.holds(), LogFlaw::Inconsistent);
        let (size, root) = (self.old.size(), self.old.root().to_hex());
        let sentence = format!("It begins with the {size} entries under the root {root}.");
        let trusted = self.new.authenticate(trust)? & self.old.authenticate(trust)?;
        Ok(LogFact { sentence, checkpoint: self.new, trusted })
    }
}

impl fmt::Display for Inclusion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Self::HEADER)?;
        if let Some(extra) = &self.extra {
            writeln!(f, "extra {}", STANDARD.encode(extra))?;
        }
        writeln!(f, "index {}", self.index)?;
        write_tail(f, &self.path, &self.checkpoint)
    }
}

impl fmt::Display for Consistency {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}old {}", Self::HEADER, STANDARD.encode(self.old.to_string()))?;
        write_tail(f, &self.path, &self.new)
    }
}

impl FromStr for Inclusion {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let mut rest = text.strip_prefix(Self::HEADER)?;
            let extra = take_line(&mut rest, "extra ").map(|extra| STANDARD.decode(extra));
            let index = decimal(take_line(&mut rest, "index ")?)?;
            let (path, checkpoint) = parse_tail(rest)?;
            Some(Self { extra: extra.transpose().ok()?, index, path, checkpoint })
        };
        parse().ok_or("expected an inclusion proof")
    }
}

impl FromStr for Consistency {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let mut rest = text.strip_prefix(Self::HEADER)?;
            let old = STANDARD.decode(take_line(&mut rest, "old ")?).ok()?;
            let (path, new) = parse_tail(rest)?;
            Some(Self { old: Checkpoint::parse(&old).ok()?, path, new })
        };
        parse().ok_or("expected a consistency proof")
    }
}

fn take_line<'a>(rest: &mut &'a str, prefix: &str) -> Option<&'a str> {
    let (line, after) = rest.strip_prefix(prefix)?.split_once('\n')?;
    *rest = after;
    Some(line)
}

fn parse_tail(mut rest: &str) -> Option<(Vec<Digest>, Checkpoint)> {
    let mut path = Vec::new();
    loop {
        match take_line(&mut rest, "")? {
            "" => return Some((path, rest.parse().ok()?)),
            hash => path.push(hash.parse().ok()?),
        }
    }
}

fn write_tail(f: &mut fmt::Formatter<'_>, path: &[Digest], checkpoint: &Checkpoint) -> fmt::Result {
    path.iter().try_for_each(|hash| writeln!(f, "{hash}"))?;
    write!(f, "\n{checkpoint}")
}
