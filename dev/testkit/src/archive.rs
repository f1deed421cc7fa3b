//! A stand-in for the Internet Archive. It captures a site by reading the site's directory.

use std::collections::HashMap;
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

use bytes::Bytes;
use flate2::write::GzEncoder;
use hyper::Request;
use serde_json::json;
use url::{Url, form_urlencoded};

use crate::http::{Server, reply};

pub const KEY: &str = "dummy-access:dummy-secret";
const TIMESTAMP: &str = "20270104120000";

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Conduct {
    #[default]
    Faithful,
    Down,
    /// It ends each job with an error that repeats the key.
    Failing,
    /// It reports success, and serves other bytes.
    Stale,
}

#[derive(Default)]
pub struct State {
    pub conduct: Conduct,
    /// The address of each save that it took.
    pub saves: Vec<String>,
    captures: HashMap<String, Vec<u8>>,
    pending: bool,
}

pub struct Archive {
    pub server: Server,
    state: Arc<Mutex<State>>,
}

impl Archive {
    pub fn start(site: PathBuf) -> Self {
        let state = Arc::new(Mutex::new(State::default()));
        let shared = state.clone();
        let server = Server::start(move |request| {
            let (status, body) = shared.lock().unwrap().answer(&request, &site);
            std::future::ready(reply(status, body))
        });
        Self { server, state }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

impl State {
    fn answer(&mut self, request: &Request<Bytes>, site: &std::path::Path) -> (u16, Vec<u8>) {
        let query = request.uri().query().unwrap_or_default().as_bytes();
        let mut fields =
            form_urlencoded::parse(query).chain(form_urlencoded::parse(request.body()));
        let url = fields.find(|(name, _)| name == "url").unwrap_or_default().1.into_owned();
        let has_key =
            request.headers().get("authorization").is_some_and(|it| *it == format!("LOW {KEY}"));
        let answer = match (request.uri().path(), self.conduct) {
            (_, Conduct::Down) => return (503, Vec::new()),
            ("/cdx/search/cdx", _) if self.captures.contains_key(&url) => {
                json!([["timestamp", "original", "statuscode"], [TIMESTAMP, url, "200"]])
            }
            ("/cdx/search/cdx", _) => json!([]),
            ("/save/" | "/save/status/", _) if !has_key => return (401, Vec::new()),
            ("/save/", conduct) => {
                let file = site.join(&Url::parse(&url).unwrap().path()[1..]);
                if conduct != Conduct::Failing {
                    let stale = (conduct == Conduct::Stale).then(|| b"older".to_vec());
                    let content = stale.unwrap_or_else(|| std::fs::read(file).unwrap());
                    self.captures.insert(url.clone(), content);
                }
                self.saves.push(url);
                self.pending = true;
                json!({ "job_id": "job" })
            }
            ("/save/status/", Conduct::Failing) => {
                json!({ "status": "error", "message": format!("{KEY} is over its limit") })
            }
            ("/save/status/", _) if std::mem::take(&mut self.pending) => {
                json!({ "status": "pending" })
            }
            ("/save/status/", _) => json!({ "status": "success", "timestamp": TIMESTAMP }),
            _ => {
                let target =
                    request.uri().to_string().replace(&format!("/web/{TIMESTAMP}id_/"), "");
                let Some(content) = self.captures.get(&target) else { return (404, Vec::new()) };
                let mut zipped = GzEncoder::new(Vec::new(), Default::default());
                zipped.write_all(content).unwrap();
                return (200, zipped.finish().unwrap());
            }
        };
        (200, answer.to_string().into())
    }
}
