//! Requests to the broker, each on a channel that suits it.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use bytes::Bytes;
use futures::future::try_join_all;
use lapin::options::{BasicPublishOptions, ExchangeDeclareOptions, QueueDeclareOptions};
use lapin::types::{AMQPValue, FieldTable};
use lapin::{BasicProperties, Channel, Confirmation, Connection, ExchangeKind};
use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::sync::{OnceCell, Semaphore};
use tokio_util::task::TaskTracker;

use super::address::Address;
use super::link::Link;
use crate::{DELIVERY_LIMIT, Depth, QueueError};

/// A queue that nobody has used for this long belongs to an abandoned sitting. Resuming fills it
/// again from the store.
const EXPIRY: Duration = Duration::from_secs(30 * 60);
/// A task may wait on a rate limit for as long as its sitting lasts. Heartbeats find dead workers.
const CONSUMER_TIMEOUT: Duration = Duration::from_secs(30 * 24 * 3600);
/// The broker saves its list of quorum queues twice a second.
pub const INFANCY: Duration = Duration::from_secs(2);
pub const BROADCASTS: &str = "exam.broadcast";
/// The type of a message that was handed back. If the original's acknowledgement is lost, both live on.
pub const COPY: &str = "copy";
const PERSISTENT: u8 = 2;
const UNCONFIRMED_AT_ONCE: usize = 500;
const REQUESTS_AT_ONCE: usize = 16;
const IDLE_CHANNEL: Duration = Duration::from_secs(60);
const CLOSE_TIMEOUT: Duration = Duration::from_secs(5);

pub struct Broker {
    pub link: Link,
    /// A channel for each queue that is published to. lapin pairs a returned message with whichever
    /// confirm comes next, so on a shared channel one queue's absence could be blamed on another.
    outlets: Mutex<HashMap<String, Outlet>>,
    /// Channels for one request at a time, since a refusal closes its channel.
    spare: Mutex<Vec<Channel>>,
    requests: Semaphore,
    /// What was dropped and still has something to tell the broker.
    pub farewells: TaskTracker,
    pub runtime: Handle,
    pub expiry: Duration,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Resend {
    Freely,
    /// For messages whose copies would cost money. The queue then counts as gone, and is made anew.
    Never,
}

struct Outlet {
    channel: Arc<OnceCell<Channel>>,
    used: Instant,
}

impl Broker {
    pub async fn connect(url: &str) -> Result<Self, QueueError> {
        let broker = Self {
            link: Link::connect(Address::parse(url)?).await?,
            outlets: Mutex::default(),
            spare: Mutex::default(),
            requests: Semaphore::new(REQUESTS_AT_ONCE),
            farewells: TaskTracker::new(),
            runtime: Handle::current(),
            expiry: EXPIRY,
        };
        // A user without permissions learns of it now.
        broker
            .request(BROADCASTS, |channel| async move { declare_broadcasts(&channel).await })
            .await?;
        Ok(broker)
    }

    pub fn shown(&self) -> &str {
        &self.link.address.shown
    }

    pub fn is_connected(&self) -> bool {
        self.link.live().is_some()
    }

    pub async fn close(&self) {
        self.farewells.close();
        if self.is_connected() {
            let _ = tokio::time::timeout(CLOSE_TIMEOUT, self.farewells.wait()).await;
        }
        let _ = tokio::time::timeout(CLOSE_TIMEOUT, self.link.close()).await;
    }

    pub async fn declare(
        self: &Arc<Self>,
        name: &str,
        dead_letters: Option<&str>,
    ) -> Result<(), QueueError> {
        let text = |text: &str| AMQPValue::LongString(text.into());
        let milliseconds = |duration: Duration| AMQPValue::LongLongInt(duration.as_millis() as i64);
        let mut arguments = FieldTable::default();
        let mut set = |key: &str, value| {
            arguments.insert(key.into(), value);
        };
        set("x-queue-type", text("quorum"));
        set("x-delivery-limit", AMQPValue::LongLongInt(DELIVERY_LIMIT.into()));
        set("x-expires", milliseconds(self.expiry));
        set("x-consumer-timeout", milliseconds(CONSUMER_TIMEOUT));
        if let Some(dead_letters) = dead_letters {
            set("x-dead-letter-exchange", text(""));
            set("x-dead-letter-routing-key", text(dead_letters));
            set("x-dead-letter-strategy", text("at-least-once"));
            // That strategy is ignored without this.
            set("x-overflow", text("reject-publish"));
        }
        let (durable, arguments) =
            (QueueDeclareOptions { durable: true, ..Default::default() }, &arguments);
        let declare = |channel: Channel| async move {
            channel.queue_declare(name.into(), durable, arguments.clone()).await
        };
        let connection = self.link.connection().await;
        self.request(name, declare).await?;
        tokio::spawn(self.clone().delete_if_born_in_a_crash(name.to_owned(), connection));
        Ok(())
    }

    /// When RabbitMQ 4.2 is killed just after it has made a quorum queue, the queue comes back with
    /// no leader and never answers. Once it is gone, its coordinator makes it again.
    async fn delete_if_born_in_a_crash(self: Arc<Self>, name: String, connection: Arc<Connection>) {
        tokio::time::sleep(INFANCY).await;
        if matches!(self.depth(&name).await, Ok(Some(_))) && !connection.status().connected() {
            let _ = self.delete(&name).await;
        }
    }

    pub async fn delete(&self, name: &str) -> Result<(), QueueError> {
        self.outlets.lock().remove(name);
        let delete = |channel: Channel| async move {
            channel.queue_delete(name.into(), Default::default()).await
        };
        unless_gone(self.request(name, delete).await).map(drop)
    }

    pub async fn depth(&self, name: &str) -> Result<Option<Depth>, QueueError> {
        let passive = QueueDeclareOptions { passive: true, ..Default::default() };
        let look = |channel: Channel| async move {
            channel.queue_declare(name.into(), passive, FieldTable::default()).await
        };
        let queue = unless_gone(self.request(name, look).await)?;
        Ok(queue
            .map(|queue| Depth { ready: queue.message_count(), consumers: queue.consumer_count() }))
    }

    pub async fn publish(
        &self,
        name: &str,
        bodies: &[Bytes],
        resend: Resend,
    ) -> Result<(), QueueError> {
        self.publish_as(BasicProperties::default(), name, bodies, resend).await
    }

    pub async fn publish_copy(&self, name: &str, body: &Bytes) -> Result<(), QueueError> {
        let properties = BasicProperties::default().with_type(COPY.into());
        self.publish_as(properties, name, std::slice::from_ref(body), Resend::Never).await
    }

    async fn publish_as(
        &self,
        properties: BasicProperties,
        name: &str,
        bodies: &[Bytes],
        resend: Resend,
    ) -> Result<(), QueueError> {
        let properties = &properties.with_delivery_mode(PERSISTENT);
        for batch in bodies.chunks(UNCONFIRMED_AT_ONCE) {
            let was_sent = &AtomicBool::new(false);
            let send = |connection: Arc<Connection>| async move {
                let outlet = self.outlet(name);
                let open = || async {
                    let channel = connection.create_channel().await?;
                    channel.confirm_select(Default::default()).await.map(|()| channel)
                };
                let channel = outlet.get_or_try_init(open).await?;
                if was_sent.swap(true, Ordering::Relaxed) && resend == Resend::Never {
                    return Ok(false);
                }
                Self::send(channel, properties, name, batch).await
            };
            if !self.link.persist(name, send).await? {
                return Err(QueueError::Gone(name.to_owned()));
            }
        }
        Ok(())
    }

    /// False if the broker has no such queue.
    async fn send(
        channel: &Channel,
        properties: &BasicProperties,
        name: &str,
        bodies: &[Bytes],
    ) -> lapin::Result<bool> {
        // Without this, a message for an absent queue is confirmed and lost.
        let mandatory = BasicPublishOptions { mandatory: true, ..Default::default() };
        let confirmed = bodies.iter().map(|body| async move {
            channel
                .basic_publish("".into(), name.into(), mandatory, body, properties.clone())
                .await?
                .await
        });
        let confirmations = try_join_all(confirmed).await?;
        if confirmations.iter().any(Confirmation::is_nack) {
            return Err(std::io::Error::other("the queue did not take a message").into());
        }
        Ok(confirmations.iter().all(|confirmation| matches!(confirmation, Confirmation::Ack(None))))
    }

    pub async fn broadcast(&self, topic: &str, body: &[u8]) {
        let Some(connection) = self.link.live() else { return };
        let outlet = self.outlet(BROADCASTS);
        let open = || async {
            let channel = connection.create_channel().await?;
            declare_broadcasts(&channel).await.map(|()| channel)
        };
        let send = async {
            let channel = outlet.get_or_try_init(open).await?;
            channel
                .basic_publish(
                    BROADCASTS.into(),
                    topic.into(),
                    Default::default(),
                    body,
                    Default::default(),
                )
                .await
        };
        let _ = tokio::time::timeout(CLOSE_TIMEOUT, send).await;
    }

    fn outlet(&self, name: &str) -> Arc<OnceCell<Channel>> {
        let mut outlets = self.outlets.lock();
        let used = Instant::now();
        let usable = |outlet: &&mut Outlet| {
            outlet.channel.get().is_none_or(|channel| channel.status().connected())
        };
        if let Some(outlet) = outlets.get_mut(name).filter(usable) {
            outlet.used = used;
            return outlet.channel.clone();
        }
        // A worker outlives many sittings, and a connection has only so many channels.
        outlets.retain(|_, outlet| outlet.used.elapsed() < IDLE_CHANNEL);
        let channel = Arc::<OnceCell<Channel>>::default();
        outlets.insert(name.to_owned(), Outlet { channel: channel.clone(), used });
        channel
    }

    async fn request<T, F>(&self, name: &str, ask: impl Fn(Channel) -> F) -> Result<T, QueueError>
    where
        F: Future<Output = lapin::Result<T>>,
    {
        let ask = &ask;
        let on_own_channel = |connection: Arc<Connection>| async move {
            let spare = std::iter::from_fn(|| self.spare.lock().pop())
                .find(|channel| channel.status().connected());
            let channel = match spare {
                Some(channel) => channel,
                None => connection.create_channel().await?,
            };
            let answer = ask(channel.clone()).await?;
            self.spare.lock().push(channel);
            Ok(answer)
        };
        let _turn = self.requests.acquire().await;
        self.link.persist(name, on_own_channel).await
    }
}

pub async fn declare_broadcasts(channel: &Channel) -> lapin::Result<()> {
    let durable = ExchangeDeclareOptions { durable: true, ..Default::default() };
    channel
        .exchange_declare(BROADCASTS.into(), ExchangeKind::Direct, durable, FieldTable::default())
        .await
}

fn unless_gone<T>(result: Result<T, QueueError>) -> Result<Option<T>, QueueError> {
    match result {
        Err(QueueError::Gone(_)) => Ok(None),
        other => other.map(Some),
    }
}
