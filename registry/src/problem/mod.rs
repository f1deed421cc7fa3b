//! Every way in which a log can be broken. A variant's message is what the user reads.

mod breach;
mod files;
mod kind;
mod palimpsest;

use std::fmt;

use serde::ser::{Serialize, SerializeStruct, Serializer};

pub use self::breach::Breach;
pub use self::files::{LogDamage, SegmentFlaw};
pub use self::kind::Break;
pub use self::palimpsest::ChainDefect;

/// One break in a log.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Problem {
    /// Where it shows, counted from 0.
    pub entry: Option<u64>,
    pub defect: Defect,
}

/// `who` is the witness or the stamp that kept an earlier checkpoint.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Defect {
    #[error(transparent)]
    Unopenable(#[from] LogDamage),
    #[error("the checkpoint file is missing, malformed or not signed by the log's key")]
    NoCheckpoint,
    #[error("the entries are not those of the checkpoint file")]
    OtherCheckpoint,
    #[error("a cut tail: {who} saw {saw} entries, and now there are {now}")]
    CutTail { who: String, saw: u64, now: u64 },
    #[error("a rewrite or a fork: the first {saw} entries are not those that {who} saw")]
    Rewritten { who: String, saw: u64 },
    #[error("a rewrite: the log {key} is gone or was replaced")]
    Gone { key: String },
    #[error("a gap: entries {first} to {last} are missing")]
    Missing { first: u64, last: u64 },
    #[error("{path}: {flaw}")]
    UnreadableFile { path: String, flaw: SegmentFlaw },
    #[error("{path}: an edit: {flaw}")]
    EditedFile { path: String, flaw: SegmentFlaw },
    #[error("{path}: a reordering: the file is out of place")]
    MisplacedFile { path: String },
    #[error("{path}: it does not continue the entries before it")]
    ForkedFile { path: String },
    #[error("malformed: {0}")]
    MalformedEntry(String),
    #[error("a gap: it stands where entry {expected} should")]
    EntryAhead { expected: u64 },
    #[error("a reordering: it stands where entry {expected} should")]
    EntryBehind { expected: u64 },
    #[error("an edit: it does not link to the entry before it")]
    Unlinked,
    #[error("time runs backwards")]
    TimeBackwards { before_ms: i64, time_ms: i64 },
    #[error(transparent)]
    Rule(#[from] Breach),
    #[error(transparent)]
    Palimpsest(#[from] ChainDefect),
}

impl Defect {
    pub fn kind(&self) -> Break {
        use Defect::*;
        match self {
            Unopenable(_) | UnreadableFile { .. } | MalformedEntry(_) => Break::Malformed,
            NoCheckpoint | EditedFile { .. } | Unlinked => Break::Edit,
            OtherCheckpoint | Rewritten { .. } | Gone { .. } | ForkedFile { .. } => Break::Fork,
            CutTail { .. } => Break::CutTail,
            Missing { .. } | EntryAhead { .. } => Break::Gap,
            MisplacedFile { .. } | EntryBehind { .. } => Break::Reordering,
            TimeBackwards { .. } => Break::TimeBackwards,
            Rule(breach) => breach.kind(),
            Palimpsest(defect) => defect.kind(),
        }
    }
}

impl Problem {
    pub(crate) fn at(entry: u64, defect: impl Into<Defect>) -> Self {
        Self { entry: Some(entry), defect: defect.into() }
    }

    pub(crate) fn of_log(defect: impl Into<Defect>) -> Self {
        Self { entry: None, defect: defect.into() }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(entry) = self.entry {
            write!(f, "entry {entry}: ")?;
        }
        self.defect.fmt(f)
    }
}

impl Serialize for Problem {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_struct("Problem", 3)?;
        object.serialize_field("kind", &self.defect.kind())?;
        object.serialize_field("entry", &self.entry)?;
        object.serialize_field("detail", &self.defect.to_string())?;
        object.end()
    }
}
