//! From a plan and flags to the panel, its prices and its addresses.

use std::sync::Arc;

use exam_bank::Bank;
use exam_format::{BinderTerms, Model, Price, Request};
use exam_rules::Rules;
use serde_json::json;

use crate::{Earlier, ModelPlan, Pacing, Plan, ResolvedPlan};

const SERVER: &str = "http://127.0.0.1:1";

/// Each model is `PROVIDER/ID`, and may have lines of its own keys after that.
fn plan(top: &str, models: &[&str]) -> Plan {
    let table = |(index, model): (usize, &&str)| {
        let (name, keys) = model.split_once('\n').unwrap_or((model, ""));
        format!("[[models]]\nmodel = '{name}'\nlabel = 'm{index}'\n{keys}\n")
    };
    format!("{top}\n{}", models.iter().enumerate().map(table).collect::<String>()).parse().unwrap()
}

fn resolve(mut plan: Plan, flags: &ModelPlan) -> Result<ResolvedPlan, String> {
    ResolvedPlan::new("n", &mut plan, flags, None, None).map_err(|error| error.to_string())
}

fn panel(top: &str, models: &[&str]) -> Vec<Model> {
    resolve(plan(top, models), &ModelPlan::default()).unwrap().panel()
}

fn problem(top: &str, models: &[&str]) -> String {
    resolve(plan(top, models), &ModelPlan::default()).err().unwrap()
}

fn limits(models: &[&str]) -> Vec<(u32, bool)> {
    let limit = |model: Model| (model.settings.max_tokens.unwrap(), model.settings.stream);
    panel("", models).into_iter().map(limit).collect()
}

#[test]
fn one_default_limit_holds_for_the_whole_panel_and_is_streamed_where_it_must_be() {
    let (claude, gemini) = ("anthropic/claude-opus-5-5", "google/gemini-4-hydrogen");
    let usual = limits(&[claude, gemini, "openai/gpt-6-sol", "mistral/x", "ollama/x"]);
    assert_eq!(usual[0], (32_000, true));
    assert_eq!(usual[1..], [(32_000, false); 4]);
    assert_eq!(
        limits(&[gemini, "openai/x\neffort = 'high'", "vllm/x\nmax_tokens = 7"]),
        [(64_000, true), (64_000, false), (7, false)]
    );
    assert_eq!(limits(&["anthropic/x\nthinking = 30000", "vllm/x"])[1], (46_000, false));
    assert_eq!(limits(&["openai/x\neffort = 'high'\nmax_tokens = 9", "vllm/x"])[1].0, 32_000);

    let mixed = plan("", &["vllm/x", "vllm/x\nmax_tokens = 32000", "control/guess"]);
    let members = resolve(mixed, &ModelPlan::default()).unwrap().members;
    assert_eq!(Vec::from_iter(members.iter().map(|it| it.limit_is_default)), [true, false, false]);
}

#[test]
fn a_setting_that_the_service_would_ignore_is_refused() {
    for (model, cause) in [
        ("google/gemini-3.8-flash\ntemperature = 0", "ignores temperature"),
        ("vertex/gemini-3.5-flash-lite\ntop_p = 0.5", "ignores temperature"),
        ("google/gemini-flash-latest\ntemperature = 0", "ignores temperature"),
        ("openrouter/google/gemini-4-hydrogen\ntemperature = 0", "ignores temperature"),
        ("google/gemini-3.8-flash\nextra.generationConfig.topK = 1", "ignores temperature"),
        ("google/gemini-4-hydrogen\nthinking = true", "set effort"),
        ("google/gemini-4-hydrogen\nmax_tokens = 40000\nstream = false", "not streamed"),
        ("ollama/qwen3\nthinking = true", "set effort"),
        ("ollama/qwen3\nextra.chat_template_kwargs.thinking = false", "chat_template_kwargs"),
        ("deepseek/x\nthinking = false", "not known to obey"),
        ("llamacpp/x\neffort = 'low'", "not known to obey"),
    ] {
        assert!(problem("", &[model]).contains(cause), "{model}");
    }
    let obeyed = [
        "google/gemini-3.5-flash\ntemperature = 0\nthinking = 1000",
        "ollama/qwen3\nthinking = false",
        "together/x\nthinking = false",
        "bedrock/anthropic.claude-haiku-4-5\nthinking = 2000",
    ];
    assert_eq!(panel("", &obeyed).len(), 4);
}

#[test]
fn system_stop_and_extra_come_from_flags_then_the_model_then_the_top() {
    let top = "system = 'top'\nstop = 'END'\nextra = { top_k = 1.0 }";
    let models =
        ["vllm/a", "vllm/b\nsystem = ''\nstop = []\nextra = '{\"min_p\": 0.5}'", "control/guess"];
    let settings = |panel: Vec<Model>| {
        json!(Vec::from_iter(panel.into_iter().map(|it| (
            it.settings.system,
            it.settings.stop,
            it.settings.extra
        ))))
    };
    assert_eq!(
        settings(panel(top, &models)),
        json!([["top", ["END"], { "top_k": 1 }], [null, null, { "min_p": 0.5 }], [null, null, null]])
    );
    let flags = ModelPlan { system: Some("flag".into()), ..ModelPlan::default() };
    assert_eq!(settings(resolve(plan(top, &models), &flags).unwrap().panel())[1][0], "flag");
}

#[test]
fn what_a_request_could_not_hold_is_refused() {
    let system = |bytes| format!("system = '{}'", "x".repeat(bytes));
    assert!(problem(&system(65_537), &["vllm/a"]).contains("1 to 65536 bytes"));
    assert!(problem(&system(65_536), &["vllm/a"; 130]).contains("too large"));
    assert!(problem("stop = ['']", &["vllm/a"]).contains("stop takes"));
    for extra in ["extra = 5", "extra = '[]'", "extra.a = nan", "extra.a = 2027-01-01"] {
        assert!(extra.parse::<Plan>().unwrap_err().0.contains("JSON"), "{extra}");
    }
}

/// The providers that get the address.
fn moved(top: &str, models: &[&str], addressed: Option<&[String]>) -> Result<String, String> {
    let mut plan = plan(top, models);
    plan.send_to(SERVER, addressed).map_err(|error| error.0)?;
    plan.endpoints.retain(|_, endpoint| endpoint.url.as_deref() == Some(SERVER));
    Ok(Vec::from_iter(plan.endpoints.into_keys()).join(" "))
}

#[test]
fn a_name_that_could_be_a_vendor_s_or_on_one_s_own_server_is_an_error() {
    for name in ["openai/gpt-oss-20b", "google/gemma-4-31b-it", "deepseek/deepseek-r1"] {
        let problem = moved("", &["vllm/ft", name], None).unwrap_err();
        assert!(problem.contains(&format!("write vllm/{name}")), "{problem}");
    }
    let clear = ["vllm/openai/gpt-oss-20b", "openai/gpt-6-sol", "anthropic/x", "together/a/b"];
    assert_eq!(moved("", &clear, None).unwrap(), "vllm");
    assert_eq!(
        moved("[endpoints.openai]", &["lab/ft", "openai/gpt-oss-20b"], None).unwrap(),
        "lab"
    );
    assert_eq!(moved("", &["openai/a", "xai/b", "control/guess"], None).unwrap(), "openai xai");
    let stored = ["mistral".to_owned()];
    assert_eq!(moved("", &["mistral/ft", "openai/a"], Some(&stored)).unwrap(), "mistral");

    let tied = "[endpoints.eu]\nurl = 'https://eu.example'\nkey_env = 'OPENAI_API_KEY'";
    assert!(moved(tied, &["eu/a"], None).unwrap_err().contains("ties OPENAI_API_KEY"));
}

fn prices(top: &str, models: &[&str], flag: Option<Price>) -> Vec<Option<(f64, f64)>> {
    let resolved = resolve(plan(top, models), &ModelPlan { price: flag, ..ModelPlan::default() });
    let pair = |price: Price| (price.input, price.output);
    resolved.unwrap().members.iter().map(|member| member.price.map(pair)).collect()
}

#[test]
fn a_self_hosted_model_is_free_unless_it_is_priced() {
    let flag = Some(Price { input: 1.0, output: 2.0, ..Price::default() });
    let (free, given) = (Some((0.0, 0.0)), Some((1.0, 2.0)));
    let top = "[endpoints.lab]\nurl = 'http://gpu:8000'\n\
               [endpoints.gateway]\nurl = 'http://gateway:4000'\nkey_env = 'K'\n\
               [endpoints.host]\nurl = 'https://host.example'";
    let models = ["ollama/a", "lab/a", "gateway/a", "host/a", "openai/a"];
    assert_eq!(prices(top, &models, None), [free, free, None, None, None]);
    assert_eq!(prices(top, &models, flag), [free, free, given, given, given]);
    assert_eq!(prices(top, &models[..2], flag), [given, given]);
    let priced = ["vllm/a\nprice = { input = 3, output = 4 }", "openai/a"];
    assert_eq!(prices("", &priced, flag), [Some((3.0, 4.0)), given]);
}

#[test]
fn the_table_prices_each_host_s_own_entry_and_leaves_the_rest_unknown() {
    let entry = |input: f64, output: f64| json!({ "input_cost_per_token": input, "output_cost_per_token": output });
    let mut table = json!({
        "sample_spec": { "input_cost_per_token": "prose" },
        "a": entry(1e-7, 5e-7), "gemini/a": entry(2e-6, 3e-6), "together_ai/o/a": entry(0.0, 1.0),
        "half": { "input_cost_per_token": 1e-6 }, "negative": entry(1.0, -1.0),
    });
    table["a"]["input_cost_per_token_flex"] = 5e-8.into();
    table["a"]["output_cost_per_token_flex"] = 2.5e-7.into();
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("prices.json");
    std::fs::write(&path, table.to_string()).unwrap();
    let top = format!("prices = '{}'", path.display());
    for (model, expected) in [
        ("openai/a", Some((0.1, 0.5))),
        ("google/models/a", Some((2.0, 3.0))),
        ("together/o/a", Some((0.0, 1e6))),
        ("openai/a\nextra.service_tier = 'flex'", Some((0.05, 0.25))),
        ("openai/a\nprice = { input = 7, output = 8 }", Some((7.0, 8.0))),
        ("vllm/a", Some((0.0, 0.0))),
        ("openai/a\nextra.service_tier = 'priority'", None),
        ("groq/a", None),
        ("openai/half", None),
        ("openai/negative", None),
        ("openai/sample_spec", None),
    ] {
        assert_eq!(prices(&top, &[model], None), [expected], "{model}");
    }
    assert!(problem(&format!("budget = 1\n{top}"), &["groq/a"]).contains("needs a price"));
    for other in ["[]", "{}", "not JSON"] {
        std::fs::write(&path, other).unwrap();
        assert!(problem(&top, &["openai/a"]).contains("is not LiteLLM's"), "{other}");
    }
}

#[test]
fn an_open_sitting_resumes_under_the_settings_that_it_was_bound_with() {
    let models = ["anthropic/a", "vllm/b", "google/gemini-3.8-flash\ntemperature = 0"];
    let new = resolve(plan("", &["anthropic/a", "vllm/b", "google/x"]), &ModelPlan::default());
    let (mut bound, bank): (_, Arc<Bank>) = new.map(|new| (new.panel(), new.bank)).unwrap();
    (bound[0].settings.max_tokens, bound[0].settings.stream) = (Some(21_000), false);
    bound[1].settings.max_tokens = None;
    (bound[2].id, bound[2].settings.temperature) = ("gemini-3.8-flash".into(), Some(0.0));
    let request = Request {
        version: "exam.request/1".into(),
        sitting_id: String::new(),
        bank_digest: bank.digest(),
        marking: "marking/1".into(),
        binder: BinderTerms::Bitgraph,
        panel: bound,
        proctor: None,
    };
    let resume = |mut plan: Plan| {
        let (rules, pacing) = (Rules::named("marking/1").unwrap(), Pacing::default());
        let earlier = Earlier { request: &request, bank: &bank, rules, pacing, addressed: &[] };
        ResolvedPlan::new("n", &mut plan, &ModelPlan::default(), None, Some(earlier))
    };
    for plan in [plan("", &models), Plan::default()] {
        assert_eq!(resume(plan).unwrap().panel(), request.panel);
    }
    assert!(resume(plan("max_tokens = 5", &models)).is_err());
    assert!(resume(plan("system = 'new'", &models)).is_err());
}
