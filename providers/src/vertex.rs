//! Google's Vertex AI, for Gemini and Claude.

use exam_format::{Api, Model};
use url::Url;

use crate::provider::{FromVariables, LookUp, Provider, Variables};
use crate::routes;

pub const PROVIDER: Provider = Provider {
    name: "vertex",
    api: |id| if id.contains("claude") { Api::Anthropic } else { Api::Google },
    regional_url: Some(|variables| {
        Ok(match &*location(variables)? {
            "global" => "https://aiplatform.googleapis.com".into(),
            wide @ ("us" | "eu") => format!("https://aiplatform.{wide}.rep.googleapis.com"),
            region => format!("https://{region}-aiplatform.googleapis.com"),
        })
    }),
    url_variable: "VERTEX_API_BASE",
    key_variables: &["GOOGLE_OAUTH_ACCESS_TOKEN", "VERTEX_API_KEY"],
    token_variable: Some("GOOGLE_OAUTH_ACCESS_TOKEN"),
    token_command: Some("gcloud auth application-default print-access-token"),
    look_up: LookUp::Call,
    closed_ids: &[""],
    price_prefixes: &["vertex_ai/", ""],
    missing_path,
    ask_url,
    ..Provider::HOSTED
};

fn location(variables: Variables) -> FromVariables {
    routes::name_in(variables, &["GOOGLE_CLOUD_LOCATION", "CLOUD_ML_REGION"], Some("global"))
}

fn missing_path(api: Api, path: &str, variables: Variables) -> FromVariables {
    let (version, publisher) = match api {
        _ if path.contains("/projects/") => return Ok(String::new()),
        Api::Anthropic => ("/v1", "anthropic"),
        Api::Google => ("/v1beta1", "google"),
        _ => return Ok(routes::missing_version(api, path).into()),
    };
    let version = if routes::has_version(path) { "" } else { version };
    let project =
        routes::name_in(variables, &["GOOGLE_CLOUD_PROJECT", "ANTHROPIC_VERTEX_PROJECT_ID"], None)?;
    let location = location(variables)?;
    Ok(format!("{version}/projects/{project}/locations/{location}/publishers/{publisher}"))
}

fn ask_url(model: &Model, base: &Url, _: Variables) -> Url {
    if model.api != Api::Anthropic {
        return routes::ask_url(model, base);
    }
    let method = if model.settings.stream { "streamRawPredict" } else { "rawPredict" };
    routes::below(base, &format!("{}:{method}", routes::model_path(model)))
}
