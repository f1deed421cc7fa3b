//! What one provider can differ in from another.

use exam_format::{Api, Model, Thinking};
use url::Url;

use crate::routes;

/// Above this, a reply might take longer than Anthropic's API holds a plain request open.
const ANTHROPIC_PLAIN_TOKENS: u32 = 21_333;
/// The lowest limit among the vendors' present reasoning models.
const REASONING_TOKENS: u32 = 64_000;

/// Reads one of the worker's variables.
pub type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

pub struct Provider {
    pub name: &'static str,
    /// The API of a model that names none.
    pub api: Api,
    pub url: Option<&'static str>,
    pub url_variable: &'static str,
    /// A company's service: it needs a key, and `--endpoint` does not move it while the panel also
    /// has a server of the user's own.
    pub is_hosted: bool,
    /// The first that is set gives the key.
    pub key_variables: &'static [&'static str],
    /// The one among them that holds a token, which goes in `authorization` whatever the API.
    pub token_variable: Option<&'static str>,
    /// Where a key goes on OpenAI's APIs, if not in `authorization`.
    pub key_header: Option<&'static str>,
    /// Optional headers, each with the variable that gives its value.
    pub headers: &'static [(&'static str, &'static str)],
    pub look_up: LookUp,
    /// Whether the model with this id reasons, and so needs a high token limit.
    pub reasons: fn(&str) -> bool,
    /// What to add to the path of an address that has no version, on OpenAI's APIs.
    pub missing_path: fn(&str) -> &'static str,
    /// Where questions go, given the address with its version.
    pub ask_url: fn(&Model, &Url, Variables) -> Url,
}

/// How the check before A tries a key and a model id.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LookUp {
    /// Read the model's description.
    Model,
    /// Read this route, which needs a key, and then the list of models.
    KeyAt(&'static str),
    /// Only a call can tell.
    Call,
}

impl Provider {
    /// A server that speaks OpenAI's Chat Completions.
    pub const USUAL: Self = Self {
        name: "",
        api: Api::OpenaiChat,
        url: None,
        url_variable: "",
        is_hosted: false,
        key_variables: &[],
        token_variable: None,
        key_header: None,
        headers: &[],
        look_up: LookUp::Model,
        reasons: |_| false,
        missing_path: |path| if path.is_empty() { "/v1" } else { "" },
        ask_url: |model, base, _| routes::ask_url(model, base),
    };

    /// Takes an address with or without its version, or with the whole route pasted in.
    pub fn base_url(&self, api: Api, url: &Url) -> Url {
        let path = url.path().trim_end_matches('/');
        let routes = ["/chat/completions", "/responses", "/messages"];
        let path = routes.iter().find_map(|route| path.strip_suffix(route)).unwrap_or(path);
        let missing = match api {
            _ if ["/v1", "/v1beta", "/v1alpha"].iter().any(|version| path.ends_with(version)) => "",
            Api::Google => "/v1beta",
            Api::Anthropic => "/v1",
            _ => (self.missing_path)(path),
        };
        let mut base = url.clone();
        base.set_path(&format!("{path}{missing}"));
        base
    }

    pub(crate) fn complete(&self, model: &mut Model) {
        model.settings.max_tokens = model.settings.max_tokens.or_else(|| self.token_limit(model));
        if model.api == Api::Anthropic && model.settings.max_tokens > Some(ANTHROPIC_PLAIN_TOKENS) {
            model.settings.stream = true;
        }
    }

    /// A limit above what a model can write is an error, so a model whose name does not tell that
    /// gets no limit. It then has all the room that it can use.
    fn token_limit(&self, model: &Model) -> Option<u32> {
        let usual = match model.api {
            Api::Anthropic if model.id.starts_with("claude-3-") => 4_096,
            Api::Anthropic => 21_000,
            _ if (self.reasons)(&model.id) => 32_000,
            _ => return None,
        };
        let high = matches!(model.settings.effort.as_deref(), Some("high" | "xhigh" | "max"));
        Some(match model.settings.thinking {
            Some(Thinking::Budget(most)) => most.saturating_add(16_000).max(usual),
            Some(Thinking::Switch(true)) => REASONING_TOKENS,
            _ if high => REASONING_TOKENS,
            _ => usual,
        })
    }
}

/// Whether an id is `family` and then a version of at least `least`.
pub fn is_at_least(id: &str, family: &str, least: f64) -> bool {
    let version = id.strip_prefix(family).and_then(|rest| rest.split('-').next());
    version.and_then(|it| it.parse::<f64>().ok()).is_some_and(|version| version >= least)
}
