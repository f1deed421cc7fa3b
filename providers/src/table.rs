//! A row for each provider, with what differs from the usual. A cloud whose address has to be
//! worked out has a module of its own.

use exam_format::Api;

use crate::provider::{LookUp, Provider};
use crate::{azure, bedrock, vertex};

pub static BUILT_IN: &[Provider] = &[
    Provider {
        name: "anthropic",
        api: |_| Api::Anthropic,
        url: Some("https://api.anthropic.com"),
        url_variable: "ANTHROPIC_BASE_URL",
        key_variables: &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
        token_variable: Some("ANTHROPIC_AUTH_TOKEN"),
        headers: &[("anthropic-workspace-id", "ANTHROPIC_WORKSPACE_ID")],
        headers_variable: Some("ANTHROPIC_CUSTOM_HEADERS"),
        closed_ids: &[""],
        price_prefixes: &[""],
        ..Provider::HOSTED
    },
    Provider {
        name: "openai",
        url: Some("https://api.openai.com/v1"),
        url_variable: "OPENAI_BASE_URL",
        domains: &[".api.openai.com"],
        key_variables: &["OPENAI_API_KEY"],
        headers: &[
            ("openai-organization", "OPENAI_ORG_ID"),
            ("openai-project", "OPENAI_PROJECT_ID"),
        ],
        closed_ids: &["gpt-4", "gpt-5", "gpt-6", "gpt-7", "o3", "o4", "chat-latest", "ft:"],
        price_prefixes: &[""],
        ..Provider::HOSTED
    },
    Provider {
        name: "google",
        api: |_| Api::Google,
        url: Some("https://generativelanguage.googleapis.com"),
        url_variable: "GOOGLE_GEMINI_BASE_URL",
        key_variables: &["GOOGLE_API_KEY", "GEMINI_API_KEY"],
        closed_ids: &["gemini-"],
        price_prefixes: &["gemini/"],
        ..Provider::HOSTED
    },
    Provider {
        name: "openrouter",
        url: Some("https://openrouter.ai/api/v1"),
        url_variable: "OPENROUTER_API_BASE",
        domains: &[".openrouter.ai"],
        key_variables: &["OPENROUTER_API_KEY"],
        look_up: LookUp::List,
        ignores: &[],
        ..Provider::HOSTED
    },
    azure::PROVIDER,
    bedrock::PROVIDER,
    vertex::PROVIDER,
    Provider {
        name: "together",
        url: Some("https://api.together.ai/v1"),
        url_variable: "TOGETHER_AI_API_BASE",
        domains: &[".api.together.xyz"],
        key_variables: &["TOGETHER_API_KEY"],
        look_up: LookUp::Call,
        ignores: &[],
        price_prefixes: &["together_ai/"],
        ..Provider::HOSTED
    },
    Provider {
        name: "groq",
        url: Some("https://api.groq.com/openai/v1"),
        url_variable: "GROQ_API_BASE",
        key_variables: &["GROQ_API_KEY"],
        ..Provider::HOSTED
    },
    Provider {
        name: "fireworks",
        url: Some("https://api.fireworks.ai/inference/v1"),
        url_variable: "FIREWORKS_API_BASE",
        key_variables: &["FIREWORKS_API_KEY"],
        price_prefixes: &["fireworks_ai/"],
        ..Provider::HOSTED
    },
    Provider {
        name: "deepseek",
        url: Some("https://api.deepseek.com/v1"),
        url_variable: "DEEPSEEK_API_BASE",
        key_variables: &["DEEPSEEK_API_KEY"],
        ..Provider::HOSTED
    },
    Provider {
        name: "mistral",
        url: Some("https://api.mistral.ai/v1"),
        url_variable: "MISTRAL_API_BASE",
        key_variables: &["MISTRAL_API_KEY"],
        ..Provider::HOSTED
    },
    Provider {
        name: "xai",
        url: Some("https://api.x.ai/v1"),
        url_variable: "XAI_API_BASE",
        key_variables: &["XAI_API_KEY"],
        closed_ids: &["grok-"],
        bills_past_limit: true,
        ..Provider::HOSTED
    },
    Provider {
        name: "cerebras",
        url: Some("https://api.cerebras.ai/v1"),
        url_variable: "CEREBRAS_API_BASE",
        key_variables: &["CEREBRAS_API_KEY"],
        ..Provider::HOSTED
    },
    Provider {
        name: "deepinfra",
        url: Some("https://api.deepinfra.com/v1/openai"),
        url_variable: "DEEPINFRA_API_BASE",
        key_variables: &["DEEPINFRA_API_KEY"],
        ..Provider::HOSTED
    },
    Provider {
        name: "ollama",
        url: Some("http://localhost:11434"),
        url_variable: "OLLAMA_API_BASE",
        // Its OpenAI route drops Ollama's own options too.
        ignores: &[
            "thinking = true",
            "chat_template_kwargs",
            "think",
            "options",
            "num_ctx",
            "top_k",
            "min_p",
        ],
        ..Provider::USUAL
    },
    Provider {
        name: "vllm",
        url: Some("http://localhost:8000"),
        url_variable: "HOSTED_VLLM_API_BASE",
        key_variables: &["HOSTED_VLLM_API_KEY"],
        ..Provider::USUAL
    },
    Provider {
        name: "sglang",
        url: Some("http://localhost:30000"),
        url_variable: "SGLANG_API_BASE",
        key_variables: &["SGLANG_API_KEY"],
        ..Provider::USUAL
    },
    Provider {
        name: "lmstudio",
        url: Some("http://localhost:1234"),
        url_variable: "LM_STUDIO_API_BASE",
        key_variables: &["LM_STUDIO_API_KEY"],
        ignores: &["thinking"],
        ..Provider::USUAL
    },
    Provider {
        name: "llamacpp",
        url: Some("http://127.0.0.1:8080"),
        url_variable: "LLAMA_CPP_API_BASE",
        key_variables: &["LLAMA_API_KEY"],
        // The server's own flag sets it.
        ignores: &["effort"],
        ..Provider::USUAL
    },
];
