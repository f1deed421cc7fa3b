//! A worker's own settings: the only source of the addresses that it calls and the keys that it sends.

use std::collections::BTreeMap;
use std::sync::Arc;

use exam_format::Model;
use exam_messages::{Destination, Limits, WorkerLack};
use exam_plan::{BadPlan, Endpoint};
use exam_providers::{BUILT_IN, Provider, parse_url};
use url::Url;

use super::proctor::ProctorClient;
use super::route::{Access, ApiKey, Header, Route};
use super::token::{Token, TokenSource};

type ReadVariable = dyn Fn(&str) -> Option<String> + Send + Sync;

/// The named endpoints, over the built-in providers.
#[derive(Clone)]
pub struct Endpoints {
    named: BTreeMap<String, Endpoint>,
    variables: Arc<ReadVariable>,
    tokens: BTreeMap<String, Arc<Token>>,
    /// For the sittings that name one.
    pub proctor: Option<ProctorClient>,
}

struct Address {
    url: Url,
    /// Names the address without showing one of the user's.
    source: String,
    is_default: bool,
}

impl Endpoints {
    pub fn new(named: BTreeMap<String, Endpoint>) -> Result<Self, BadPlan> {
        for (name, endpoint) in &named {
            endpoint
                .validate(name)
                .map_err(|problem| BadPlan(format!("the endpoint {name:?} {problem}")))?;
        }
        let usual = BUILT_IN.iter().filter_map(|provider| {
            Some((provider.name, TokenSource::Command(provider.token_command?.into())))
        });
        let own = named.iter().filter_map(|(name, endpoint)| {
            let command = endpoint.token_command.clone().map(TokenSource::Command);
            Some((name.as_str(), command.or(endpoint.token_file.clone().map(TokenSource::File))?))
        });
        let mut tokens = BTreeMap::new();
        for (name, source) in usual.chain(own) {
            tokens.insert(name.to_owned(), Arc::new(Token::new(source)));
        }
        let variables = Arc::new(|name: &str| std::env::var(name).ok());
        Ok(Self { named, tokens, variables, proctor: None })
    }

    /// Reads these in place of the process's environment.
    pub fn with_variables(self, variables: BTreeMap<String, String>) -> Self {
        Self { variables: Arc::new(move |name| variables.get(name).cloned()), ..self }
    }

    pub(crate) fn most_hosts(&self) -> usize {
        self.named.len() + exam_providers::BUILT_IN.len()
    }

    pub(crate) fn limits(&self, provider: &str) -> Limits {
        self.named.get(provider).map(Endpoint::limits).unwrap_or_default()
    }

    /// Trimmed, as a value from a file often ends in a line break.
    fn variable(&self, name: &str) -> Option<String> {
        let value = (self.variables)(name)?;
        let value = value.trim_start_matches('\u{feff}').trim();
        (!value.is_empty()).then(|| value.to_owned())
    }

    /// `None` if the provider has no address.
    pub fn destination(&self, provider: &str) -> Option<Destination> {
        let Address { url, source, is_default } = self.address(provider).ok()?;
        let origin = url.origin().ascii_serialization();
        Some(match is_default {
            true => Destination { for_terminal: origin.clone(), for_log: origin },
            false => Destination { for_terminal: format!("{origin} ({source})"), for_log: source },
        })
    }

    /// Whether a table or a variable is there for this provider, and not only its defaults.
    pub fn is_set_up(&self, provider: &str) -> bool {
        let usual = exam_providers::built_in(provider).into_iter();
        let mut variables = usual.flat_map(|it| it.key_variables.iter().chain([&it.url_variable]));
        self.named.contains_key(provider) || variables.any(|name| self.variable(name).is_some())
    }

    /// The host, if it is a company's usual one and so may be stored.
    pub fn public_host(&self, provider: &str) -> Option<String> {
        let Address { url, is_default, .. } = self.address(provider).ok()?;
        let is_public = is_default && exam_providers::named(provider).is_hosted;
        url.host_str().filter(|_| is_public).map(String::from)
    }

    pub(super) fn route(&self, model: &Model) -> Result<Route, WorkerLack> {
        let provider = &model.provider;
        let (usual, named) = (exam_providers::named(provider), self.named.get(provider));
        let variables = |name: &str| self.variable(name);
        let Address { url, source: url_source, .. } = self.address(provider)?;
        // What a vendor's variables hold goes only where the vendor or those variables say.
        let is_elsewhere = usual.is_hosted && !usual.owns(&url, &variables);
        let usual_access = if is_elsewhere { &Provider::USUAL } else { usual };

        let mut headers = self.usual_headers(usual_access)?;
        for (header, variable) in named.iter().flat_map(|named| &named.headers_env) {
            let value = self.variable(variable).ok_or_else(|| WorkerLack::Header {
                provider: provider.clone(),
                header: header.clone(),
                variable: variable.clone(),
            })?;
            headers.push(Header { name: header.clone(), value, variable: variable.clone() });
        }

        let key_env = named.and_then(|named| named.key_env.as_deref());
        let has_own = named.is_some_and(Endpoint::has_credential);
        let key_variables =
            if has_own { Vec::from_iter(key_env) } else { usual_access.key_variables.to_vec() };
        let key = key_variables.iter().find_map(|&variable| {
            let is_token = BUILT_IN.iter().any(|it| it.token_variable == Some(variable));
            Some(ApiKey { value: self.variable(variable)?, variable: variable.into(), is_token })
        });
        let is_signed = headers.iter().any(Header::is_credential);
        let takes_token =
            key.is_none() && key_env.is_none() && (has_own || !is_elsewhere && !is_signed);
        let token = self.tokens.get(provider).filter(|_| takes_token).cloned();
        let needs_key = usual.is_hosted && named.is_none_or(|it| it.url.is_none()) && !is_signed;
        if key.is_none() && token.is_none() && (key_env.is_some() || needs_key) {
            let (provider, variable) = (provider.clone(), key_variables[0].into());
            return Err(WorkerLack::Key { provider, variable, is_default: key_env.is_none() });
        }
        let key_variable = key_variables.first().map(|&name| name.into());
        let access = Access { provider: usual, url, url_source, key, key_variable, token, headers };
        Route::new(model, access, &variables)
    }

    fn address(&self, provider: &str) -> Result<Address, WorkerLack> {
        let own_url = self.named.get(provider).and_then(|named| named.url.clone());
        let (url, source, is_default) = match (own_url, exam_providers::built_in(provider)) {
            (Some(url), _) => (url, format!("the address given for {provider}"), false),
            (None, None) => return Err(WorkerLack::Endpoint(provider.into())),
            (None, Some(usual)) if let Some(url) = self.variable(usual.url_variable) => {
                (url, format!("the address in {}", usual.url_variable), false)
            }
            (None, Some(usual)) => {
                let url = usual.default_url(&|name| self.variable(name)).map_err(|variable| {
                    WorkerLack::Address { provider: provider.into(), variable: variable.into() }
                })?;
                (url.clone(), format!("the address {url}"), true)
            }
        };
        match parse_url(&url) {
            Ok(url) => Ok(Address { url, source, is_default }),
            Err(problem) => Err(WorkerLack::ValidAddress { origin: source, problem }),
        }
    }

    /// Those that the vendor's own clients take from variables.
    fn usual_headers(&self, usual: &Provider) -> Result<Vec<Header>, WorkerLack> {
        let header = |name: &str, value: &str, variable: &str| Header {
            name: name.trim().into(),
            value: value.trim().into(),
            variable: variable.into(),
        };
        let single = usual.headers.iter();
        let mut headers: Vec<_> = single
            .filter_map(|(name, variable)| Some(header(name, &self.variable(variable)?, variable)))
            .collect();
        if let Some(variable) = usual.headers_variable {
            let lines = self.variable(variable).unwrap_or_default();
            for line in lines.lines().filter(|line| !line.trim().is_empty()) {
                let (name, value) =
                    line.split_once(':').ok_or_else(|| WorkerLack::ValidAddress {
                        origin: variable.into(),
                        problem: "must hold lines of the form `Name: value`".into(),
                    })?;
                headers.push(header(name, value, variable));
            }
        }
        Ok(headers)
    }
}
