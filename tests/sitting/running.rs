use std::process::Stdio;

use exam_testkit::cli::Ran;
use exam_testkit::http::{Server, reply};
use exam_testkit::provider::{Answer, Provider, Script};
use serde_json::json;

use crate::{cli, entries, run};

#[test]
fn a_fatal_error_is_an_event_of_a_json_log() {
    let cli = cli();
    cli.write("file", "");
    let mut no_key = cli.command("run --binder local --model control/solver");
    no_key.env("EXAM_HOME", cli.path("file"));
    for (mut command, code, cause) in
        [(no_key, 3, "a new key starts a new log"), (cli.command("run --wrong"), 64, "--wrong")]
    {
        let log = Ran::of(command.env("EXAM_LOG", "json")).exits(code).stderr;
        let mut events =
            log.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
        assert!(
            events.any(|it| it["level"] == "ERROR" && it["message"].to_string().contains(cause)),
            "{log}"
        );
    }
}

#[test]
fn a_panel_shares_one_paper_and_each_folder_stands_alone() {
    let cli = cli();
    let ran = cli
        .run("run --binder local --model control/solver --model control/guess --name both --json");
    let lines = ran.exits(0).json();
    assert_eq!(lines.len(), 2);
    let solver = lines.iter().find(|line| line["folder"] == "both/control-solver.exam").unwrap();
    assert_eq!(solver["score"], json!({ "correct": 20, "k": 20 }));
    assert_eq!(
        (&solver["verdict"], &solver["selfAttested"], &solver["freshness"]),
        (&json!("ACCEPT"), &json!(true), &json!("proven"))
    );
    assert_eq!(
        cli.read("both/control-solver.exam/paper/paper.json"),
        cli.read("both/control-guess.exam/paper/paper.json")
    );
    assert!(cli.read("both/index.html").contains("control-guess"));

    std::fs::rename(cli.path("both/control-solver.exam"), cli.path("sent.exam")).unwrap();
    cli.run("verify sent.exam").exits(2);
    cli.run(&format!("verify sent.exam --trust {}", cli.trust_own_key()))
        .exits(0)
        .says("self-attested");
}

#[test]
fn one_model_by_flags_gets_one_folder_named_by_the_time() {
    let cli = cli();
    cli.run("run --binder local --provider control --model solver --questions 1")
        .exits(0)
        .says("ACCEPT");
    let mut shown = entries(&cli, "");
    shown.retain(|name| name != ".exam-verified");
    let [folder, registry] = &shown[..] else { panic!("{shown:?}") };
    assert!(folder.starts_with("20") && folder.ends_with(".exam"), "{folder}");
    assert_eq!(registry, "exam-registry");
    assert!(cli.read(&format!("{folder}/report.html")).contains("ACCEPT"));
}

#[test]
fn the_steps_one_at_a_time_do_what_run_does() {
    let (cli, provider) = (cli(), Provider::start(Script::default()));
    run(&cli, &provider, "ask --name s --model openai/m").exits(3).says("exam paper");
    run(&cli, &provider, "paper --binder local --model openai/m --questions 6 --level 2 --name s")
        .exits(0)
        .says("ask");
    assert_eq!(
        (provider.stats().paid, entries(&cli, "s.exam/paper")),
        (0, vec!["paper.json".into()])
    );
    run(&cli, &provider, "grade --name s").exits(3).says("not been asked");
    run(&cli, &provider, "ask --name s").exits(0);
    assert_eq!((provider.stats().paid, entries(&cli, "s.exam/answers")), (6, vec![]));
    let status = &cli.run("status s --json").exits(0).json()[0];
    assert_eq!((&status["state"], &status["replies"]), (&json!("open"), &json!(6)));
    assert_eq!(run(&cli, &provider, "grade s --json").exits(0).json()[0]["score"]["correct"], 6);
    run(&cli, &provider, "export s.exam").exits(0).says("ACCEPT");
    assert_eq!(provider.stats().paid, 6);
}

#[test]
fn a_bad_key_or_model_stops_the_run_with_nothing_bound() {
    let cli = cli();
    let provider =
        Provider::start(Script { models: Some(vec!["good".into()]), ..Script::default() });
    run(&cli, &provider, "run --binder local --model openai/good --model openai/god --name n")
        .exits(3)
        .says("Nothing was bound");
    let locked = Provider::start(Script { key: Some("another".into()), ..Script::default() });
    run(&cli, &locked, "run --binder local --model anthropic/good --name n")
        .exits(3)
        .says("ANTHROPIC_API_KEY");
    assert_eq!(entries(&cli, ""), [""; 0]);
    run(&cli, &provider, "run --binder local --model openai/good --name n --questions 2").exits(0);
}

#[test]
fn a_model_that_cannot_finish_stays_open_until_errors_are_allowed() {
    let cli = cli();
    let provider = Provider::start(Script::answering(|call| {
        if call.model == "poor" && call.prompt.contains("JavaScript") {
            Answer::Error(402)
        } else {
            Answer::solve(call)
        }
    }));
    let sit = "run --binder local --model openai/rich --model anthropic/poor --name n";
    run(&cli, &provider, sit).exits(3).says("--allow-errors poor").says("--name n");
    let states: Vec<_> = cli
        .run("status n --json")
        .exits(0)
        .json()
        .iter()
        .map(|line| line["state"].clone())
        .collect();
    assert_eq!(states, ["sealed", "open"]);
    let trust = cli.trust_own_key();
    cli.run(&format!("verify n --trust {trust}")).exits(2);
    cli.run(&format!("verify n --trust {trust} --allow-unsealed")).exits(0);
    cli.run("verify n --allow-unsealed").exits(2);

    run(&cli, &provider, &format!("{sit} --allow-errors por")).exits(64).says("\"poor\"");
    let lines = run(&cli, &provider, &format!("{sit} --allow-errors poor --json")).exits(0).json();
    let outcomes = &lines.iter().find(|line| line["folder"] == "n/poor.exam").unwrap()["outcomes"];
    let count = |outcome: &str| outcomes[outcome].as_u64().unwrap();
    assert!(count("error") >= 4 && count("error") + count("correct") == 20, "{outcomes}");
    assert_eq!(provider.stats().paid_twice, 0);
}

#[test]
fn a_deadline_leaves_a_silent_model_open_and_seals_the_rest() {
    let (cli, provider) = (cli(), Provider::start(Script::answering(|_| Answer::Silence)));
    run(
        &cli,
        &provider,
        "paper --binder local --model openai/m --model control/solver --questions 1 --name n",
    )
    .exits(0);
    run(&cli, &provider, "run --name n --deadline 1s").exits(3).says("deadline");
    assert_eq!(entries(&cli, "n/m.exam/answers"), [""; 0]);
}

#[test]
fn wrong_usage_exits_64_and_names_the_cause() {
    let cli = cli();
    cli.write("plan.toml", "name = 'n'\n\n[[models]]\nmodel = 'control/solver'\nrmp = 5\n");
    cli.write("set.csv", "prompt,answer\nWho?,me\n");
    cli.write("empty.toml", "");
    cli.write("wide.toml", b"\xff\xfe#\0");
    let before = entries(&cli, "");
    for (arguments, cause) in [
        ("run plan.toml", "line 5: unknown key `rmp`. Did you mean `rpm`?"),
        ("run absent.toml", "absent.toml"),
        ("run", "--model"),
        ("run --name tusday", "no sitting named \"tusday\""),
        ("run --model control/solver control/guess", "Each model needs its own --model"),
        ("run --model nebius/llama", "The built-in ones are"),
        ("run set.csv --model control/guess", "--bank set.csv"),
        ("run empty.toml", "[[models]]"),
        ("run wide.toml", "UTF-8"),
        ("run --model gpt-5", "PROVIDER/ID"),
        ("run --model antropic/claude", "\"anthropic\""),
        ("run --model control/solver --questions 100001", "1 to 100000"),
        ("run --model control/solver --family logic --level 6", "1 to 5"),
        ("run --model control/solver --model control/solver", "two models have the label"),
        ("run --model control/solver --name ../out", "--store"),
        ("run --model control/solver --concurrency 0", "--concurrency"),
        ("sit", "unrecognized"),
    ] {
        cli.run(arguments).exits(64).says(cause);
    }
    assert_eq!(entries(&cli, ""), before);
}

#[test]
fn a_plan_names_its_endpoints_labels_and_date() {
    let (cli, provider) = (cli(), Provider::start(Script::default()));
    let plan = format!(
        "name = 'nightly/{{date}}'\nbinder = 'local'\nquestions = 5\n\
         [endpoints.lab]\napi = 'openai-chat'\nurl = '{}/v1'\n\
         [[models]]\nmodel = 'lab/org/qwen'\n\
         [[models]]\nmodel = 'lab/org/qwen'\nlabel = 'long'\nmax_tokens = 16000\n",
        provider.url()
    );
    cli.write("plan.toml", plan);
    cli.run("run plan.toml --date 2027-03-04").exits(0);
    assert_eq!(
        entries(&cli, "nightly/2027-03-04"),
        [".sitting", "index.html", "long.exam", "org-qwen.exam"]
    );
    assert!(cli.read("nightly/2027-03-04/long.exam/raw/q01.json").contains("16000"));
    assert!(!cli.read("nightly/2027-03-04/long.exam/request/request.json").contains("127.0.0.1"));
}

#[test]
fn a_vendor_beside_ones_own_server_keeps_its_address_and_key() {
    let (cli, vendor) = (cli(), Provider::start(Script::default()));
    let own = Provider::start(Script::answering(|call| match call.headers.get("authorization") {
        None => Answer::solve(call),
        Some(_) => Answer::Error(401),
    }));
    let sit = "run --binder local --questions 2 --model openai/gpt-6-sol --model lab/b --endpoint";
    run(&cli, &vendor, &format!("{sit} {}", own.url())).exits(0);
    assert_eq!((vendor.stats().paid, own.stats().paid), (2, 2));
    run(&cli, &vendor, &format!("{sit} localhost:1")).exits(64);
}

#[test]
fn an_address_in_the_wrong_place_is_shown_without_its_password() {
    for command in ["run", "worker"] {
        let ran = cli().run(&format!("{command} amqp://me:s3cret@127.0.0.1:1")).exits(64);
        assert!(
            ran.stderr.contains("amqp://127.0.0.1:1") && !ran.stderr.contains("s3cret"),
            "{ran:?}"
        );
    }
}

#[test]
fn a_bank_that_cannot_give_what_was_asked_for_says_so() {
    let cli = cli();
    cli.write("set.csv", "prompt,answer\nWho?,me\n");
    let ran = cli.run("run --binder local --model control/solver --bank set.csv --questions 9");
    ran.exits(0).says("has those and not 9").says("no ceiling on this bank");
    cli.run("bank sample set.csv").exits(0).says("Who?");
    let plain = cli.run("run --binder local --model control/solver --questions 9").exits(0);
    assert!(!plain.stderr.contains("warning"), "{plain:?}");
}

#[test]
fn whoever_checks_their_own_local_sitting_is_told_how_and_a_colleague_is_not() {
    let (cli, colleague) = (cli(), cli());
    cli.run("run --binder local --model control/solver,control/guess --questions 1 --name n")
        .exits(0);
    for command in ["verify n", "verify n/control-guess.exam", "report n"] {
        cli.run(command).exits(2).says("this machine's own");
    }
    std::fs::rename(cli.path("n"), colleague.path("n")).unwrap();
    assert!(!colleague.run("verify n").exits(2).stderr.contains("this machine's own"));
    assert!(!colleague.path("../home").exists(), "verifying makes no key");
}

#[test]
fn a_trust_file_may_be_a_pipe() {
    let cli = cli();
    let ran = cli.run("run --binder local --model control/guess --questions 1").exits(0);
    ran.says("exam report . --trust <(exam key)");
    for command in ["report .", "verify . --registry", "registry assurance"] {
        let mut key = cli.command("key").stdout(Stdio::piped()).spawn().unwrap();
        let mut trusting = cli.command(&format!("{command} --trust /dev/stdin"));
        Ran::of(trusting.stdin(key.stdout.take().unwrap())).exits(0);
        key.wait().unwrap();
    }
}

#[test]
fn a_missing_bucket_is_named_in_plain_words() {
    let bucket =
        Server::start(|_| async { reply(404, "<Error><Code>NoSuchBucket</Code></Error>") });
    for arguments in [
        "run --binder local --model control/guess --store s3://b",
        "status n --store s3://b",
        "verify s3://b",
    ] {
        let ran = Ran::of(cli().command(arguments).env("AWS_ENDPOINT", bucket.url()));
        let ran = ran.exits(3).says("the bucket does not exist").says("create it");
        assert!(!format!("{ran:?}").contains("<Error>"));
    }
}

#[test]
fn completions_know_the_commands() {
    cli().run("completions bash").exits(0).says("--allow-errors");
}

#[test]
fn a_sitting_overwrites_no_page_of_the_user_s() {
    let cli = cli();
    cli.write("site/index.html", "mine");
    let run = "run --binder local --model control/guess,control/solver --name site";
    cli.run(run).exits(3).says("site holds index.html").says("another --name");
    assert_eq!(cli.read("site/index.html"), "mine");
}

#[test]
fn a_mistyped_address_is_not_taken_for_a_directory() {
    let cli = cli();
    let ran = cli.run("run --binder local --model control/guess --store s3:/exams");
    assert_ne!(ran.says("begins with s3://").code, Some(0));
    assert!(!cli.path("s3:").exists());
}

#[test]
fn verifying_one_s_own_sitting_says_what_to_do_next() {
    let cli = cli();
    cli.run("paper --binder local --model control/guess --name s").exits(0);
    let trust = cli.trust_own_key();
    cli.run(&format!("verify s --trust {trust}")).exits(3).says("did you mean s.exam?");
    cli.run(&format!("verify s.exam --trust {trust}")).exits(2).says("has not been sealed");
    cli.run("run s").exits(0);
    cli.run(&format!("verify s.exam --trust {trust}")).exits(0).says("only on the operator's word");
}
