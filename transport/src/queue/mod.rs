//! Work queues and broadcasts, within one process or through RabbitMQ.

mod amqp;
mod delivery;
mod local;
#[cfg(test)]
mod tests;

use std::fmt;
use std::sync::Arc;

use bytes::Bytes;
use serde::Serialize;
use serde::de::DeserializeOwned;

use self::amqp::Broker;
use self::delivery::Source;
pub use self::delivery::{Consumer, Delivery, Subscription};
use self::local::Local;
use crate::Lock;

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
    Unreachable { broker: String, cause: String },
    #[error("the broker refused to work with {name}: {cause}")]
    Refused { name: String, cause: String },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Depth {
    /// The messages that no consumer holds.
    pub ready: u32,
    pub consumers: u32,
}

/// Carries JSON messages, each at least once. Every call but [`broadcast`](Self::broadcast) waits
/// out an outage of the broker.
#[derive(Clone)]
pub struct Queue(Backend);

#[derive(Clone)]
enum Backend {
    Local(Arc<Local>),
    Broker(Arc<Broker>),
}

impl Queue {
    pub fn in_process() -> Self {
        Self(Backend::Local(Arc::default()))
    }

    /// Tries once, so that a wrong address or password is reported at once.
    pub async fn connect(url: &str) -> Result<Self, QueueError> {
        Ok(Self(Backend::Broker(Broker::connect(url).await?.into())))
    }

    pub fn is_in_process(&self) -> bool {
        matches!(self.0, Backend::Local(_))
    }

    pub fn is_connected(&self) -> bool {
        match &self.0 {
            Backend::Local(_) => true,
            Backend::Broker(broker) => broker.is_connected(),
        }
    }

    /// Before the process ends: gives what is still unsent a few seconds to reach the broker.
    pub async fn close(&self) {
        if let Backend::Broker(broker) = &self.0 {
            broker.close().await;
        }
    }

    /// Makes a queue unless it exists. Messages that keep failing move to `dead_letters`.
    pub async fn declare(&self, name: &str, dead_letters: Option<&str>) -> Result<(), QueueError> {
        match &self.0 {
            Backend::Local(local) => local.declare(name, dead_letters),
            Backend::Broker(broker) => broker.declare(name, dead_letters).await?,
        }
        Ok(())
    }

    /// An absent queue is no error.
    pub async fn delete(&self, name: &str) -> Result<(), QueueError> {
        match &self.0 {
            Backend::Local(local) => local.delete(name),
            Backend::Broker(broker) => broker.delete(name).await?,
        }
        Ok(())
    }

    /// Returns when the queue has taken every message.
    pub async fn publish<T: Serialize>(
        &self,
        name: &str,
        messages: &[T],
    ) -> Result<(), QueueError> {
        let bodies = messages.iter().map(encode).collect();
        match &self.0 {
            Backend::Local(local) => local.publish(name, bodies),
            Backend::Broker(broker) => broker.publish(name, &bodies).await,
        }
    }

    /// Takes messages from a queue, with at most `prefetch` of them unsettled. It declares nothing.
    pub async fn consume<T: DeserializeOwned>(&self, name: &str, prefetch: u16) -> Consumer<T> {
        // To a broker, zero means no bound.
        let prefetch = prefetch.max(1);
        let source = match &self.0 {
            Backend::Local(local) => Source::Local(local.consume(name, prefetch)),
            Backend::Broker(broker) => {
                Source::Broker(amqp::Consumer::start(broker, name, prefetch).await)
            }
        };
        Consumer::new(name, source)
    }

    /// `None` if there is no such queue.
    pub async fn depth(&self, name: &str) -> Result<Option<Depth>, QueueError> {
        match &self.0 {
            Backend::Local(local) => Ok(local.depth(name)),
            Backend::Broker(broker) => broker.depth(name).await,
        }
    }

    /// Tells those who are subscribed now. In an outage the message is lost.
    pub async fn broadcast<T: Serialize>(&self, topic: &str, message: &T) {
        match &self.0 {
            Backend::Local(local) => local.broadcast(topic, encode(message)),
            Backend::Broker(broker) => broker.broadcast(topic, &encode(message)).await,
        }
    }

    /// Hears what is broadcast after this returns, also by this process.
    pub async fn subscribe<T: DeserializeOwned>(&self, topic: &str) -> Subscription<T> {
        let bodies = match &self.0 {
            Backend::Local(local) => local.subscribe(topic),
            Backend::Broker(broker) => amqp::subscribe(broker, topic).await,
        };
        Subscription::new(topic, bodies)
    }

    /// `None` while another user of this broker holds the name.
    pub async fn try_lock(&self, name: &str) -> Result<Option<Lock>, QueueError> {
        match &self.0 {
            Backend::Local(local) => Ok(local.try_lock(name)),
            Backend::Broker(broker) => amqp::try_lock(broker, name).await,
        }
    }
}

impl fmt::Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Queue({self})")
    }
}

/// The broker's address, without its password.
impl fmt::Display for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match &self.0 {
            Backend::Local(_) => "in-process",
            Backend::Broker(broker) => broker.shown(),
        })
    }
}

fn encode(message: &impl Serialize) -> Bytes {
    serde_json::to_vec(message).expect("messages are plain data").into()
}
