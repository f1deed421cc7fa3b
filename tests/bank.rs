//! `exam bank`, and hand-written sets from the file to the verdict.

use exam_testkit::cli::TestCli;
use serde_json::json;

const GENERAL: &str = include_str!("../examples/sets/general.csv");
const MIXED: &str = include_str!("../examples/sets/mixed.jsonl");

fn cli() -> TestCli {
    TestCli::new(env!("CARGO_BIN_EXE_exam"))
}

#[test]
fn list_names_each_family_with_its_highest_level() {
    let listed = cli().run("bank list --json").exits(0).json();
    let ids: Vec<_> = listed.iter().map(|family| &family["id"]).collect();
    assert_eq!(ids[..5], ["arith", "logic", "strings", "spec", "order"]);
    assert!(listed[..5].iter().all(|family| family["levels"] == 5));
    assert!(listed.iter().filter(|family| family["levels"] == 12).count() >= 16);
    cli().run("bank list").exits(0).says("Seating puzzle").says("1-12");
    cli().run("bank sample subset --level 12 -n 1").exits(0).says("Here are ");
}

#[test]
fn a_sample_follows_its_seed_and_hides_answers_unless_asked() {
    let cli = cli();
    let sample =
        |options: &str| cli.run(&format!("bank sample logic --level 3 -n 2 {options}")).exits(0);
    assert_eq!(sample("").stdout, sample("").stdout);
    assert_ne!(sample("").stdout, sample("--seed other").stdout);
    assert!(!sample("").says("These 9 people").stdout.contains("Right answer"));
    sample("--answers").says("Right answer: ");
    assert_eq!(sample("--json").json()[1].get("answer"), None);
    assert_eq!(sample("--json --answers").json()[1]["answer"].as_array().unwrap().len(), 9);
}

#[test]
fn a_wrong_name_level_or_count_is_wrong_usage() {
    let cli = cli();
    cli.run("bank sample arit").exits(64).says("did you mean arith?");
    cli.run("bank sample subset logic --level 6").exits(64).says("logic has levels from 1 to 5");
    cli.run("bank sample subset --level 13").exits(64).says("from 1 to 12");
    cli.run("bank sample --count 100001").exits(64).says("1 to 100000");
    cli.run("bank sample --bank absent.csv").exits(3).says("absent.csv");
    cli.run("bank check absent.csv").exits(3).says("absent.csv");
}

#[test]
fn the_example_sets_are_sound() {
    let cli = cli();
    cli.write("general.csv", GENERAL);
    cli.write("mixed.jsonl", MIXED);
    cli.run("bank check general.csv").exits(0).says("5 questions").says("freshness: none");
    cli.run("bank check mixed.jsonl").exits(0).says("4 questions");
    let rows = cli.run("bank sample --bank general.csv --answers --json").exits(0).json();
    assert_eq!(
        [&rows[0]["answer"], &rows[2]["answer"]],
        ["1267650600228229401496703205376", "007"]
    );
    let rows = cli.run("bank sample --bank mixed.jsonl --answers --json").exits(0).json();
    assert_eq!(rows[3]["cases"][1], json!({"args": [-3, 0, 10], "returns": 0}));
}

#[test]
fn check_names_what_is_wrong_with_a_set() {
    let cli = cli();
    cli.write("a.csv", "prompt,answer\nx,1\nx,1\n");
    cli.run("bank check a.csv").exits(0).says("warning: question 2 repeats question 1");
    cli.write("a.csv", "prompt,answer\nx,1\nx,2\n");
    cli.run("bank check a.csv").exits(1).says("problem: line 3: it repeats the question of line 2");
    cli.write("b.csv", "prompt,kind,answer\nx,integer,many\n");
    let report = cli.run("bank check b.csv --json").exits(1).json();
    assert_eq!(report[0]["problems"], json!(["line 2: the answer \"many\" is not an integer"]));
}

#[test]
fn check_warns_of_what_a_set_may_not_mean() {
    let cli = cli();
    cli.write(
        "a.csv",
        "prompt,scene,kind,answer\nx,a story of some length,,007\ny,,,1024\nz,,,TRUE\n",
    );
    let ran = cli.run("bank check a.csv").exits(0).says("warning: no model sees scene");
    ran.says("question 2 is 1024, as a string").says("question 3 is TRUE");
}

#[test]
fn escape_codes_in_a_set_stay_text() {
    let cli = cli();
    cli.write("a.csv", "prompt,answer\nclear\x1b[2J,\x1b[31m\n");
    assert!(!cli.run("bank sample --bank a.csv --answers").exits(0).stdout.contains('\x1b'));
}

#[test]
fn a_set_is_sat_in_file_order_and_never_called_fresh() {
    let cli = cli();
    cli.write("general.csv", GENERAL);
    let run = "run --binder local --model control/guess --bank general.csv --name s --json";
    let verdict = cli.run(run).exits(0).json().remove(0);
    assert_eq!((&verdict["freshness"], &verdict["score"]["k"]), (&json!("none"), &json!(5)));
    let paper: serde_json::Value =
        serde_json::from_str(&cli.read("s.exam/paper/paper.json")).unwrap();
    let prompt = paper["questions"][1]["prompt"].as_str().unwrap();
    assert!(prompt.starts_with("How many days are there in the year 2100?\n\nEnd your reply"));

    std::fs::remove_file(cli.path("general.csv")).unwrap();
    let verified = cli.run(&format!("verify s.exam --trust {} --json", cli.trust_own_key()));
    assert_eq!(verified.exits(0).json()[0]["freshness"], "none");
}
