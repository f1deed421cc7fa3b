//! A worker's own settings: the only source of the addresses that it calls and the keys that it sends.

use std::collections::BTreeMap;
use std::sync::Arc;

use exam_format::Model;
use exam_messages::{Limits, WorkerLack};
use exam_plan::{BadPlan, Endpoint};
use exam_providers::parse_url;

use super::route::{Access, ApiKey, Route};

type ReadVariable = dyn Fn(&str) -> Option<String> + Send + Sync;

/// The named endpoints, over the built-in providers.
#[derive(Clone)]
pub struct Endpoints {
    named: BTreeMap<String, Endpoint>,
    variables: Arc<ReadVariable>,
}

impl Endpoints {
    pub fn new(named: BTreeMap<String, Endpoint>) -> Result<Self, BadPlan> {
        for (name, endpoint) in &named {
            endpoint
                .validate(name)
                .map_err(|problem| BadPlan(format!("the endpoint {name:?} {problem}")))?;
        }
        Ok(Self { named, variables: Arc::new(|name| std::env::var(name).ok()) })
    }

    /// Reads these in place of the process's environment.
    pub fn with_variables(self, variables: BTreeMap<String, String>) -> Self {
        Self { variables: Arc::new(move |name| variables.get(name).cloned()), ..self }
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

    pub(super) fn route(&self, model: &Model) -> Result<Route, WorkerLack> {
        let provider = &model.provider;
        let (usual, named) = (exam_providers::named(provider), self.named.get(provider));
        let own_url = named.and_then(|named| named.url.clone());
        let needs_key = usual.is_hosted && own_url.is_none();
        let variable = usual.url_variable;
        let (url, url_source) = match (own_url, exam_providers::built_in(provider)) {
            (Some(url), _) => (url, format!("the address of the endpoint {provider}")),
            (None, None) => return Err(WorkerLack::Endpoint(provider.clone())),
            _ if let Some(url) = self.variable(variable) => {
                (url, format!("the address in {variable}"))
            }
            _ if let Some(url) = usual.url => (url.into(), format!("the address {url}")),
            _ => {
                return Err(WorkerLack::Address {
                    provider: provider.clone(),
                    variable: variable.into(),
                });
            }
        };
        let key_env = named.and_then(|named| named.key_env.as_deref());
        let key_variables = key_env.map_or(usual.key_variables.to_vec(), |name| vec![name]);
        let key = key_variables.iter().find_map(|&variable| {
            let is_token =
                exam_providers::BUILT_IN.iter().any(|it| it.token_variable == Some(variable));
            Some(ApiKey { value: self.variable(variable)?, variable: variable.into(), is_token })
        });
        if key.is_none() && (key_env.is_some() || needs_key) {
            let (provider, variable) = (provider.clone(), key_variables[0].into());
            return Err(WorkerLack::Key { provider, variable, is_default: key_env.is_none() });
        }
        let headers =
            usual.headers.iter().filter_map(|&(name, from)| Some((name, self.variable(from)?)));
        let access = Access {
            provider: usual,
            url: parse_url(&url).map_err(|problem| WorkerLack::ValidAddress {
                origin: url_source.clone(),
                problem,
            })?,
            url_source,
            key,
            key_variable: key_variables.first().map(|&name| name.into()),
            headers: headers.collect(),
        };
        Route::new(model, access, &|name| self.variable(name))
    }
}
