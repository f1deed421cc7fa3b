//! What one provider can differ in from another.

use exam_format::{Api, Model};
use url::Url;

use crate::routes;

/// Reads one of the worker's variables.
pub type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

/// An address or a part of one, or else the variable that it needs.
pub type FromVariables = Result<String, &'static str>;

pub struct Provider {
    pub name: &'static str,
    /// The API of a model with this id that names none.
    pub api: fn(&str) -> Api,
    pub url: Option<&'static str>,
    /// In place of `url`, for a cloud with a host in each region.
    pub regional_url: Option<fn(Variables) -> FromVariables>,
    pub url_variable: &'static str,
    /// How the names of the vendor's other hosts end. Its key may go to those too.
    pub domains: &'static [&'static str],
    /// A company's service, which needs a key and costs money.
    pub is_hosted: bool,
    /// How the ids begin that only the vendor serves. Any other could be on the user's own server.
    pub closed_ids: &'static [&'static str],
    /// The first that is set gives the key.
    pub key_variables: &'static [&'static str],
    /// The one among them that holds a token, which goes in `authorization` whatever the API.
    pub token_variable: Option<&'static str>,
    /// Prints a token, if no variable gives a key.
    pub token_command: Option<&'static str>,
    /// Where a key goes on OpenAI's APIs, if not in `authorization`.
    pub key_header: Option<&'static str>,
    /// Optional headers, each with the variable that gives its value.
    pub headers: &'static [(&'static str, &'static str)],
    /// Holds further headers, as lines of `Name: value`.
    pub headers_variable: Option<&'static str>,
    pub look_up: LookUp,
    /// The settings and extra members that its Chat Completions route is not known to obey.
    pub ignores: &'static [&'static str],
    /// It bills for reasoning that the token limit does not cover.
    pub bills_past_limit: bool,
    /// What may stand before an id in LiteLLM's price table, other than the provider's name.
    pub price_prefixes: &'static [&'static str],
    /// What to add to the path of an address.
    pub missing_path: fn(Api, &str, Variables) -> FromVariables,
    /// Where questions go, given the address with its version.
    pub ask_url: fn(&Model, &Url, Variables) -> Url,
}

/// Where the check before A looks for a model's ceiling, and for ids to suggest.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LookUp {
    /// Read the model's description.
    Model,
    /// Read the list of models.
    List,
    /// Only its call can tell.
    Call,
}

impl Provider {
    /// A server of the user's that speaks OpenAI's Chat Completions.
    pub const USUAL: Self = Self {
        name: "",
        api: |_| Api::OpenaiChat,
        url: None,
        regional_url: None,
        url_variable: "",
        domains: &[],
        is_hosted: false,
        closed_ids: &[],
        key_variables: &[],
        token_variable: None,
        token_command: None,
        key_header: None,
        headers: &[],
        headers_variable: None,
        look_up: LookUp::Model,
        ignores: &[],
        bills_past_limit: false,
        price_prefixes: &[],
        missing_path: |api, path, _| Ok(routes::missing_version(api, path).into()),
        ask_url: |model, base, _| routes::ask_url(model, base),
    };

    /// A company that speaks it. The thinking switch is an option of a chat template, and few of
    /// them pass those on.
    pub(crate) const HOSTED: Self = Self { is_hosted: true, ignores: &["thinking"], ..Self::USUAL };

    /// Its address if the user gives none.
    pub fn default_url(&self, variables: Variables) -> FromVariables {
        match self.regional_url {
            Some(regional) => regional(variables),
            None => self.url.map(String::from).ok_or(self.url_variable),
        }
    }

    /// Takes an address with or without its version, or with the whole route pasted in. The error is
    /// a variable that must be set.
    pub fn base_url(&self, api: Api, url: &Url, variables: Variables) -> Result<Url, &'static str> {
        let path = url.path().trim_end_matches('/');
        let routes = ["/chat/completions", "/responses", "/messages"];
        let path = routes.iter().find_map(|route| path.strip_suffix(route)).unwrap_or(path);
        let mut base = url.clone();
        base.set_path(&format!("{path}{}", (self.missing_path)(api, path, variables)?));
        Ok(base)
    }

    /// Whether the vendor's key belongs at this address: it is the vendor's, or the vendor's own
    /// variable names it.
    pub fn owns(&self, url: &Url, variables: Variables) -> bool {
        let known = [variables(self.url_variable), self.default_url(variables).ok()];
        let mut known = known.into_iter().flatten().filter_map(|it| routes::parse_url(&it).ok());
        let host = format!(".{}", url.host_str().unwrap_or_default());
        known.any(|known| known.origin() == url.origin())
            || url.scheme() == "https" && self.domains.iter().any(|domain| host.ends_with(domain))
    }

    /// Whether `PROVIDER/id` could as well be the name of open weights, which has one slash.
    pub fn could_be_self_hosted(&self, id: &str) -> bool {
        !id.contains('/') && !self.closed_ids.iter().any(|start| id.starts_with(start))
    }
}
