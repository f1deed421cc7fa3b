//! Tries a model with its real settings before anything is bound, on a prompt that costs next to nothing.

use std::time::Duration;

use exam_format::text::{excerpt, nearest, printable};
use exam_format::{Api, Model};
use exam_messages::FailureKind::*;
use exam_messages::{Bill, CheckReport, ProviderFault, StopCause, TRIAL_PROMPT};
use exam_providers::{LookUp, model_path};
use serde_json::Value;
use tokio::time::Instant;
use url::Url;

use super::ceiling;
use super::client::{Answered, ModelClient, Server};
use super::failure::{CallFailure, NOT_A_REPLY};

/// A call can do without them.
const LOOK_UP_TIMEOUT: Duration = Duration::from_secs(5);
/// A call gets the patience, or this if that is shorter.
const TRIAL_TIMEOUT: Duration = Duration::from_secs(15);
/// A service may name a ceiling on the reply first, and then one on the context.
const MOST_CALLS: u32 = 3;
const LIST_BYTES: usize = 16 << 20;

/// What the free look-ups say. They can be wrong either way, so only a call passes or stops a model.
#[derive(Default)]
struct LookedUp {
    description: Value,
    /// The server's ids, if the model's is not among them.
    others: Vec<String>,
}

/// With the outage that kept the model from answering, if there was one.
type Checked = (CheckReport, Option<CallFailure>);

impl ModelClient {
    pub async fn check(
        &self,
        may_lower_limit: bool,
        patience: Duration,
    ) -> Result<Checked, ProviderFault> {
        if let Some(calls) = &self.proctored {
            return calls.check(self.rules, &self.model, may_lower_limit, patience).await;
        }
        match &self.server {
            Some(server) => server.check(may_lower_limit, patience).await,
            None => Ok(Checked::default()),
        }
    }
}

impl Server {
    async fn check(
        &self,
        may_lower_limit: bool,
        patience: Duration,
    ) -> Result<Checked, ProviderFault> {
        let LookedUp { description, others } = self.look_up().await;
        let mut model = self.model.clone();
        let mut ceiling = ceiling::of_description(model.api, &description);
        if !may_lower_limit {
            self.refuse_limit_above(ceiling.output)?;
        }
        let (mut calls, mut bills) = (0, Vec::new());
        let result = loop {
            let lower = ceiling.lowers(&model.settings, 0).filter(|_| may_lower_limit);
            model.settings.max_tokens = lower.or(model.settings.max_tokens);
            let (request, started) =
                (self.rules.request_body(&model, TRIAL_PROMPT), Instant::now());
            let result = self.ask(request, self.timeout.min(patience.max(TRIAL_TIMEOUT))).await;
            calls += 1;
            bills.extend(match &result {
                Ok(answered) => Some(Bill::Trial(answered.metered())),
                Err(failure) => failure.bill(started.elapsed(), Bill::Trial),
            });
            let (Err(failure), Some(asked)) = (&result, model.settings.max_tokens) else {
                break result;
            };
            ceiling = ceiling::after_failure(ceiling, failure, asked);
            let can_lower = may_lower_limit && ceiling.lowers(&model.settings, 0).is_some();
            if !can_lower || calls == MOST_CALLS {
                break result;
            }
        };
        let trial = result.as_ref().ok();
        trial.map(|trial| self.refuse_unheeded_switch(trial)).transpose()?;
        let is_ollama = trial.is_some() && self.is_ollama(&description, trial);
        let outage = result.as_ref().err().cloned();
        let mut warning = self.judge(result, &others)?;
        if is_ollama {
            (ceiling.context, ceiling.overflows_silently) = (self.ollama_context().await, true);
            let unknown = "Ollama has not told its context, and drops what does not fit there: \
                           make sure that OLLAMA_CONTEXT_LENGTH holds a prompt and max_tokens";
            let unknown = ceiling.context.is_none().then(|| unknown.to_owned());
            warning = warning.into_iter().chain(unknown).reduce(|first, next| first + "\n" + &next);
        }
        Ok((CheckReport { warning, met_outage: outage.is_some(), ceiling, bills }, outage))
    }

    async fn look_up(&self) -> LookedUp {
        match exam_providers::named(&self.model.provider).look_up {
            LookUp::Call => return LookedUp::default(),
            LookUp::Model => match self.get(self.route.below(&model_path(&self.model))).await {
                Ok(description) if id_in(&description).is_some() => {
                    return LookedUp { description, others: Vec::new() };
                }
                Err(failure) if failure.kind.is_passing() => return LookedUp::default(),
                _ => {}
            },
            LookUp::List => {}
        }
        let listed = self.list().await.unwrap_or_default();
        let is_it = |it: &&Value| id_in(it).is_some_and(|id| is_same(id, &self.model.id));
        match listed.iter().find(is_it) {
            Some(description) => LookedUp { description: description.clone(), others: Vec::new() },
            None => {
                let others = listed.iter().filter_map(id_in).map(String::from).collect();
                LookedUp { description: Value::Null, others }
            }
        }
    }

    pub(super) async fn get(&self, url: Url) -> Result<Value, CallFailure> {
        let timeout = self.timeout.min(LOOK_UP_TIMEOUT);
        let received = self.route.send(&self.http, url, None, timeout, LIST_BYTES).await?;
        Ok(serde_json::from_str(&self.route.secrets.hide(received.body)).unwrap_or_default())
    }

    async fn list(&self) -> Result<Vec<Value>, CallFailure> {
        let mut url = self.route.below("models");
        let page_size = match self.model.api {
            Api::Anthropic => Some("limit"),
            Api::Google => Some("pageSize"),
            _ => None,
        };
        if let Some(name) = page_size {
            url.query_pairs_mut().append_pair(name, "1000");
        }
        let mut list = self.get(url).await?;
        let take = |place| list.pointer_mut(place)?.as_array_mut().map(std::mem::take);
        Ok(["/data", "/models", ""].into_iter().find_map(take).unwrap_or_default())
    }

    /// A vendor may lower such a limit without a word. A gateway's figure can be that of just one host.
    fn refuse_limit_above(&self, most: Option<u32>) -> Result<(), ProviderFault> {
        let Model { api, id, settings, .. } = &self.model;
        match most.zip(settings.max_tokens) {
            Some((most, asked)) if asked > most && matches!(api, Api::Anthropic | Api::Google) => {
                Err(ProviderFault {
                    kind: Setting(exam_messages::Setting::MaxTokens),
                    status: None,
                    advice: format!(
                        "{id} writes at most {most} tokens, and max_tokens is {asked}: lower it with --max-tokens"
                    ),
                    server_text: None,
                })
            }
            _ => Ok(()),
        }
    }

    /// Gives a warning, or the fault that stops the model. An outage says nothing of the model.
    fn judge(
        &self,
        result: Result<Answered, CallFailure>,
        others: &[String],
    ) -> Result<Option<String>, ProviderFault> {
        let Model { provider, id, .. } = &self.model;
        let suggestion = (!others.is_empty()).then(|| suggestion(&self.model, others));
        let failure = match result.and_then(Answered::of_trial) {
            Err(failure) => failure,
            Ok(Answered { note: Some(note), .. }) => {
                return Ok(Some(format!("of its reply to a trivial prompt: {note}")));
            }
            Ok(_) => {
                let warn = |it| format!("the server takes the id {id}, but does not list it: {it}");
                return Ok(suggestion.map(warn));
            }
        };
        let mut fault = self.explain(&failure);
        match (failure.kind, suggestion) {
            (NoModel | NoRoute | Rejected, Some(suggestion)) => {
                fault.advice = format!("{provider} has no model {id} ({failure}): {suggestion}");
            }
            _ if failure.code == Some(NOT_A_REPLY) => {
                fault.advice += ": check the address and `api`"
            }
            (kind, _) if kind.is_passing() => {
                fault.advice += ", so the key, the id and the settings are unchecked";
                return Ok(Some(StopCause::from(fault).for_terminal()));
            }
            _ => {}
        }
        Err(fault)
    }
}

pub(super) fn id_in(description: &Value) -> Option<&str> {
    let id = description["id"].as_str().or(description["name"].as_str())?;
    Some(id.trim_start_matches("models/"))
}

/// Ollama leaves out the tag `latest`, and OpenRouter's ways of routing are not listed.
pub(super) fn is_same(listed: &str, id: &str) -> bool {
    let id = id.trim_start_matches("models/");
    let routed = [":nitro", ":floor"].iter().find_map(|way| id.strip_suffix(way));
    listed == id || listed.strip_suffix(":latest") == Some(id) || routed == Some(listed)
}

fn suggestion(Model { provider, id, .. }: &Model, listed: &[String]) -> String {
    const ID_BYTES: usize = 256;
    if listed.contains(&format!("{provider}/{id}")) {
        return format!(
            "the server lists {provider}/{id}, whose first part was taken for the provider. \
             Put a provider before it, as in vllm/{provider}/{id}"
        );
    }
    let listed = listed.iter().filter(|listed| listed.len() <= ID_BYTES);
    match nearest(id, listed.map(String::as_str)) {
        Some(meant) => format!("did you mean {}?", printable(&excerpt(meant, 100))),
        None => "check the id".into(),
    }
}
