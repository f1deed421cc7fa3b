//! Consumers and subscriptions, each kept attached to its queue by a task.
//!
//! RabbitMQ 4.2 drops the whole connection when `basic.consume` or `basic.cancel` meets a quorum
//! queue that is being deleted, and every other model's tasks are then given out again. So neither
//! is sent when a deletion is likely.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use bytes::Bytes;
use futures::future::join_all;
use futures::{FutureExt, StreamExt};
use lapin::message::Delivery;
use lapin::options::{BasicConsumeOptions, BasicRejectOptions, QueueDeclareOptions};
use lapin::protocol::constants::REPLY_SUCCESS;
use lapin::types::FieldTable;
use lapin::{Channel, Connection};
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::broker::{BROADCASTS, Broker, COPY, declare_broadcasts};
use crate::QueueError;

/// Only an operator can mend a refusal, such as a missing permission.
const AFTER_REFUSAL: Duration = Duration::from_secs(10);

/// A consumer is mostly dropped because its queue is about to go. This is time for it to go.
const BEFORE_CANCEL: Duration = Duration::from_millis(400);

pub struct BrokerConsumer {
    broker: Arc<Broker>,
    /// Bounded by the prefetch. Absent only while this is being dropped.
    receipts: Option<mpsc::UnboundedReceiver<BrokerReceipt>>,
    _detach: DropGuard,
}

/// One channel's use of a queue. Its receipts keep the channel open.
struct Attachment {
    broker: Arc<Broker>,
    name: String,
    channel: Channel,
    ended: AtomicBool,
}

impl BrokerConsumer {
    pub async fn start(broker: &Arc<Broker>, name: &str, prefetch: u16) -> Self {
        let (sender, receipts) = mpsc::unbounded_channel();
        let (attached, is_attached) = oneshot::channel();
        let detach = CancellationToken::new();
        let feed = Feed {
            broker: broker.clone(),
            name: name.to_owned(),
            prefetch,
            sender,
            detach: detach.clone(),
        };
        tokio::spawn(feed.run(attached));
        let consumer =
            Self { broker: broker.clone(), receipts: Some(receipts), _detach: detach.drop_guard() };
        // In an outage the caller has better things to do than to wait here.
        if broker.is_connected() {
            let _ = tokio::time::timeout(Duration::from_secs(5), is_attached).await;
        }
        consumer
    }

    pub async fn next(&mut self) -> Option<BrokerReceipt> {
        loop {
            let receipt = self.receipts.as_mut()?.recv().await?;
            if !receipt.is_stale() {
                return Some(receipt);
            }
        }
    }
}

impl Drop for BrokerConsumer {
    fn drop(&mut self) {
        let Some(mut receipts) = self.receipts.take() else { return };
        // Closing the channel would return these too, but would count a failure against each.
        let hand_back_all = async move {
            let prefetched: Vec<_> =
                futures::stream::poll_fn(|context| receipts.poll_recv(context)).collect().await;
            join_all(prefetched.into_iter().map(BrokerReceipt::hand_back)).await;
        };
        self.broker.farewells.spawn_on(hand_back_all, &self.broker.runtime);
    }
}

struct Feed {
    broker: Arc<Broker>,
    name: String,
    prefetch: u16,
    sender: mpsc::UnboundedSender<BrokerReceipt>,
    detach: CancellationToken,
}

impl Feed {
    async fn run(self, attached: oneshot::Sender<()>) {
        let mut attached = Some(attached);
        loop {
            let attach = self.broker.link.persist(&self.name, |connection| self.attach(connection));
            let outcome = self.detach.run_until_cancelled(attach).await;
            drop(attached.take());
            match outcome {
                Some(Ok((channel, deliveries))) => {
                    if self.forward(channel, deliveries).await.is_break() {
                        return;
                    }
                }
                Some(Err(QueueError::Gone(_))) | None => return,
                Some(Err(refusal)) => endure(&refusal).await,
            }
        }
    }

    async fn attach(
        &self,
        connection: Arc<Connection>,
    ) -> lapin::Result<(Channel, lapin::Consumer)> {
        let channel = connection.create_channel().await?;
        channel.basic_qos(self.prefetch, Default::default()).await?;
        let name = self.name.as_str().into();
        let deliveries = channel
            .basic_consume(name, "".into(), Default::default(), FieldTable::default())
            .await?;
        Ok((channel, deliveries))
    }

    /// Continues if the channel broke, and breaks if the queue or the consumer is gone.
    async fn forward(&self, channel: Channel, mut deliveries: lapin::Consumer) -> ControlFlow<()> {
        let (broker, name) = (self.broker.clone(), self.name.clone());
        let attachment =
            Arc::new(Attachment { broker, name, channel, ended: AtomicBool::new(false) });
        let tag = deliveries.tag();
        let pass_on = async {
            while let Some(Ok(delivery)) = deliveries.next().await {
                let _ = self.sender.send(BrokerReceipt::new(attachment.clone(), delivery));
            }
        };
        let mut pass_on = std::pin::pin!(pass_on);
        let channel = &attachment.channel;
        if self.detach.run_until_cancelled(&mut pass_on).await.is_some() {
            attachment.ended.store(true, Ordering::Relaxed);
            // On a sound channel the broker ends a consumer only when its queue is deleted.
            let is_sound = channel.status().connected() && self.broker.is_connected();
            return if is_sound { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
        }
        let all_settled = || Arc::strong_count(&attachment) == 1;
        if !all_settled() && tokio::time::timeout(BEFORE_CANCEL, &mut pass_on).await.is_ok() {
            attachment.ended.store(true, Ordering::Relaxed);
        } else if all_settled() {
            let _ = channel.close(REPLY_SUCCESS, "done".into()).await;
        } else if channel.basic_cancel(tag, Default::default()).await.is_ok() {
            pass_on.await;
        }
        ControlFlow::Break(())
    }
}

pub struct BrokerReceipt {
    attachment: Arc<Attachment>,
    tag: u64,
    pub body: Bytes,
    pub was_abandoned: bool,
    pub is_copy: bool,
}

impl BrokerReceipt {
    fn new(attachment: Arc<Attachment>, delivery: Delivery) -> Self {
        Self {
            attachment,
            tag: delivery.delivery_tag,
            was_abandoned: delivery.redelivered,
            is_copy: delivery.properties.kind().as_ref().is_some_and(|it| it.as_str() == COPY),
            body: delivery.data.into(),
        }
    }

    pub fn is_stale(&self) -> bool {
        self.attachment.ended.load(Ordering::Relaxed)
            || !self.attachment.channel.status().connected()
    }

    /// The first poll queues the frame. The rest would only wait for lapin's thread to write it.
    pub fn ack(self) {
        let _ = self.attachment.channel.basic_ack(self.tag, Default::default()).now_or_never();
    }

    /// A requeued message uses up a delivery, and a copy does not.
    pub async fn hand_back(self) {
        if self.is_stale() {
            return;
        }
        let Attachment { broker, name, .. } = &*self.attachment;
        match broker.publish_copy(name, &self.body).await {
            Ok(()) => self.ack(),
            Err(_) => self.fail(),
        }
    }

    pub fn fail(self) {
        self.refuse(BasicRejectOptions { requeue: true });
    }

    pub fn reject(self) {
        self.refuse(BasicRejectOptions { requeue: false });
    }

    fn refuse(self, options: BasicRejectOptions) {
        let Attachment { broker, channel, .. } = &*self.attachment;
        let (channel, tag) = (channel.clone(), self.tag);
        broker
            .farewells
            .spawn_on(async move { channel.basic_reject(tag, options).await }, &broker.runtime);
    }
}

pub async fn subscribe(broker: &Arc<Broker>, topic: &str) -> mpsc::UnboundedReceiver<Bytes> {
    let (sender, bodies) = mpsc::unbounded_channel();
    let (listening, is_listening) = oneshot::channel::<()>();
    let (broker, topic) = (broker.clone(), topic.to_owned());
    tokio::spawn(async move {
        let mut listening = Some(listening);
        let relay = async {
            loop {
                let outcome =
                    broker.link.persist(&topic, |connection| listen(connection, &topic)).await;
                drop(listening.take());
                match outcome {
                    Ok((_channel, mut deliveries)) => {
                        while let Some(Ok(delivery)) = deliveries.next().await {
                            let _ = sender.send(delivery.data.into());
                        }
                    }
                    Err(refusal) => endure(&refusal).await,
                }
            }
        };
        tokio::select! {
            () = sender.closed() => {}
            _ = relay => {}
        }
    });
    let _ = is_listening.await;
    bodies
}

async fn listen(
    connection: Arc<Connection>,
    topic: &str,
) -> lapin::Result<(Channel, lapin::Consumer)> {
    let channel = connection.create_channel().await?;
    declare_broadcasts(&channel).await?;
    let name = format!("exam.listener.{:016x}", fastrand::u64(..));
    let deliveries = hold_private_queue(&channel, &name).await?;
    channel
        .queue_bind(
            name.into(),
            BROADCASTS.into(),
            topic.into(),
            Default::default(),
            FieldTable::default(),
        )
        .await?;
    Ok((channel, deliveries))
}

/// A queue that only this connection may use, and that goes when its consumer goes.
pub async fn hold_private_queue(channel: &Channel, name: &str) -> lapin::Result<lapin::Consumer> {
    let private = QueueDeclareOptions { exclusive: true, auto_delete: true, ..Default::default() };
    // A virtual host's default type may be quorum, which cannot be exclusive.
    let mut arguments = FieldTable::default();
    arguments.insert("x-queue-type".into(), lapin::types::AMQPValue::LongString("classic".into()));
    channel.queue_declare(name.into(), private, arguments).await?;
    let no_ack = BasicConsumeOptions { no_ack: true, ..Default::default() };
    channel.basic_consume(name.into(), "".into(), no_ack, FieldTable::default()).await
}

async fn endure(refusal: &QueueError) {
    tracing::error!("{refusal}");
    tokio::time::sleep(AFTER_REFUSAL).await;
}
