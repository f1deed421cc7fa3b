//! Reports, gates and lists on a store whose log disagrees with its folders or with the clock.

use std::fs;

use exam_binder::LocalKey;
use exam_format::{json, merkle};
use exam_proof::log::{Checkpoint, LogEntry};
use exam_testkit::cli::TestCli;
use serde_json::{Value, json};

use crate::{cli, entries};

const SIT: &str = "run --binder local --model control/solver --questions 2";

/// Changes each entry of the log, and chains and signs it again as one commit.
fn rewrite_log(cli: &TestCli, change: impl Fn(&mut Value)) {
    let commits = Vec::from_iter(
        entries(cli, "exam-registry/commits")
            .iter()
            .map(|it| format!("exam-registry/commits/{it}")),
    );
    let (mut lines, mut leaves) = (String::new(), Vec::new());
    for commit in &commits {
        for line in cli.read(commit).lines().skip(1) {
            let mut entry: Value = serde_json::from_str(line).unwrap();
            change(&mut entry);
            entry["prev"] = json!(leaves.last().unwrap_or(&LogEntry::NO_PREV));
            let line = String::from_utf8(json::canonical(&entry)).unwrap();
            leaves.push(merkle::leaf(line.as_bytes()));
            lines += &(line + "\n");
        }
        fs::remove_file(cli.path(commit)).unwrap();
    }
    let key = LocalKey::load_or_create(cli.path("../home")).unwrap().signing_key();
    let checkpoint = Checkpoint::sign(&key, leaves.len() as u64, merkle::root(&leaves));
    let header = json!({"before": [], "checkpoint": checkpoint, "start": 0});
    cli.write(&commits[0], format!("{header}\n{lines}"));
    cli.write("exam-registry/checkpoint", checkpoint.to_string());
}

#[test]
fn a_folder_that_its_log_contradicts_fails_a_report_and_is_shown_with_a_warning() {
    let cli = cli();
    cli.run(&format!("{SIT} --name n")).exits(0);
    rewrite_log(&cli, |entry| {
        if let Some(outcomes) = entry.pointer_mut("/event/sealed/outcomes") {
            (outcomes["correct"], outcomes["wrong"]) = (0.into(), 2.into());
        }
    });
    cli.run(&format!("report . --trust {}", cli.trust_own_key())).exits(1).says("(contradicted)");
    cli.run("show n.exam").exits(0).says("warning: n.exam (contradicted)");
}

#[test]
fn moving_away_a_sitting_from_the_future_clears_the_gates_and_later_ones_keep_their_dates() {
    let cli = cli();
    cli.run(&format!("{SIT} --name n/ahead")).exits(0);
    rewrite_log(&cli, |entry| entry["timeMs"] = 32_503_680_000_000_i64.into());
    fs::rename(cli.path("n/ahead.exam"), cli.path("away.exam")).unwrap();
    for night in ["n/1", "n/2"] {
        cli.run(&format!("{SIT} --name {night} --fail-on-drift")).exits(0);
    }
    let listed = cli.run("list --json").exits(0).json();
    let is_ahead = listed.iter().map(|it| it["time"].as_str().unwrap().starts_with("3000-"));
    assert_eq!(Vec::from_iter(is_ahead), [true, false, false]);
    let report = format!("report n --fail-under 1 --trust {}", cli.trust_own_key());
    cli.run(&report).exits(0);
    fs::remove_dir_all(cli.path("n/2.exam")).unwrap();
    cli.run(&report).exits(4).says("n/2 (missing)");
}
