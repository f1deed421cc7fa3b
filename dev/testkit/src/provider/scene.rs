//! A model server that plays one scene: fixed bodies, written from a vendor's documentation.
//!
//! A scene is a JSON object. `get` and `list` answer the look-ups. `usual` answers a call, and `odd`
//! answers every `every`-th distinct question, always or only its first `times` times. Each has a `body`,
//! and may have a `status`, `headers` and a `delay` in seconds. A `window` of `seconds` allows `limit` calls.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use bytes::Bytes;
use hyper::header::HeaderName;
use hyper::{Method, Request};
use serde_json::{Value, json};

use super::{Call, Reply, bodies, whole};
use crate::http::Server;

pub struct SceneServer {
    server: Server,
    stage: Arc<Stage>,
}

/// A call, with the part of the scene that answered it.
pub type Exchange = (Call, Value);

struct Stage {
    scene: Value,
    opened: Instant,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    exchanges: Vec<Exchange>,
    questions: Vec<String>,
    /// The present window's number, and the calls in it.
    window: (u64, u64),
}

impl SceneServer {
    pub fn start(scene: Value) -> Self {
        let stage = Arc::new(Stage { scene, opened: Instant::now(), state: Mutex::default() });
        let serving = stage.clone();
        Self { server: Server::start(move |request| serving.clone().handle(request)), stage }
    }

    pub fn url(&self) -> &str {
        self.server.url()
    }

    pub fn exchanges(&self) -> Vec<Exchange> {
        self.stage.state.lock().unwrap().exchanges.clone()
    }
}

impl Stage {
    async fn handle(self: Arc<Self>, request: Request<Bytes>) -> Reply {
        let part = match *request.method() {
            Method::GET if request.uri().path().ends_with("/models") => self.scene["list"].clone(),
            Method::GET => self.scene["get"].clone(),
            _ => bodies::parse(request).map_or(Value::Null, |call| self.answer(call)),
        };
        if part.is_null() {
            return whole(404, "no such route");
        }
        tokio::time::sleep(Duration::from_secs_f64(part["delay"].as_f64().unwrap_or(0.0))).await;
        let status = part["status"].as_u64().unwrap_or(200) as u16;
        let mut reply = whole(status, part["body"].to_string());
        for (name, value) in part["headers"].as_object().into_iter().flatten() {
            let name: HeaderName = name.parse().unwrap();
            reply.headers_mut().insert(name, value.as_str().unwrap().parse().unwrap());
        }
        reply
    }

    fn answer(&self, call: Call) -> Value {
        let State { exchanges, questions, window } = &mut *self.state.lock().unwrap();
        if !call.is_trial() && !questions.contains(&call.prompt) {
            questions.push(call.prompt.clone());
        }
        let odd = &self.scene["odd"];
        let place = questions.iter().position(|question| *question == call.prompt);
        let tries = exchanges.iter().filter(|(earlier, _)| earlier.prompt == call.prompt).count();
        let is_odd = place.zip(odd["every"].as_u64()).is_some_and(|(place, every)| {
            (place as u64 + 1).is_multiple_of(every)
                && odd["times"].as_u64().is_none_or(|times| (tries as u64) < times)
        });
        let mut part = self.scene[if is_odd { "odd" } else { "usual" }].clone();

        let [limit, seconds] = ["limit", "seconds"].map(|name| self.scene["window"][name].as_u64());
        if let Some((limit, seconds)) = limit.zip(seconds) {
            let now = self.opened.elapsed().as_secs();
            *window = (now / seconds, if window.0 == now / seconds { window.1 + 1 } else { 1 });
            if window.1 > limit {
                let headers = json!({ "retry-after": (seconds - now % seconds).to_string() });
                part = json!({ "status": 429, "headers": headers, "body": {} });
            }
        }
        exchanges.push((call, part.clone()));
        part
    }
}
