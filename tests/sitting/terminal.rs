//! What a run ends with, and the commands that lead on from there.

use exam_testkit::cli::Ran;
use exam_testkit::http::{Server, reply};
use exam_testkit::provider::{Answer, Provider, Script};
use serde_json::json;

use crate::{cli, command, run};

#[test]
fn a_panel_of_five_ends_within_24_rows_of_80_columns_even_on_a_ladder_with_errors() {
    let script = Script::answering(|call| match call.model.split('-').next().unwrap() {
        "mute" => Answer::Text("Hmm. ".repeat(100)),
        "cut" => Answer::CutOff("Well".into()),
        "poor" => Answer::Text("ANSWER: no".into()),
        "shy" if !call.is_trial() && call.prompt.len() % 2 == 0 => Answer::Exactly(
            400,
            Vec::new(),
            json!({"error": {"code": "context_length_exceeded"}}).to_string(),
        ),
        _ => Answer::solve(call),
    });
    let (cli, provider) = (cli(), Provider::start(script));
    let panel =
        ["good", "shy", "poor", "mute", "cut"].map(|id| format!("openai/{id}-model-4-5")).join(",");
    for paper in ["--name flat", "--name ladder --level 1-3 --questions 15"] {
        let mut sit =
            command(&cli, &provider, &format!("run --binder local --model {panel} {paper}"));
        let ran =
            Ran::of(sit.env("COLUMNS", "80")).exits(0).says(" better than ").says("Not proved: ");
        let warnings = ran.stderr.lines().skip_while(|line| !line.starts_with("warning: "));
        let ending: Vec<_> = ran.stdout.lines().chain(warnings).collect();
        let rows: usize = ending.iter().map(|it| it.chars().count().div_ceil(80).max(1)).sum();
        assert!(rows < 24, "{rows} rows:\n{}", ending.join("\n"));
        let board = &ending[1..7];
        assert!(board.iter().all(|row| row.chars().count() <= 80), "{board:#?}");
        assert!(board[1..].iter().all(|row| row.contains("-model-4-5 ")), "{board:#?}");
        assert!(
            board[0].contains(" error") && board[0].contains(" reach") == paper.contains("ladder")
        );
        ran.says("warning: ").says("had no answer to mark either");
    }
    cli.run("list").exits(0).says(" (errors: ");
}

#[test]
fn show_narrows_the_questions_and_keeps_a_reply_as_text() {
    let (cli, provider) = (cli(), Provider::start(Script::saying("\x1b[2J\nANSWER: no")));
    let sit = "run --binder local --model openai/m,control/solver --name n --family arith,logic --questions 4";
    run(&cli, &provider, sit).exits(0).says("exam show n --failures");
    let ran = cli.run("show n --failures --family arith").exits(0).says("Replies shown: 2.");
    let ran = ran.says("(arith, level 1), m: ").says("Right answer: ").says(r"    \u{1b}[2J");
    assert!(!ran.stdout.contains("solver") && !ran.stdout.contains('\x1b'), "{}", ran.stdout);
    for (flags, shown) in
        [("", 8), ("--model m --question 3", 1), ("--outcome correct", 4), ("--level 2-3", 0)]
    {
        cli.run(&format!("show n {flags}")).exits(0).says(&format!("Replies shown: {shown}."));
    }
    cli.run("show n --failures --model typo").exits(64).says("openai/m");
}

#[test]
fn list_gives_each_sitting_s_scores_state_and_size() {
    let cli = cli();
    cli.run("list").exits(0).says("No sitting");
    for (step, name) in [("run", "done"), ("paper", "waiting"), ("run", "gone")] {
        cli.run(&format!(
            "{step} --binder local --model control/solver --questions 3 --name {name}"
        ))
        .exits(0);
    }
    std::fs::remove_dir_all(cli.path("gone.exam")).unwrap();
    let listed = cli.run("list --json").exits(0).json();
    let brief =
        listed.iter().map(|it| json!([it["name"], it["state"], it["models"][0]["correct"]]));
    assert_eq!(
        json!(Vec::from_iter(brief)),
        json!([["done", "sealed", 3], ["waiting", "open", null], ["gone", "absent", 3]])
    );
    assert!(listed[0]["bytes"].as_u64() > listed[1]["bytes"].as_u64());
    cli.run("list").exits(0).says("control/solver 3/3").says(" kB");
}

#[test]
fn verify_gives_each_score_of_a_tree_an_archive_or_a_published_sitting() {
    let cli = cli();
    cli.run("run --binder local --model control/solver,control/guess --questions 3 --name n")
        .exits(0);
    let files = exam_fixtures::read_folder(&cli.path("n"));
    cli.write("n.tar.gz", exam_fixtures::pack(&files));
    let site = Server::start(move |request| {
        let file = files.get(request.uri().path().trim_start_matches("/n/"));
        std::future::ready(file.map_or_else(|| reply(404, ""), |file| reply(200, file.clone())))
    });
    for place in ["n".into(), "n.tar.gz".into(), format!("{}/n/", site.url())] {
        let ran = cli.run(&format!("verify {place} --trust {}", cli.trust_own_key())).exits(0);
        ran.says("control/solver (a control, not a model) scored 3/3").says("2 accepted");
    }
}
