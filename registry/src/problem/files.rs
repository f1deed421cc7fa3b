/// What is wrong with a commit or a bundle, taken alone.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum SegmentFlaw {
    #[error("it is not UTF-8")]
    NotUtf8,
    #[error("its last line is cut short")]
    CutShort,
    #[error("its header cannot be parsed: {0}")]
    BadHeader(String),
    #[error("its header has the wrong number of hashes")]
    HashCount,
    #[error("it has no entries")]
    Empty,
    #[error("its checkpoint is not signed by the log's key")]
    NotSigned,
    #[error("its entries are not the ones that were signed")]
    OtherEntries,
    #[error("it is out of place")]
    OutOfPlace,
}

/// The damage at which a reader or a writer of a log stops.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum LogDamage {
    #[error("log.json is missing")]
    NoIdentity,
    #[error("log.json names no key")]
    NoKey,
    #[error("it has no signed checkpoint")]
    NoCheckpoint,
    #[error("its checkpoint or its first commit is missing")]
    NoBeginning,
    #[error("its entries are not those of its checkpoint")]
    OtherEntries,
    #[error("{path}: {flaw}")]
    Segment { path: String, flaw: SegmentFlaw },
    #[error("{path} is not a file")]
    NotAFile { path: String },
    #[error("{path} is damaged (delete index/ to have it rebuilt)")]
    BadIndex { path: String },
    #[error("entry {0} is missing")]
    MissingEntry(u64),
    #[error("entry {entry}: {cause}")]
    MalformedEntry { entry: u64, cause: String },
    #[error("entry {entry} is not under the checkpoint of size {size}")]
    NotIncluded { entry: u64, size: u64 },
}
