use std::os::unix::fs::symlink;
use std::process::Command;

use serde_json::{Value, json};

use crate::desk;

const VERIFY: &str = "verify x.exam --trust trust.json";

#[test]
fn an_honest_folder_gets_every_check_its_boundary_and_two_files() {
    let desk = desk(&[("x.exam", "honest")]);
    let ran = desk.run(VERIFY).exits(0).says("ACCEPT: stand-in/first-model scored 4/5");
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
    assert!(desk.read("x.exam/report.html").contains("ACCEPT"));

    let printed = desk.run(&format!("{VERIFY} --json")).exits(0).json();
    assert_eq!(
        printed,
        [serde_json::from_str::<Value>(&desk.read("x.exam/verdict.json")).unwrap()]
    );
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
        let desk = desk(&[("x.exam", fixture)]);
        assert!(!desk.run(VERIFY).exits(code).says(verdict).stdout.contains("4/5"));
        assert_eq!(
            desk.run(&format!("{VERIFY} --json")).exits(code).json()[0]["score"],
            Value::Null
        );
    }
}

#[test]
fn nothing_in_a_folder_is_trusted() {
    let desk = desk(&[("x.exam", "honest")]);
    desk.write("x.exam/trust.json", desk.read("trust.json"));
    desk.run("verify x.exam").exits(2);
}

#[test]
fn the_machines_own_key_is_trusted_only_when_asked() {
    let desk = desk(&[]);
    desk.run("run --binder local --model control/guess --questions 2 --name x").exits(0);
    desk.run("verify x.exam").exits(2).says("exam key").says("--trust");
    desk.trust_own_key();
    desk.run(VERIFY).exits(0).says("ACCEPT (self-attested)").says("a control, not a model");
}

#[test]
fn links_are_neither_read_nor_written_through() {
    for path in ["raw/q02.json", "raw", "bank", "answers/proof.json"] {
        let desk = desk(&[("x.exam", "honest")]);
        let inside = desk.path("x.exam").join(path);
        std::fs::rename(&inside, desk.path("outside")).unwrap();
        symlink(desk.path("outside"), inside).unwrap();
        desk.run(VERIFY).exits(2).says("is not a plain file");
    }
    let desk = desk(&[("x.exam", "honest")]);
    desk.write("precious", "as it was");
    symlink(desk.path("precious"), desk.path("x.exam/report.html")).unwrap();
    symlink(desk.path("new"), desk.path("x.exam/verdict.json")).unwrap();
    desk.run(VERIFY).exits(0);
    assert_eq!((desk.read("precious").as_str(), desk.path("new").exists()), ("as it was", false));
}

#[test]
fn a_named_pipe_is_not_waited_for() {
    for (path, code) in
        [("paper/paper.json", 2), ("raw/q01.json", 2), ("grade.json", 0), ("report.html", 0)]
    {
        let desk = desk(&[("x.exam", "honest")]);
        let pipe = desk.path("x.exam").join(path);
        let _ = std::fs::remove_file(&pipe);
        assert!(Command::new("mkfifo").arg(pipe).status().unwrap().success());
        desk.run(VERIFY).exits(code);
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
        let desk = desk(&[("x.exam", "honest")]);
        let file =
            std::fs::File::options().write(true).open(desk.path("x.exam").join(path)).unwrap();
        file.set_len(1 << 40).unwrap();
        desk.run(VERIFY).exits(1).says("larger than its limit");
    }
}

#[test]
fn a_folder_that_cannot_be_written_to_still_gets_its_verdict() {
    let desk = desk(&[("x.exam", "honest")]);
    desk.write("x.exam/verdict.json/in-the-way", "");
    desk.run(VERIFY).exits(0).says("no report was written");
    desk.run(&format!("{VERIFY} --out out")).exits(0);
    assert!(desk.path("out/report.html").exists() && !desk.path("x.exam/report.html").exists());
}

#[test]
fn wrong_usage_and_a_wrong_path_are_no_verdict() {
    let desk = desk(&[]);
    desk.run("verify").exits(64);
    desk.run("verify . --shard 2/2").exits(64).says("counted from 0");
    desk.run("verify absent.exam").exits(3).says("absent.exam");
    desk.run("verify .").exits(3).says("no .exam folder");
    desk.run("verify trust.json").exits(3).says("neither a directory nor");
}
