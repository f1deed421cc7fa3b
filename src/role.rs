//! What the long-running roles share: their arguments, their start, and how they stop.

pub mod job;
mod metrics;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context;
use exam_transport::{Queue, QueueError, Store, StoreError};
use tokio::signal::unix::{self, SignalKind};
use tokio_util::sync::CancellationToken;

pub use self::metrics::{Health, serve_metrics};
use crate::exit::UsageError;

const TRY_AGAIN: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
pub struct RoleArgs {
    /// The RabbitMQ broker: amqp://USER:PASSWORD@HOST/VHOST, or amqps://...
    #[arg(long, env = "EXAM_QUEUE", hide_env_values = true, value_name = "URL")]
    queue: String,
    /// The coordinator's store: an s3://, gs:// or az:// address, or a shared directory
    #[arg(long, env = "EXAM_STORE", hide_env_values = true, value_name = "DIR|URL")]
    store: String,
    /// Serve /metrics, /healthz and /readyz on this address, such as 0.0.0.0:9090
    #[arg(long, value_name = "ADDR")]
    metrics: Option<SocketAddr>,
    /// After SIGTERM or Ctrl-C, how long the work in hand may take to finish
    #[arg(long, default_value = "25s", value_name = "TIME", value_parser = humantime::parse_duration)]
    grace: Duration,
}

impl RoleArgs {
    /// Runs a role until it is told to stop. `serve` must return once its token is cancelled and
    /// the work in hand is done.
    pub async fn run<F: Future<Output = ()>>(
        self,
        serve: impl FnOnce(Queue, Store, CancellationToken) -> F,
    ) -> anyhow::Result<u8> {
        let mut told_to_stop = std::pin::pin!(signal()?);
        let (store, health) = (Store::open(&self.store)?, Arc::<Health>::default());
        if let Some(address) = self.metrics {
            serve_metrics(address, health.clone()).await?;
        }
        let start = async {
            let queue = connect(&self.queue, Duration::MAX).await?;
            wait_out(
                Duration::MAX,
                || store.probe(),
                |error| matches!(error, StoreError::Failed { is_outage: true, .. }),
            )
            .await?;
            anyhow::Ok(queue)
        };
        let queue = tokio::select! {
            started = start => started?,
            () = &mut told_to_stop => return Ok(0),
        };
        health.start(Some((queue.clone(), store.clone())));
        let stop = &health.stopping;
        tracing::info!(broker = %queue, store = store.locate(""), "ready");

        let out_of_time = async {
            told_to_stop.await;
            let told_again = signal()?;
            tracing::info!(grace = %humantime::format_duration(self.grace), "stopping: finishing the work in hand");
            stop.cancel();
            let _ = tokio::time::timeout(self.grace, told_again).await;
            tracing::warn!("left work unfinished: it goes back to its queue");
            dropped_calls().iter().for_each(|words| tracing::warn!("{words}"));
            Ok(())
        };
        let served = tokio::select! {
            () = serve(queue.clone(), store, stop.clone()) => anyhow::Ok(()),
            cut_short = out_of_time => cut_short,
        };
        queue.close().await;
        served.inspect(|()| tracing::info!("stopped")).map(|()| 0)
    }
}

/// What to say if the process ends now, with calls in flight.
pub fn dropped_calls() -> Option<String> {
    let calls = match exam_worker::calls_in_flight() {
        0 => return None,
        1 => "1 call".into(),
        calls => format!("{calls} calls"),
    };
    Some(format!(
        "dropped {calls} in flight, which the provider may bill and which must be made again"
    ))
}

/// A process that ended at once would be started again ever more slowly, and outlast the outage.
async fn wait_out<T, E: std::fmt::Display, F: Future<Output = Result<T, E>>>(
    patience: Duration,
    attempt: impl Fn() -> F,
    is_outage: impl Fn(&E) -> bool,
) -> Result<T, E> {
    let (started, mut told) = (Instant::now(), String::new());
    loop {
        match attempt().await {
            Err(error) if is_outage(&error) && started.elapsed() < patience => {
                if std::mem::replace(&mut told, error.to_string()) != told {
                    tracing::warn!("{told}. Waiting for it");
                }
            }
            result => return result,
        }
        tokio::time::sleep(TRY_AGAIN).await;
    }
}

/// Connects to a broker, and waits for one that is away. A malformed address is wrong usage.
pub async fn connect(url: &str, patience: Duration) -> anyhow::Result<Queue> {
    let is_outage = |error: &_| matches!(error, QueueError::Unreachable { is_outage: true, .. });
    wait_out(patience, || Queue::connect(url), is_outage).await.map_err(|error| match error {
        QueueError::Address(_) => UsageError(error.to_string()).into(),
        QueueError::Unreachable { .. } => anyhow::anyhow!(
            "{error}\nCheck that RabbitMQ is running, and the address, user and password in --queue or EXAM_QUEUE"
        ),
        other => other.into(),
    })
}

/// The next SIGTERM or SIGINT. From the first call on, they no longer end the process.
pub fn signal() -> anyhow::Result<impl Future<Output = ()>> {
    let listen = |kind| unix::signal(kind).context("cannot listen for signals");
    let (mut terminate, mut interrupt) =
        (listen(SignalKind::terminate())?, listen(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}
