//! The addresses and headers for one model, and what to tell the operator when they fail.

use std::sync::Arc;

use exam_format::{Api, Model};
use exam_messages::FailureKind::*;
use exam_messages::WorkerLack;
use exam_providers::{Provider, Variables, below};
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use url::Url;

use super::failure::CallFailure;
use super::secrets::Secrets;
use super::token::Token;

/// The version under which Anthropic still takes sampling settings, and that other servers know.
const ANTHROPIC_VERSION: &str = "2023-06-01";

/// What the worker's settings give for a provider.
pub struct Access {
    pub provider: &'static Provider,
    pub url: Url,
    /// Names the address without showing it.
    pub url_source: String,
    pub key: Option<ApiKey>,
    /// Where a key would be looked for.
    pub key_variable: Option<String>,
    pub token: Option<Arc<Token>>,
    /// A later one replaces an earlier one of the same name.
    pub headers: Vec<Header>,
}

pub struct Header {
    pub name: String,
    pub value: String,
    pub variable: String,
}

impl Header {
    pub fn is_credential(&self) -> bool {
        let names = ["authorization", "x-api-key", "x-goog-api-key", "api-key"];
        names.iter().any(|name| name.eq_ignore_ascii_case(&self.name))
    }
}

pub struct ApiKey {
    pub value: String,
    pub variable: String,
    pub is_token: bool,
}

/// Not `Debug`: it holds the key.
pub struct Route {
    base: Url,
    pub ask: Url,
    pub headers: HeaderMap,
    pub secrets: Secrets,
    access: Access,
}

impl Route {
    pub fn new(model: &Model, access: Access, variables: Variables) -> Result<Self, WorkerLack> {
        let base =
            access.provider.base_url(model.api, &access.url, variables).map_err(|variable| {
                WorkerLack::Address { provider: model.provider.clone(), variable: variable.into() }
            })?;
        let ask = (access.provider.ask_url)(model, &base, variables);
        // A server may echo a credential without the scheme before it.
        let values = access.headers.iter().map(|header| match header.value.split_once(' ') {
            Some(("Bearer" | "Basic", credential)) => credential.to_owned(),
            _ => header.value.clone(),
        });
        let values: Vec<_> = values.chain(access.key.iter().map(|key| key.value.clone())).collect();
        let secrets = Secrets::of(&access.url, values.iter()).with_token(access.token.clone());
        Ok(Self { base, ask, headers: headers(model.api, &access)?, secrets, access })
    }

    pub fn to_proctor(url: Url, token: &str) -> Result<Self, WorkerLack> {
        let (value, variable) = (token.to_owned(), super::proctor::TOKEN_VARIABLE.into());
        let secrets = Secrets::of(&url, [&value].into_iter());
        let access = Access {
            provider: &Provider::USUAL,
            url: url.clone(),
            url_source: String::new(),
            key: Some(ApiKey { value, variable, is_token: true }),
            key_variable: None,
            token: None,
            headers: Vec::new(),
        };
        let mut base = url.clone();
        base.set_path(url.path().trim_end_matches('/'));
        Ok(Self { base, ask: url, headers: headers(Api::OpenaiChat, &access)?, secrets, access })
    }

    pub fn token(&self) -> Option<&Token> {
        self.access.token.as_deref()
    }

    /// A route of the server's that lies outside the API's version.
    pub fn beside(&self, path: &str) -> Url {
        let mut root = self.base.clone();
        root.set_path(self.base.path().trim_end_matches("/v1"));
        below(&root, path)
    }

    pub fn below(&self, path: &str) -> Url {
        below(&self.base, path)
    }

    /// The failure with what to do about it. It holds no key, address or words of the provider's.
    pub fn explain(&self, model: &Model, failure: &CallFailure) -> String {
        let Model { provider, id, .. } = model;
        let address = &self.access.url_source;
        match failure.kind {
            NoToken => {
                format!("there is no token for {provider} ({failure}): mend that, or give it a key")
            }
            BadKey if let Some(token) = self.token() => format!(
                "{provider} refused the token from {} ({failure}): check that it is one for {address}",
                token.origin()
            ),
            BadKey => {
                match (self.access.key.as_ref().map(|key| &key.variable), &self.access.key_variable)
                {
                    (Some(variable), _) => format!(
                        "{provider} refused the key in {variable} ({failure}): set it to a valid key for {address}"
                    ),
                    (None, Some(variable)) => {
                        format!("{provider} wants a key ({failure}): set {variable}")
                    }
                    (None, None) if self.access.provider.is_hosted => format!(
                        "{address} wants a key ({failure}), and {} goes only to its vendor: to send it there, give the same address in {} as well, or name a key's variable with key_env in a plan's [endpoints.{provider}]",
                        self.access.provider.key_variables[0], self.access.provider.url_variable
                    ),
                    (None, None) => format!(
                        "{provider} wants a key ({failure}): name its variable with key_env in a plan's [endpoints.{provider}], or use the provider vllm and set HOSTED_VLLM_API_KEY"
                    ),
                }
            }
            Forbidden => format!(
                "{provider} denied access to {id} ({failure}): check the key, and that its account may use this model"
            ),
            NoModel => {
                format!("{provider} has no model {id} ({failure}): check the id")
            }
            NoRoute => format!(
                "{provider} has no model {id}, or no such API ({failure}): check the id, `api` and {address}"
            ),
            NoCredit => format!(
                "the {provider} account has no credit or has reached its spending limit ({failure}): add credit"
            ),
            DailyQuota => {
                format!("the day's quota for {id} is spent ({failure}): resume tomorrow")
            }
            OverTokenRate => format!(
                "one request is more than the account's tokens a minute ({failure}): start a new sitting with a lower max_tokens"
            ),
            Restricted => {
                format!(
                    "{provider} has restricted the account ({failure}): check its credit and its limits, and that it may use {id}"
                )
            }
            Setting(exam_messages::Setting::MaxTokens) => format!(
                "{id} does not take this max_tokens ({failure}): start a new sitting with a lower --max-tokens"
            ),
            Setting(name) => format!(
                "{id} does not take this {name} ({failure}): start a new sitting with another, or with none"
            ),
            Rejected => format!(
                "{provider} rejects the requests to {id} ({failure}): check the model's settings and `api`"
            ),
            TooLarge => format!(
                "the questions and max_tokens do not fit in {id}'s context ({failure}): enlarge it, or lower max_tokens or the level"
            ),
            Redirect => format!(
                "{address} redirects ({failure}), and a key is never sent on: give the final address"
            ),
            Untrusted => format!(
                "{address} has no trusted certificate ({failure}): name its authority's file in SSL_CERT_FILE"
            ),
            Unreachable => format!(
                "{address} does not answer ({failure}): check its host and port, and that the server is running"
            ),
            Declined => format!(
                "{provider} declines the requests to {id} ({failure}): check the account, the system prompt and max_tokens"
            ),
            Passing | Throttled | Barred => format!("{provider} failed ({failure})"),
        }
    }
}

fn headers(api: Api, access: &Access) -> Result<HeaderMap, WorkerLack> {
    let mut headers = HeaderMap::new();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    if api == Api::Anthropic {
        headers.insert("anthropic-version", HeaderValue::from_static(ANTHROPIC_VERSION));
    }
    let mut insert = |name: &str, value: &str, source: &str| {
        let parsed = HeaderValue::from_str(value).ok().filter(|_| value.is_ascii());
        let parsed = HeaderName::try_from(name).ok().zip(parsed);
        let (name, mut value) = parsed.ok_or(WorkerLack::ValidHeader { origin: source.into() })?;
        value.set_sensitive(true);
        headers.insert(name, value);
        Ok::<_, WorkerLack>(())
    };
    if let Some(ApiKey { value, variable, is_token }) = &access.key {
        match (api, access.provider.key_header) {
            (Api::Anthropic, _) if !is_token => insert("x-api-key", value, variable)?,
            (Api::Google, _) if !is_token => insert("x-goog-api-key", value, variable)?,
            (_, Some(name)) if !is_token => insert(name, value, variable)?,
            _ => insert("authorization", &format!("Bearer {value}"), variable)?,
        }
    }
    for Header { name, value, variable } in &access.headers {
        insert(name, value, variable)?;
    }
    Ok(headers)
}
