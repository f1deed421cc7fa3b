use exam_format::Usage;

/// What a reply says, in one form for all providers.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reading {
    pub end: End,
    /// The text of the answer, without the reasoning that the provider gave apart from it.
    pub text: String,
    pub usage: Usage,
    pub reported_version: Option<String>,
    /// It has reasoning apart from the text. Version 1 does not look.
    pub has_reasoned: bool,
    /// What a reader of the text alone could not tell.
    pub note: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum End {
    Finished,
    /// Cut off. Version 1 also ends so for any reason that it does not know.
    Truncated,
    Refused,
    /// Not a final reply.
    Failed(ReplyFault),
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ReplyFault {
    /// An error in place of the reply: the JSON that holds it, which can name the account.
    #[error("the reply holds an error")]
    Error(String),
    /// The provider gave this stop reason, which means a fault of its own.
    #[error("the provider halted the reply ({0})")]
    Halted(String),
    /// The provider goes on if it gets the same request with this token.
    #[error("the provider paused the reply")]
    Paused(String),
    /// Not a reply of this API, or a stream that broke off.
    #[error("the reply is incomplete or of another API")]
    Incomplete,
}

impl Reading {
    /// Of a body that says nothing.
    pub(crate) fn incomplete() -> Self {
        let (text, usage, reported_version, has_reasoned, note) = Default::default();
        Self {
            end: End::Failed(ReplyFault::Incomplete),
            text,
            usage,
            reported_version,
            has_reasoned,
            note,
        }
    }
}
