//! An exclusive queue as a lock. It has a connection of its own, as a connection never excludes itself.

use std::sync::Arc;
use std::time::{Duration, Instant};

use exam_format::Digest;
use futures::StreamExt;
use lapin::protocol::AMQPSoftError;
use lapin::{Channel, Connection};
use tokio_util::sync::CancellationToken;

use super::Broker;
use super::address::HEARTBEAT_SECONDS;
use super::consumer::hold_private_queue;
use super::link::{Link, refusal};
use crate::{Lock, QueueError};

/// The broker frees a lock a little after its holder's connection has closed.
const RELEASE_LAG: Duration = Duration::from_secs(2);
/// After a break in the network, the holder may be this process's own dead connection.
const GHOST_LIFE: Duration = Duration::from_secs(3 * HEARTBEAT_SECONDS as u64);

type Hold = (Channel, lapin::Consumer);

pub async fn try_lock(broker: &Broker, name: &str) -> Result<Option<Lock>, QueueError> {
    let queue = format!("exam.lock.{}", Digest::of(name).to_hex());
    let link = loop {
        broker.link.connection().await;
        match Link::connect(broker.link.address.clone()).await {
            Ok(link) => break link,
            Err(error) if broker.is_connected() => return Err(error),
            Err(_) => {}
        }
    };
    let Some(hold) = take(&link, &queue, RELEASE_LAG).await? else { return Ok(None) };
    let (lost, released) = (CancellationToken::new(), CancellationToken::new());
    let lock = Lock::until(lost.clone(), released.clone().drop_guard());
    tokio::spawn(async move {
        if released.run_until_cancelled(keep(&link, &queue, hold)).await.is_some() {
            lost.cancel();
        }
        link.close().await;
    });
    Ok(Some(lock))
}

/// Takes the lock again after each outage, and returns when another was quicker.
async fn keep(link: &Link, queue: &str, first: Hold) {
    let mut hold = Some(first);
    while let Some((_channel, mut deliveries)) = hold {
        while let Some(Ok(_)) = deliveries.next().await {}
        hold = take(link, queue, GHOST_LIFE).await.ok().flatten();
    }
}

async fn take(link: &Link, queue: &str, patience: Duration) -> Result<Option<Hold>, QueueError> {
    let attempt = |connection: Arc<Connection>| async move {
        let channel = connection.create_channel().await?;
        match hold_private_queue(&channel, queue).await {
            Ok(deliveries) => Ok(Some((channel, deliveries))),
            Err(error) if refusal(&error) == Some(&AMQPSoftError::RESOURCELOCKED) => Ok(None),
            Err(error) => Err(error),
        }
    };
    let mut first_refusal = None;
    loop {
        let hold = link.persist(queue, attempt).await?;
        if hold.is_some() || first_refusal.get_or_insert_with(Instant::now).elapsed() > patience {
            return Ok(hold);
        }
        tokio::time::sleep(Duration::from_millis(700)).await;
    }
}
