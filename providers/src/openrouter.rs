use crate::provider::{LookUp, Provider};

pub const PROVIDER: Provider = Provider {
    name: "openrouter",
    url: Some("https://openrouter.ai/api/v1"),
    url_variable: "OPENROUTER_API_BASE",
    is_hosted: true,
    key_variables: &["OPENROUTER_API_KEY"],
    // It shows its models to anyone.
    look_up: LookUp::KeyAt("key"),
    ..Provider::USUAL
};
