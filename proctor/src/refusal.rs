//! Why the proctor does not do as it is asked. The caller reads the message.

#[derive(Debug, Clone, thiserror::Error)]
pub enum Refusal {
    #[error(
        "there is no such route: is this the proctor's address, and are its release and yours the same?"
    )]
    NoRoute,
    #[error(
        "the token is missing, unknown or revoked: check EXAM_PROCTOR_TOKEN. To carry on or seal an open sitting, it needs a valid token of the same name"
    )]
    BadToken,
    #[error("the token has expired: ask the proctor's keeper for another with the same name")]
    ExpiredToken,
    #[error("{0}")]
    Malformed(String),
    #[error("the message needs a Content-Length of at most {0} bytes")]
    TooLarge(usize),
    #[error("the message came too slowly")]
    TooSlow,
    #[error("{0}")]
    NotAllowed(String),
    #[error(
        "another call, with any trial that it needs, could pass the token's budget of {budget}, of which {spent:.4} is spent"
    )]
    OverBudget { budget: f64, spent: f64 },
    #[error("it has no such model in a sitting of this token's name")]
    NoSuchSeat,
    #[error("the request names another proctor")]
    OtherProctor,
    #[error("this request was opened with another A, or by a token of another name")]
    OpenedOtherwise,
    #[error("question {0} was first asked with another prompt")]
    OtherPrompt(u32),
    #[error(
        "this model's sitting is closed, so a copy that lacks replies cannot be finished: use the one that closed it"
    )]
    Closed,
    #[error("the sitting was opened more than {0} days ago, and can only be closed")]
    Lapsed(i64),
    #[error("tokens of this name have {0} open sittings, which is the most: finish one")]
    TooManySittings(usize),
    /// It passes once calls in flight have ended.
    #[error("{0}")]
    Busy(&'static str),
    #[error("it cannot write its ledger, and makes no call until it can")]
    Ledger,
    #[error("it is stopping")]
    Stopping,
}

impl Refusal {
    pub fn status(&self) -> u16 {
        use Refusal::*;
        match self {
            Malformed(_) => 400,
            BadToken | ExpiredToken => 401,
            OverBudget { .. } => 402,
            NotAllowed(_) | TooManySittings(_) => 403,
            NoRoute | NoSuchSeat => 404,
            TooSlow => 408,
            OtherProctor | OpenedOtherwise | OtherPrompt(_) | Lapsed(_) => 409,
            Closed => 410,
            TooLarge(_) => 413,
            Busy(_) => 429,
            Ledger | Stopping => 503,
        }
    }
}

pub type Result<T> = std::result::Result<T, Refusal>;
