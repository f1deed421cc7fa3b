//! A worker's own settings: the only source of the addresses that it calls and the keys that it sends.

use std::collections::BTreeMap;
use std::sync::Arc;

use exam_format::{Api, Model};
use exam_messages::{Limits, WorkerLack};
use exam_plan::Endpoint;
use exam_providers::{CONTROL, Provider, parse_url};

use super::route::{Access, ApiKey, Route};

/// Never quotes a value, which could be a key typed in the wrong place.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("the endpoint {name:?} {problem}")]
pub struct EndpointError {
    pub name: String,
    pub problem: String,
}

type ReadVariable = dyn Fn(&str) -> Option<String> + Send + Sync;

/// The named endpoints, over the built-in providers.
#[derive(Clone)]
pub struct Endpoints {
    named: BTreeMap<String, Endpoint>,
    variables: Arc<ReadVariable>,
}

fn validate(endpoint: &Endpoint, name: &str) -> Result<(), String> {
    if name == CONTROL || endpoint.api == Some(Api::Control) {
        return Err("cannot be a control, as controls call no server".into());
    }
    match &endpoint.url {
        Some(url) => drop(parse_url(url).map_err(|problem| format!("has a url that {problem}"))?),
        None if exam_providers::built_in(name).is_none() => return Err("needs a url".into()),
        None => {}
    }
    if endpoint.key_env.as_deref().is_some_and(|name| !is_variable_name(name)) {
        return Err(
            "must give in key_env the name of a variable, such as LAB_KEY, and not the key".into(),
        );
    }
    if [endpoint.concurrency, endpoint.rpm, endpoint.tpm].contains(&Some(0)) {
        return Err("has a limit of 0: leave a limit out to set none".into());
    }
    Ok(())
}

/// Messages show the name, so what looks like a key is refused: long, with both cases and a digit.
fn is_variable_name(name: &str) -> bool {
    let has = |class: fn(&u8) -> bool| name.as_bytes().iter().any(class);
    let random = name.len() >= 24 && has(u8::is_ascii_lowercase) && has(u8::is_ascii_digit);
    !name.is_empty() && !random && name.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'_')
}

impl Endpoints {
    pub fn new(named: BTreeMap<String, Endpoint>) -> Result<Self, EndpointError> {
        for (name, endpoint) in &named {
            validate(endpoint, name)
                .map_err(|problem| EndpointError { name: name.clone(), problem })?;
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
        let vendor = exam_providers::built_in(provider);
        let named = self.named.get(provider);
        let (url, url_source) = match (named.and_then(|named| named.url.clone()), vendor) {
            (Some(url), _) => (url, format!("the address of the endpoint {provider}")),
            (None, Some(vendor)) => self.vendor_url(vendor)?,
            (None, None) => return Err(WorkerLack::Endpoint(provider.clone())),
        };
        let key_env = named.and_then(|named| named.key_env.as_deref());
        let key_variables = match key_env {
            Some(name) => vec![name],
            None => vendor.map(|vendor| vendor.key_variables.to_vec()).unwrap_or_default(),
        };
        let key = key_variables.iter().find_map(|&variable| {
            let is_token =
                exam_providers::BUILT_IN.iter().any(|it| it.token_variable == Some(variable));
            Some(ApiKey { value: self.variable(variable)?, variable: variable.into(), is_token })
        });
        let moved = named.is_some_and(|named| named.url.is_some());
        if key.is_none() && (key_env.is_some() || !moved && vendor.is_some_and(|it| it.is_hosted)) {
            let (provider, variable) = (provider.clone(), key_variables[0].into());
            return Err(WorkerLack::Key { provider, variable, is_default: key_env.is_none() });
        }
        let headers = vendor.into_iter().flat_map(|vendor| vendor.headers);
        let access = Access {
            provider: exam_providers::named(provider),
            url: parse_url(&url).map_err(|problem| WorkerLack::ValidAddress {
                origin: url_source.clone(),
                problem,
            })?,
            url_source,
            key,
            key_variable: key_variables.first().map(|&name| name.into()),
            headers: headers
                .filter_map(|&(name, from)| Some((name, self.variable(from)?)))
                .collect(),
        };
        Route::new(model, access, &|name| self.variable(name))
    }

    fn vendor_url(&self, vendor: &Provider) -> Result<(String, String), WorkerLack> {
        let Provider { name, url_variable, .. } = vendor;
        match (self.variable(url_variable), vendor.url) {
            (Some(url), _) => Ok((url, format!("the address in {url_variable}"))),
            (None, Some(url)) => Ok((url.into(), format!("the address {url}"))),
            (None, None) => Err(WorkerLack::Address {
                provider: name.to_string(),
                variable: url_variable.to_string(),
            }),
        }
    }
}
