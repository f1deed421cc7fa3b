use std::time::Duration;

use exam_testkit::provider::{Answer, Provider, Script};

use crate::{cli, entries, finish, run, start};

const SIT: &str =
    "run --binder local --model openai/m --questions 40 --concurrency 4 --name n --json";

/// Answers this many calls, and then never again.
fn stalling_after(calls: u64) -> Provider {
    Provider::start(Script::answering(move |call| {
        if call.number < calls { Answer::solve(call) } else { Answer::Silence }
    }))
}

#[test]
fn after_kill_9_only_what_is_missing_is_asked() {
    let (cli, stalling) = (cli(), stalling_after(15));
    let mut child = start(&cli, &stalling, SIT);
    stalling.wait_until(|stats| stats.calls == 19);
    child.kill().unwrap();
    finish(child);
    let (stored, a) = (entries(&cli, "n.exam/raw").len(), cli.read("n.exam/request/proof.json"));
    assert!(stored >= 11, "only replies in flight may be lost, but {stored} of 15 are stored");

    let provider = Provider::start(Script::default());
    assert_eq!(run(&cli, &provider, SIT).exits(0).json()[0]["score"]["correct"], 40);
    assert_eq!(provider.stats().calls, 40 - stored as u64);
    assert_eq!(cli.read("n.exam/request/proof.json"), a);
}

#[test]
fn kill_9_at_any_moment_leaves_a_sitting_that_resumes() {
    let (cli, provider) = (cli(), Provider::start(Script::default()));
    let mut rng = fastrand::Rng::with_seed(7);
    for name in 0..6 {
        let sit = format!(
            "run --binder local --model openai/a --model openai/b --questions 10 --name n{name} --json"
        );
        for _ in 0..3 {
            let mut child = start(&cli, &provider, &sit);
            std::thread::sleep(Duration::from_millis(rng.u64(0..150)));
            child.kill().unwrap();
            finish(child);
        }
        for line in run(&cli, &provider, &sit).exits(0).json() {
            assert_eq!(line["score"]["correct"], 10);
        }
    }
    cli.run(&format!("registry verify . --trust {}", cli.trust_own_key())).exits(0);
}

#[test]
fn ctrl_c_prints_the_command_that_resumes() {
    let (cli, stalling) = (cli(), stalling_after(3));
    let child = start(&cli, &stalling, "run --binder local --model openai/m --questions 5");
    stalling.wait_until(|stats| stats.calls == 5);
    assert!(
        std::process::Command::new("sh")
            .args(["-c", &format!("kill -INT {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
    let stderr = finish(child).exits(3).says("dropped 2 calls in flight").stderr;
    let (_, arguments) = stderr.lines().last().unwrap().split_once("exam ").unwrap();

    let provider = Provider::start(Script::default());
    run(&cli, &provider, arguments).exits(0);
    assert_eq!(provider.stats().calls, 2);
}

#[test]
fn a_finished_sitting_asks_nothing_and_keeps_its_b() {
    let (cli, provider) = (cli(), Provider::start(Script::default()));
    run(&cli, &provider, SIT).exits(0);
    let (before, b) = (provider.stats(), cli.read("n.exam/answers/proof.json"));
    run(&cli, &provider, &format!("{SIT} --rpm 5 --timeout 1m")).exits(0);
    for resumed in ["run --name n", "run n", "run n.exam/"] {
        cli.run(resumed).exits(0).says("ACCEPT");
    }
    assert_eq!((provider.stats(), cli.read("n.exam/answers/proof.json")), (before, b));

    std::fs::remove_file(cli.path("n.exam/raw/q07.json")).unwrap();
    run(&cli, &provider, SIT).exits(2);
    assert_eq!(provider.stats(), before, "a sealed reply is never asked again");
}

#[test]
fn a_change_to_the_request_is_refused() {
    let cli = cli();
    let provider = Provider::start(Script::default());
    run(&cli, &provider, "paper --binder local --model openai/m --name n").exits(0);
    for (change, cause) in [
        ("--questions 21", "20 questions"),
        ("--level 2", "level"),
        ("--binder beacon", "binder is local"),
        ("--max-tokens 77", "77"),
        ("--model openai/other", "other is not on its panel"),
        ("--model openai/m --model control/guess", "control-guess is not on its panel"),
    ] {
        run(&cli, &provider, &format!("run --name n {change}"))
            .exits(64)
            .says("cannot change")
            .says(cause);
    }
    assert_eq!(provider.stats().calls, 0);
}

#[test]
fn a_sitting_at_its_own_address_never_resumes_at_the_vendors() {
    let (cli, vendor, own) =
        (cli(), Provider::start(Script::default()), Provider::start(Script::default()));
    let endpoint = format!("--endpoint {}", own.url());
    run(&cli, &vendor, &format!("paper --binder local --model openai/m --name n {endpoint}"))
        .exits(0);
    run(&cli, &vendor, "run --name n").exits(3).says("give --endpoint").says("go to no address");
    run(&cli, &vendor, &format!("run --name n {endpoint}")).exits(0);
    run(&cli, &vendor, "run --name n").exits(0);
    assert_eq!((vendor.stats().calls, own.stats().calls), (0, 20));
}

#[test]
fn two_runs_under_one_name_pay_once() {
    let cli = cli();
    let provider =
        Provider::start(Script { latency: Duration::from_millis(20), ..Script::default() });
    let runs = [start(&cli, &provider, SIT), start(&cli, &provider, SIT)];
    let [first, second] = runs.map(|child| finish(child).exits(0).json().remove(0));
    assert_eq!((&first["a"], &first["b"]), (&second["a"], &second["b"]));
    assert_eq!(provider.stats().paid, 40);
}

#[test]
fn files_torn_by_a_power_cut_are_made_again() {
    let (cli, provider) = (cli(), Provider::start(Script::default()));
    run(&cli, &provider, "paper --binder local --model openai/m --questions 5 --name n").exits(0);
    run(&cli, &provider, "ask --name n").exits(0);
    cli.write("n.exam/raw/q01.json", "");
    cli.write("n.exam/raw/q02.json", &cli.read("n.exam/raw/q02.json")[..100]);
    cli.write("n.exam/paper/paper.json", [0; 64]);
    assert_eq!(
        run(&cli, &provider, "run --name n --json").exits(0).json()[0]["score"]["correct"],
        5
    );
    assert_eq!(provider.stats().paid, 7);
}

#[test]
fn a_reply_that_is_out_of_place_is_never_sealed() {
    let (cli, provider) = (cli(), Provider::start(Script::default()));
    run(&cli, &provider, "paper --binder local --model openai/m --questions 5 --name n").exits(0);
    run(&cli, &provider, "ask --name n").exits(0);
    cli.write("n.exam/raw/q01.json", cli.read("n.exam/raw/q02.json"));
    run(&cli, &provider, "run --name n").exits(3).says("q01.json is not this model's reply");
    assert_eq!(entries(&cli, "n.exam/answers"), [""; 0]);
}

#[test]
fn a_request_that_was_never_bound_may_still_change() {
    let cli = cli();
    cli.run("run --binder beacon --model control/solver --name n").exits(3).says("--binder local");
    cli.run("run --binder local --model control/solver --name n").exits(0);
}
