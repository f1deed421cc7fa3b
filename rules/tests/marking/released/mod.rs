//! `marking/1` behaves as it did at commit c24df80. Every expected value here came from a build of
//! that commit: if a test fails, mend the code and leave the values alone.

mod cases;
mod observe;

use std::collections::BTreeMap;
use std::env;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use exam_format::{Digest, Model, Question, Reply};
use exam_rules::{Mark, Marker, Reading};
use fastrand::Rng;
use observe::observe;
use serde_json::{Value, json};

use crate::{question, version_1};

const VECTORS: usize = 800;
/// Of the release's observations on the real replies, as one JSON array.
const REAL_REPLIES: &str = "Q6tMmTsu0r3YAEVE1KamxwdCmytXKSMmW7Mgli+U16A=";

fn mark(question: &Question, model: &Model, reply: &Reply) -> Mark {
    Marker::uncached().mark(version_1(), question, model, reply).unwrap()
}

fn mark_text(question: &Question, text: &str) -> Mark {
    Marker::uncached().mark_text(version_1(), question, text).unwrap()
}

fn read_reply(model: &Model, body: &str) -> Reading {
    version_1().read_reply(model, body)
}

fn request_body(model: &Model, prompt: &str) -> String {
    version_1().request_body(model, prompt)
}

fn validate(model: &Model) -> Result<(), String> {
    version_1().validate(model)
}

#[test]
fn the_vectors_of_the_release_hold() {
    let lines: Vec<_> = include_str!("vectors.jsonl").lines().collect();
    assert_eq!(lines.len(), VECTORS);
    for line in lines {
        let [case, released]: [Value; 2] = serde_json::from_str(line).unwrap();
        assert_eq!(observe(&case), released, "{case}");
    }
}

#[test]
#[ignore = "needs the folder named by EXAM_INTEROP"]
fn interop_real_replies_keep_the_marks_of_the_release() {
    let real = cases::real(env::var("EXAM_INTEROP").expect("EXAM_INTEROP is set").as_ref());
    let observed = Value::from_iter(real.iter().map(observe));
    assert_eq!(Digest::of(observed.to_string()).to_string(), REAL_REPLIES);
}

#[test]
#[ignore = "scripts/compare-rules runs it"]
fn the_release_itself_agrees() {
    let variable = |name| env::var(name).expect(name);
    let mut release = Command::new(variable("EXAM_RELEASE_PROGRAM"));
    let mut release = release.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = release.stdin.take().unwrap();
    let mut output = BufReader::new(release.stdout.take().unwrap()).lines();
    let mut outcomes = BTreeMap::<String, u32>::new();
    let mut compare = |case: &Value| {
        input.write_all(format!("{case}\n").as_bytes()).unwrap();
        let ours = observe(case);
        let released: Value = serde_json::from_str(&output.next().unwrap().unwrap()).unwrap();
        assert!(released.is_null() || ours == released, "{case}\nnow {ours}\nwas {released}");
        *outcomes
            .entry(released[0].as_str().unwrap_or("the release panics").into())
            .or_default() += 1;
        released
    };

    if let Ok(interop) = env::var("EXAM_INTEROP") {
        let real = cases::real(interop.as_ref());
        let released = Value::from_iter(real.iter().map(&mut compare));
        println!(
            "{} real replies agree, with the digest {}",
            real.len(),
            Digest::of(released.to_string())
        );
    }
    let [count, seed] = ["EXAM_CASES", "EXAM_SEED"].map(|name| variable(name).parse().unwrap());
    let (mut rng, mut vectors) = (Rng::with_seed(seed), Vec::new());
    for _ in 0..count {
        let case = cases::generated(&mut rng);
        let released = compare(&case);
        if vectors.len() < VECTORS && !released.is_null() {
            vectors.push(format!("{}\n", json!([case, released])));
        }
    }
    println!("{count} generated cases agree. In all: {outcomes:?}");
    if let Ok(path) = env::var("EXAM_WRITE_VECTORS") {
        std::fs::write(path, vectors.concat()).unwrap();
    }
    drop(input);
    assert!(release.wait().unwrap().success());
}
