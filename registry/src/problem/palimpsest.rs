use super::kind::Break;

/// A break in a Palimpsest chain. A `&'static str` is the name of a field.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ChainDefect {
    #[error("the chain has no entries")]
    Empty,
    #[error("the last line is cut short")]
    CutShort,
    #[error("malformed: {0}")]
    NotAnObject(String),
    #[error("malformed: {0}")]
    BadField(&'static str),
    #[error("an unknown field {0:?}")]
    UnknownField(String),
    #[error("it has no {0}")]
    MissingField(&'static str),
    #[error("a malformed digest in {0}")]
    BadDigest(&'static str),
    #[error("a gap or a reordering: seq does not follow on")]
    OtherSeq { expected: i128, found: Option<i128> },
    #[error("it does not link to the entry before it")]
    Unlinked,
    #[error("an edit: entry_hash does not recompute")]
    OtherHash,
    #[error("time runs backwards")]
    TimeBackwards,
    #[error("it was not issued before it was logged")]
    IssuedLate,
    #[error("it did not run between its receipt and its entry")]
    RanOutside,
    #[error("a result with no earlier registration")]
    NoRegistration,
    #[error("a result with no earlier receipt")]
    NoReceipt,
    #[error("a changed suite: its probes were registered under another")]
    MovedProbes,
    #[error("a changed suite")]
    ChangedSuite,
    #[error("a changed denominator")]
    ChangedDenominator,
    #[error("its {0} is not the receipt's")]
    NotTheReceipts(&'static str),
    #[error("more answers than were planned, or a count that is none")]
    BadCount,
    #[error("its {0} was used before")]
    Reused(&'static str),
}

impl ChainDefect {
    pub fn kind(&self) -> Break {
        use ChainDefect::*;
        match self {
            CutShort | NotAnObject(_) | BadField(_) => Break::Malformed,
            UnknownField(_) | MissingField(_) | BadDigest(_) => Break::Malformed,
            Empty => Break::Gap,
            OtherSeq { expected, found } if *found > Some(*expected) => Break::Gap,
            OtherSeq { .. } => Break::Reordering,
            Unlinked | OtherHash => Break::Edit,
            TimeBackwards | IssuedLate | RanOutside => Break::TimeBackwards,
            NoRegistration | NoReceipt => Break::Unregistered,
            MovedProbes | ChangedSuite | ChangedDenominator | NotTheReceipts(_) => {
                Break::ChangedSuite
            }
            BadCount => Break::WrongCount,
            Reused(_) => Break::Second,
        }
    }
}
