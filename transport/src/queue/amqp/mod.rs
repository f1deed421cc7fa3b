//! Quorum queues in RabbitMQ.

mod address;
mod broker;
mod consumer;
mod link;
mod lock;

#[cfg(test)]
pub use self::broker::INFANCY;
pub use self::broker::{Broker, Resend};
pub use self::consumer::{BrokerConsumer, BrokerReceipt, subscribe};
pub use self::link::REACTION_TIME;
pub use self::lock::try_lock;
