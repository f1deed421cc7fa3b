use exam_fixtures::read_folder;
use serde_json::Value;

use crate::cli;

const ARCHIVE: [(&str, &str); 3] = [
    ("all/1/first.exam", "honest"),
    ("all/2/first.exam", "no-bank"),
    ("all/3/first.exam", "edited-raw"),
];

#[test]
fn a_tree_gets_a_line_for_each_problem_and_is_never_written_to() {
    let cli = cli(&ARCHIVE);
    let before = read_folder(&cli.path("all"));
    let ran = cli.run("verify all --trust trust.json --out out").exits(1);
    let ran = ran
        .says("REJECT       all/3/first.exam: raw/q02.json")
        .says("NO-EVIDENCE  all/2/first.exam");
    let ran = ran.says("Of 3: 1 accepted, 1 rejected, 1 with no evidence, 0 failed");
    ran.says("second is on the panel of all/1/first.exam and has no folder").says("It never shows");
    assert!(before == read_folder(&cli.path("all")));

    let ran = cli.run("verify all --trust trust.json --json").exits(1);
    assert_eq!(
        Vec::from_iter(ran.json().iter().map(|it| &it["verdict"])),
        ["ACCEPT", "NO-EVIDENCE", "REJECT"]
    );
    assert_eq!(cli.read("out/verdicts.jsonl"), ran.stdout);
    assert!(
        cli.read("out/junit.xml").contains(r#"name="folders" tests="3" failures="2" errors="0""#)
    );
    assert!(cli.read("out/summary.html").contains("1 of 3 folders accepted"));
    let summary: Value = serde_json::from_str(&cli.read("out/summary.json")).unwrap();
    assert_eq!(
        (&summary["rejected"], &summary["acrossFolders"][0]["kind"]),
        (&1.into(), &"no-folder".into())
    );
}

#[test]
fn the_exit_code_ranks_reject_then_error_then_no_evidence() {
    let cli = cli(&ARCHIVE);
    for (places, code) in
        [("all/1", 0), ("all/1 all/2", 2), ("absent all/2 all/1", 3), ("absent all", 1)]
    {
        cli.run(&format!("verify {places} --trust trust.json")).exits(code).says("1 accepted");
    }
}

#[test]
fn a_folder_that_several_arguments_lead_to_counts_once() {
    let cli = cli(&ARCHIVE);
    for places in ["all all", "all ./all/1/", "all/1/first.exam all/3 all"] {
        let ran = cli.run(&format!("verify {places} --trust trust.json")).exits(1);
        ran.says("Of 3: 1 accepted, 1 rejected, 1 with no evidence");
    }
}

#[test]
fn a_hostile_name_stays_text() {
    let cli = cli(&[("all/<b>\u{1b}[2J\"&\u{ffff}.exam", "no-bank")]);
    assert!(!cli.run("verify all --out out").exits(2).stdout.contains('\u{1b}'));
    for page in ["out/junit.xml", "out/summary.html"].map(|path| cli.read(path)) {
        assert!(
            !page.contains("<b>") && !page.contains(['\u{1b}', '\u{ffff}']) && page.contains("[2J")
        );
    }
}

#[test]
fn shards_cover_the_archive_and_the_first_compares_all_of_it() {
    let cli = cli(&[("all/1.exam", "honest"), ("all/2.exam", "sheet-contradicts-raw")]);
    let mut folders = Vec::new();
    for index in 0..5 {
        let ran =
            cli.run(&format!("verify all --trust trust.json --json --out out --shard {index}/5"));
        let rejects = ran.stdout.contains("REJECT");
        assert_eq!(
            ran.stderr.contains("2 different sheets for one A"),
            index == 0,
            "{}",
            ran.stderr
        );
        folders.extend(ran.exits(rejects.into()).json().iter().map(|it| it["folder"].to_string()));
        assert!(cli.path(format!("out/junit-{index}-of-5.xml")).exists());
    }
    folders.sort();
    assert_eq!(folders, [r#""all/1.exam""#, r#""all/2.exam""#]);
}

#[test]
fn an_audit_of_nothing_fails_in_junit_too() {
    let cli = cli(&[]);
    std::fs::create_dir(cli.path("empty")).unwrap();
    cli.run("verify empty --out out").exits(3);
    assert!(
        cli.read("out/junit.xml")
            .contains(r#"<failure message="no .exam folder was found in empty"#)
    );
}

#[test]
fn a_folder_that_the_log_lacks_is_named() {
    let cli = cli(&[]);
    for store in ["all", "other"] {
        let run = "run --binder local --model control/guess --questions 2";
        cli.run(&format!("{run} --store {store} --name {store}")).exits(0);
    }
    cli.trust_own_key();
    std::fs::rename(cli.path("other/other.exam"), cli.path("all/other.exam")).unwrap();
    assert!(!cli.run("verify all --trust trust.json").exits(0).stdout.contains("not in the log"));
    for shard in ["", "--shard 0/9"] {
        let ran = cli.run(&format!("verify all --trust trust.json --registry {shard}")).exits(0);
        ran.says("that are not in the log: 1").says("the sheet of all/other.exam");
    }
}

#[test]
fn the_log_shows_a_folder_that_is_gone() {
    let cli = cli(&[]);
    for name in ["kept", "hidden"] {
        cli.run(&format!(
            "run --binder local --model control/guess --questions 2 --store all --name {name}"
        ))
        .exits(0);
    }
    cli.trust_own_key();
    assert!(!cli.run("verify all --trust trust.json --registry").exits(0).stdout.contains("gone"));
    std::fs::remove_dir_all(cli.path("all/hidden.exam")).unwrap();
    for arguments in
        ["all --registry", "--registry all", "all/kept.exam --registry all/exam-registry"]
    {
        let ran = cli.run(&format!("verify --trust trust.json {arguments}")).exits(0);
        ran.says("sealed sheets whose folder is gone: 1").says("in hidden");
    }
}
