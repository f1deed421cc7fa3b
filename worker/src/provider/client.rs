//! One call to one model, from a request body to a final reply or a failure.

use std::time::Duration;

use exam_format::{Model, Receipt, Reply, Usage, limits};
use exam_messages::{AtProctor, FailureKind, ProviderFault, QuestionId, WorkerLack};
use exam_rules::{End, Reading, ReplyFault, Rules};
use serde_json::json;
use tokio::sync::SemaphorePermit;

use super::continuation;
use super::endpoints::Endpoints;
use super::failure::{CallFailure, Charge, is_account_notice};
use super::hints::Allowance;
use super::http::{Connections, Cut, Received};
use super::proctor::ProctoredCalls;
use super::route::Route;

/// A provider that pauses one reply more often than this is not getting anywhere.
const MOST_EXCHANGES: u32 = 64;

pub struct ModelClient {
    pub(super) rules: &'static Rules,
    pub(super) model: Model,
    /// A control has neither.
    pub(super) server: Option<Server>,
    pub(super) proctored: Option<ProctoredCalls>,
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
    /// What the rules find odd about it.
    pub note: Option<String>,
    /// A refusal, or a notice that speaks of an account. A service may send either to every prompt.
    pub is_suspect: bool,
    /// Held until a long reply is stored.
    pub room: Option<SemaphorePermit<'static>>,
    pub receipt: Option<Receipt>,
}

impl Answered {
    pub fn without_usage(reply: Reply) -> Self {
        let (usage, allowance, note, is_suspect, room, receipt) = Default::default();
        Self { reply, usage, allowance, note, is_suspect, room, receipt }
    }

    /// No model has a reason to turn the trivial prompt away.
    pub fn of_trial(self) -> Result<Self, CallFailure> {
        let (Reply::Body(body), true) = (&self.reply, self.is_suspect) else { return Ok(self) };
        let failure = CallFailure::new(FailureKind::Declined, "it refuses even a trivial prompt");
        let charge = self.metered().map_or(Charge::Unknown, Charge::Known);
        Err(failure.charged(charge).quoting(body))
    }

    /// Its usage, if it says how much it wrote.
    pub fn metered(&self) -> Option<Usage> {
        Some(self.usage).filter(|usage| usage.output > 0)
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
        Ok(Self { rules, model: model.clone(), server, proctored: None })
    }

    /// It needs no key or address of the provider's.
    pub(crate) fn through_proctor(
        rules: &'static Rules,
        model: &Model,
        timeout: Duration,
        endpoints: &Endpoints,
        AtProctor { sitting }: AtProctor,
    ) -> Result<Self, WorkerLack> {
        let proctor = endpoints.proctor.clone().ok_or(WorkerLack::Proctor)?;
        let proctored = Some(ProctoredCalls { proctor, sitting, timeout });
        Ok(Self { rules, model: model.clone(), server: None, proctored })
    }

    pub fn request_body(&self, prompt: &str) -> String {
        self.rules.request_body(&self.model, prompt)
    }

    /// `request` is the body for `prompt`. Only a proctor needs to know which `question` that is.
    pub async fn ask(
        &self,
        question: Option<QuestionId>,
        prompt: &str,
        request: String,
    ) -> Result<Answered, CallFailure> {
        if let Some(calls) = &self.proctored {
            return Box::pin(calls.ask(&self.model, question, prompt, &request)).await;
        }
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

    pub fn explain(&self, failure: &CallFailure) -> ProviderFault {
        match &self.proctored {
            Some(calls) => calls.proctor.explain(failure),
            None => self.server.as_ref().expect("a control never fails").explain(failure),
        }
    }
}

impl Server {
    /// The failure with what to do about it.
    pub fn explain(&self, failure: &CallFailure) -> ProviderFault {
        ProviderFault {
            kind: failure.kind,
            status: failure.status,
            advice: self.route.explain(&self.model, failure),
            server_text: self.route.secrets.fit_to_show(&failure.server_text),
        }
    }

    pub async fn ask(&self, request: String, timeout: Duration) -> Result<Answered, CallFailure> {
        let secrets = &self.route.secrets;
        let (mut sent, mut earlier, mut exchanges) = (request.clone(), None::<String>, 0);
        loop {
            let room_left =
                limits::RAW_BYTES.saturating_sub(earlier.as_ref().map_or(0, String::len));
            let url = self.route.ask.clone();
            let received = self.route.send(&self.http, url, Some(sent), timeout, room_left).await;
            let Received { status, headers, body, cut, room } = match received {
                Err(failure) if earlier.is_some() => return Err(failure.charged(Charge::Unknown)),
                received => received?,
            };
            let broken = match cut {
                Some(Cut::TooLong) => return Ok(Answered::without_usage(Reply::TooLong)),
                Some(Cut::Broken(failure)) => Some(failure),
                None => None,
            };
            let mut body = secrets.hide_keys(body);
            if let Some(earlier) = &earlier {
                body = continuation::join(earlier, &body);
            }
            let Reading { end, text, usage, note, reported_version, .. } =
                self.rules.read_reply(&self.model, &body);
            exchanges += 1;
            let is_suspect = end == End::Refused || is_account_notice(&text);
            let reply = match end {
                End::Failed(ReplyFault::Paused(token))
                    if broken.is_none() && exchanges < MOST_EXCHANGES =>
                {
                    (sent, earlier) = (continuation::request(&request, &token), Some(body));
                    continue;
                }
                End::Failed(fault) => {
                    // A stream that stops early has not said all that it used.
                    let is_whole = matches!(fault, ReplyFault::Halted(_) | ReplyFault::Paused(_))
                        || body.trim_start().starts_with('{');
                    let has_begun = broken.is_some() || !text.is_empty() || usage.output > 0;
                    let is_foreign = !has_begun
                        && reported_version.is_none()
                        && body.trim_start().starts_with(['<', '{']);
                    let failure = match fault {
                        ReplyFault::Incomplete if is_foreign => {
                            CallFailure::not_a_reply(status, &body)
                        }
                        ReplyFault::Error(error) => CallFailure::of_reply(status, &headers, &error),
                        fault => broken.unwrap_or_else(|| self.failure_of(&fault)),
                    };
                    return Err(match usage.output {
                        1.. if is_whole => failure.charged(Charge::Known(usage)),
                        _ if has_begun => failure.charged(Charge::Unknown),
                        _ => failure,
                    });
                }
                // Split over a stream's events, or escaped, a key cannot be cut out of the body.
                _ if secrets.has_key(&text) => {
                    Reply::Declined { code: Some("reply_holds_key".into()), status }
                }
                // A reply that is whole is kept, even if the connection broke after it.
                _ => Reply::Body(secrets.hide_address(body, &request, &text)),
            };
            return Ok(Answered {
                reply,
                usage,
                allowance: Allowance::of(&headers),
                note,
                is_suspect,
                room,
                receipt: None,
            });
        }
    }

    fn failure_of(&self, fault: &ReplyFault) -> CallFailure {
        let kind = match fault {
            ReplyFault::Halted(reason) if reason == "PUP_LIMITED_DISABLED" => {
                FailureKind::Restricted
            }
            _ => FailureKind::Passing,
        };
        // The stop reason in it is the server's own word.
        let what = self.route.secrets.fit_to_show(&fault.to_string());
        CallFailure::new(kind, what.unwrap_or_default())
    }
}
