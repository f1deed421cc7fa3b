//! Work queues and broadcasts, within one process or through RabbitMQ.

mod amqp;
mod delivery;
mod local;
mod terms;
#[cfg(test)]
mod tests;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use serde::Serialize;
use serde::de::DeserializeOwned;

use self::amqp::Broker;
pub use self::amqp::Resend;
use self::delivery::AnyConsumer;
pub use self::delivery::{Consumer, Delivery, Subscription};
use self::local::Local;
pub use self::terms::{DELIVERY_LIMIT, Depth, QueueError};
use crate::Lock;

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

    /// Tries once, so that the caller can report a wrong address or password at once.
    pub async fn connect(url: &str) -> Result<Self, QueueError> {
        Ok(Self(Backend::Broker(Broker::connect(url).await?.into())))
    }

    pub fn is_in_process(&self) -> bool {
        self.broker().is_none()
    }

    pub fn is_connected(&self) -> bool {
        self.broker().is_none_or(Broker::is_connected)
    }

    /// Within this time every live role, even one that must reconnect, hears and answers a broadcast.
    pub fn reaction_time(&self) -> Duration {
        self.broker().map_or(Duration::ZERO, |_| amqp::REACTION_TIME)
    }

    fn broker(&self) -> Option<&Broker> {
        if let Backend::Broker(broker) = &self.0 { Some(broker) } else { None }
    }

    /// Waits out an outage, and then until the other roles have had the time to come back too.
    pub async fn recovered(&self) {
        if let Backend::Broker(broker) = &self.0 {
            broker.link.recovered().await;
        }
    }

    /// How long the oldest request has waited for the broker, and the likely reason.
    pub fn longest_wait(&self) -> Option<(Duration, String)> {
        self.broker()?.link.longest_wait()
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

    /// Returns when the queue has taken every message. An outage can make it take some twice.
    pub async fn publish<T: Serialize>(
        &self,
        name: &str,
        messages: &[T],
    ) -> Result<(), QueueError> {
        self.send(name, messages, Resend::Freely).await
    }

    /// As `publish`, but a message that the broker may or may not have taken can be left unsent.
    pub async fn send<T: Serialize>(
        &self,
        name: &str,
        messages: &[T],
        resend: Resend,
    ) -> Result<(), QueueError> {
        let bodies = messages.iter().map(encode).collect();
        match &self.0 {
            Backend::Local(local) => local.publish(name, bodies),
            Backend::Broker(broker) => broker.publish(name, &bodies, resend).await,
        }
    }

    /// Takes messages from a queue, with at most `prefetch` of them unsettled. It declares nothing.
    pub async fn consume<T: DeserializeOwned + Send + 'static>(
        &self,
        name: &str,
        prefetch: u16,
    ) -> Consumer<T> {
        // To a broker, zero means no bound.
        let prefetch = prefetch.max(1);
        let source = match &self.0 {
            Backend::Local(local) => AnyConsumer::Local(local.consume(name, prefetch)),
            Backend::Broker(broker) => {
                AnyConsumer::Broker(amqp::BrokerConsumer::start(broker, name, prefetch).await)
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

    /// `None` while another user of this broker holds the name. A process has only one coordinator.
    pub async fn try_lock(&self, name: &str) -> Result<Option<Lock>, QueueError> {
        match &self.0 {
            Backend::Local(_) => Ok(Some(Lock::new(()))),
            Backend::Broker(broker) => amqp::try_lock(broker, name).await,
        }
    }
}

/// The broker's address, without its password.
impl fmt::Display for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.broker().map_or("in-process", Broker::shown))
    }
}

fn encode(message: &impl Serialize) -> Bytes {
    serde_json::to_vec(message).expect("messages are plain data").into()
}
