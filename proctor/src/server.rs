//! One message: its token, its size and its route.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use exam_format::json::count_values;
use exam_format::limits::REQUEST_VALUES;
use exam_format::text::excerpt;
use exam_worker::protocol::{Ask, Check, Close, Message, Open, Stems, Terms, Trial};
use futures::{StreamExt, TryStreamExt, stream};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::{Body, Frame, Incoming};
use hyper::header::{AUTHORIZATION, CONNECTION, RETRY_AFTER};
use hyper::{Method, Request};
use serde::Serialize;
use serde_json::json;
use tokio::sync::Semaphore;
use tokio::time::timeout;

use crate::asking::Delivery;
use crate::connections::HasToken;
use crate::metrics;
use crate::proctor::{Caller, Proctor};
use crate::refusal::{Refusal, Result};

const BODY_TIMEOUT: Duration = Duration::from_secs(60);
/// About what a message in hand takes beside its body.
const MESSAGE_BYTES: u32 = 4 << 10;
/// For all the messages in hand together.
static ROOM: std::sync::LazyLock<Arc<Semaphore>> =
    std::sync::LazyLock::new(|| Semaphore::new(128 << 20).into());

pub type Response = hyper::Response<UnsyncBoxBody<Bytes, Refusal>>;

impl Proctor {
    pub(crate) async fn respond(self: Arc<Self>, request: Request<Incoming>) -> Response {
        self.route(request).await.unwrap_or_else(refuse)
    }

    async fn route(self: Arc<Self>, request: Request<Incoming>) -> Result<Response> {
        match (request.method(), request.uri().path().trim_start_matches('/')) {
            (&Method::GET, "healthz") => Ok(last_word(200, "ok\n".into())),
            (&Method::GET, "readyz") => {
                self.hindrance().map_or(Ok(last_word(200, "ok\n".into())), Err)
            }
            (&Method::POST, Ask::ROUTE) => {
                let (caller, ask) = self.read::<Ask>(request).await?;
                self.deliver(caller, ask).await
            }
            // On the heap, so that a question in flight stays small.
            (&Method::POST, _) => Box::pin(self.route_the_rest(request)).await,
            _ => Err(Refusal::NoRoute),
        }
    }

    async fn route_the_rest(self: Arc<Self>, request: Request<Incoming>) -> Result<Response> {
        let answer = match request.uri().path().trim_start_matches('/') {
            Terms::ROUTE => {
                let (caller, terms) = self.read(request).await?;
                line(&self.terms(&caller, terms)?)
            }
            Check::ROUTE => {
                let (caller, check) = self.read(request).await?;
                line(&self.see_through(self.clone().check(caller, check)).await?)
            }
            Open::ROUTE => {
                let (caller, open) = self.read(request).await?;
                line(&self.open(&caller, open).await?)
            }
            Trial::ROUTE => {
                let (caller, Trial { seat, bytes }) = self.read(request).await?;
                let (proctor, candidate) = (self.clone(), self.candidate(&caller, &seat).await?);
                let trial = async move { proctor.trial(&caller, &candidate, bytes).await };
                line(&self.see_through(trial).await?)
            }
            Stems::ROUTE => {
                let (caller, stems) = self.read(request).await?;
                line(&self.tally(&caller, stems).await?)
            }
            Close::ROUTE => {
                let (caller, close) = self.read(request).await?;
                line(&self.close(&caller, close).await?)
            }
            _ => return Err(Refusal::NoRoute),
        };
        Ok(Response::new(whole(answer)))
    }

    /// No byte of the body is read for a caller without a token.
    async fn read<M: Message>(&self, request: Request<Incoming>) -> Result<(Caller, M)> {
        let (head, body) = request.into_parts();
        let secret = head.headers.get(AUTHORIZATION).map(|value| value.as_bytes());
        let secret = secret.and_then(|it| it.strip_prefix(b"Bearer ")).ok_or(Refusal::BadToken)?;
        let (digest, token) = self.tokens.find(secret)?;
        head.extensions.get::<HasToken>().inspect(|connection| connection.set());
        drop(head);
        let length = body.size_hint().exact().filter(|length| *length <= M::MOST_BYTES as u64);
        let length = length.ok_or(Refusal::TooLarge(M::MOST_BYTES))?;
        let full = |_| Refusal::Busy("it holds as many bytes of messages as it allows");
        let _room =
            ROOM.clone().try_acquire_many_owned(length as u32 + MESSAGE_BYTES).map_err(full)?;
        let body = timeout(BODY_TIMEOUT, body.collect()).await.ok().and_then(|body| body.ok());
        let body = body.ok_or(Refusal::TooSlow)?.to_bytes();
        let unfit = |problem: &str| {
            Refusal::Malformed(format!("the message does not fit: {}", excerpt(problem, 200)))
        };
        // Some members are held as a tree, at forty times the size of their text.
        if count_values(&body) > REQUEST_VALUES {
            return Err(unfit("it has too many values"));
        }
        let message = serde_json::from_slice(&body).map_err(|error| unfit(&error.to_string()))?;
        Ok((Caller { digest, token, _room }, message))
    }

    async fn deliver(self: Arc<Self>, caller: Caller, ask: Ask) -> Result<Response> {
        let (candidate, id) = (self.candidate(&caller, &ask.seat).await?, ask.id);
        let Delivery { outcome, first_part, parts } =
            self.ask(caller, candidate.clone(), ask).await?;
        let start = [line(&outcome), first_part].concat();
        if parts <= 1 {
            return Ok(Response::new(whole(start)));
        }
        let rest = stream::iter(1..parts).then(move |part| {
            let (proctor, candidate) = (self.clone(), candidate.clone());
            async move { proctor.ledger.change(move |book| candidate.part(book, id, part)).await }
        });
        let frames = stream::iter([Ok(start)]).chain(rest).map_ok(|part| Frame::data(part.into()));
        Ok(Response::new(StreamBody::new(frames).boxed_unsync()))
    }
}

fn line(answer: &impl Serialize) -> Vec<u8> {
    let mut line = serde_json::to_vec(answer).expect("an answer is plain data");
    line.push(b'\n');
    line
}

fn whole(bytes: Vec<u8>) -> UnsyncBoxBody<Bytes, Refusal> {
    Full::from(bytes).map_err(|never| match never {}).boxed_unsync()
}

/// A connection in HTTP/1 ends with it, so that a caller with no token cannot keep one.
fn last_word(status: u16, body: Vec<u8>) -> Response {
    let response = hyper::Response::builder().status(status).header(CONNECTION, "close");
    response.body(whole(body)).expect("the status and the header are valid")
}

fn refuse(refusal: Refusal) -> Response {
    let status = refusal.status();
    metrics::REFUSALS.with_label_values(&[status.to_string()]).inc();
    let mut response =
        last_word(status, line(&json!({ "error": { "message": refusal.to_string() } })));
    if let Refusal::Busy(_) = refusal {
        response.headers_mut().insert(RETRY_AFTER, 1.into());
    }
    response
}
