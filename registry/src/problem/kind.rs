/// The kinds of break, as `--json` names them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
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
