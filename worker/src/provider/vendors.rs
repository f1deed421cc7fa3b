//! Where each built-in provider is, and the variables that its own tools read.

pub struct Vendor {
    pub name: &'static str,
    pub url: Option<&'static str>,
    pub url_variable: &'static str,
    /// The first that is set gives the key.
    pub key_variables: &'static [&'static str],
    pub needs_key: bool,
    /// Optional headers, each with the variable that gives its value.
    pub headers: &'static [(&'static str, &'static str)],
}

/// These hold a token, which goes in `authorization` whatever header the API has for its keys.
pub const TOKEN_VARIABLES: [&str; 2] = ["ANTHROPIC_AUTH_TOKEN", "AZURE_OPENAI_AD_TOKEN"];

pub static VENDORS: [Vendor; 7] = [
    Vendor {
        name: "anthropic",
        url: Some("https://api.anthropic.com"),
        url_variable: "ANTHROPIC_BASE_URL",
        key_variables: &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
        needs_key: true,
        headers: &[],
    },
    Vendor {
        name: "openai",
        url: Some("https://api.openai.com/v1"),
        url_variable: "OPENAI_BASE_URL",
        key_variables: &["OPENAI_API_KEY"],
        needs_key: true,
        headers: &[
            ("openai-organization", "OPENAI_ORG_ID"),
            ("openai-project", "OPENAI_PROJECT_ID"),
        ],
    },
    Vendor {
        name: "google",
        url: Some("https://generativelanguage.googleapis.com"),
        url_variable: "GOOGLE_GEMINI_BASE_URL",
        key_variables: &["GOOGLE_API_KEY", "GEMINI_API_KEY"],
        needs_key: true,
        headers: &[],
    },
    Vendor {
        name: "openrouter",
        url: Some("https://openrouter.ai/api/v1"),
        url_variable: "OPENROUTER_API_BASE",
        key_variables: &["OPENROUTER_API_KEY"],
        needs_key: true,
        headers: &[],
    },
    Vendor {
        name: "azure",
        url: None,
        url_variable: "AZURE_OPENAI_ENDPOINT",
        key_variables: &["AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN"],
        needs_key: true,
        headers: &[],
    },
    Vendor {
        name: "ollama",
        url: Some("http://localhost:11434"),
        url_variable: "OLLAMA_API_BASE",
        key_variables: &[],
        needs_key: false,
        headers: &[],
    },
    Vendor {
        name: "vllm",
        url: Some("http://localhost:8000"),
        url_variable: "HOSTED_VLLM_API_BASE",
        key_variables: &["HOSTED_VLLM_API_KEY"],
        needs_key: false,
        headers: &[],
    },
];

pub fn find(name: &str) -> Option<&'static Vendor> {
    VENDORS.iter().find(|vendor| vendor.name == name)
}

#[cfg(test)]
mod tests {

    use super::*;

    /// A vendor that is not known as hosted would have its key sent to `--endpoint`.
    #[test]
    fn every_built_in_provider_has_an_entry_and_those_that_need_a_key_are_hosted() {
        let names: Vec<_> = VENDORS.iter().map(|vendor| vendor.name).chain(["control"]).collect();
        assert_eq!(names, exam_providers::NAMES);
        for Vendor { name, needs_key, .. } in &VENDORS {
            assert_eq!(exam_providers::is_hosted(name), *needs_key, "{name}");
        }
    }
}
