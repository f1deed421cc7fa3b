use exam_format::{Api, Model};
use url::Url;

use crate::provider::{FromVariables, LookUp, Provider, Variables};
use crate::routes;

pub const PROVIDER: Provider = Provider {
    name: "azure",
    url_variable: "AZURE_OPENAI_ENDPOINT",
    domains: &[".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com"],
    closed_ids: &[""],
    key_variables: &["AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN"],
    token_variable: Some("AZURE_OPENAI_AD_TOKEN"),
    key_header: Some("api-key"),
    // It lists base models, and not the deployments that a request names.
    look_up: LookUp::Call,
    missing_path,
    ask_url,
    ..Provider::HOSTED
};

fn missing_path(api: Api, path: &str, _: Variables) -> FromVariables {
    let missing = match api {
        Api::Anthropic | Api::Google => routes::missing_version(api, path),
        _ if routes::has_version(path) || path.contains("/deployments/") => "",
        _ if path.ends_with("/openai") => "/v1",
        _ => "/openai/v1",
    };
    Ok(missing.into())
}

/// With a version set, Chat Completions is called on the older, dated route.
fn ask_url(model: &Model, base: &Url, variables: Variables) -> Url {
    let can_be_dated = model.api == Api::OpenaiChat && base.path().ends_with("/openai/v1");
    let Some(version) = variables("OPENAI_API_VERSION").filter(|_| can_be_dated) else {
        return routes::ask_url(model, base);
    };
    let mut url = base.clone();
    url.set_path(base.path().trim_end_matches("/v1"));
    let mut url = routes::below(&url, &format!("deployments/{}/chat/completions", model.id));
    url.query_pairs_mut().append_pair("api-version", &version);
    url
}
