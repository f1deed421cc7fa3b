//! Private sets through the binary, published by opening a sample. tests/proctor has the exact score.

use std::collections::BTreeSet;

use exam_fixtures::{Files, read_folder, write_folder};
use exam_format::{Digest, layout};
use exam_testkit::beacon::{self, OpensslAuthority, Relay};
use exam_testkit::cli::{Ran, TestCli};
use exam_testkit::enclave::Enclave;
use exam_testkit::planted::{self, assert_no_digest_gives_away, rows_shown};
use exam_testkit::provider::Provider;
use serde_json::{Value, json};

const ROWS: u32 = 20;
const SIT: &str = "run --private --bank zqfile.jsonl --binder local --store own";
/// It gets 15 of the 20.
const MODEL: &str = "--model openai/wrong-4";

struct Desk {
    cli: TestCli,
    provider: Provider,
}

impl Desk {
    fn new() -> Self {
        let cli = TestCli::new(env!("CARGO_BIN_EXE_exam"));
        cli.use_key(Digest([1; 32]));
        cli.trust_own_key();
        cli.write("zqfile.jsonl", planted::set(ROWS, 0));
        Self { cli, provider: Provider::start(planted::script()) }
    }

    fn run(&self, arguments: &str) -> Ran {
        Ran::of(self.provider.serve(&mut self.cli.command(arguments)))
    }

    fn sit(&self, name: &str, flags: &str) -> Ran {
        self.run(&format!("{SIT} --name {name} {MODEL} {flags}"))
    }

    fn files(&self, path: &str) -> Files {
        read_folder(&self.cli.path(path))
    }

    fn verdict(&self, folder: &str) -> Value {
        self.run(&format!("verify {folder} --trust trust.json --json")).json().remove(0)
    }

    fn terms(&self, name: &str) -> Value {
        serde_json::from_str::<Value>(&self.cli.read(&format!("own/{name}.exam/bank/bank.json")))
            .unwrap()["private"]
            .clone()
    }
}

#[test]
fn a_stranger_sees_a_bound_beside_the_claim_and_only_the_opened_rows() {
    let desk = Desk::new();
    desk.sit("s", "--shuffle")
        .exits(0)
        .says("15/20")
        .says("exam publish")
        .says("provider sees every prompt");
    assert_eq!(desk.verdict("own/s.exam")["score"], json!({ "correct": 15, "k": 20 }));
    desk.run("publish own/s.exam --out public/s.exam --open 5 --dry-run")
        .exits(0)
        .says("at least 10/20");
    desk.run("publish own/s.exam --out public/s.exam --open 5")
        .exits(0)
        .says("at least 10/20")
        .says("claimed 15/20");

    let verdict = desk.verdict("public/s.exam");
    assert_eq!(
        (&verdict["verdict"], &verdict["score"]),
        (&json!("ACCEPT"), &json!({ "correct": 10, "k": 20 }))
    );
    assert_eq!(verdict["private"], json!({ "claimed": 15, "opened": 5, "exact": false }));
    assert_eq!((&verdict["freshness"], &verdict["origin"]), (&json!("none"), &json!("operator")));
    desk.run("verify public/s.exam").exits(2);
    desk.run("verify public --trust trust.json --out public/audit").exits(0).says("at least 10/20");
    desk.run("verify public/s.exam --trust trust.json")
        .exits(0)
        .says("by trying again")
        .says("no cryptographer");
    let formats = "--format html,csv,jsonl,markdown,inspect";
    desk.run(&format!("report public/s.exam --trust trust.json --registry own/exam-registry {formats} --out public/site")).exits(0).says("Private set");
    for page in ["index.html", "summary.md", "results.csv", "results.jsonl"] {
        let page = desk.cli.read(&format!("public/site/{page}")).to_lowercase();
        assert!(
            page.contains("private set")
                && page.contains("at least 10/20")
                && page.contains("15/20"),
            "{page}"
        );
    }
    let shown =
        desk.run("show public/s.exam").exits(0).stdout + &desk.run("registry list own").stdout;
    desk.cli.write("public/shown.txt", shown);

    let mut public = desk.files("public");
    public.extend(desk.files("own/exam-registry"));
    let opened = rows_shown(&public, ROWS);
    assert!(opened.len() == 5 && opened.iter().all(|n| n % 4 != 0), "{opened:?}");
    assert!(!public.values().any(|bytes| String::from_utf8_lossy(bytes).contains("zqfile")));
    public.extend(desk.files("public/s.exam"));
    assert_eq!(rows_shown(&desk.files("own/s.exam"), ROWS).len(), ROWS as usize);
    assert_no_digest_gives_away(&public, &desk.files("own/s.exam"), ROWS);
}

#[test]
fn no_size_tells_the_length_of_a_row_that_is_not_opened() {
    let sizes = [0, 7].map(|padding| {
        let desk = Desk::new();
        desk.cli.write("zqfile.jsonl", planted::set(ROWS, padding));
        desk.run(&format!("{SIT} --name s --model openai/wrong-1")).exits(0);
        desk.run("publish own/s.exam --out s.exam").exits(0).says("at least 0/20");
        let mut files = desk.files("s.exam");
        // A page escapes some of the characters in a digest.
        files.remove("report.html");
        Vec::from_iter(files.into_iter().map(|(path, bytes)| (path, bytes.len())))
    });
    assert_eq!(sizes[0], sizes[1]);
}

#[test]
fn a_panel_shares_one_sample_which_cannot_be_drawn_again() {
    let desk = Desk::new();
    desk.run(&format!("{SIT} --name s --model openai/wrong-99,openai/wrong-98,openai/wrong-4"))
        .exits(0);
    let publish = |label: &str, flags: &str| {
        desk.run(&format!("publish own/s/{label}.exam --out public/{label}.exam {flags}"))
    };
    let opened = |label: &str| rows_shown(&desk.files(&format!("public/{label}.exam")), ROWS);
    publish("wrong-99", "--open 6").exits(0);
    publish("wrong-98", "--open 7").exits(64).says("a sample of 6 has been drawn");
    publish("wrong-98", "").exits(0);
    publish("wrong-4", "--open 6").exits(0);
    let first = opened("wrong-99");
    assert_eq!((first.len(), &first), (6, &opened("wrong-98")));
    assert!(
        BTreeSet::from_iter(first.iter().copied().filter(|n| n % 4 != 0))
            .is_subset(&opened("wrong-4"))
    );
    publish("wrong-99", "").exits(0);
    assert_eq!(opened("wrong-99"), first);
    desk.run("verify public --trust trust.json").exits(0).says("3 accepted");
}

#[test]
fn later_sittings_keep_the_root_and_leave_spent_rows_out() {
    let desk = Desk::new();
    desk.sit("first", "").exits(0).says("new to this store");
    desk.run(&format!(
        "paper --private --bank zqfile.jsonl --binder local --store own --name begun {MODEL}"
    ))
    .exits(0);
    desk.run("publish own/first.exam --out public/first.exam --open 5").exits(0);
    desk.sit("begun", "").exits(0).says("15/20");
    desk.run("run --store own --name begun").exits(0);
    desk.sit("second", "--samples 2").exits(0).says("has seen it before").says("published (5)");
    desk.sit("third", "--keep-spent --questions 20").exits(0);
    let [first, second, third] = ["first", "second", "third"].map(|name| desk.terms(name));
    assert!(first["rootB64"] == second["rootB64"] && first["rootB64"] == third["rootB64"]);
    assert_eq!((second["leftOut"].as_array().unwrap().len(), &third["reused"]), (5, &json!(5)));
    let spent = rows_shown(&desk.files("public/first.exam"), ROWS);
    assert!(rows_shown(&desk.files("own/second.exam"), ROWS).is_disjoint(&spent));

    desk.run("publish own/second.exam --out public/second.exam").exits(0).says("/30");
    desk.run("publish own/third.exam --out public/third.exam")
        .exits(0)
        .says("5 had been published before");
    let report = "report public --trust trust.json";
    desk.run(report)
        .exits(0)
        .says("15 of its 20 rows, 2 times each")
        .says("opened 5 of those")
        .says("that earlier folders here had opened");
    desk.run(&format!("{report} --fail-under 30%")).exits(0);
    desk.run(&format!("{report} --fail-under 70%")).exits(4).says("at least");
    desk.run(&format!("{report} --fail-on-drift")).exits(4).says("private set");

    // A row stays spent when the set is edited, and so renamed.
    desk.cli.write("zqfile.jsonl", planted::set(ROWS + 1, 0));
    desk.sit("edited", "").exits(0).says("new to this store");
    assert!(rows_shown(&desk.files("own/edited.exam"), ROWS).is_disjoint(&spent));
}

#[test]
fn a_lost_secret_is_named_and_can_be_taken_from_a_whole_folder() {
    let desk = Desk::new();
    desk.sit("first", "").exits(0);
    desk.cli.use_key(Digest([2; 32]));
    desk.run("publish own/first.exam --out first.exam")
        .exits(3)
        .says("set's secret")
        .says("local.key");
    desk.sit("second", "")
        .exits(3)
        .says("the secret of this private set is lost")
        .says("local.key");
    let files = desk.files("own/first.exam");
    let bank =
        exam_bank::Bank::open(&files["bank/bank.json"], &files["bank/generator.tar"]).unwrap();
    let root = bank.doc().private.as_ref().unwrap().root;
    desk.cli.write(
        &format!("../home/{}.secret", root.to_hex()),
        bank.file(exam_bank::Bank::SECRET).unwrap(),
    );
    desk.sit("second", "").exits(0);
    assert_eq!(desk.terms("second"), desk.terms("first"));
}

#[test]
fn every_kind_of_answer_can_be_opened_under_an_enclave() {
    let (desk, enclave) = (Desk::new(), Enclave::new());
    let server = enclave.serve();
    let rows = [
        json!({ "prompt": "Half?", "kind": "math", "answer": "1/2" }),
        json!({ "prompt": "Where?", "kind": "text", "answer": ["Paris"] }),
        json!({ "prompt": "Say hello.", "kind": "benign" }),
        json!({ "prompt": "Double.", "kind": "javascript", "function": "f", "cases": [{ "args": [1], "returns": 2 }] }),
    ];
    desk.cli.write("set.jsonl", String::from_iter(rows.map(|row| format!("{row}\n"))));
    desk.cli.write("enclave.json", enclave.trust_file());
    let provider = Provider::start(exam_testkit::provider::Script::answering(|call| {
        exam_testkit::provider::Answer::Text(match &call.prompt[..4] {
            "Half" => "ANSWER: 0.5".into(),
            "Doub" => "```js\nfunction f(x) { return 2 * x }\n```".into(),
            _ => "Hello there.\nANSWER: Paris".into(),
        })
    }));
    let flags = format!("--binder-url {} --trust enclave.json", server.url());
    let mut run = desk
        .cli
        .command(&format!("run --private --bank set.jsonl --name s --model openai/m {flags}"));
    Ran::of(provider.serve(&mut run)).exits(0);
    desk.run(&format!("publish s.exam --out public.exam --open 4 {flags}"))
        .exits(0)
        .says("at least 4/4")
        .says("after 1000 tries");
    desk.run("verify public.exam --trust enclave.json").exits(0).says("proof N");
}

#[test]
fn what_cannot_be_private_or_published_is_refused_with_its_cause() {
    let desk = Desk::new();
    desk.run("run --private --binder local --model control/guess")
        .exits(64)
        .says("files of your own questions");
    desk.sit("s", "--examples 1 --questions 5").exits(64).says("cannot take --examples");
    desk.run("run --binder local --model control/guess --name open --bank zqfile.jsonl").exits(0);
    desk.run("publish open.exam --out p.exam").exits(64).says("is not of a private set");
    desk.run("run --private --name open").exits(64).says("cannot change");
    desk.sit("s", "").exits(0);
    desk.run("publish own --out p.exam").exits(64).says("is not one model's folder");
    desk.run("publish own/s.exam --out p.exam --open 21").exits(64).says("only 20 questions");
    desk.run("publish own/s.exam --out own/s.exam").exits(64).says("holds questions");
    desk.run("publish own/s.exam --out own/s.exam/p.exam").exits(64).says("holds questions");
    desk.run("publish own/s.exam --out own").exits(64).says("holds something else");
    let mut damaged = desk.files("own/s.exam");
    damaged.remove("raw/q01.json");
    write_folder(&desk.cli.path("own/damaged.exam"), &damaged);
    desk.run("publish own/damaged.exam --out p.exam").exits(3).says("raw/q01.json is absent");
    assert!(!desk.cli.path("p.exam").exists());
    desk.run("publish own/s.exam --out p.exam").exits(0).says("4 opened");
    desk.run("publish p.exam --out q.exam").exits(64).says("public folder already");
}

#[test]
#[ignore = "needs openssl 3"]
fn interop_a_beacon_sitting_gets_its_sample_from_a_later_round() {
    let (desk, relay, authority) = (Desk::new(), Relay::generate(), OpensslAuthority::ecdsa());
    desk.cli.write("beacon.json", beacon::trust_file(&relay, &[authority.root]));
    let relay = relay.serve();
    let hosts = format!("relay={},authority={}", relay.url(), authority.server.url());
    let flags = format!("--binder-url {hosts} --trust beacon.json");
    desk.run(&format!(
        "run --private --bank zqfile.jsonl --binder beacon --name s {MODEL} {flags}"
    ))
    .exits(0);
    desk.run(&format!("publish s.exam --out p.exam --open 5 {flags}"))
        .exits(0)
        .says("even for one round");
    desk.run("verify p.exam --trust beacon.json").exits(0).says("at least 10/20");
    let round = |path| {
        serde_json::from_str::<Value>(&desk.cli.read(path)).unwrap()["binder"]["round"].as_u64()
    };
    assert!(round("p.exam/sample/request.json") > round("p.exam/request/request.json"));
}

#[test]
fn a_report_has_nothing_of_an_owner_s_rows_unless_it_is_asked_for() {
    let desk = Desk::new();
    desk.sit("s", "").exits(0);
    desk.sit("t", "").exits(0);
    let report = |out: &str, flags: &str| {
        let ran = desk.run(&format!("report own --trust trust.json --out {out} {flags}")).exits(0);
        desk.cli.write(&format!("{out}/terminal.txt"), format!("{}{}", ran.stdout, ran.stderr));
        (ran, rows_shown(&desk.files(out), ROWS).len())
    };
    let all = "--format html,csv,jsonl,markdown,inspect";
    // A summary alone is made from the record of what was verified.
    for (out, flags) in [("all", all), ("md", "--format md"), ("every", "--all-questions")] {
        let (ran, shown) = report(out, flags);
        ran.says("Left out of 2 owner's folders").says("15/20");
        assert_eq!(shown, 0, "{flags}");
    }
    let is_by_question = |path: &String| path.ends_with(".eval") || path.starts_with("questions/");
    assert!(!desk.files("all").keys().any(is_by_question));
    let rows = desk.run("report own/s.exam --trust trust.json --format jsonl").json();
    assert_eq!((rows.len(), &rows[0]["outcome"]), (1, &json!("private")));
    assert!(rows[0]["note"].as_str().unwrap().contains("15/20"));
    assert!(rows[0]["inputTokens"].is_null() && rows[0]["latencyMs"].is_null());

    let (ran, shown) = report("secret", &format!("{all} --show-sets"));
    ran.says("this output is secret");
    assert_eq!(shown, ROWS as usize);
    for page in ["index.html", "summary.md"] {
        assert!(desk.cli.read(&format!("secret/{page}")).contains("Secret:"));
        assert!(!desk.cli.read(&format!("all/{page}")).contains("Secret:"));
    }
}

#[test]
fn a_run_s_log_quotes_no_row_and_no_reply() {
    use exam_testkit::provider::{Answer, Script};
    let rambling =
        Script::answering(|_| Answer::Text(format!("Hm, {}. Who knows?", planted::mark(1))));
    let desk = Desk { provider: Provider::start(rambling), ..Desk::new() };
    for (name, flags) in [("plain", ""), ("json", "--log json")] {
        let ran = desk.sit(name, flags).exits(0).says("are unanswered");
        let said = ran.stdout + &ran.stderr;
        assert!(!said.contains("planted") && !said.contains("its answer:"), "{said}");
    }
    desk.sit("dry", "--dry-run").exits(0).says("first question: Row");
}

#[test]
fn an_opening_that_was_not_picked_is_refused() {
    let desk = Desk::new();
    desk.sit("s", "").exits(0);
    desk.run("publish own/s.exam --out p.exam --open 2").exits(0);
    let public = desk.files("p.exam");
    let id = (1..=ROWS).find(|id| !public.contains_key(&layout::raw(*id))).unwrap();
    for (folder, path) in [("a.exam", layout::opened(id)), ("b.exam", layout::raw(id))] {
        write_folder(&desk.cli.path(folder), &public);
        desk.cli.write(&format!("{folder}/{path}"), "{}");
        desk.run(&format!("verify {folder} --trust trust.json")).exits(1).says("did not pick");
    }
}

#[test]
fn a_row_that_is_spent_from_a_copy_stays_so_in_another_case_and_spacing() {
    let desk = Desk::new();
    desk.sit("s", "").exits(0);
    write_folder(&desk.cli.path("copy/s.exam"), &desk.files("own/s.exam"));
    desk.run("publish copy/s.exam --out p.exam --open 3").exits(0).says("merge the .exam-private");
    for (path, bytes) in desk.files("copy/.exam-private") {
        desk.cli.write(&format!("own/.exam-private/{path}"), bytes);
    }
    desk.cli.write("zqfile.jsonl", planted::set(ROWS, 0).replace(" what ", "  What "));
    desk.sit("t", "").exits(0).says("published (3)");
    let spent = rows_shown(&desk.files("p.exam"), ROWS);
    assert!(rows_shown(&desk.files("own/t.exam"), ROWS).is_disjoint(&spent));
}

#[test]
fn a_sheet_that_claims_nothing_fixes_no_other_s_sample() {
    let desk = Desk::new();
    desk.run(&format!("{SIT} --name s --model openai/wrong-1,openai/wrong-4,openai/wrong-5"))
        .exits(0);
    desk.run("publish own/s/wrong-1.exam --out a.exam").exits(0);
    let ran = desk.run("publish own/s/wrong-4.exam --out b.exam --open 2").exits(0);
    assert!(!ran.says("fixes --open at 2 for wrong-5.").stderr.contains("spends more rows"));
}
