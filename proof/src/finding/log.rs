use exam_format::ParseError;

/// What is wrong with a checkpoint, a proof about a log, or a folder's log proofs.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum LogFlaw {
    /// The text is not a proof of the kind that its header names.
    #[error("{0}")]
    Malformed(&'static str),
    #[error("the checkpoint is not signed by the log {origin}")]
    NotSignedBy { origin: String },
    /// Nor by the key that its origin spells out.
    #[error("the checkpoint is not signed by its log")]
    NotSelfSigned,
    #[error("the signature of {signer} is wrong")]
    BadSignature { signer: String },
    #[error("the path does not lead from the entry to the checkpoint's root")]
    NotIncluded,
    #[error("the newer checkpoint does not begin with the older")]
    Inconsistent,
    #[error("the file {0}")]
    MisshapenFile(ParseError),
    #[error("the file has too few or too many proofs")]
    ProofCount(usize),
    #[error("the first entry is not a declaration")]
    NoDeclaration,
    #[error("entry {entry} of the log names another request")]
    OtherRequest { entry: u64 },
    #[error("entry {entry} of the log names another A")]
    OtherA { entry: u64 },
    #[error("entry {entry} of the log names another sheet, B or counts")]
    OtherSheet { entry: u64 },
    #[error("the request, A and the sheet were logged out of order")]
    OutOfOrder { entries: [u64; 3] },
    #[error("the first three proofs must be of the entries, under one checkpoint")]
    MisplacedProofs,
    #[error("the proof of entry {entry} does not hold")]
    BrokenProof { entry: u64 },
}
