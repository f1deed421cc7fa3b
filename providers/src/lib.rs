//! The built-in providers, a module each. No I/O happens here. A request records the defaults that
//! were used, so they may change from one release to the next.

mod anthropic;
mod azure;
mod google;
mod ollama;
mod openai;
mod openrouter;
mod provider;
mod routes;
mod vllm;

use exam_format::{Api, Model};
pub use provider::{LookUp, Provider, Variables};
pub use routes::{below, model_path, parse_url};

/// The provider of the two controls, which answer in the worker and call no server.
pub const CONTROL: &str = "control";

pub static BUILT_IN: &[Provider] = &[
    anthropic::PROVIDER,
    openai::PROVIDER,
    google::PROVIDER,
    openrouter::PROVIDER,
    azure::PROVIDER,
    ollama::PROVIDER,
    vllm::PROVIDER,
];

pub fn built_in(name: &str) -> Option<&'static Provider> {
    BUILT_IN.iter().find(|provider| provider.name == name)
}

/// Any name that is not built in is an endpoint of the user's, which has the usual habits.
pub fn named(name: &str) -> &'static Provider {
    built_in(name).unwrap_or(&Provider::USUAL)
}

/// `None` for a name that is not built in.
pub fn default_api(name: &str) -> Option<Api> {
    if name == CONTROL { Some(Api::Control) } else { built_in(name).map(|provider| provider.api) }
}

/// Fills in the default token limit, and turns streaming on where the API needs it.
pub fn complete(model: &mut Model) {
    named(&model.provider).complete(model);
}

pub fn names<'a>() -> Vec<&'a str> {
    BUILT_IN.iter().map(|provider| provider.name).chain([CONTROL]).collect()
}
