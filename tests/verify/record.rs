//! What a release stored, every later one must read. If one of these fails, mend the code: the
//! record never changes.

use std::path::Path;
use std::sync::Arc;

use exam_bank::Bank;
use exam_fixtures::{Files, RECORD_KEY, digest_of, read_folder, write_folder};
use exam_format::{Document, Request, layout};
use exam_plan::{Earlier, Plan, ResolvedPlan};
use exam_rules::Rules;
use exam_testkit::cli::TestCli;
use serde_json::Value;

const DIGEST: &str = "a068bd5f8c0d56bb2a620dcca61e0c432af6ccda5e4865b25fe93186368800c9";

fn record() -> Files {
    read_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/record/1"))
}

fn cli() -> TestCli {
    let cli = TestCli::new(env!("CARGO_BIN_EXE_exam"));
    write_folder(&cli.path(""), &record());
    cli
}

/// A later release may print more members.
fn includes(found: &Value, expected: &Value) -> bool {
    match (found, expected) {
        (Value::Object(found), Value::Object(expected)) => {
            expected.iter().all(|(name, it)| found.get(name).is_some_and(|own| includes(own, it)))
        }
        (Value::Array(found), Value::Array(expected)) => {
            found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| includes(a, b))
        }
        _ => found == expected,
    }
}

#[test]
fn it_is_the_record_that_was_taken() {
    assert_eq!(digest_of(&record()).to_hex(), DIGEST);
}

#[test]
fn every_folder_and_log_gives_what_it_gave() {
    let cli = cli();
    let cases: Vec<Value> = serde_json::from_str(&cli.read("expected.json")).unwrap();
    assert_eq!(cases.len(), 18);
    for case in cases {
        let command = case["command"].as_str().unwrap();
        let found =
            Value::from(cli.run(command).exits(case["exit"].as_i64().unwrap() as i32).json());
        assert!(includes(&found, &case["prints"]), "{command}\n{found}\n{}", case["prints"]);
    }
}

/// An extra that can no longer be read leaves the verdict alone, so the verdicts cannot show this.
#[test]
fn every_extra_still_supports_its_claim() {
    let ran = cli().run("verify store --trust trust.json --registry --allow-unsealed --json");
    let folders = ran.exits(0).json();
    let passing = |name: &str| {
        let checks = folders.iter().flat_map(|folder| folder["checks"].as_array().unwrap());
        checks.filter(|check| check["name"] == name && check["state"] == "PASS").count()
    };
    assert_eq!([passing("ceiling"), passing("log proofs")], [2, 12]);
    let claims = folders.iter().map(|folder| folder["claim"].to_string());
    assert_eq!(claims.filter(|claim| claim.contains("exactly one possible paper")).count(), 2);
}

#[test]
fn its_open_sitting_keeps_its_stored_set_when_a_plan_names_the_file_again() {
    let (cli, record) = (cli(), record());
    let file = |name: &str| &record[&format!("store/unsealed.exam/{name}")];
    let request = Request::parse(file(layout::REQUEST)).unwrap();
    let bank = Arc::new(Bank::open(file(layout::BANK), file(layout::GENERATOR)).unwrap());
    let resume = |rows: &str| {
        cli.write("set.csv", format!("prompt,answer\n{rows}"));
        cli.write("plan.toml", "bank = 'set.csv'\n[[models]]\nmodel = 'control/guess'");
        let mut plan = Plan::read(&cli.path("plan.toml")).unwrap();
        let rules = Rules::named("marking/1").unwrap();
        let earlier = Earlier {
            request: &request,
            bank: &bank,
            rules,
            pacing: Default::default(),
            addressed: Default::default(),
        };
        ResolvedPlan::new("unsealed", &mut plan, &Default::default(), None, Some(earlier))
    };
    assert_eq!(resume("a,1\nb,2\nc,3\nd,4").unwrap().bank.digest(), bank.digest());
    assert!(resume("a,1").is_err());
}

#[test]
fn its_log_can_be_continued() {
    let cli = cli();
    cli.use_key(RECORD_KEY);
    // The log refuses these two unless the files have the roots that they had.
    cli.run("registry register inputs/prompts.jsonl --suite other --model m --scorer exact --store store").exits(0);
    cli.run("registry submit inputs/results.csv --suite other --metric rate=0.5 --store store")
        .exits(0);
    cli.run("run --store store --binder local --model control/guess --questions 1").exits(0);
    let log = cli.run("registry verify store --witness witness --json").exits(0).json().remove(0);
    assert_eq!(log["entries"], 24 + 3);

    let listed = cli.run("registry list store --json").exits(0).json();
    let open = listed.iter().filter(|it| it["log"] == 1 && it["state"] != "sealed");
    assert_eq!(Vec::from_iter(open.map(|it| &it["name"])), ["unsealed"]);
}
