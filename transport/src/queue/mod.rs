//! Work queues and broadcasts.

mod local;

use std::marker::PhantomData;
use std::sync::Arc;

use bytes::Bytes;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::mpsc;

use self::local::Local;
use crate::Lock;

pub const DELIVERY_LIMIT: u32 = 20;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum QueueError {
    #[error("the queue {0} does not exist")]
    Gone(String),
    #[error("cannot use the queue address: {0}")]
    Address(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Depth {
    pub ready: u32,
    pub consumers: u32,
}

#[derive(Clone)]
pub struct Queue(Arc<Local>);

fn encode(message: &impl Serialize) -> Bytes {
    serde_json::to_vec(message).expect("messages are plain data").into()
}

impl Queue {
    pub fn in_process() -> Self { Self(Arc::default()) }
    pub async fn connect(_url: &str) -> Result<Self, QueueError> { Err(QueueError::Address("not built yet".into())) }
    pub fn is_in_process(&self) -> bool { true }
    pub fn is_connected(&self) -> bool { true }
    pub async fn close(&self) {}
    pub async fn declare(&self, name: &str, dead_letters: Option<&str>) -> Result<(), QueueError> { self.0.declare(name, dead_letters); Ok(()) }
    pub async fn delete(&self, name: &str) -> Result<(), QueueError> { self.0.delete(name); Ok(()) }
    pub async fn publish<T: Serialize>(&self, name: &str, messages: &[T]) -> Result<(), QueueError> { self.0.publish(name, messages.iter().map(encode).collect()) }
    pub async fn consume<T: DeserializeOwned>(&self, name: &str, prefetch: u16) -> Consumer<T> { Consumer(self.0.consume(name, prefetch.max(1)), PhantomData) }
    pub async fn depth(&self, name: &str) -> Result<Option<Depth>, QueueError> { Ok(self.0.depth(name)) }
    pub async fn broadcast<T: Serialize>(&self, topic: &str, message: &T) { self.0.broadcast(topic, encode(message)) }
    pub async fn subscribe<T: DeserializeOwned>(&self, topic: &str) -> Subscription<T> { Subscription(self.0.subscribe(topic), PhantomData) }
    pub async fn try_lock(&self, name: &str) -> Result<Option<Lock>, QueueError> { Ok(self.0.try_lock(name)) }
}

pub struct Consumer<T>(local::Consumer, PhantomData<fn() -> T>);
impl<T: DeserializeOwned> Consumer<T> {
    pub async fn next(&mut self) -> Option<Delivery<T>> {
        loop {
            let receipt = self.0.next().await?;
            match serde_json::from_slice(&receipt.entry.body) {
                Ok(message) => return Some(Delivery { message, redelivered: receipt.entry.redelivered, receipt: Unsettled(Some(receipt)) }),
                Err(_) => receipt.reject(),
            }
        }
    }
}
struct Unsettled(Option<local::Receipt>);
impl Drop for Unsettled {
    fn drop(&mut self) { if let Some(receipt) = self.0.take() { receipt.fail() } }
}
pub struct Delivery<T> { pub message: T, pub redelivered: bool, receipt: Unsettled }
impl<T> Delivery<T> {
    pub fn is_stale(&self) -> bool { false }
    pub async fn ack(mut self) { self.receipt.0.take(); }
    pub async fn hand_back(mut self) { if let Some(receipt) = self.receipt.0.take() { receipt.hand_back() } }
}
pub struct Subscription<T>(mpsc::UnboundedReceiver<Bytes>, PhantomData<fn() -> T>);
impl<T: DeserializeOwned> Subscription<T> {
    pub async fn next(&mut self) -> T {
        while let Some(body) = self.0.recv().await {
            if let Ok(message) = serde_json::from_slice(&body) { return message; }
        }
        std::future::pending().await
    }
}
