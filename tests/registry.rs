//! `exam registry` and `exam witness`, through the binary.

use std::fs;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicU16, Ordering};

use exam_testkit::archive::{self, Archive};
use exam_testkit::beacon::{self, Authority, Relay};
use exam_testkit::calendar;
use exam_testkit::cli::{Ran, TestCli};
use exam_testkit::http::{Server, reply, serve_files};
use serde_json::{Value, json};

const RUN: &str = "run --binder local --model control/solver --model control/guess --questions 5";
const REGISTER: &str = "registry register prompts.jsonl --suite s --model m";

fn cli() -> TestCli {
    let cli = TestCli::new(env!("CARGO_BIN_EXE_exam"));
    cli.write("prompts.jsonl", "{\"prompt\":\"é?\"}\n{\"prompt\":\"b\"}\n{\"prompt\":\"c\"}\n");
    cli
}

fn register(cli: &TestCli, runs: std::ops::Range<u32>) {
    for run in runs {
        cli.run(&format!("{REGISTER} --run {run}")).exits(0);
    }
}

fn entries(cli: &TestCli) -> u64 {
    let verified = cli.run("registry verify --json").exits(0).json().remove(0);
    assert_eq!(verified["valid"], true);
    verified["entries"].as_u64().unwrap()
}

/// A static web server over the test's directory.
fn publish(cli: &TestCli) -> Server {
    serve_files(cli.path(""))
}

fn statuses(assurance: &Value) -> Vec<&str> {
    let dimensions = assurance["dimensions"].as_array().unwrap();
    dimensions.iter().map(|it| it["status"].as_str().unwrap()).collect()
}

#[test]
fn a_run_keeps_the_log_and_its_folders_carry_proofs() {
    let cli = cli();
    for name in ["one", "one", "two"] {
        cli.run(&format!("{RUN} --name {name}")).exits(0);
    }
    assert_eq!(entries(&cli), 8);
    let listed = cli.run("registry list exam-registry --json").exits(0).json();
    let listed: Vec<_> =
        listed.iter().map(|it| json!([it["name"], it["state"], it["repeats"]])).collect();
    assert_eq!(listed, [json!(["one", "sealed", 0]), json!(["two", "sealed", 1])]);

    let trust = cli.trust_own_key();
    let folder = |name: &str| {
        let mut names = fs::read_dir(cli.path(name)).unwrap().map(|it| it.unwrap().file_name());
        format!(
            "{name}/{}",
            names.find(|it| it.to_string_lossy().ends_with("solver.exam")).unwrap().display()
        )
    };
    let (one, two) = (folder("one"), folder("two"));
    cli.run(&format!("verify {one} --trust {trust} --json")).exits(0).says("no trusted witness");

    let (witness, site) = (self::cli(), publish(&cli));
    witness.run(&format!("witness {} --state seen", site.url())).exits(0);
    cli.write("witness.json", witness.run("witness --print-key").exits(0).stdout);
    let (seen, both) = (publish(&witness), format!("--trust {trust} --trust witness.json"));
    let seen = format!("--witness {}/seen", seen.url());
    fs::remove_dir_all(cli.path("exam-registry/index")).unwrap();
    cli.run(&format!("registry attach {one} {seen}")).exits(0).says("attached: 1");
    cli.run(&format!("registry attach {one}")).exits(0).says("attached: 1");
    cli.run(&format!("verify {one} {both} --json")).exits(0).says("saw the request");

    let assure = |options: &str, code| {
        cli.run(&format!("registry assurance --json {options}")).exits(code).json().remove(0)
    };
    let assurance = assure(&format!("{both} {seen}"), 0);
    assert_eq!(
        statuses(&assurance),
        ["pass", "partial", "partial", "pass", "pass", "partial", "open", "open"]
    );
    assert_eq!(assurance["ceiling"]["status"], "open");
    assert_eq!(
        statuses(&assure("", 0)),
        ["partial", "open", "open", "open", "open", "partial", "open", "open"]
    );

    let proofs = |folder: &str| cli.path(format!("{folder}/registry/proofs.json"));
    fs::copy(proofs(&two), proofs(&one)).unwrap();
    cli.run(&format!("verify {one} --trust {trust}")).exits(1).says("names another request");
    let broken = assure(&both, 1);
    assert_eq!(
        (&broken["ceiling"]["status"], &broken["ceiling"]["mayClaim"]),
        (&json!("fail"), &json!([]))
    );
}

#[test]
fn a_beacon_request_that_was_witnessed_before_its_round_had_one_possible_paper() {
    let (cli, witness) = (cli(), cli());
    let (relay, authority) = (Relay::generate(), Authority::generate());
    cli.write("beacon.json", beacon::trust_file(&relay, &[authority.root()]));
    cli.write("witness.json", witness.run("witness --print-key").exits(0).stdout);
    // The first authority has the witness look and then fails. So the look comes before the stamp,
    // and with it before the round, however slow the machine is.
    let look = format!("witness {} --deliver", cli.path("").display());
    let first = Server::start(move |_| {
        witness.run(&look).exits(0);
        async { reply(400, "") }
    });
    let (relay, second) = (relay.serve(), authority.serve());
    let hosts = [("relay", &relay), ("authority", &first), ("authority", &second)];
    let hosts = hosts.map(|(role, host)| format!("--binder-url {role}={}", host.url())).join(" ");
    let run = "run --name s --model control/solver --questions 5 --binder beacon --lead 4s";
    cli.run(&format!("{run} {hosts} --trust beacon.json")).exits(0);

    let verify = format!("verify s.exam --trust beacon.json --trust {}", cli.trust_own_key());
    let claim = "had exactly one possible paper";
    assert!(!cli.run(&verify).exits(0).stdout.contains(claim));
    cli.run(&format!("{verify} --trust witness.json")).exits(0).says(claim);
}

#[test]
fn a_second_operator_runs_in_the_same_directory() {
    let cli = cli();
    cli.run(&format!("{RUN} --name one")).exits(0);
    let mut second = cli.command(&format!("{RUN} --name two"));
    Ran::of(second.env("EXAM_HOME", cli.path("second-home"))).exits(0).says("keeps its own");
    let verified = cli.run("registry verify --json").exits(0).json().remove(0);
    assert_eq!((&verified["entries"], &verified["others"][0]["entries"]), (&json!(4), &json!(4)));
    cli.run("registry list").exits(0).says("repeated: try 2, in log 2");
}

#[test]
fn another_tools_evaluation_is_frozen_and_then_sealed_once() {
    let cli = cli();
    cli.write("results.csv", "\u{feff}reply,correct\r\n\"a\r\nb\",TRUE\r\nc,false\r\n");
    cli.run("registry submit results.csv --suite s").exits(3).says("register` comes first");
    assert!(!cli.path("exam-registry").exists());
    let first = cli.run(&format!("{REGISTER} --json")).exits(0).json();
    cli.run("registry list --flagged").exits(0).says("abandoned or running");

    cli.write(
        "saved.json",
        "\u{feff}[{\"prompt\": \"\\u00e9?\"},\r\n{\"prompt\": \"b\"}, {\"prompt\": \"c\"}]",
    );
    assert_eq!(
        cli.run("registry register saved.json --suite s --model m --json").exits(0).json(),
        first
    );
    cli.write("four.txt", "a\nb\nc\nd\n");
    cli.run("registry register four.txt --suite s --run 2 --model m")
        .exits(3)
        .says("a changed suite");
    cli.write("latin.txt", b"caf\xe9\n");
    cli.run("registry register latin.txt --suite t --model m").exits(3).says("save it as UTF-8");
    cli.run("registry submit four.txt --suite s").exits(3).says("more answers than were planned");
    cli.run("registry submit results.csv --suite s --prompts four.txt")
        .exits(3)
        .says("does not hold");
    cli.run("registry submit results.csv --suite s --model other").exits(64);

    for _ in 0..2 {
        let submit =
            "registry submit results.csv --suite s --prompts prompts.jsonl --metric rate=0.5";
        cli.run(submit).exits(0).says("2 answers of 3 from m, 1 correct");
    }
    cli.run("registry submit prompts.jsonl --suite s").exits(3).says("a second result");
    assert_eq!(entries(&cli), 2);

    register(&cli, 2..3);
    cli.write("scores.jsonl", "{\"correct\":1}\n{\"correct\":0.0}\n{\"correct\":\"1.0\"}\n");
    cli.run("registry submit scores.jsonl --suite s --run 2").exits(0).says("2 correct");
}

#[test]
fn a_design_does_not_pass_beside_a_folder_that_the_log_lacks() {
    let cli = cli();
    let run = "run --binder local --model control/solver --questions 100";
    let assure = format!("registry assurance --json --trust {}", cli.trust_own_key());
    for (options, design) in [("--name one", "pass"), ("--name two --store aside", "partial")] {
        cli.run(&format!("{run} {options}")).exits(0);
        assert_eq!(statuses(&cli.run(&assure).exits(0).json()[0])[5], design);
    }
}

#[test]
fn verify_says_what_an_untrusted_key_does_not_prove() {
    let (cli, stranger) = (cli(), cli());
    cli.run("registry verify").exits(3).says("there is no log");
    register(&cli, 0..2);
    let site = publish(&cli);
    stranger
        .run(&format!("registry verify {}", site.url()))
        .exits(0)
        .says("The key is not trusted");
    let wrong = stranger.trust_own_key();
    stranger.run(&format!("registry verify {}/exam-registry --trust {wrong}", site.url())).exits(2);
    cli.run(&format!("registry verify . --trust {}", cli.trust_own_key()))
        .exits(0)
        .says("The key is trusted");

    let commit = "exam-registry/commits/000000000000.jsonl";
    cli.write(commit, cli.read(commit).replace("\"k\":3", "\"k\":2"));
    let verified = cli.run("registry verify --json").exits(1).json().remove(0);
    assert_eq!(
        (&verified["valid"], &verified["problems"][0]["kind"]),
        (&json!(false), &json!("edit"))
    );
    cli.run("registry verify prompts.jsonl").exits(1).says("Palimpsest");
    cli.run(&format!("registry verify {commit}")).exits(3).says("one file of a log");
    cli.run("registry verify prompts.jsonl --witness seen").exits(64);
}

#[test]
fn proofs_check_with_nothing_else_in_hand() {
    let (cli, stranger) = (cli(), cli());
    register(&cli, 0..3);
    cli.write("saved", cli.read("exam-registry/checkpoint"));
    register(&cli, 3..5);
    cli.run("registry prove --entry 5").exits(3).says("it has 5");
    for what in ["--entry 2", "--since saved", "--since 3"] {
        let proof = cli.run(&format!("registry prove {what}")).exits(0).stdout;
        stranger.write("proof", format!("\u{feff}{}", proof.replace('\n', "\r\n")));
        stranger.run("registry verify proof").exits(0).says("at 5 entries");
        stranger.write("proof", proof.replace("\n5\n", "\n6\n"));
        stranger.run("registry verify proof").exits(1);
    }
}

#[test]
fn a_witness_remembers_between_runs_and_raises_the_alarm() {
    let (cli, witness) = (cli(), cli());
    register(&cli, 0..2);
    let site = publish(&cli);
    let look = format!("witness {}", site.url());
    witness.run(&look).exits(0).says("cosigned 2 entries");
    register(&cli, 2..3);
    witness.run(&look).exits(0).says("cosigned 3 entries (2 before)");
    witness.run(&format!("{look} --every 1s --deliver")).exits(3).says("can only be read");

    fs::remove_dir_all(cli.path("exam-registry")).unwrap();
    register(&cli, 7..9);
    witness.run(&look).exits(1).says("a cut tail");
    register(&cli, 9..11);
    witness.run(&format!("{look} --every 1s")).exits(1).says("a rewrite or a fork");
}

#[test]
fn a_stamp_is_failed_or_pending_until_a_block_is_named() {
    let cli = cli();
    register(&cli, 0..1);
    let status = Arc::new(AtomicU16::new(500));
    let (chosen, unrelated) =
        (calendar::serve(status.clone()), Server::start(|_| async { reply(200, "<html>") }));
    let anchor =
        |calendar: &Server| cli.run(&format!("registry anchor --calendar {}", calendar.url()));
    let recorded =
        || serde_json::from_str::<Value>(&cli.read("exam-registry/anchors/1/status.json")).unwrap();
    let check = || cli.run("registry verify exam-registry/anchors/1/checkpoint.ots");

    for calendar in [&chosen, &unrelated] {
        anchor(calendar).exits(3);
        assert_eq!(recorded()["status"], "failed");
    }
    status.store(404, Ordering::SeqCst);
    for _ in 0..2 {
        anchor(&chosen).exits(0).says("pending");
    }
    check().exits(2).says("proves nothing");

    status.store(200, Ordering::SeqCst);
    anchor(&unrelated).exits(0).says("not asked");
    assert_eq!(recorded()["status"], "pending");
    anchor(&chosen).exits(0).says("block 300");
    assert_eq!(recorded()["status"], "attested");
    check().exits(0).says("Only Bitcoin can confirm");
    cli.write("exam-registry/anchors/1/status.json", r#"{"status":"pending"}"#);
    anchor(&chosen).exits(0);
    assert_eq!(recorded()["status"], "attested");

    for file in ["checkpoint", "commits/000000000000.jsonl"] {
        fs::remove_file(cli.path(format!("exam-registry/{file}"))).unwrap();
    }
    cli.run("registry verify").exits(1).says("a cut tail: the stamp in anchors/1");
    fs::remove_dir_all(cli.path("exam-registry/index")).unwrap();
    register(&cli, 1..2);
    cli.run("registry verify").exits(1).says("a rewrite or a fork");

    cli.write("exam-registry/anchors/1/checkpoint", "another");
    check().exits(1);
}

#[test]
fn the_archive_is_asked_only_on_request_and_its_failure_fails_the_command() {
    let cli = cli();
    register(&cli, 0..1);
    let (site, archive) = (publish(&cli), Archive::start(cli.path("")));
    let calendar = calendar::serve(Arc::new(404.into()));
    let anchor = |more: &str, key: &str| {
        let mut command =
            cli.command(&format!("registry anchor --calendar {} {more}", calendar.url()));
        Ran::of(command.env("EXAM_ARCHIVE_URL", archive.server.url()).env("EXAM_ARCHIVE_KEY", key))
    };
    anchor("", archive::KEY).exits(0);
    assert!(archive.state().saves.is_empty());
    let public = format!("--archive {}", site.url());
    anchor(&public, "").exits(3).says("pending").says("checkpoint: failed");
    anchor(&public, archive::KEY).exits(0).says("checkpoint: kept at");
    assert_eq!(entries(&cli), 1);
}

#[test]
fn writers_that_are_killed_leave_no_partial_tail() {
    let cli = cli();
    register(&cli, 0..1);
    let mut random = fastrand::Rng::with_seed(9);
    let mut killed = 0;
    for round in 0..6 {
        let runs = 1 + round * 4..1 + (round + 1) * 4;
        let next = cli.path(format!("exam-registry/commits/{:012}.jsonl", runs.start));
        let start = |run| {
            cli.command(&format!("{REGISTER} --run {run}")).stdout(Stdio::null()).spawn().unwrap()
        };
        let mut writers: Vec<_> = runs.clone().map(start).collect();
        // Once the first commit is there, its writer is at the copies and the others are retrying.
        while !next.exists() && writers.iter_mut().any(|it| it.try_wait().unwrap().is_none()) {
            std::thread::sleep(std::time::Duration::from_micros(random.u64(50..500)));
        }
        writers.iter_mut().for_each(|writer| writer.kill().unwrap());
        killed += writers
            .iter_mut()
            .map(|it| it.wait().unwrap())
            .filter(|it| it.code().is_none())
            .count();
        assert!(entries(&cli) > runs.start.into());
        register(&cli, runs.clone());
        assert_eq!(entries(&cli), u64::from(runs.end));
    }
    assert!(killed > 0);
}

#[test]
#[ignore = "needs MinIO"]
fn services_sixteen_writers_race_on_a_bucket() {
    use exam_testkit::services::Minio;

    let (cli, minio) = (cli(), Minio::start());
    let run = |arguments: &str| {
        Ran::of(cli.command(arguments).envs(minio.env()).env("EXAM_STORE", Minio::URL)).exits(0)
    };
    std::thread::scope(|scope| {
        for writer in 0..16 {
            scope.spawn(move || {
                run(&format!("{REGISTER} --run shared"));
                (0..4).for_each(|turn| drop(run(&format!("{REGISTER} --run {writer}-{turn}"))));
            });
        }
    });
    let verified = run("registry verify --json").json().remove(0);
    assert_eq!((&verified["valid"], &verified["entries"]), (&json!(true), &json!(65)));
    assert!(verified["checkpoint"].as_str().unwrap().contains("\n65\n"));
}

#[test]
#[ignore = "needs EXAM_INTEROP"]
fn interop_a_palimpsest_chain_is_checked() {
    let cli = cli();
    let real = format!("{}/palimpsest/eval-registry.jsonl", std::env::var("EXAM_INTEROP").unwrap());
    cli.write("chain.jsonl", fs::read(real).unwrap());
    let verified = cli.run("registry verify chain.jsonl --json").exits(0).json().remove(0);
    assert_eq!(
        verified["head"],
        "fcaa87ac5eafc8b18b1237bd99fdec3b1313e07dc3521675fbe31382198908f3"
    );
    assert_eq!(
        verified["root"],
        "9cf9e62414d91148346c947c124249c06fae87d9f46369652f0e640a0f0723e0"
    );
    cli.write("chain.jsonl", cli.read("chain.jsonl").replacen("40.0", "41.0", 1));
    cli.run("registry verify chain.jsonl").exits(1).says("entry 1: an edit");
    let chain = cli.read("chain.jsonl");
    let mut lines: Vec<_> = chain.split_inclusive('\n').collect();
    lines.remove(99);
    cli.write("chain.jsonl", lines.concat());
    let gapped = cli.run("registry verify chain.jsonl").exits(1).stdout;
    assert_eq!(gapped.matches("a gap").count(), 1);
}
