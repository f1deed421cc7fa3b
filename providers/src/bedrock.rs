//! Amazon Bedrock, through the routes on which it speaks Anthropic's and OpenAI's APIs.

use exam_format::Api;

use crate::provider::{FromVariables, LookUp, Provider, Variables};
use crate::routes;

pub const PROVIDER: Provider = Provider {
    name: "bedrock",
    api: |id| if id.contains("claude") { Api::Anthropic } else { Api::OpenaiChat },
    regional_url: Some(|variables| {
        let region = routes::name_in(variables, &["AWS_REGION", "AWS_DEFAULT_REGION"], None)?;
        Ok(format!("https://bedrock-mantle.{region}.api.aws"))
    }),
    url_variable: "BEDROCK_MANTLE_API_BASE",
    key_variables: &["AWS_BEARER_TOKEN_BEDROCK"],
    token_variable: Some("AWS_BEARER_TOKEN_BEDROCK"),
    look_up: LookUp::Call,
    closed_ids: &[""],
    price_prefixes: &["bedrock_mantle/"],
    missing_path,
    ..Provider::HOSTED
};

fn missing_path(api: Api, path: &str, _: Variables) -> FromVariables {
    let missing = match api {
        _ if routes::has_version(path) => "",
        _ if path.ends_with("/anthropic") || path.ends_with("/openai") => "/v1",
        Api::Anthropic => "/anthropic/v1",
        _ => "/openai/v1",
    };
    Ok(missing.into())
}
