//! What the commands that run as scheduled jobs, `run` and `verify`, tell Prometheus of their end.

use std::net::SocketAddr;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use exam_audit::Audited;
use exam_transport::{Queue, Store};
use prometheus::{
    IntCounterVec, register_int_counter_vec, register_int_gauge, register_int_gauge_vec,
};

use super::{Health, serve_metrics, signal};

#[derive(clap::Args)]
pub struct JobArgs {
    /// Serve /metrics, /healthz and /readyz on this address, such as 0.0.0.0:9090
    #[arg(long, value_name = "ADDR")]
    metrics: Option<SocketAddr>,
    /// Go on serving for this long at the end, so that the last values are scraped
    #[arg(long, value_name = "T", requires = "metrics", value_parser = humantime::parse_duration)]
    linger: Option<Duration>,
}

impl JobArgs {
    pub async fn serve(&self, services: Option<(Queue, Store)>) -> anyhow::Result<()> {
        if let Some(address) = self.metrics {
            let health = Arc::<Health>::default();
            health.start(services);
            serve_metrics(address, health).await?;
        }
        Ok(())
    }

    /// Then no person is waiting to hear of a wrong address.
    pub fn is_unattended(&self) -> bool {
        self.metrics.is_some()
    }

    pub async fn linger(&self) -> anyhow::Result<()> {
        if let Some(time) = self.linger {
            let told_to_stop = signal()?;
            tracing::info!("done: lingering for the last scrape");
            let _ = tokio::time::timeout(time, told_to_stop).await;
        }
        Ok(())
    }
}

pub fn count_folder(audited: &Audited) {
    static FOLDERS: LazyLock<IntCounterVec> = LazyLock::new(|| {
        register_int_counter_vec!("exam_folders_total", "Folders verified.", &["verdict"])
            .expect("registered once")
    });
    let verdict = audited.result.as_ref().map_or("error", |found| found.verdict().into_str());
    FOLDERS.with_label_values(&[verdict]).inc();
}

/// Records, once in a process, that a sitting ended with these models not sealed.
pub fn record_ending(left_open: &[&str]) -> prometheus::Result<()> {
    let now = jiff::Timestamp::now().as_second();
    if left_open.is_empty() {
        let help = "When the last model of a sitting was sealed.";
        register_int_gauge!("exam_sitting_finished_timestamp_seconds", help)?.set(now);
    } else {
        let help = "When a run ended with this model not sealed.";
        let open =
            register_int_gauge_vec!("exam_model_left_open_timestamp_seconds", help, &["model"])?;
        left_open.iter().for_each(|label| open.with_label_values(&[label]).set(now));
    }
    Ok(())
}
