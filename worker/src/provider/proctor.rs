//! The operator's end of a proctor, for workers and the coordinator.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use exam_format::text::printable;
use exam_format::{Digest, Model, Reply, limits};
use exam_messages::{CheckReport, FailureKind, ProviderFault, QuestionId};
use exam_plan::BadPlan;
use exam_providers::parse_url;
use exam_rules::Rules;
use tokio::time::Instant;

use super::client::Answered;
use super::failure::CallFailure;
use super::http::{Connections, Cut, Received, multiplexed};
use super::protocol::{Ask, Check, Message, Outcome, Seat, Trial};
use super::route::Route;
use super::secrets::is_loopback;

pub const TOKEN_VARIABLE: &str = "EXAM_PROCTOR_TOKEN";
/// For a message that starts no call. It may have to wait for one in flight.
const TIMEOUT: Duration = Duration::from_mins(5);
const PROBE_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct ProctorClient(Arc<Line>);

struct Line {
    route: Route,
    http1: reqwest::Client,
    http2: reqwest::Client,
    /// A proctor does, but a proxy before it may not.
    speaks_http2: OnceLock<bool>,
}

impl Line {
    async fn http(&self) -> &reqwest::Client {
        let health = |http: &reqwest::Client| {
            Box::pin(http.get(self.route.below("healthz")).timeout(PROBE_TIMEOUT).send())
        };
        // If neither answers, the message itself will say why.
        if self.speaks_http2.get().is_none() {
            if health(&self.http2).await.is_ok() {
                let _ = self.speaks_http2.set(true);
            } else if health(&self.http1).await.is_ok() {
                // The proctor may have come up between the two.
                let _ = self.speaks_http2.set(health(&self.http2).await.is_ok());
            }
        }
        if self.speaks_http2.get() == Some(&true) { &self.http2 } else { &self.http1 }
    }
}

impl ProctorClient {
    /// Takes the token from the environment.
    pub fn new(address: &str) -> Result<Self, BadPlan> {
        let bad = |problem: String| BadPlan(format!("the proctor's address {problem}"));
        let url = parse_url(address).map_err(bad)?;
        if url.scheme() != "https" && !is_loopback(&url) {
            return Err(bad("must start with https://, unless it is on this machine".into()));
        }
        let token = std::env::var(TOKEN_VARIABLE).unwrap_or_default();
        if token.trim().is_empty() {
            return Err(BadPlan(format!(
                "a proctor needs a token: set {TOKEN_VARIABLE} to one that its keeper made with `exam proctor token`"
            )));
        }
        let lacking = |lack: exam_messages::WorkerLack| BadPlan(lack.to_string());
        let http1 = Connections::new(1).to(&url).map_err(lacking)?;
        let http2 = multiplexed(&url).map_err(lacking)?;
        let route = Route::to_proctor(url, token.trim()).map_err(lacking)?;
        Ok(Self(Arc::new(Line { route, http1, http2, speaks_http2: OnceLock::new() })))
    }

    /// Waits out an outage for as long as the patience lasts, and says so to `waiting`.
    pub async fn say<M: Message>(
        &self,
        message: &M,
        patience: Duration,
        waiting: impl Fn(String),
    ) -> Result<M::Answer, ProviderFault> {
        Ok(self.post_patiently(message, patience, waiting).await?.0)
    }

    /// The reply to a question, if the proctor has one or is about to.
    pub(crate) async fn collect(
        &self,
        seat: Seat,
        QuestionId(id): QuestionId,
        request: &str,
        patience: Duration,
    ) -> Result<Option<Answered>, ProviderFault> {
        let (ask, warn) = (Ask { seat, id, prompt: None }, |it| tracing::warn!("{it}"));
        match self.post_patiently(&ask, patience, warn).await? {
            (Outcome::Unanswered { .. }, _) => Ok(None),
            told => answered(told, id, request).map(Some).map_err(|it| self.explain(&it)),
        }
    }

    /// One more wait for an earlier try's reply. It starts no call. `billed` lost calls are known already.
    pub(crate) async fn wait_again(
        &self,
        seat: Seat,
        QuestionId(id): QuestionId,
        request: &str,
        billed: u32,
        timeout: Duration,
    ) -> Result<Answered, CallFailure> {
        match self.ask(&Ask { seat, id, prompt: None }, timeout).await? {
            (Outcome::Unanswered { lost }, _) => Err(CallFailure::uncollected(lost > billed)),
            told => answered(told, id, request),
        }
    }

    async fn ask(&self, ask: &Ask, timeout: Duration) -> Result<(Outcome, Received), CallFailure> {
        let started = Instant::now();
        self.post(ask, timeout).await.map_err(|failure| failure.of_wait(started.elapsed()))
    }

    async fn post_patiently<M: Message>(
        &self,
        message: &M,
        patience: Duration,
        waiting: impl Fn(String),
    ) -> Result<(M::Answer, Received), ProviderFault> {
        let pauses = ExponentialBuilder::new()
            .with_min_delay(Duration::from_millis(250))
            .with_max_delay(Duration::from_secs(15))
            .with_total_delay(Some(patience))
            .without_max_times();
        let tries = (|| self.post(message, TIMEOUT)).retry(pauses).when(|it| it.kind.is_passing());
        let note =
            |failure: &CallFailure, _| waiting(self.explain(failure).advice + ": trying again");
        tries.notify(note).await.map_err(|failure| self.explain(&failure))
    }

    /// Gives the answer, and what follows it.
    async fn post<M: Message>(
        &self,
        message: &M,
        timeout: Duration,
    ) -> Result<(M::Answer, Received), CallFailure> {
        let (route, http) = (&self.0.route, self.0.http().await);
        let body = serde_json::to_string(message).expect("a message is plain data");
        let most = limits::RAW_BYTES + limits::SMALL_FILE_BYTES;
        let sent = route.send(http, route.below(M::ROUTE), Some(body), timeout, most).await;
        let mut received = sent.map_err(CallFailure::of_proctor)?;
        if let Some(Cut::Broken(failure)) = received.cut {
            return Err(failure.of_proctor());
        }
        let end = received.body.find('\n').map_or(0, |at| at + 1);
        let answer = serde_json::from_str(received.body.drain(..end).as_str());
        let foreign =
            "what answers at the proctor's address is no proctor, or one of another release";
        Ok((answer.map_err(|_| CallFailure::new(FailureKind::Barred, foreign))?, received))
    }

    pub(super) fn explain(&self, failure: &CallFailure) -> ProviderFault {
        let secrets = &self.0.route.secrets;
        ProviderFault {
            kind: failure.kind,
            status: failure.status,
            advice: secrets.fit_to_show(failure.advice()).unwrap_or_default(),
            server_text: secrets.fit_to_show(&failure.server_text),
        }
    }
}

fn answered(told: (Outcome, Received), id: u32, request: &str) -> Result<Answered, CallFailure> {
    let unfit =
        "the proctor's receipt is not for this question: its release may differ from this one";
    let unfit = || CallFailure::new(FailureKind::Barred, unfit);
    match told {
        (Outcome::Answered { receipt, reply, usage, allowance }, Received { body, room, .. }) => {
            let reply = reply.unwrap_or(Reply::Body(body));
            let receipt = Some(receipt).filter(|it| it.is_for(id, request, &reply));
            let receipt = Some(receipt.ok_or_else(unfit)?);
            Ok(Answered { receipt, usage, allowance, room, ..Answered::without_usage(reply) })
        }
        (Outcome::Failed(failure), _) => Err(failure.into()),
        (Outcome::Unanswered { .. }, _) => Err(unfit()),
    }
}

/// One model's calls, which the proctor makes.
pub(super) struct ProctoredCalls {
    pub proctor: ProctorClient,
    pub sitting: Option<Digest>,
    /// It ends only the wait. The call goes on, and the next try collects its reply.
    pub timeout: Duration,
}

impl ProctoredCalls {
    /// With no question, this is a trial, whose text stays with the proctor.
    pub async fn ask(
        &self,
        model: &Model,
        question: Option<QuestionId>,
        prompt: &str,
        request: &str,
    ) -> Result<Answered, CallFailure> {
        let sitting = self.sitting.expect("only the check comes before A");
        let seat = Seat { sitting, label: model.label.clone() };
        let Some(QuestionId(id)) = question else {
            let trial = Trial { seat, bytes: prompt.len() };
            let (usage, allowance) = self.proctor.post(&trial, self.timeout).await?.0?;
            let unread = Answered::without_usage(Reply::Body(String::new()));
            return Ok(Answered { usage, allowance, ..unread });
        };
        let ask = Ask { seat, id, prompt: Some(prompt.into()) };
        answered(self.proctor.ask(&ask, self.timeout).await?, id, request)
    }

    pub async fn check(
        &self,
        rules: &Rules,
        model: &Model,
        may_lower_limit: bool,
        patience: Duration,
    ) -> Result<(CheckReport, Option<CallFailure>), ProviderFault> {
        let (marking, model) = (rules.name().into(), model.clone());
        let check = Check { marking, model, may_lower_limit, patience };
        match self.proctor.post(&check, self.timeout).await {
            Ok((Ok((report, outage)), _)) => Ok((report, outage.map(Into::into))),
            Ok((Err(fault), _)) => Err(ProviderFault { advice: printable(&fault.advice), ..fault }),
            Err(failure) if failure.kind.is_passing() => {
                let warning = Some(self.proctor.explain(&failure).advice);
                Ok((CheckReport { warning, met_outage: true, ..Default::default() }, Some(failure)))
            }
            Err(failure) => Err(self.proctor.explain(&failure)),
        }
    }
}
