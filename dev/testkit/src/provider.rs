//! A scriptable model server that speaks all four APIs, plain and streamed.
//!
//! `Provider::start(Script::default())` answers every question rightly, at once, for any key and
//! model. `url()` serves as any provider's base URL, and `serve(&mut command)` sets them all.
//! The trivial prompt with which `exam` tries a model is answered and counted apart.

mod bodies;
mod call;
pub mod scene;

use std::collections::{HashMap, HashSet};
use std::io;
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, Instant};

use bytes::Bytes;
use exam_format::{Api, Digest};
use futures::stream;
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::Frame;
use hyper::{HeaderMap, Method, Request, Response};
use serde_json::json;
use tokio_rustls::TlsAcceptor;

pub use self::call::Call;
use crate::http::Server;

/// The key that [`Provider::serve`] gives to a command.
pub const KEY: &str = "sk-stand-in-0123456789abcdef";

/// A trial's reply is one word, so it comes no later than this.
const TRIAL_LATENCY: Duration = Duration::from_millis(200);

#[derive(Debug, Clone)]
pub enum Answer {
    Text(String),
    /// Cut off at the token limit.
    CutOff(String),
    Refusal,
    /// An error with this status, in the API's own shape.
    Error(u16),
    /// A 500 within a 200.
    ErrorIn200,
    /// Half a reply, and then the connection breaks.
    Broken,
    /// No reply, ever.
    Silence,
    /// A reply that never ends.
    Endless,
    /// Exactly this status, these headers and this body.
    Exactly(u16, Vec<(&'static str, String)>, String),
    /// The answer, after a further wait.
    After(Duration, Box<Answer>),
    /// The answer, once the test has raised the counter above the call's number.
    Held(Arc<AtomicU64>, Box<Answer>),
}

impl Answer {
    /// The right answer to a built-in question.
    pub fn solve(call: &Call) -> Self {
        Self::Text(exam_control::solve(&call.prompt))
    }
}

#[derive(Clone)]
pub struct Script {
    /// Before each answer but a 429.
    pub latency: Duration,
    /// For all models together, from a bucket that holds one second's worth.
    pub rpm: Option<u32>,
    /// With `rpm`, every reply says the limit and what is left of it.
    pub limit_headers: bool,
    /// The only key that is accepted.
    pub key: Option<String>,
    /// The only models that exist.
    pub models: Option<Vec<String>>,
    /// Whether the routes under `/models` exist.
    pub lists_models: bool,
    /// Answers that replace the script's, each for its share of the calls. Which calls they hit
    /// depends only on `seed`, the model, the prompt and how often it has been asked.
    pub faults: Vec<(f64, Answer)>,
    pub seed: u64,
    /// Whether a trial is a call like any other, and not simply answered.
    pub scripts_trials: bool,
    pub answer: Arc<dyn Fn(&Call) -> Answer + Send + Sync>,
}

impl Default for Script {
    fn default() -> Self {
        Self::answering(Answer::solve)
    }
}

impl Script {
    pub fn answering(answer: impl Fn(&Call) -> Answer + Send + Sync + 'static) -> Self {
        Self {
            latency: Duration::ZERO,
            rpm: None,
            limit_headers: false,
            key: None,
            models: None,
            lists_models: true,
            faults: Vec::new(),
            seed: 0,
            scripts_trials: false,
            answer: Arc::new(answer),
        }
    }

    /// The same text for every question: the cheapest script.
    pub fn saying(text: impl Into<String>) -> Self {
        let text = text.into();
        Self::answering(move |_| Answer::Text(text.clone()))
    }

    pub fn with_trials(self) -> Self {
        Self { scripts_trials: true, ..self }
    }

    /// Every kind of passing fault, each for `share` of the calls.
    pub fn with_faults(self, share: f64, seed: u64) -> Self {
        let kinds = [
            Answer::Error(429),
            Answer::Error(500),
            Answer::ErrorIn200,
            Answer::Broken,
            Answer::Silence,
        ];
        Self { faults: kinds.map(|kind| (share, kind)).into(), seed, ..self }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Stats {
    /// Calls to a model, however they ended. Trials are among them only if they are scripted.
    pub calls: u64,
    pub trials: u64,
    /// Calls that were given a final reply: those that a provider bills.
    pub paid: u64,
    /// Paid calls that repeated the model and prompt of an earlier paid one.
    pub paid_twice: u64,
    /// Calls that got a 429.
    pub throttled: u64,
    /// Requests for a model's description or the list of models.
    pub lookups: u64,
    pub in_flight: u64,
    pub peak_in_flight: u64,
    /// From the first call to the latest answer.
    pub span: Duration,
}

pub struct Provider {
    server: Server,
    shared: Arc<Shared>,
}

struct Shared {
    script: Script,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    stats: Stats,
    asked: HashMap<Digest, u32>,
    paid: HashSet<Digest>,
    first_call: Option<Instant>,
    /// How many calls the bucket lacked, and when.
    drained: Option<(f64, Instant)>,
}

type Reply = Response<UnsyncBoxBody<Bytes, io::Error>>;

impl Provider {
    pub fn start(script: Script) -> Self {
        Self::start_with_tls(script, None)
    }

    pub fn start_with_tls(script: Script, tls: Option<TlsAcceptor>) -> Self {
        let shared = Arc::new(Shared { script, state: Mutex::default(), changed: Condvar::new() });
        let serving = shared.clone();
        let server = Server::start_with_tls(move |request| serving.clone().handle(request), tls);
        Self { server, shared }
    }

    /// `http://127.0.0.1:PORT`. Routes answer under any prefix, such as `/v1`.
    pub fn url(&self) -> &str {
        self.server.url()
    }

    /// Points every vendor's variables at this server, with [`KEY`] as the key.
    pub fn serve<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        for hosted in exam_providers::BUILT_IN.iter().filter(|provider| provider.is_hosted) {
            command.env(hosted.url_variable, self.url()).env(hosted.key_variables[0], KEY);
        }
        command.env("GOOGLE_CLOUD_PROJECT", "stand-in")
    }

    pub fn stats(&self) -> Stats {
        self.shared.state.lock().unwrap().stats
    }

    /// Blocks until the counters are as wanted, and panics after five minutes.
    #[track_caller]
    pub fn wait_until(&self, wanted: impl Fn(&Stats) -> bool) -> Stats {
        let state = self.shared.state.lock().unwrap();
        let most = Duration::from_secs(300);
        let waited = self.shared.changed.wait_timeout_while(state, most, |it| !wanted(&it.stats));
        let stats = waited.unwrap().0.stats;
        assert!(wanted(&stats), "the provider never got there: {stats:?}");
        stats
    }
}

/// Counts a call as in flight until it is answered or its caller has gone.
struct InFlight<'a>(&'a Shared);

impl Drop for InFlight<'_> {
    fn drop(&mut self) {
        self.0.update(|state| {
            state.stats.in_flight -= 1;
            state.stats.span = state.first_call.map_or(Duration::ZERO, |first| first.elapsed());
        });
    }
}

impl Shared {
    fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut self.state.lock().unwrap());
        self.changed.notify_all();
        result
    }

    async fn handle(self: Arc<Self>, request: Request<Bytes>) -> Reply {
        if request.method() == Method::GET {
            self.update(|state| state.stats.lookups += 1);
            return self.look_up(&request);
        }
        let Some(mut call) = bodies::parse(request) else { return whole(404, "no such route") };
        self.update(|state| state.stats.trials += u64::from(call.is_trial()));
        if call.is_trial() && !self.script.scripts_trials {
            tokio::time::sleep(self.script.latency.min(TRIAL_LATENCY)).await;
            return match self.refusal(&call) {
                Some(status) => error(call.api, status),
                None => whole(200, bodies::reply(&call, "OK", bodies::Stop::Finished)),
            };
        }
        let identity = Digest::of_parts(&[call.model.as_bytes(), b"\0", call.prompt.as_bytes()]);
        let left = self.update(|state| {
            call.number = state.stats.calls;
            state.stats.calls += 1;
            state.first_call.get_or_insert_with(Instant::now);
            let asked = state.asked.entry(identity).or_default();
            (call.repeat, *asked) = (*asked, *asked + 1);
            self.script.rpm.map(|rpm| state.draw_from_bucket(f64::from(rpm) / 60.0))
        });
        let mut reply = match left {
            Some(Err(wait)) => self.throttle(&call, wait),
            _ => self.answer(&call, identity).await,
        };
        if let (Some(rpm), Some(left), true) = (self.script.rpm, left, self.script.limit_headers) {
            let [limit, remaining] = bodies::limit_headers(call.api);
            reply.headers_mut().insert(limit, rpm.into());
            reply.headers_mut().insert(remaining, left.unwrap_or(0).into());
        }
        reply
    }

    fn throttle(&self, call: &Call, wait: f64) -> Reply {
        self.update(|state| state.stats.throttled += 1);
        let mut reply = error(call.api, 429);
        reply.headers_mut().insert("retry-after", (wait.ceil() as u64).into());
        reply
    }

    fn accepts_key(&self, headers: &HeaderMap) -> bool {
        self.script.key.as_deref().is_none_or(|key| {
            let names = ["authorization", "x-api-key", "x-goog-api-key", "api-key"];
            let mut given = names.iter().filter_map(|name| headers.get(*name)?.to_str().ok());
            given.any(|given| given.trim_start_matches("Bearer ") == key)
        })
    }

    fn has_model(&self, id: &str) -> bool {
        self.script.models.as_ref().is_none_or(|models| models.iter().any(|model| model == id))
    }

    fn look_up(&self, request: &Request<Bytes>) -> Reply {
        let api = bodies::api_of_lookup(request);
        let id = request.uri().path().split_once("/models").map(|(_, id)| id.trim_matches('/'));
        match id {
            _ if !self.script.lists_models => whole(404, "no such route"),
            _ if !self.accepts_key(request.headers()) => error(api, 401),
            Some("") => whole(200, bodies::list(api, self.script.models.iter().flatten())),
            Some(id) if !self.has_model(id) => error(api, 404),
            _ => whole(200, json!({ "id": id }).to_string()),
        }
    }

    fn refusal(&self, call: &Call) -> Option<u16> {
        let bad_key = (!self.accepts_key(&call.headers)).then_some(401);
        bad_key.or((!self.has_model(&call.model)).then_some(404))
    }

    fn choose(&self, call: &Call, identity: Digest) -> Answer {
        if let Some(status) = self.refusal(call) {
            return Answer::Error(status);
        }
        let (seed, repeat) = (self.script.seed.to_le_bytes(), call.repeat.to_le_bytes());
        let [a, b, c, d, ..] = Digest::of_parts(&[&identity.0, &seed, &repeat]).0;
        let mut draw = f64::from(u32::from_le_bytes([a, b, c, d])) / f64::from(u32::MAX);
        for (share, fault) in &self.script.faults {
            draw -= share;
            if draw < 0.0 {
                return fault.clone();
            }
        }
        (self.script.answer)(call)
    }

    async fn answer(&self, call: &Call, identity: Digest) -> Reply {
        let mut due = tokio::time::Instant::now() + self.script.latency;
        let mut answer = self.choose(call, identity);
        let mut released = None;
        if let Answer::Held(counter, then) = answer {
            (released, answer) = (Some(counter), *then);
        }
        while let Answer::After(wait, then) = answer {
            (due, answer) = (due + wait, *then);
        }
        if let Answer::Error(429) = answer {
            return self.throttle(call, 1.0);
        }
        self.update(|State { stats, paid, .. }| {
            stats.in_flight += 1;
            stats.peak_in_flight = stats.peak_in_flight.max(stats.in_flight);
            if let Answer::Text(_) | Answer::CutOff(_) | Answer::Refusal = answer {
                stats.paid += 1;
                stats.paid_twice += u64::from(!paid.insert(identity));
            }
        });
        let _in_flight = InFlight(self);
        if due > tokio::time::Instant::now() {
            tokio::time::sleep_until(due).await;
        }
        while released.as_ref().is_some_and(|it| it.load(Ordering::Relaxed) <= call.number) {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        let finished = |text: &str, stop| bodies::reply(call, text, stop);
        let mut reply = match answer {
            Answer::Text(text) => whole(200, finished(&text, bodies::Stop::Finished)),
            Answer::CutOff(text) => whole(200, finished(&text, bodies::Stop::CutOff)),
            Answer::Refusal => whole(200, finished("", bodies::Stop::Refused)),
            Answer::Error(status) => return error(call.api, status),
            Answer::ErrorIn200 => whole(200, bodies::error_in_200(call)),
            Answer::Broken => {
                let mut half = finished("ANSWER: 0", bodies::Stop::Finished).into_bytes();
                half.truncate(half.len() / 3);
                in_pieces([Ok(half.into()), Err(io::ErrorKind::BrokenPipe.into())].into_iter())
            }
            Answer::Endless => {
                let piece = Bytes::from(" ".repeat(1 << 16));
                in_pieces(std::iter::repeat_with(move || Ok(piece.clone())))
            }
            Answer::Exactly(status, headers, body) => {
                let mut reply = whole(status, body);
                for (name, value) in headers {
                    reply.headers_mut().insert(name, value.parse().unwrap());
                }
                return reply;
            }
            Answer::Silence | Answer::After(..) | Answer::Held(..) => std::future::pending().await,
        };
        if call.stream {
            reply.headers_mut().insert("content-type", "text/event-stream".parse().unwrap());
        }
        reply
    }
}

impl State {
    /// Gives the calls that are left, or the seconds until there is one.
    fn draw_from_bucket(&mut self, per_second: f64) -> Result<u32, f64> {
        let now = Instant::now();
        let refilled = |(lack, at): (f64, Instant)| lack - (now - at).as_secs_f64() * per_second;
        let lack = self.drained.map_or(0.0, refilled).max(0.0) + 1.0;
        let left = per_second.max(1.0) - lack;
        if left < 0.0 {
            return Err(-left / per_second);
        }
        self.drained = Some((lack, now));
        Ok(left as u32)
    }
}

fn whole(status: u16, body: impl Into<Bytes>) -> Reply {
    let body = Full::new(body.into()).map_err(|never| match never {}).boxed_unsync();
    Response::builder()
        .status(status)
        .header("content-type", "application/json")
        .body(body)
        .unwrap()
}

fn error(api: Api, status: u16) -> Reply {
    let (status, body) = bodies::error(api, status);
    whole(status, body.to_string())
}

/// Yields before each piece, so that the one before it is sent.
fn in_pieces(pieces: impl Iterator<Item = io::Result<Bytes>> + Send + 'static) -> Reply {
    let frames = stream::unfold(pieces, |mut pieces| async {
        tokio::task::yield_now().await;
        Some((pieces.next()?.map(Frame::data), pieces))
    });
    Response::new(StreamBody::new(frames).boxed_unsync())
}
