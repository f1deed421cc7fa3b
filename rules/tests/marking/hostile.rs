//! No reply makes the marker panic, or take time out of proportion to its length.

use std::time::Duration;

use cpu_time::ThreadTime;
use exam_format::{Api, Key, Model, Outcome};
use fastrand::Rng;
use serde_json::json;

use crate::grammar::{self, KEYS, LATER_KEYS, expand, fragment};
use crate::{key, mark, mark_under, model, version_1, version_2};

const SMALL_BYTES: usize = 1 << 12;
/// Work that is linear grows by this factor, and work that is quadratic by its square.
const GROWTH: usize = 32;
/// How far past linear growth a busy machine and its caches may take a measurement.
const SLACK: u32 = 4;

/// `prepare` gives the work for an input of about so many bytes.
#[track_caller]
fn assert_linear<W: Fn()>(what: &str, prepare: impl Fn(usize) -> W) {
    let cost = |work: &W| -> Duration {
        let start = ThreadTime::now();
        work();
        start.elapsed()
    };
    let (small, large) = (prepare(SMALL_BYTES), prepare(SMALL_BYTES * GROWTH));
    // The first call may load the engine.
    small();
    let holds = (0..3).any(|_| cost(&large) <= cost(&small) * GROWTH as u32 * SLACK);
    assert!(holds, "the time for {what} grows faster than its length");
}

/// The parts at odd places are repeated to fill the size.
fn stretch(parts: &[impl AsRef<str>], bytes: usize) -> String {
    let times = |at: usize, part: &str| if at % 2 == 1 { bytes / 2 / part.len().max(1) } else { 1 };
    let parts = parts.iter().map(AsRef::as_ref).enumerate();
    parts.map(|(at, part)| part.repeat(times(at, part))).collect()
}

fn assert_marked_in_linear_time([kind, expected]: [&str; 2], parts: &[impl AsRef<str>]) {
    let is_first_kind = KEYS.iter().any(|[first, _]| *first == kind);
    for rules in is_first_kind.then(version_1).into_iter().chain([version_2()]) {
        let shown = Vec::from_iter(parts.iter().map(AsRef::as_ref));
        assert_linear(&format!("the {kind} {shown:?} under {}", rules.name()), |bytes| {
            let (key, reply) = (key(kind, expected), stretch(parts, bytes));
            move || drop(mark_under(rules, &key, &reply))
        });
    }
}

#[test]
fn a_label_may_stand_within_the_aside_of_another() {
    for (reply, outcome, answer) in [
        ("ANSWER (corrected answer: not 5): 7", Outcome::Correct, "7"),
        ("ANSWER (final): 41 (or rather, see below):\n7", Outcome::Correct, "7"),
        ("ANSWER (final): 41 (or maybe): 7", Outcome::Wrong, "41 (or maybe): 7 or 7"),
    ] {
        let mark = mark(&key("integer", "7"), reply);
        assert_eq!((mark.outcome, &*mark.answer), (outcome, answer), "{reply}");
    }
}

#[test]
fn every_reply_of_the_grammar_gets_a_mark() {
    let mut rng = Rng::with_seed(1);
    let first = Vec::from_iter((0..10_000).map(|_| (version_1(), grammar::reply(&mut rng))));
    let later = (0..4_000).map(|_| (version_2(), grammar::later_reply(&mut rng)));
    for (rules, [kind, expected, reply]) in first.into_iter().chain(later) {
        let marked = std::panic::catch_unwind(|| mark_under(rules, &key(&kind, &expected), &reply));
        assert!(marked.is_ok(), "the {kind} {reply:?} under {}", rules.name());
    }
}

#[test]
fn repeated_fragments_of_the_grammar_take_linear_time() {
    let mut rng = Rng::with_seed(1);
    for (key, start) in KEYS.into_iter().zip(["%L ", "%L ", "%L ", "```js\n"]).cycle().take(40) {
        let mut parts = vec![expand(&mut rng, start, 3)];
        parts.extend((0..4).map(|_| fragment(&mut rng)));
        assert_marked_in_linear_time(key, &parts);
    }
}

#[test]
fn the_later_forms_and_kinds_take_linear_time() {
    let mut rng = Rng::with_seed(1);
    for key in LATER_KEYS.into_iter().chain([KEYS[0]]).cycle().take(15) {
        let parts = ["%U", "%X", "%U", "%U\n"].map(|pattern| expand(&mut rng, pattern, 3));
        assert_marked_in_linear_time(key, &parts);
    }
    let units = [r"\boxed{", r"\boxed{1} ", "</answer>", "#### ", "Ответ:", "A. ", "Q:\n", "[\n"];
    for (unit, key) in units.into_iter().zip(LATER_KEYS.into_iter().cycle()) {
        assert_marked_in_linear_time(key, &["", unit]);
    }
    assert_marked_in_linear_time(KEYS[3], &["", "let a = 1;\nprose\n"]);
}

#[test]
fn tags_that_close_under_another_name_take_linear_time() {
    for unit in ["<think>a</thinking>", "<think>a[/think]◁think▷b</thought>", "a <think>"] {
        assert_marked_in_linear_time(KEYS[0], &["", unit]);
    }
}

#[test]
fn a_long_fence_over_many_lines_takes_linear_time() {
    assert_marked_in_linear_time(KEYS[3], &["", "`", "\n", "\n"]);
}

#[test]
fn a_long_list_in_another_case_takes_linear_time() {
    assert_linear("a list", |bytes| {
        let key = Key::List(vec!["Ana".to_owned(); bytes / 5]);
        let reply = format!("ANSWER: {}", key.display().to_lowercase());
        move || {
            for rules in [version_1(), version_2()] {
                assert_eq!(mark_under(rules, &key, &reply).outcome, Outcome::Correct);
            }
        }
    });
}

#[test]
fn bodies_are_read_in_linear_time() {
    let shapes: [&[&str]; 7] = [
        &["{\"choices\":", "[", "", "]", "}"],
        &["{\"model\":\"", "\\\\", "", "\\\"", "\"}"],
        &["{", "\"usage\":{},", "\"content\":[", "{\"type\":\"text\",\"text\":\"a\"},", "0]}"],
        &["data: {\"model\":\"", "a", "\"}\n\n", "data: {\"type\":\"message_delta\"}\n\n"],
        &["data: {", "\ndata:", "}", "\r"],
        &["{\"output\":[", "{\"type\":\"message\"},", "0],\"status\":\"", "\\ud800", "\"}"],
        &["", " ", "", ": comment\n"],
    ];
    for api in [Api::Anthropic, Api::OpenaiChat, Api::OpenaiResponses, Api::Google] {
        for parts in shapes {
            assert_linear(&format!("{api:?} {parts:?}"), |bytes| {
                let (model, body) = (Model { api, ..model() }, stretch(parts, bytes));
                move || drop(version_1().read_reply(&model, &body))
            });
        }
    }
}

/// The limit on a sheet counts on this to hold any name that a raw file can.
#[test]
fn a_reported_name_takes_no_more_room_in_a_sheet_than_in_a_raw_file() {
    for spelling in
        ["a", "é", "\u{7f}", r"\u0001", r"\n", r"\\", r#"\""#, r"\ud800", r"\ud83d\ude00"]
    {
        let body = format!(r#"{{"model":"{}"}}"#, spelling.repeat(100));
        let name = version_1().read_reply(&model(), &body).reported_version.unwrap();
        assert!(json!(name).to_string().len() <= json!(body).to_string().len(), "{spelling}");
    }
}
