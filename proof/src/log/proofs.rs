//! Proofs as text that needs nothing else in hand.

use std::fmt;
use std::str::FromStr;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use exam_format::{Digest, merkle};

use super::Checkpoint;
use super::checkpoint::decimal;
use crate::merkle::{verify_consistency, verify_inclusion};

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

impl Inclusion {
    pub const HEADER: &str = "c2sp.org/tlog-proof@v1\n";

    /// Whether the entry is under the checkpoint's root. Who signed that is another question.
    pub fn holds_for(&self, entry: &[u8]) -> bool {
        let Self { index, path, checkpoint, .. } = self;
        verify_inclusion(merkle::leaf(entry), *index, checkpoint.size(), path, checkpoint.root())
    }
}

impl Consistency {
    pub const HEADER: &str = "exam.log-consistency/1\n";

    pub fn holds(&self) -> bool {
        let Self { old, path, new } = self;
        old.origin() == new.origin()
            && verify_consistency(old.size(), old.root(), new.size(), new.root(), path)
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
