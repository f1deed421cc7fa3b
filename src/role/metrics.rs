//! The pages that Prometheus and Kubernetes ask for.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::Context;
use exam_transport::{Queue, Store};
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use prometheus::{IntGaugeVec, TextEncoder, register_int_gauge_vec};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

/// What `/readyz` goes by. It passes from the start until the stop, while the services answer.
#[derive(Default)]
pub struct Health {
    services: OnceLock<Option<(Queue, Store)>>,
    pub stopping: CancellationToken,
}

impl Health {
    pub fn start(&self, services: Option<(Queue, Store)>) {
        self.services.get_or_init(|| services);
    }
}

/// Serves prometheus's default registry for as long as the process lives.
pub async fn serve_metrics(address: SocketAddr, health: Arc<Health>) -> anyhow::Result<()> {
    let listener = TcpListener::bind(address)
        .await
        .with_context(|| format!("cannot serve metrics on {address}; choose another --metrics"))?;
    tracing::info!(address = %listener.local_addr()?, "serving metrics");
    register_int_gauge_vec!("exam_build_info", "The version of this program.", &["version"])?
        .with_label_values(&[env!("CARGO_PKG_VERSION")])
        .set(1);
    let up = register_int_gauge_vec!(
        "exam_service_up",
        "Whether the broker or the store answers.",
        &["service"]
    )?;
    tokio::spawn(Arc::new(Pages { health, up }).serve(listener));
    Ok(())
}

struct Pages {
    health: Arc<Health>,
    up: IntGaugeVec,
}

impl Pages {
    async fn serve(self: Arc<Self>, listener: TcpListener) {
        loop {
            let Ok((stream, _)) = listener.accept().await else {
                // Most likely out of file descriptors, which passes.
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            };
            let pages = self.clone();
            let service = service_fn(move |request| {
                std::future::ready(Ok::<_, Infallible>(pages.get(request.uri().path())))
            });
            // The timer lets hyper drop a client that never sends its request.
            tokio::spawn(
                http1::Builder::new()
                    .timer(TokioTimer::new())
                    .serve_connection(TokioIo::new(stream), service),
            );
        }
    }

    fn get(&self, path: &str) -> Response<String> {
        let (status, text) = match (path, self.hindrance()) {
            ("/metrics", _) => self.metrics(),
            ("/healthz", _) | ("/readyz", None) => (StatusCode::OK, "ok\n".into()),
            ("/readyz", Some(hindrance)) => {
                (StatusCode::SERVICE_UNAVAILABLE, format!("{hindrance}\n"))
            }
            _ => (StatusCode::NOT_FOUND, "try /metrics, /healthz or /readyz\n".into()),
        };
        let mut response = Response::new(text);
        *response.status_mut() = status;
        let plain = HeaderValue::from_static("text/plain; version=0.0.4; charset=utf-8");
        response.headers_mut().insert(CONTENT_TYPE, plain);
        response
    }

    fn metrics(&self) -> (StatusCode, String) {
        if let Some(Some((queue, store))) = self.health.services.get() {
            self.up.with_label_values(&["queue"]).set(queue.is_connected().into());
            self.up.with_label_values(&["store"]).set(store.is_reachable().into());
        }
        match TextEncoder::new().encode_to_string(&prometheus::gather()) {
            Ok(text) => (StatusCode::OK, text),
            Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()),
        }
    }

    fn hindrance(&self) -> Option<&'static str> {
        let Some(services) = self.health.services.get() else {
            return Some("waiting for the broker or the store");
        };
        match services {
            _ if self.health.stopping.is_cancelled() => Some("stopping"),
            Some((queue, _)) if !queue.is_connected() => Some("the broker is away"),
            Some((_, store)) if !store.is_reachable() => Some("the store is away"),
            _ => None,
        }
    }
}
