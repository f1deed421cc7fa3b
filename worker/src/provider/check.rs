//! Tries a model's key, id and settings before anything is bound, for nothing where the API allows.

use std::time::Duration;

use exam_format::text::{excerpt, nearest, printable};
use exam_format::{Api, Model, Settings};
use exam_messages::FailureKind::*;
use exam_messages::ProviderFault;
use exam_providers::{LookUp, model_path};
use serde_json::Value;
use url::Url;

use super::client::{ModelClient, Server, TRIAL_PROMPT};
use super::failure::CallFailure;

/// The check is only a courtesy, so an outage must not hold up the start for long.
const LOOK_UP_TIMEOUT: Duration = Duration::from_secs(5);
const TRIAL_TIMEOUT: Duration = Duration::from_secs(15);
/// The least that every API takes.
const TRIAL_TOKENS: u32 = 16;
const LIST_BYTES: usize = 16 << 20;

/// A warning if the check could not tell, or the cause that stops the model.
type CheckResult = Result<Option<String>, ProviderFault>;

impl ModelClient {
    pub async fn check(&self) -> CheckResult {
        let Some(server) = &self.server else { return Ok(None) };
        Ok(server.key_and_id().await?.or(server.settings().await?))
    }
}

impl Server {
    async fn key_and_id(&self) -> CheckResult {
        let look_up = exam_providers::named(&self.model.provider).look_up;
        let first = match look_up {
            LookUp::Model => model_path(&self.model),
            LookUp::KeyAt(path) => path.into(),
            LookUp::Call => return self.try_a_call(None).await,
        };
        let doubted = match self.get(self.route.below(&first)).await {
            Ok(_) if look_up != LookUp::Model => false,
            Ok(found) if found["id"].is_string() || found["name"].is_string() => {
                return self.fits(&found);
            }
            Ok(_) => false,
            Err(failure) => match failure.kind {
                // A key may be allowed to call a model and not to look it up.
                Forbidden => return self.try_a_call(None).await,
                NoModel => true,
                NoRoute | Rejected | Setting(_) | Redirect => false,
                _ => return self.judge(&failure),
            },
        };
        match self.list().await {
            Ok(ids) if ids.iter().any(|listed| is_same(listed, &self.model.id)) => Ok(None),
            Ok(ids) if !ids.is_empty() => self.try_a_call(Some(&ids)).await,
            _ if doubted => self.try_a_call(None).await,
            Err(failure) if failure.kind == BadKey || failure.kind.is_passing() => {
                self.judge(&failure)
            }
            _ => Ok(Some(
                "the server lists no models, so the key and the model id are unchecked".into(),
            )),
        }
    }

    async fn get(&self, url: Url) -> Result<Value, CallFailure> {
        let timeout = self.timeout.min(LOOK_UP_TIMEOUT);
        let received = self.route.send(&self.http, url, None, timeout, LIST_BYTES).await?;
        Ok(serde_json::from_str(&self.route.secrets.hide(received.body)).unwrap_or_default())
    }

    async fn list(&self) -> Result<Vec<String>, CallFailure> {
        let mut url = self.route.below("models");
        let page_size = match self.model.api {
            Api::Anthropic => Some("limit"),
            Api::Google => Some("pageSize"),
            _ => None,
        };
        if let Some(name) = page_size {
            url.query_pairs_mut().append_pair(name, "1000");
        }
        let list = self.get(url).await?;
        let models = list["data"].as_array().or(list["models"].as_array()).into_iter().flatten();
        let ids = models.filter_map(|model| model["id"].as_str().or(model["name"].as_str()));
        Ok(ids.map(|id| id.trim_start_matches("models/").to_owned()).collect())
    }

    fn fits(&self, description: &Value) -> CheckResult {
        let most = description["max_tokens"].as_u64().filter(|_| self.model.api == Api::Anthropic);
        match most.zip(self.model.settings.max_tokens) {
            Some((most @ 1.., asked)) if u64::from(asked) > most => Err(ProviderFault {
                kind: Setting(exam_messages::Setting::MaxTokens),
                status: None,
                advice: format!(
                    "{} writes at most {most} tokens, and max_tokens is {asked}: lower it with --max-tokens",
                    self.model.id
                ),
            }),
            _ => Ok(None),
        }
    }

    /// A list can lack an alias, and llama.cpp takes any name, so only a call can condemn an id.
    async fn try_a_call(&self, listed: Option<&[String]>) -> CheckResult {
        let result = self.call(Settings { max_tokens: Some(TRIAL_TOKENS), ..self.plain() }).await;
        let Model { provider, id, .. } = &self.model;
        match (result, listed.map(|listed| suggestion(&self.model, listed))) {
            (Err(failure), Some(suggestion))
                if matches!(failure.kind, NoModel | NoRoute | Rejected) =>
            {
                Err(failure
                    .advise(format!("{provider} has no model {id} ({failure}): {suggestion}")))
            }
            // A reasoning model can object to so low a limit, but then the key and the id were good.
            (Ok(()) | Err(CallFailure { kind: Setting(_) | Rejected, .. }), unlisted) => {
                Ok(unlisted
                    .map(|it| format!("the server takes the id {id}, but does not list it: {it}")))
            }
            (Err(failure), _) => self.judge(&failure),
        }
    }

    /// No look-up tells whether a model takes a temperature or a way of reasoning, and after A it is
    /// too late to change them.
    async fn settings(&self) -> CheckResult {
        let chosen = &self.model.settings;
        if *chosen == self.plain() {
            return Ok(None);
        }
        let is_objection = |failure: &CallFailure| matches!(failure.kind, Setting(_) | Rejected);
        let mut result =
            self.call(Settings { max_tokens: Some(TRIAL_TOKENS), ..chosen.clone() }).await;
        // The objection may be to so low a limit, so only the very settings can be condemned.
        if result.as_ref().is_err_and(is_objection) {
            result = self.call(chosen.clone()).await;
        }
        match result {
            Ok(()) => Ok(None),
            Err(failure) => self.doubt(&failure, "the settings"),
        }
    }

    /// The model's settings without those that tune its sampling, reasoning or routing.
    fn plain(&self) -> Settings {
        let Settings { max_tokens, stream, .. } = self.model.settings;
        Settings { max_tokens, stream, ..Settings::default() }
    }

    async fn call(&self, settings: Settings) -> Result<(), CallFailure> {
        let model = Model { settings, ..self.model.clone() };
        let request = self.rules.request_body(&model, TRIAL_PROMPT);
        self.ask(request, self.timeout.min(TRIAL_TIMEOUT)).await.map(drop)
    }

    fn judge(&self, failure: &CallFailure) -> CheckResult {
        self.doubt(failure, "the key and the model id")
    }

    /// A failure that says nothing of what was being checked only warns.
    fn doubt(&self, failure: &CallFailure, checked: &str) -> CheckResult {
        let cause = self.route.explain(&self.model, failure);
        match failure.kind {
            Unreachable => Ok(Some(format!(
                "{cause}, so {checked} are unchecked. The run will wait for it: if the address is \
                 wrong, press Ctrl-C"
            ))),
            Passing | Throttled | Declined | TooLarge => {
                Ok(Some(format!("{cause}, so {checked} are unchecked")))
            }
            _ => Err(failure.advise(cause)),
        }
    }
}

/// Ollama leaves out the tag `latest`, and OpenRouter's ways of routing are not listed.
fn is_same(listed: &str, id: &str) -> bool {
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
