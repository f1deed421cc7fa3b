use crate::provider::{Provider, is_at_least};

pub const PROVIDER: Provider = Provider {
    name: "openai",
    url: Some("https://api.openai.com/v1"),
    url_variable: "OPENAI_BASE_URL",
    is_hosted: true,
    key_variables: &["OPENAI_API_KEY"],
    headers: &[("openai-organization", "OPENAI_ORG_ID"), ("openai-project", "OPENAI_PROJECT_ID")],
    reasons: |id| {
        (is_at_least(id, "gpt-", 5.0) || is_at_least(id, "o", 1.0)) && !id.contains("-chat")
    },
    ..Provider::USUAL
};
