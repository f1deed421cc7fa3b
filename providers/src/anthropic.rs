use exam_format::Api;

use crate::provider::Provider;

pub const PROVIDER: Provider = Provider {
    name: "anthropic",
    api: Api::Anthropic,
    url: Some("https://api.anthropic.com"),
    url_variable: "ANTHROPIC_BASE_URL",
    is_hosted: true,
    key_variables: &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
    token_variable: Some("ANTHROPIC_AUTH_TOKEN"),
    ..Provider::USUAL
};
