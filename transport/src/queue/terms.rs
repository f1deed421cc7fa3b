//! What both kinds of queue promise and report.

/// How often a message comes again after its holder died, before it becomes a dead letter.
pub const DELIVERY_LIMIT: u32 = 20;

/// No variant holds a password.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum QueueError {
    #[error("the queue {0} does not exist")]
    Gone(String),
    #[error("cannot use the broker's address: {0}")]
    Address(String),
    #[error("cannot connect to the broker at {broker}: {cause}")]
    Unreachable { broker: String, cause: String, is_outage: bool },
    #[error("the broker refused to work with {name}: {cause}")]
    Refused { name: String, cause: String },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Depth {
    /// The messages that no consumer holds.
    pub ready: u32,
    pub consumers: u32,
}
