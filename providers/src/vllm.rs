use crate::provider::Provider;

pub const PROVIDER: Provider = Provider {
    name: "vllm",
    url: Some("http://localhost:8000"),
    url_variable: "HOSTED_VLLM_API_BASE",
    key_variables: &["HOSTED_VLLM_API_KEY"],
    ..Provider::USUAL
};
