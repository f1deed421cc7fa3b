//! The receiving ends, which turn bodies into messages.

use std::marker::PhantomData;

use bytes::Bytes;
use futures::stream::{self, BoxStream, StreamExt};
use serde::de::DeserializeOwned;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::{amqp, local};

pub(super) enum AnyConsumer {
    Local(local::LocalConsumer),
    Broker(amqp::BrokerConsumer),
}

/// Survives reconnection. Dropping it hands back what it had prefetched, and leaves the deliveries
/// that it gave out valid.
pub struct Consumer<T> {
    name: String,
    source: AnyConsumer,
    message: PhantomData<fn() -> T>,
}

impl<T: DeserializeOwned + Send + 'static> Consumer<T> {
    pub(super) fn new(name: &str, source: AnyConsumer) -> Self {
        Self { name: name.to_owned(), source, message: PhantomData }
    }

    /// `None` once the queue is gone. An unreadable message becomes a dead letter. Cancel-safe.
    pub async fn next(&mut self) -> Option<Delivery<T>> {
        // A queue in this process may never have to wait, and would starve the other tasks.
        tokio::task::coop::consume_budget().await;
        loop {
            let receipt = match &mut self.source {
                AnyConsumer::Local(consumer) => Receipt::Local(consumer.next().await?),
                AnyConsumer::Broker(consumer) => Receipt::Broker(consumer.next().await?),
            };
            let body = match &receipt {
                Receipt::Local(receipt) => &receipt.entry.body,
                Receipt::Broker(receipt) => &receipt.body,
            };
            match (decode(&self.name, body), receipt) {
                (Some(message), receipt) => {
                    return Some(Delivery { message, receipt: Some(receipt) });
                }
                (None, Receipt::Local(receipt)) => receipt.reject(),
                (None, Receipt::Broker(receipt)) => receipt.reject(),
            }
        }
    }

    /// The deliveries until the queue is gone or `leave` is cancelled.
    pub fn until(self, leave: &CancellationToken) -> BoxStream<'static, Delivery<T>> {
        stream::unfold((self, leave.clone()), |(mut consumer, leave)| async move {
            Some((leave.run_until_cancelled(consumer.next()).await??, (consumer, leave)))
        })
        .boxed()
    }
}

/// One that is dropped unsettled comes again, up to [`DELIVERY_LIMIT`](super::DELIVERY_LIMIT) times.
pub struct Delivery<T> {
    pub message: T,
    /// Absent once it is settled.
    receipt: Option<Receipt>,
}

impl<T> Delivery<T> {
    /// The queue is gone, or the connection broke and the broker has taken the message back. Work
    /// that has not started is best dropped.
    pub fn is_stale(&self) -> bool {
        self.receipt.as_ref().is_none_or(|receipt| match receipt {
            Receipt::Local(receipt) => receipt.is_stale(),
            Receipt::Broker(receipt) => receipt.is_stale(),
        })
    }

    /// It was given out before, so another delivery of it may be live, or done already.
    pub fn is_repeat(&self) -> bool {
        self.was_abandoned()
            || self.receipt.as_ref().is_some_and(|receipt| match receipt {
                Receipt::Local(receipt) => receipt.entry.is_copy,
                Receipt::Broker(receipt) => receipt.is_copy,
            })
    }

    /// Its last holder died, or lost the broker.
    pub fn was_abandoned(&self) -> bool {
        self.receipt.as_ref().is_some_and(|receipt| match receipt {
            Receipt::Local(receipt) => receipt.entry.failures > 0,
            Receipt::Broker(receipt) => receipt.was_abandoned,
        })
    }

    /// The work is done and its result is stored. If this does not arrive, the message comes again.
    /// It never yields, so a `select!` cannot cancel its caller between here and using the message.
    pub async fn ack(mut self) {
        if let Some(Receipt::Broker(receipt)) = self.receipt.take() {
            receipt.ack();
        }
    }

    /// Puts the message at the back of its queue, without counting a failure.
    pub async fn hand_back(mut self) {
        match self.receipt.take() {
            Some(Receipt::Local(receipt)) => receipt.hand_back(),
            Some(Receipt::Broker(receipt)) => receipt.hand_back().await,
            None => {}
        }
    }
}

enum Receipt {
    Local(local::LocalReceipt),
    Broker(amqp::BrokerReceipt),
}

impl<T> Drop for Delivery<T> {
    fn drop(&mut self) {
        match self.receipt.take() {
            Some(Receipt::Local(receipt)) => receipt.fail(),
            Some(Receipt::Broker(receipt)) => receipt.fail(),
            None => {}
        }
    }
}

/// Survives reconnection, and misses what was broadcast meanwhile.
pub struct Subscription<T> {
    topic: String,
    bodies: mpsc::UnboundedReceiver<Bytes>,
    message: PhantomData<fn() -> T>,
}

impl<T: DeserializeOwned> Subscription<T> {
    pub(super) fn new(topic: &str, bodies: mpsc::UnboundedReceiver<Bytes>) -> Self {
        Self { topic: topic.to_owned(), bodies, message: PhantomData }
    }

    /// Skips unreadable messages. Cancel-safe.
    pub async fn next(&mut self) -> T {
        while let Some(body) = self.bodies.recv().await {
            if let Some(message) = decode(&self.topic, &body) {
                return message;
            }
        }
        std::future::pending().await
    }
}

fn decode<T: DeserializeOwned>(queue: &str, body: &[u8]) -> Option<T> {
    // serde's own words would quote the message, which could hold anything.
    let warn = |_: &_| {
        tracing::warn!(
            queue,
            bytes = body.len(),
            "set aside an unreadable message: do all roles run one version?"
        )
    };
    serde_json::from_slice(body).inspect_err(warn).ok()
}
