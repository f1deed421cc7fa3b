//! One call to one model, from a request body to a final reply or a failure.

use std::time::Duration;

use exam_format::{Model, Reply, Usage, limits};
use exam_messages::{FailureKind, ProviderFault, WorkerLack};
use exam_rules::{End, ReplyFault, Rules};
use serde_json::json;
use tokio::sync::SemaphorePermit;

use super::endpoints::Endpoints;
use super::failure::CallFailure;
use super::hints::Allowance;
use super::http::{Connections, Cut, Received};
use super::route::Route;

/// Asked to learn whether the model works at all. Its reply is never stored.
pub const TRIAL_PROMPT: &str = "Reply with the word OK.";

pub struct ModelClient {
    rules: &'static Rules,
    model: Model,
    /// A control has none.
    pub(super) server: Option<Server>,
}

pub(super) struct Server {
    pub rules: &'static Rules,
    pub model: Model,
    pub timeout: Duration,
    pub route: Route,
    pub http: reqwest::Client,
}

pub struct Answered {
    pub reply: Reply,
    pub usage: Usage,
    pub allowance: Allowance,
    /// Held until a long reply is stored.
    pub room: Option<SemaphorePermit<'static>>,
}

impl Answered {
    pub fn without_usage(reply: Reply) -> Self {
        Self { reply, usage: Usage::default(), allowance: Allowance::default(), room: None }
    }
}

impl ModelClient {
    pub fn new(
        rules: &'static Rules,
        model: &Model,
        timeout: Duration,
        endpoints: &Endpoints,
        connections: &Connections,
    ) -> Result<Self, WorkerLack> {
        model.validate().and_then(|()| rules.validate(model)).map_err(WorkerLack::ValidModel)?;
        let mut server = None;
        if !model.is_control() {
            let route = endpoints.route(model)?;
            server = Some(Server {
                rules,
                model: model.clone(),
                timeout,
                http: connections.to(&route.ask)?,
                route,
            });
        }
        Ok(Self { rules, model: model.clone(), server })
    }

    pub fn request_body(&self, prompt: &str) -> String {
        self.rules.request_body(&self.model, prompt)
    }

    /// `request` is the body for `prompt`.
    pub async fn ask(&self, prompt: &str, request: String) -> Result<Answered, CallFailure> {
        match &self.server {
            Some(server) => server.ask(request, server.timeout).await,
            None => Ok(Answered::without_usage(Reply::Body(self.ask_control(prompt).await))),
        }
    }

    async fn ask_control(&self, prompt: &str) -> String {
        let answer =
            if self.model.id == "solver" { exam_control::solve } else { exam_control::guess };
        let prompt = prompt.to_owned();
        let text =
            crate::runtime::joined(tokio::task::spawn_blocking(move || answer(&prompt)).await);
        let message = json!({ "role": "assistant", "content": text });
        let choice = json!({ "index": 0, "message": message, "finish_reason": "stop" });
        json!({ "object": "chat.completion", "choices": [choice] }).to_string()
    }

    /// The failure with what to do about it.
    pub fn explain(&self, failure: &CallFailure) -> ProviderFault {
        failure.advise(match &self.server {
            Some(server) => server.route.explain(&self.model, failure),
            None => failure.to_string(),
        })
    }
}

impl Server {
    pub async fn ask(&self, request: String, timeout: Duration) -> Result<Answered, CallFailure> {
        let sent = self.route.send(
            &self.http,
            self.route.ask.clone(),
            Some(request),
            timeout,
            limits::RAW_BYTES,
        );
        let Received { status, headers, body, cut, room } = sent.await?;
        let broken = match cut {
            Some(Cut::TooLong) => return Ok(Answered::without_usage(Reply::TooLong)),
            Some(Cut::Broken(failure)) => Some(failure),
            None => None,
        };
        let body = self.route.secrets.hide(body);
        let reading = self.rules.read_reply(&self.model, &body);
        let reply = match reading.end {
            End::Failed(ReplyFault::Error(error)) => {
                return Err(CallFailure::of_reply(status, &headers, &error));
            }
            End::Failed(ReplyFault::Halted(reason)) if reason == "PUP_LIMITED_DISABLED" => {
                return Err(CallFailure::new(FailureKind::Restricted, reason));
            }
            End::Failed(fault) => {
                return Err(broken
                    .unwrap_or_else(|| CallFailure::new(FailureKind::Passing, fault.to_string())));
            }
            // Split over a stream's events, or escaped, a key cannot be cut out of the body.
            _ if self.route.secrets.has_key(&reading.text) => {
                Reply::Declined { code: Some("reply_holds_key".into()), status }
            }
            // A reply that is whole is kept, even if the connection broke after it.
            _ => Reply::Body(body),
        };
        Ok(Answered { reply, usage: reading.usage, allowance: Allowance::of(&headers), room })
    }
}
