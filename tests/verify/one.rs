use std::os::unix::fs::symlink;
use std::process::Command;

use serde_json::{Value, json};

use crate::cli;

const VERIFY: &str = "verify x.exam --trust trust.json";

#[test]
fn an_honest_folder_gets_every_check_its_boundary_and_two_files() {
    let cli = cli(&[("x.exam", "honest")]);
    let ran = cli.run(VERIFY).exits(0).says("ACCEPT: stand-in/first-model scored 4/5");
    for words in [
        "1. A",
        "2. The paper",
        "3. B",
        "4. The grade",
        "Only Base can confirm",
        "It does not prove",
    ] {
        assert!(ran.stdout.contains(words), "{words}");
    }
    assert!(cli.read("x.exam/report.html").contains("ACCEPT"));

    let printed = cli.run(&format!("{VERIFY} --json")).exits(0).json();
    assert_eq!(printed, [serde_json::from_str::<Value>(&cli.read("x.exam/verdict.json")).unwrap()]);
    let expected = json!({
        "folder": "x.exam", "verdict": "ACCEPT", "reason": null, "disagreed": null,
        "score": {"correct": 4, "k": 5}, "binder": "bitgraph", "selfAttested": false, "freshness": "proven",
        "outcomes": {"correct": 4, "wrong": 0, "unanswered": 1, "truncated": 0, "refused": 0, "error": 0},
    });
    for (member, value) in expected.as_object().unwrap() {
        assert_eq!(printed[0].get(member), Some(value), "{member}");
    }
    assert_eq!(printed[0]["questions"][0]["outcome"], "unanswered");
}

#[test]
fn only_accept_shows_a_score() {
    for (fixture, code, verdict) in [("edited-raw", 1, "REJECT"), ("no-bank", 2, "NO-EVIDENCE")] {
        let cli = cli(&[("x.exam", fixture)]);
        assert!(!cli.run(VERIFY).exits(code).says(verdict).stdout.contains("4/5"));
        assert_eq!(
            cli.run(&format!("{VERIFY} --json")).exits(code).json()[0]["score"],
            Value::Null
        );
    }
}

#[test]
fn nothing_in_a_folder_is_trusted() {
    let cli = cli(&[("x.exam", "honest")]);
    cli.write("x.exam/trust.json", cli.read("trust.json"));
    cli.run("verify x.exam").exits(2);
}

#[test]
fn the_machines_own_key_is_trusted_only_when_asked() {
    let cli = cli(&[]);
    cli.run("run --binder local --model control/guess --questions 2 --name x").exits(0);
    cli.run("verify x.exam").exits(2).says("exam key").says("--trust");
    cli.trust_own_key();
    cli.run(VERIFY).exits(0).says("ACCEPT (self-attested)").says("a control, not a model");
}

#[test]
fn links_are_neither_read_nor_written_through() {
    for path in ["raw/q02.json", "raw", "bank", "answers/proof.json"] {
        let cli = cli(&[("x.exam", "honest")]);
        let inside = cli.path("x.exam").join(path);
        std::fs::rename(&inside, cli.path("outside")).unwrap();
        symlink(cli.path("outside"), inside).unwrap();
        cli.run(VERIFY).exits(2).says("is not a plain file");
    }
    let cli = cli(&[("x.exam", "honest")]);
    cli.write("precious", "as it was");
    symlink(cli.path("precious"), cli.path("x.exam/report.html")).unwrap();
    symlink(cli.path("new"), cli.path("x.exam/verdict.json")).unwrap();
    cli.run(VERIFY).exits(0);
    assert_eq!((cli.read("precious").as_str(), cli.path("new").exists()), ("as it was", false));
}

#[test]
fn a_named_pipe_is_not_waited_for() {
    for (path, code) in
        [("paper/paper.json", 2), ("raw/q01.json", 2), ("grade.json", 0), ("report.html", 0)]
    {
        let cli = cli(&[("x.exam", "honest")]);
        let pipe = cli.path("x.exam").join(path);
        let _ = std::fs::remove_file(&pipe);
        assert!(Command::new("mkfifo").arg(pipe).status().unwrap().success());
        cli.run(VERIFY).exits(code);
    }
}

#[test]
fn a_huge_file_is_refused_unread() {
    for path in [
        "request/request.json",
        "bank/generator.tar",
        "paper/paper.json",
        "answers/answers.json",
        "raw/q01.json",
    ] {
        let cli = cli(&[("x.exam", "honest")]);
        let file =
            std::fs::File::options().write(true).open(cli.path("x.exam").join(path)).unwrap();
        file.set_len(1 << 40).unwrap();
        cli.run(VERIFY).exits(1).says("larger than its limit");
    }
}

#[test]
fn a_folder_that_cannot_be_written_to_still_gets_its_verdict() {
    let cli = cli(&[("x.exam", "honest")]);
    cli.write("x.exam/verdict.json/in-the-way", "");
    cli.run(VERIFY).exits(0).says("no report was written");
    cli.run(&format!("{VERIFY} --out out")).exits(0);
    assert!(cli.path("out/report.html").exists() && !cli.path("x.exam/report.html").exists());
}

#[test]
fn wrong_usage_and_a_wrong_path_are_no_verdict() {
    let cli = cli(&[]);
    cli.run("verify").exits(64);
    cli.run("verify . --shard 2/2").exits(64).says("counted from 0");
    cli.run("verify absent.exam").exits(3).says("absent.exam");
    cli.run("verify .").exits(3).says("no .exam folder");
    cli.run("verify trust.json").exits(3).says("neither a directory nor");
}
