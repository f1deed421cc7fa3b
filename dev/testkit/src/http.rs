//! A small HTTP server on loopback, for the stand-ins to build on.

use std::convert::Infallible;
use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::Arc;

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::{Body, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use tokio::sync::oneshot;
use tokio_rustls::TlsAcceptor;

/// Serves on a thread of its own until it is dropped, so that blocking tests can use it too.
pub struct Server {
    url: String,
    _stop: oneshot::Sender<()>,
}

impl Server {
    pub fn start<H, F, B>(handle: H) -> Self
    where
        H: Fn(Request<Bytes>) -> F + Send + Sync + 'static,
        F: Future<Output = Response<B>> + Send + 'static,
        B: Body<Data = Bytes, Error: std::error::Error + Send + Sync> + Send + 'static,
    {
        Self::start_with_tls(handle, None)
    }

    pub fn start_with_tls<H, F, B>(handle: H, tls: Option<TlsAcceptor>) -> Self
    where
        H: Fn(Request<Bytes>) -> F + Send + Sync + 'static,
        F: Future<Output = Response<B>> + Send + 'static,
        B: Body<Data = Bytes, Error: std::error::Error + Send + Sync> + Send + 'static,
    {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let listener = {
            let _inside = runtime.enter();
            let socket = tokio::net::TcpSocket::new_v4().unwrap();
            socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
            socket.listen(4096).unwrap()
        };
        let scheme = if tls.is_some() { "https" } else { "http" };
        let url = format!("{scheme}://{}", listener.local_addr().unwrap());
        let (stop, stopped) = oneshot::channel();
        let handle = Arc::new(handle);
        runtime.spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let _ = stream.set_nodelay(true);
                let handle = handle.clone();
                let service = service_fn(move |request: Request<Incoming>| {
                    let handle = handle.clone();
                    async move {
                        let (head, body) = request.into_parts();
                        let body =
                            body.collect().await.map(|all| all.to_bytes()).unwrap_or_default();
                        Ok::<_, Infallible>(handle(Request::from_parts(head, body)).await)
                    }
                });
                let (http, tls) = (http1::Builder::new(), tls.clone());
                tokio::spawn(async move {
                    let served = match tls {
                        Some(tls) => {
                            let stream = TokioIo::new(tls.accept(stream).await.ok()?);
                            http.serve_connection(stream, service).await
                        }
                        None => http.serve_connection(TokioIo::new(stream), service).await,
                    };
                    served.ok()
                });
            }
        });
        std::thread::spawn(move || runtime.block_on(stopped));
        Self { url, _stop: stop }
    }

    /// `http://127.0.0.1:PORT`
    pub fn url(&self) -> &str {
        &self.url
    }
}

pub fn reply(status: u16, body: impl Into<Bytes>) -> Response<Full<Bytes>> {
    Response::builder().status(status).body(Full::new(body.into())).unwrap()
}

/// A static web server over a directory.
pub fn serve_files(top: PathBuf) -> Server {
    Server::start(move |request| {
        let file = std::fs::read(top.join(request.uri().path().trim_start_matches('/')));
        async move { file.map_or(reply(404, ""), |file| reply(200, file)) }
    })
}

/// A loopback port that was free a moment ago.
pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}
