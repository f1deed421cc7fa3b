//! A private set behind a proctor: the exact score, with no row opened.

use exam_fixtures::{read_folder, write_folder};
use exam_format::layout;
use exam_testkit::planted::{self, assert_no_digest_gives_away, rows_shown};
use serde_json::json;

use crate::hall::Hall;

const ROWS: u32 = 20;
const SIT: &str = "--private --bank set.jsonl --shuffle --binder local --store own";

fn hall() -> Hall {
    let hall = Hall::new(planted::script());
    hall.operator.write("set.jsonl", planted::set(ROWS, 0));
    hall
}

#[test]
fn a_stranger_gets_the_exact_score_and_nothing_of_any_row() {
    let mut hall = hall();
    hall.run(&format!("run {SIT} --name s --model openai/wrong-4")).exits(0).says("15/20");
    assert_eq!(hall.verdict("own/s.exam")["origin"], "proctor");
    hall.kill();
    let cli = &hall.operator;
    cli.run("publish own/s.exam --out public/s.exam").exits(0).says("scored 15/20");
    let verdict = hall.verdict("public/s.exam");
    assert_eq!((&verdict["score"]["correct"], &verdict["origin"]), (&json!(15), &json!("proctor")));
    assert_eq!(verdict["private"], json!({ "claimed": 15, "opened": 0, "exact": true }));
    cli.write("own.json", cli.run("key").stdout);
    cli.run("verify public/s.exam --trust own.json").exits(2).says("is not trusted");
    cli.run("report public/s.exam --trust trust.json --format html,csv,jsonl,markdown --out public/site").exits(0).says("15/20");

    let (mut public, whole) =
        (read_folder(&cli.path("public")), read_folder(&cli.path("own/s.exam")));
    public.extend(read_folder(&cli.path("own/exam-registry")));
    assert_eq!(rows_shown(&public, ROWS).len(), 0);
    assert_no_digest_gives_away(&public, &whole, ROWS);

    cli.run("publish own/s.exam --out opened.exam --open 3").exits(0);
    assert_eq!(
        hall.verdict("opened.exam")["private"],
        json!({ "claimed": 15, "opened": 3, "exact": true })
    );
    let opened = read_folder(&cli.path("opened.exam"));
    assert_eq!(rows_shown(&opened, ROWS).len(), 3);
    assert_no_digest_gives_away(&opened, &whole, ROWS);

    for (number, gone) in [layout::SAMPLE, "sample/"].into_iter().enumerate() {
        let mut files = opened.clone();
        files.retain(|path, _| !path.starts_with(gone));
        write_folder(&cli.path(format!("{number}.exam")), &files);
        assert_eq!(hall.verdict(&format!("{number}.exam"))["verdict"], "NO-EVIDENCE");
    }
}

#[test]
fn another_sitting_s_proof_or_tally_is_refused_and_an_absent_one_is_no_evidence() {
    let hall = hall();
    let cli = &hall.operator;
    let [ours, theirs] = ["s", "t"].map(|name| {
        hall.run(&format!("run {SIT} --name {name} --model openai/wrong-4")).exits(0);
        cli.run(&format!("publish own/{name}.exam --out {name}.exam")).exits(0);
        read_folder(&cli.path(format!("{name}.exam")))
    });
    assert_eq!(hall.verdict("t.exam")["proctor"]["earlier"], 1);
    for (number, path) in [layout::SCORE_PROOF, layout::TALLY].into_iter().enumerate() {
        let mut files = ours.clone();
        files.remove(path);
        write_folder(&cli.path(format!("{number}.exam")), &files);
        assert_eq!(hall.verdict(&format!("{number}.exam"))["verdict"], "NO-EVIDENCE");
        cli.write(&format!("{number}.exam/{path}"), &theirs[path]);
        assert_eq!(hall.verdict(&format!("{number}.exam"))["verdict"], "REJECT");
    }
}

#[test]
fn a_control_and_a_sample_of_a_proctored_panel_are_published_too() {
    let hall = hall();
    hall.run(&format!("run {SIT} --name s --samples 2 --model openai/wrong-4,control/guess"))
        .exits(0);
    hall.operator.run("publish own/s/wrong-4.exam --out m.exam").exits(0).says("scored 30/40");
    hall.operator.run("publish own/s/control-guess.exam --out c.exam").exits(0).says("at least");
    hall.operator.run("publish own/s/wrong-4.exam --out o.exam --open 7").exits(0).says("7 opened");
}

#[test]
fn rows_that_need_their_key_to_be_read_are_refused_by_name_before_a() {
    let hall = hall();
    let math = json!({ "id": "half", "prompt": "Half of one?", "kind": "math", "answer": "1/2" });
    hall.operator.write("set.jsonl", format!("{}{math}\n", planted::set(3, 0)));
    let ran = hall.run(&format!("run {SIT} --name s --model openai/wrong-4")).exits(64);
    ran.says(r#""half" (math)"#).says("Leave out --proctor").says("--open M");
    assert!(!hall.operator.path("own/s.exam").exists() && hall.provider.stats().calls == 0);
}

#[test]
fn a_hint_in_a_prompt_gets_no_tally() {
    let hall = hall();
    let cli = &hall.operator;
    hall.run("paper --private --bank set.jsonl --binder local --name s --model openai/wrong-4")
        .exits(0);
    assert_eq!(hall.post("open", &hall.opening()).status, 200);
    let mut question = hall.question(1);
    question["seat"]["label"] = json!("wrong-4");
    question["prompt"] = json!(format!("{} A hint.", question["prompt"].as_str().unwrap()));
    assert_eq!(hall.post("ask", &question).status, 200);

    let files = read_folder(&cli.path("s.exam"));
    let bank = exam_bank::Bank::open(&files[layout::BANK], &files[layout::GENERATOR]).unwrap();
    let (set, opening) = (exam_private::OwnedSet::of(&bank).unwrap(), hall.opening());
    let leaves = String::from_iter(set.leaves_file.iter().map(|byte| format!("{byte:02x}")));
    let stems = serde_json::to_string(&set.stems()).unwrap();
    assert!(!stems.contains(&format!("key{}", planted::mark(1))), "the proctor is shown a key");
    let message = json!({ "seat": question["seat"], "bank": opening["bank"], "proof": opening["proof"], "leavesHex": leaves, "stems": stems });
    hall.post("tally", &message).is(409, "another prompt");
}
