use exam_format::Api;

use crate::provider::{Provider, is_at_least};

pub const PROVIDER: Provider = Provider {
    name: "google",
    api: Api::Google,
    url: Some("https://generativelanguage.googleapis.com"),
    url_variable: "GOOGLE_GEMINI_BASE_URL",
    is_hosted: true,
    key_variables: &["GOOGLE_API_KEY", "GEMINI_API_KEY"],
    reasons: |id| is_at_least(id, "gemini-", 2.5),
    ..Provider::USUAL
};
