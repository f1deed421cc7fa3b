//! Most of these logs are written as a dishonest operator would: well chained and well signed.

use Break::*;
use exam_format::{json, merkle};
use exam_proof::log::{Checkpoint, Declared, LogEntry, Opened, Sealed, Submitted};
use exam_registry::{Defect, Error};
use serde_json::{Value, json};

use super::*;

fn honest() -> Vec<Value> {
    let request = request(1, &["x"]);
    let declared = Declared::new("night", &request, digest(&request), K);
    let plan = declared.plan.clone();
    let (a, b, sheet) = (Digest::of("a"), Digest::of("b"), Digest::of("x"));
    let LogEvent::Registered(other) = registered("other") else { unreachable!() };
    let events = [
        LogEvent::Declared(declared),
        LogEvent::Opened(Opened { a, plan: plan.clone() }),
        LogEvent::Sealed(Sealed { b, label: "x".into(), outcomes: OUTCOMES, plan, sheet }),
        LogEvent::Registered(other.clone()),
        LogEvent::Submitted(Submitted {
            answers: 2,
            correct: Some(1),
            metrics: [("rate".into(), "0.5".into())].into(),
            model: "m".into(),
            results: sheet,
            suite: other.suite,
        }),
    ];
    events
        .into_iter()
        .map(|event| json!({"event": event, "timeMs": 1_800_000_000_000_i64}))
        .collect()
}

/// Writes the entries as one commit, by the specification and not by the writer.
async fn forge(entries: Vec<Value>) -> TestStore {
    let place = TestStore::with(&["replaced"]).await;
    let (mut lines, mut leaves) = (Vec::new(), Vec::new());
    for (seq, mut entry) in entries.into_iter().enumerate() {
        entry["seq"] = seq.into();
        entry["prev"] = json!(leaves.last().unwrap_or(&LogEntry::NO_PREV));
        let line = json::canonical(&entry);
        leaves.push(merkle::leaf(&line));
        lines.push(String::from_utf8(line).unwrap());
    }
    let checkpoint = Checkpoint::sign(&key(OPERATOR), leaves.len() as u64, merkle::root(&leaves));
    let header = json!({"before": [], "checkpoint": checkpoint, "start": 0});
    fs::write(place.commit(0), format!("{header}\n{}\n", lines.join("\n"))).unwrap();
    fs::write(place.file("checkpoint"), checkpoint.to_string()).unwrap();
    fs::remove_dir_all(place.file("index")).unwrap();
    place
}

#[tokio::test]
async fn the_vector_of_the_specification_holds() {
    let place = forge(honest()[..2].to_vec()).await;
    assert_eq!(place.intact_entries().await, 2);
    assert_eq!(fs::read_to_string(place.commit(0)).unwrap(), include_str!("vector.jsonl"));
}

#[tokio::test]
async fn each_broken_rule_is_named() {
    assert_eq!(forge(honest()).await.intact_entries().await, 5);
    let other = json!(Digest::of("another"));
    for (entry, pointer, value, expected) in [
        (2, "/timeMs", json!(5), vec![TimeBackwards]),
        (2, "/event/sealed/sheet", json!("abc"), vec![Malformed]),
        (2, "/event/sealed/label", json!("y"), vec![Unregistered]),
        (2, "/event/sealed/plan/bank", other.clone(), vec![ChangedSuite]),
        (2, "/event/sealed/plan/k", json!(19), vec![ChangedSuite, WrongCount]),
        (2, "/event/sealed/outcomes/correct", json!(16), vec![WrongCount]),
        (2, "/event/sealed/outcomes/wrong", json!(0), vec![WrongCount]),
        (1, "/event/opened/plan/request", other.clone(), vec![Unregistered, Unregistered]),
        (4, "/event/submitted/suite/prompts", other.clone(), vec![ChangedSuite]),
        (4, "/event/submitted/suite/k", json!(2), vec![ChangedSuite]),
        (4, "/event/submitted/suite/run", json!("2"), vec![Unregistered]),
        (4, "/event/submitted/answers", json!(4), vec![WrongCount]),
        (4, "/event/submitted/correct", json!(3), vec![WrongCount]),
    ] {
        let mut entries = honest();
        *entries[entry].pointer_mut(pointer).unwrap() = value;
        assert_eq!(forge(entries).await.breaks().await, expected, "{pointer}");
    }
}

#[tokio::test]
async fn an_unknown_field_is_a_break_at_any_depth() {
    let declared = [
        "",
        "/event/declared",
        "/event/declared/binder",
        "/event/declared/panel/0",
        "/event/declared/plan",
    ];
    for pointer in declared {
        let mut entries = honest()[..1].to_vec();
        entries[0].pointer_mut(pointer).unwrap()["extra"] = 1.into();
        assert_eq!(forge(entries).await.breaks().await, [Malformed], "{pointer}");
    }
}

#[tokio::test]
async fn a_signed_entry_of_a_later_kind_asks_for_a_newer_release_and_hides_no_earlier_break() {
    let mut later_binder = honest();
    later_binder[0]["event"]["declared"]["binder"] = json!({"kind": "pulsar", "pulse": 7});
    let mut later_event = honest();
    later_event[4]["event"] = json!({"withdrawn": {"why": "a fault"}});
    for (entries, name) in [(later_binder, "pulsar"), (later_event.clone(), "withdrawn")] {
        let place = forge(entries).await;
        let read = Registry::verify(&place.store(), &Trust::built_in(), &[]).await.map(drop);
        for result in [read, place.log().append(registered("next")).await.map(drop)] {
            assert!(
                matches!(&result, Err(Error::Newer { found, .. }) if found == name),
                "{result:?}"
            );
        }
    }

    later_event[2]["timeMs"] = 5.into();
    assert_eq!(forge(later_event).await.breaks().await, [TimeBackwards, Malformed]);
    let unsigned = TestStore::with(&["a"]).await;
    let commit = fs::read_to_string(unsigned.commit(0)).unwrap();
    fs::write(unsigned.commit(0), commit.replace("registered", "withdrawn")).unwrap();
    assert_eq!(unsigned.breaks().await, [Edit, Malformed]);
}

#[tokio::test]
async fn every_second_entry_and_every_missing_one_is_listed() {
    let twice = [honest(), honest()].concat();
    assert_eq!(forge(twice).await.breaks().await, [Second; 5]);
    let results_alone = vec![honest()[2].clone(), honest()[4].clone()];
    assert_eq!(forge(results_alone).await.breaks().await, [Unregistered; 3]);
}

#[tokio::test]
async fn a_slow_clock_does_not_make_time_run_backwards() {
    let mut entries = honest();
    entries[4]["timeMs"] = 4_000_000_000_000_i64.into();
    let place = forge(entries).await;
    place.append(&["later"]).await;
    assert_eq!(place.intact_entries().await, 6);
}

#[tokio::test]
async fn damaged_files_are_named_and_the_rest_is_still_read() {
    let place = TestStore::with(&["a", "b", "c", "d"]).await;
    let [b, c] = [1, 2].map(|start| fs::read_to_string(place.commit(start)).unwrap());
    fs::write(place.commit(1), b.replace(r#""k":3"#, r#""k":4"#)).unwrap();
    assert_eq!(place.breaks().await, [Edit, Edit]);
    fs::write(place.commit(1), &b[..b.len() - 9]).unwrap();
    assert_eq!(place.breaks().await, [Malformed]);
    fs::remove_file(place.commit(1)).unwrap();
    assert_eq!(place.breaks().await, [Gap]);
    assert_eq!(
        place.read().await.logs[0].problems[0].defect,
        Defect::Missing { first: 1, last: 1 }
    );
    fs::write(place.commit(1), &c).unwrap();
    fs::write(place.commit(2), &b).unwrap();
    assert!(place.breaks().await.contains(&Reordering));
    fs::write(place.commit(1), &b).unwrap();
    fs::write(place.commit(2), &c).unwrap();
    fs::remove_file(place.commit(3)).unwrap();
    assert_eq!(place.breaks().await, [Gap]);
}

#[tokio::test]
async fn no_changed_byte_of_a_log_goes_unnoticed() {
    let place = TestStore::with(&["a", "b"]).await;
    for path in [place.commit(1), place.file("checkpoint"), place.file("log.json")] {
        let honest = fs::read(&path).unwrap();
        for at in 0..honest.len() {
            let mut changed = honest.clone();
            changed[at] ^= 1 << (at % 8);
            fs::write(&path, changed).unwrap();
            let read = Registry::verify(&place.store(), &Trust::built_in(), &[]).await;
            assert!(!read.is_ok_and(|it| it.is_valid()), "byte {at} of {path:?}");
        }
        fs::write(&path, honest).unwrap();
    }
}

#[tokio::test]
async fn a_checkpoint_of_an_absurd_size_is_a_gap_and_not_an_endless_search() {
    let place = TestStore::with(&["a"]).await;
    let checkpoint = Checkpoint::sign(&key(OPERATOR), u64::MAX, Digest::of(""));
    fs::write(place.file("checkpoint"), checkpoint.to_string()).unwrap();
    assert_eq!(place.breaks().await, [Gap]);
}
