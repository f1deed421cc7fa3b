use crate::provider::Provider;

pub const PROVIDER: Provider = Provider {
    name: "ollama",
    url: Some("http://localhost:11434"),
    url_variable: "OLLAMA_API_BASE",
    ..Provider::USUAL
};
