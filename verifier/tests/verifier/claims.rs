//! No wording says more than the binder and the bank support.

use std::sync::Arc;

use exam_bank::{Bank, BankSpec, Part, PartSource};
use exam_fixtures::Enclave;
use exam_fixtures::{Notary, Sitting, bank, model};
use exam_format::{Api, Freshness, Model, Settings};
use exam_verifier::{Accepted, Detail};

use crate::*;

fn accepted(notary: &dyn Notary, bank: &Arc<Bank>, model: Model) -> Accepted {
    let folder = Sitting::open("claims", notary, bank, vec![model]).folder(notary, 1);
    crate::accepted(&verifier(notary.trust()).verify(&folder, Detail::Summary).unwrap())
}

fn own_bank(name: &str, text: &str) -> Arc<Bank> {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join(name);
    std::fs::write(&path, text).unwrap();
    let parts = vec![Part::from(PartSource::Path(path))];
    Arc::new(Bank::compose(&BankSpec { questions: Some(1), parts, ..BankSpec::default() }).unwrap())
}

fn claims_a_floor(accepted: &Accepted) -> bool {
    let said = format!("{} {}", accepted.claim().sentence, accepted.claim().proves.join(" "));
    said.contains("questions did not exist")
        || said.contains("training set")
        || said.contains("fresh")
}

#[test]
fn only_an_outside_binder_with_built_in_families_gives_a_floor() {
    let enclave = Enclave::new();
    let attested = accepted(&enclave, &bank(1), model("m"));
    assert_eq!((attested.headline(), claims_a_floor(&attested)), ("ACCEPT", true));

    let local = accepted(&OPERATOR, &bank(1), model("m"));
    assert_eq!((local.headline(), claims_a_floor(&local)), ("ACCEPT (self-attested)", false));

    let set = own_bank("set.jsonl", r#"{"prompt":"2+2?","kind":"integer","answer":"4"}"#);
    let written = accepted(&enclave, &set, model("m"));
    assert_eq!((written.freshness(), claims_a_floor(&written)), (Freshness::None, false));

    let script = own_bank("echo.js", SCRIPT);
    let derived = accepted(&enclave, &script, model("m"));
    assert_eq!((derived.freshness(), claims_a_floor(&derived)), (Freshness::Derived, false));
    assert!(derived.claim().sentence.contains(&script.digest().to_string()));
    assert!(derived.claim().sentence.contains("novelty is unchecked"));
}

const SCRIPT: &str = "export function generate(rng) {
  const n = rng.int(1e9);
  return { prompt: `Repeat ${n}.`, kind: 'integer', answer: String(n) };
}";

#[test]
fn a_control_is_called_one() {
    let control = Model {
        label: "solver".into(),
        provider: "control".into(),
        api: Api::Control,
        id: "solver".into(),
        settings: Settings::default(),
    };
    let accepted = accepted(&OPERATOR, &bank(1), control);
    assert_eq!(accepted.model_name(), "control/solver (a control, not a model)");
    assert!(accepted.claim().does_not_prove[0].contains("control"));
}

#[test]
fn a_system_prompt_and_members_that_may_turn_on_tools_weaken_the_claim() {
    let limits = |bank: &Arc<Bank>, settings: &str| {
        let model = Model { settings: serde_json::from_str(settings).unwrap(), ..model("m") };
        accepted(&OPERATOR, bank, model).claim().does_not_prove.join("\n")
    };
    let (fresh, set) =
        (bank(1), own_bank("set.jsonl", r#"{"prompt":"2+2?","kind":"integer","answer":"4"}"#));
    let system = r#"{"system":"Be brief.","stream":false}"#;
    assert!(
        limits(&fresh, system).contains("system prompt (9 bytes, in the request) may hold methods")
    );
    assert!(limits(&set, system).contains("may hold hints or the answers"));
    let search = limits(&fresh, r#"{"extra":{"top_k":5,"web_search_options":{}},"stream":false}"#);
    assert!(search.contains("tools and search were off: each request adds web_search_options,"));
    assert_eq!(
        limits(&fresh, r#"{"extra":{"top_k":5},"stream":false}"#),
        limits(&fresh, r#"{"stream":false}"#)
    );
}
