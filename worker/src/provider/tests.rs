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
        ("lmstudio/m", Api::OpenaiChat, KEYS, "http://localhost:1234/v1/chat/completions"),
        (
            "deepinfra/a/m",
            Api::OpenaiChat,
            "DEEPINFRA_API_KEY=d",
            "https://api.deepinfra.com/v1/openai/chat/completions authorization: Bearer d",
        ),
        (
            "bedrock/m",
            Api::Anthropic,
            "AWS_BEARER_TOKEN_BEDROCK=b AWS_DEFAULT_REGION=eu-west-1",
            "https://bedrock-mantle.eu-west-1.api.aws/anthropic/v1/messages authorization: Bearer b",
        ),
        (
            "bedrock/m",
            Api::OpenaiResponses,
            "AWS_BEARER_TOKEN_BEDROCK=b AWS_REGION=us-east-1",
            "https://bedrock-mantle.us-east-1.api.aws/openai/v1/responses authorization: Bearer b",
        ),
        (
            "vertex/m",
            Api::Google,
            "GOOGLE_OAUTH_ACCESS_TOKEN=t GOOGLE_CLOUD_PROJECT=p",
            "https://aiplatform.googleapis.com/v1beta1/projects/p/locations/global/publishers/google/models/m:generateContent authorization: Bearer t",
        ),
        (
            "vertex/m",
            Api::Google,
            "VERTEX_API_KEY=v GOOGLE_CLOUD_PROJECT=p GOOGLE_CLOUD_LOCATION=eu",
            "https://aiplatform.eu.rep.googleapis.com/v1beta1/projects/p/locations/eu/publishers/google/models/m:generateContent x-goog-api-key: v",
        ),
        (
            "vertex/streamed",
            Api::Anthropic,
            "ANTHROPIC_VERTEX_PROJECT_ID=p CLOUD_ML_REGION=us-east5",
            "https://us-east5-aiplatform.googleapis.com/v1/projects/p/locations/us-east5/publishers/anthropic/models/streamed:streamRawPredict",
        ),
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
fn a_vendor_s_key_and_headers_go_only_where_they_are_tied() {
    let variables = format!("{KEYS} OPENAI_ORG_ID=org OPENAI_BASE_URL=http://gateway:1/v1");
    let carries_key = |name, url| {
        let sent = sent(name, Api::OpenaiChat, at(url), &variables);
        assert_eq!(sent.contains("org"), sent.contains("Bearer o"));
        sent.contains(' ')
    };
    for url in ["https://api.openai.com/v1", "https://eu.api.openai.com/v1", "http://gateway:1/a"] {
        assert!(carries_key("openai/m", url), "{url}");
    }
    for url in
        ["http://lab", "http://gateway:2", "http://api.openai.com", "https://notapi.openai.com"]
    {
        assert!(!carries_key("openai/m", url), "{url}");
    }
    assert!(carries_key("azure/m", "https://z.openai.azure.com"));
    assert!(!carries_key("azure/m", "https://z.example"));
    let elsewhere = route("vertex/m", Api::Google, at("http://lab"), "GOOGLE_CLOUD_PROJECT=p");
    assert!(elsewhere.unwrap().token().is_none());
    let region = lack("bedrock/m", None, "AWS_BEARER_TOKEN_BEDROCK=b AWS_REGION=lab.example/");
    assert!(region.to_string().contains("AWS_REGION"));
}

#[test]
fn headers_come_from_variables_and_are_hidden() {
    let with = |header: &str, variable: &str| {
        let headers_env = [(header.to_owned(), variable.to_owned())].into();
        Some(Endpoint { headers_env, ..Endpoint::default() })
    };
    let variables = "ANTHROPIC_API_KEY=a ANTHROPIC_CUSTOM_HEADERS=X-A:1\nx-b:2 TEAM=team-secret-1";
    let route_with =
        |header, variable| route("anthropic/m", Api::Anthropic, with(header, variable), variables);
    let Route { headers, secrets, .. } = route_with("X-B", "TEAM").unwrap();
    assert_eq!(
        [&headers["x-api-key"], &headers["x-a"], &headers["x-b"]],
        ["a", "1", "team-secret-1"]
    );
    assert_eq!(secrets.hide("team-secret-1".into()), "[hidden]");
    for (header, variable, cause) in [
        ("x-b", "UNSET", "set UNSET"),
        ("x-b", "pasted-secret", "the name of a variable"),
        ("Host", "TEAM", "cannot set"),
        ("x: pasted-secret", "TEAM", "no header may have"),
    ] {
        let problem = route_with(header, variable).err().unwrap().to_string();
        assert!(problem.contains(cause) && !problem.contains("secret"), "{problem}");
    }
    assert!(route("openai/m", Api::OpenaiChat, with("Authorization", "T"), "T=t").is_ok());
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
        route("vllm/m", Api::OpenaiChat, url, &format!("HOSTED_VLLM_API_KEY={key}"))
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

fn secrets(key: &str) -> super::secrets::Secrets {
    let endpoint = Endpoint { key_env: Some("K".into()), ..at("http://gpu.corp:8000").unwrap() };
    route("lab/m", Api::OpenaiChat, Some(endpoint), &format!("K={key}")).unwrap().secrets
}

#[test]
fn an_address_is_hidden_unless_that_could_change_the_answer() {
    let stored = |prompt, text: &str| secrets("x").hide_address(text.into(), prompt, text);
    for text in ["It is gpu.corp.\nANSWER: gpu.corp", "**Answer:**\ngpu.corp:8000", "gpu.corp"] {
        assert_eq!(stored("Which host?", text), text);
    }
    let echo = "From gpu.corp:8000\nANSWER: 1\ngpu.corp";
    assert_eq!(stored("Which?", echo), "From [hidden]\nANSWER: 1\n[hidden]");
    assert_eq!(stored("Is gpu.corp:8000 up?", echo), echo);
}

#[test]
fn a_server_s_words_are_shown_as_one_line_without_any_part_of_a_key() {
    let text = "Key sk-0123456789abc,\nor sk-01234…, or sk-0***abc, at gpu.corp \x1b[2J";
    assert_eq!(
        secrets("sk-0123456789abc").fit_to_show(text).unwrap(),
        r"Key [hidden], or [hidden] or [hidden] at [hidden] \u{1b}[2J"
    );
    assert_eq!(secrets("hunter").fit_to_show("not 'hunter'").unwrap(), "not [hidden]");
    assert_eq!(secrets("x").fit_to_show(" \n"), None);
    assert!(secrets("x").fit_to_show(&"é ".repeat(100_000)).unwrap().len() < 600);
}
