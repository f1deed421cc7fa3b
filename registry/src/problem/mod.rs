use std::fmt;

use serde::Serialize;

/// One break in a log.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Problem {
    pub kind: Break,
    /// Where it shows, counted from 0.
    pub entry: Option<u64>,
    pub detail: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Break {
    Edit,
    Gap,
    Reordering,
    /// An unknown field, a malformed digest, or anything else that is not an entry.
    Malformed,
    TimeBackwards,
    Unregistered,
    ChangedSuite,
    WrongCount,
    /// A second registration, A or sheet.
    Second,
    /// The log is shorter than a checkpoint that it signed.
    CutTail,
    /// The log does not begin with a checkpoint that it signed: a rewrite or a fork.
    Fork,
}

impl Problem {
    pub(crate) fn at(entry: u64, kind: Break, detail: impl Into<String>) -> Self {
        Self { kind, entry: Some(entry), detail: detail.into() }
    }

    pub(crate) fn of_log(kind: Break, detail: impl Into<String>) -> Self {
        Self { kind, entry: None, detail: detail.into() }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(entry) = self.entry {
            write!(f, "entry {entry}: ")?;
        }
        f.write_str(&self.detail)
    }
}
