//! Connections: how many, how long, and in which HTTP. Over HTTP/2 all of an operator's calls share
//! one, which halves the memory that a call in flight takes.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use hyper::Request;
use hyper::body::Incoming;
use hyper::server::conn::{http1, http2};
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;

use crate::proctor::Proctor;

/// For the handshake, and again for the first message with a token.
const STRANGER_TIMEOUT: Duration = Duration::from_secs(10);
/// After this a quiet connection is closed, or in HTTP/2 must answer a ping as soon.
const IDLE_TIMEOUT: Duration = Duration::from_secs(120);
const BUFFER_BYTES: usize = 16 << 10;

/// Travels with each message of a connection, and says whether any has had a valid token.
#[derive(Clone, Default)]
pub struct HasToken(Arc<AtomicBool>);

impl HasToken {
    pub fn set(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl Proctor {
    /// Returns once it has been told to stop, and its calls in flight are in the ledger.
    pub async fn serve(self: Arc<Self>, listener: TcpListener, tls: Option<TlsAcceptor>) {
        let drained = async {
            self.stop.cancelled().await;
            let _ = self.calls.acquire_many(self.limits.calls).await;
        };
        tokio::select! {
            () = self.accept(listener, tls) => {}
            () = drained => {}
        }
    }

    async fn accept(self: &Arc<Self>, listener: TcpListener, tls: Option<TlsAcceptor>) {
        let places = Arc::new(Semaphore::new(2 * self.limits.calls as usize));
        while let Ok(place) = places.clone().acquire_owned().await {
            let Ok((stream, _)) = listener.accept().await else {
                // Most likely out of file descriptors, which passes.
                sleep(Duration::from_millis(100)).await;
                continue;
            };
            let _ = stream.set_nodelay(true);
            let (proctor, tls) = (self.clone(), tls.clone());
            tokio::spawn(async move {
                proctor.greet(stream, tls).await;
                drop(place);
            });
        }
    }

    async fn greet(self: Arc<Self>, stream: TcpStream, tls: Option<TlsAcceptor>) {
        if let Some(tls) = tls {
            if let Ok(Ok(stream)) = Box::pin(timeout(STRANGER_TIMEOUT, tls.accept(stream))).await {
                let is_http2 = stream.get_ref().1.alpn_protocol() == Some(&b"h2"[..]);
                Box::pin(self.converse(stream, is_http2)).await;
            }
            return;
        }
        // HTTP/2 opens with "PRI".
        let mut start = [0; 3];
        if timeout(STRANGER_TIMEOUT, stream.peek(&mut start)).await.is_ok() {
            Box::pin(self.converse(stream, start == *b"PRI")).await;
        }
    }

    async fn converse(
        self: Arc<Self>,
        stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
        is_http2: bool,
    ) {
        let (has_token, most_messages) = (HasToken::default(), 2 * self.limits.calls);
        let shared = has_token.clone();
        let service = service_fn(move |mut request: Request<Incoming>| {
            request.extensions_mut().insert(shared.clone());
            let proctor = self.clone();
            Box::pin(async move { Ok::<_, Infallible>(proctor.respond(request).await) })
        });
        let served = async move {
            if is_http2 {
                let mut http = http2::Builder::new(TokioExecutor::new());
                http.timer(TokioTimer::new()).max_concurrent_streams(most_messages);
                http.keep_alive_interval(IDLE_TIMEOUT).keep_alive_timeout(IDLE_TIMEOUT);
                http.max_send_buf_size(BUFFER_BYTES);
                let _ = http.serve_connection(TokioIo::new(stream), service).await;
            } else {
                let mut http = http1::Builder::new();
                http.timer(TokioTimer::new()).header_read_timeout(IDLE_TIMEOUT);
                http.max_buf_size(BUFFER_BYTES);
                let _ = http.serve_connection(TokioIo::new(stream), service).await;
            }
        };
        let outstayed = async {
            sleep(STRANGER_TIMEOUT).await;
            has_token.0.load(Ordering::Relaxed)
        };
        tokio::select! {
            () = served => {}
            false = outstayed => {}
        }
    }
}
