//! Tries a model's key and id before anything is bound, for nothing where the API allows.

use std::time::Duration;

use exam_format::text::{excerpt, printable};
use exam_format::{Api, Model, Settings};
use serde_json::Value;
use url::Url;

use super::client::{Client, Server, TRIAL_PROMPT};
use super::failure::{Failure, Kind};
use super::route::model_path;

/// The check is only a courtesy, so an outage must not hold up the start for long.
const LOOK_UP_TIMEOUT: Duration = Duration::from_secs(5);
const TRIAL_TIMEOUT: Duration = Duration::from_secs(15);
/// The least that every API takes.
const TRIAL_TOKENS: u32 = 16;
const LIST_BYTES: usize = 16 << 20;

/// A warning if the check could not tell, or the cause that stops the model.
type Checked = Result<Option<String>, String>;

impl Client {
    pub async fn check(&self) -> Checked {
        match &self.server {
            Some(server) => Check { model: &self.model, server, timeout: self.timeout }.run().await,
            None => Ok(None),
        }
    }
}

struct Check<'a> {
    model: &'a Model,
    server: &'a Server,
    timeout: Duration,
}

impl Check<'_> {
    async fn run(&self) -> Checked {
        let route = &self.server.route;
        let first = match self.model.provider.as_str() {
            // Azure lists base models, and not the deployments that a request names.
            "azure" => return self.try_a_call(None).await,
            // OpenRouter shows its models to anyone.
            "openrouter" => "key".into(),
            _ => model_path(self.model),
        };
        let doubted = match self.get(route.below(&first)).await {
            Ok(_) if first == "key" => false,
            Ok(found) if found["id"].is_string() || found["name"].is_string() => {
                return self.fits(&found);
            }
            Ok(_) => false,
            Err(failure) => match failure.kind {
                // A key may be allowed to call a model and not to look it up.
                Kind::Forbidden => return self.try_a_call(None).await,
                Kind::NoModel => true,
                Kind::NoRoute | Kind::Rejected | Kind::Setting(_) | Kind::Redirect => false,
                _ => return self.judge(&failure),
            },
        };
        match self.list().await {
            Ok(ids) if ids.iter().any(|listed| is_same(listed, &self.model.id)) => Ok(None),
            Ok(ids) if !ids.is_empty() => self.try_a_call(Some(&ids)).await,
            _ if doubted => self.try_a_call(None).await,
            Err(failure) if failure.kind == Kind::BadKey || failure.kind.is_passing() => {
                self.judge(&failure)
            }
            _ => Ok(Some(
                "the server lists no models, so the key and the model id are unchecked".into(),
            )),
        }
    }

    async fn get(&self, url: Url) -> Result<Value, Failure> {
        let exchange = self.server.exchange(self.timeout.min(LOOK_UP_TIMEOUT), LIST_BYTES);
        let received = exchange.send(url, None).await?;
        if !(200..300).contains(&received.status) {
            return Err(Failure::of_reply(received.status, &received.headers, &received.body));
        }
        Ok(serde_json::from_str(&self.server.route.secrets.hide(received.body)).unwrap_or_default())
    }

    async fn list(&self) -> Result<Vec<String>, Failure> {
        let mut url = self.server.route.below("models");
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

    fn fits(&self, description: &Value) -> Checked {
        let ceiling =
            description["max_tokens"].as_u64().filter(|_| self.model.api == Api::Anthropic);
        match ceiling.zip(self.model.settings.max_tokens) {
            Some((ceiling @ 1.., asked)) if u64::from(asked) > ceiling => Err(format!(
                "{} writes at most {ceiling} tokens, and max_tokens is {asked}: lower it with --max-tokens",
                self.model.id
            )),
            _ => Ok(None),
        }
    }

    /// A list can lack an alias, and llama.cpp takes any name, so only a call can condemn an id.
    async fn try_a_call(&self, listed: Option<&[String]>) -> Checked {
        let stream = self.model.settings.stream;
        let settings = Settings { max_tokens: Some(TRIAL_TOKENS), stream, ..Settings::default() };
        let brief = Model { settings, ..self.model.clone() };
        let request = exam_wire::request_body(&brief, TRIAL_PROMPT);
        let result = self.server.ask(&brief, request, self.timeout.min(TRIAL_TIMEOUT)).await;
        let Model { provider, id, .. } = self.model;
        let unlisted = listed.map(|listed| suggestion(id, listed));
        match (result.map(drop), unlisted) {
            (Err(failure), Some(suggestion))
                if matches!(failure.kind, Kind::NoModel | Kind::NoRoute | Kind::Rejected) =>
            {
                Err(format!("{provider} has no model {id} ({failure}): {suggestion}"))
            }
            // A reasoning model can object to so low a limit, but then the key and the id were good.
            (Ok(()) | Err(Failure { kind: Kind::Setting(_) | Kind::Rejected, .. }), unlisted) => {
                Ok(unlisted
                    .map(|it| format!("the server takes the id {id}, but does not list it: {it}")))
            }
            (Err(failure), _) => self.judge(&failure),
        }
    }

    fn judge(&self, failure: &Failure) -> Checked {
        let cause = self.server.route.explain(self.model, failure);
        if failure.kind.is_passing() || matches!(failure.kind, Kind::Declined | Kind::TooLarge) {
            return Ok(Some(format!("{cause}, so the key and the model id are unchecked")));
        }
        Err(cause)
    }
}

/// Ollama leaves out the tag `latest`, and OpenRouter's ways of routing are not listed.
fn is_same(listed: &str, id: &str) -> bool {
    let id = id.trim_start_matches("models/");
    let routed = [":nitro", ":floor"].iter().find_map(|way| id.strip_suffix(way));
    listed == id || listed.strip_suffix(":latest") == Some(id) || routed == Some(listed)
}

fn suggestion(id: &str, listed: &[String]) -> String {
    const ID_BYTES: usize = 256;
    let listed = listed.iter().filter(|listed| listed.len() <= ID_BYTES);
    let likeness =
        |listed: &String| strsim::jaro_winkler(&id.to_lowercase(), &listed.to_lowercase());
    match listed.map(|listed| (likeness(listed), listed)).max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((_, nearest)) => format!("did you mean {}?", printable(&excerpt(nearest, 100))),
        None => "check the id".into(),
    }
}
