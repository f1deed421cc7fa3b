//! Where calls and keys go. Nothing here is sent.

use std::error::Error;

use exam_format::{Api, Model, Settings};

use super::route::Route;
use exam_messages::WorkerLack;
use exam_plan::Endpoint;

use super::Endpoints;

const KEYS: &str = "ANTHROPIC_API_KEY=a OPENAI_API_KEY=o GEMINI_API_KEY=g OPENROUTER_API_KEY=r AZURE_OPENAI_API_KEY=z";

fn at(url: &str) -> Option<Endpoint> {
    Some(Endpoint { url: Some(url.into()), ..Endpoint::default() })
}

fn route(
    name: &str,
    api: Api,
    endpoint: Option<Endpoint>,
    variables: &str,
) -> Result<Route, Box<dyn Error>> {
    let (provider, id) = name.split_once('/').unwrap();
    let settings = Settings { stream: id == "streamed", ..Settings::default() };
    let model =
        Model { label: "m".into(), provider: provider.into(), api, id: id.into(), settings };
    let named = endpoint.map(|endpoint| (provider.to_owned(), endpoint));
    let variables = variables.split(' ').filter_map(|pair| pair.split_once('='));
    let endpoints = Endpoints::new(named.into_iter().collect())?;
    Ok(endpoints
        .with_variables(variables.map(|(name, value)| (name.into(), value.into())).collect())
        .route(&model)?)
}

fn lack(name: &str, endpoint: Option<Endpoint>, variables: &str) -> WorkerLack {
    *route(name, Api::OpenaiChat, endpoint, variables).err().unwrap().downcast().unwrap()
}

/// The address, and the headers that carry a key.
fn sent(name: &str, api: Api, endpoint: Option<Endpoint>, variables: &str) -> String {
    let route = route(name, api, endpoint, variables).unwrap();
    let keys = route.headers.iter().filter(|(_, value)| value.is_sensitive());
    keys.fold(route.ask.to_string(), |all, (name, value)| {
        format!("{all} {name}: {}", value.to_str().unwrap())
    })
}

#[test]
fn each_vendor_gets_its_own_key_at_its_own_address() {
    let azure = format!("{KEYS} AZURE_OPENAI_ENDPOINT=https://z.example/");
    let dated = format!("{azure} OPENAI_API_VERSION=2024-10-21");
    let google = "https://generativelanguage.googleapis.com/v1beta/models";
    let cases = [
        ("anthropic/m", Api::Anthropic, KEYS, "https://api.anthropic.com/v1/messages x-api-key: a"),
        (
            "anthropic/m",
            Api::Anthropic,
            "ANTHROPIC_AUTH_TOKEN=t\r\n",
            "https://api.anthropic.com/v1/messages authorization: Bearer t",
        ),
        (
            "openai/m",
            Api::OpenaiChat,
            KEYS,
            "https://api.openai.com/v1/chat/completions authorization: Bearer o",
        ),
        (
            "openai/m",
            Api::OpenaiResponses,
            KEYS,
            "https://api.openai.com/v1/responses authorization: Bearer o",
        ),
        (
            "google/models/m",
            Api::Google,
            KEYS,
            &format!("{google}/m:generateContent x-goog-api-key: g"),
        ),
        (
            "google/streamed",
            Api::Google,
            KEYS,
            &format!("{google}/streamed:streamGenerateContent?alt=sse x-goog-api-key: g"),
        ),
        (
            "google/../../x?y",
            Api::Google,
            KEYS,
            &format!("{google}/x%3Fy:generateContent x-goog-api-key: g"),
        ),
        (
            "openrouter/a/m",
            Api::OpenaiChat,
            KEYS,
            "https://openrouter.ai/api/v1/chat/completions authorization: Bearer r",
        ),
        (
            "azure/m",
            Api::OpenaiChat,
            &azure,
            "https://z.example/openai/v1/chat/completions api-key: z",
        ),
        (
            "azure/m",
            Api::OpenaiChat,
            &dated,
            "https://z.example/openai/deployments/m/chat/completions?api-version=2024-10-21 api-key: z",
        ),
        ("ollama/m", Api::OpenaiChat, KEYS, "http://localhost:11434/v1/chat/completions"),
    ];
    for (name, api, variables, expected) in cases {
        assert_eq!(sent(name, api, None, variables), expected);
    }
}

#[test]
fn a_named_endpoint_gets_no_vendor_s_key() {
    assert_eq!(sent("lab/m", Api::Anthropic, at("http://lab"), KEYS), "http://lab/v1/messages");
    let keyed = Some(Endpoint { key_env: Some("LAB_KEY".into()), ..at("http://lab").unwrap() });
    let sent = sent("openai/m", Api::OpenaiChat, keyed.clone(), "OPENAI_API_KEY=o LAB_KEY=l");
    assert_eq!(sent, "http://lab/v1/chat/completions authorization: Bearer l");
    let no_key =
        WorkerLack::Key { provider: "lab".into(), variable: "LAB_KEY".into(), is_default: false };
    assert_eq!(lack("lab/m", keyed, KEYS), no_key);
}

#[test]
fn an_address_works_however_it_is_typed() {
    for url in
        ["http://lab:1", "http://lab:1/", " http://lab:1/v1/", "http://lab:1/v1/chat/completions"]
    {
        assert_eq!(
            sent("openai/m", Api::OpenaiChat, at(url), ""),
            "http://lab:1/v1/chat/completions"
        );
        assert_eq!(sent("lab/m", Api::Anthropic, at(url), ""), "http://lab:1/v1/messages");
    }
}

#[test]
fn what_is_missing_or_wrong_is_named_and_not_quoted() {
    let problem = |name, endpoint, variables| {
        route(name, Api::OpenaiChat, endpoint, variables).err().unwrap().to_string()
    };
    assert_eq!(
        lack("openai/m", None, "OPENAI_API_KEY="),
        WorkerLack::Key {
            provider: "openai".into(),
            variable: "OPENAI_API_KEY".into(),
            is_default: true
        }
    );
    assert_eq!(
        lack("azure/m", None, KEYS),
        WorkerLack::Address { provider: "azure".into(), variable: "AZURE_OPENAI_ENDPOINT".into() }
    );
    assert_eq!(lack("lab/m", None, KEYS), WorkerLack::Endpoint("lab".into()));
    assert_eq!(
        lack("openai/m", None, "OPENAI_API_KEY=sk\u{200b}1"),
        WorkerLack::ValidHeader { origin: "OPENAI_API_KEY".into() }
    );
    assert_eq!(
        problem("lab/m", at("u:secret@lab"), ""),
        "the endpoint \"lab\" has a url that must start with http:// or https://"
    );
    for key in ["sk-secret", "gsk_secret0123456789ABCDEFGHIJ"] {
        let pasted = Endpoint { key_env: Some(key.into()), ..at("http://lab").unwrap() };
        assert!(!problem("lab/m", Some(pasted), "").contains("secret"));
    }
}

#[test]
fn secrets_are_hidden_but_a_stand_in_key_is_left_alone() {
    let hidden = |key: &str, text: &str| {
        let url = at("http://user:pass-word@gpu.corp:8000/v1");
        route("openai/m", Api::OpenaiChat, url, &format!("OPENAI_API_KEY={key}"))
            .unwrap()
            .secrets
            .hide(text.into())
    };
    assert_eq!(
        hidden("sk/abc", r"sk/abc sk\/abc pass-word gpu.corp:8000 gpu.corp"),
        ["[hidden]"; 5].join(" ")
    );
    for key in ["x", "EMPTY", "anything", "12345678"] {
        assert_eq!(hidden(key, key), key);
    }
}
