//! A private set whose every text is marked, a model that sits it, and a search for what leaks.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use exam_format::Digest;
use serde_json::{Value, json};

use crate::provider::{Answer, Script};

pub type Files = BTreeMap<String, Vec<u8>>;

/// Each text of row `n` holds this.
pub fn mark(n: u32) -> String {
    let letters = n.to_string().bytes().map(|digit| char::from(digit + 49)).collect::<String>();
    format!("zq{letters}planted")
}

fn key(n: u32) -> (&'static str, Value, String) {
    let word = format!("key{}", mark(n));
    match n % 5 {
        0 => ("integer", json!(n), n.to_string()),
        1 => ("string", json!(word), word),
        2 => ("list", json!([word, "last"]), format!("{word}, last")),
        3 => ("json", json!({ "it": word }), json!({ "it": word }).to_string()),
        _ => ("choice", json!("B"), word),
    }
}

/// JSON Lines, of each kind that can have an exact score. `padding` lengthens every prompt.
pub fn set(rows: u32, padding: usize) -> String {
    let row = |n| {
        let ((kind, answer, spelled), mark) = (key(n), mark(n));
        let prompt = format!("Row {n}: what is prompt{mark}{}?", "x".repeat(padding * n as usize));
        let mut row = json!({ "id": format!("id{mark}"), "group": format!("group{mark}"), "prompt": prompt, "kind": kind, "answer": answer });
        if kind == "choice" {
            row["choices"] = json!([format!("other{mark}"), spelled, "neither"]);
        }
        format!("{row}\n")
    };
    (1..=rows).map(row).collect()
}

/// A model named `wrong-N` gets every Nth row wrong.
pub fn script() -> Script {
    Script::answering(|call| {
        let n: u32 = call.prompt["Row ".len()..].split(':').next().unwrap().parse().unwrap();
        let step: u32 = call.model.trim_start_matches("wrong-").parse().unwrap();
        let answer = if n.is_multiple_of(step) { "0".into() } else { key(n).2 };
        Answer::Text(format!("I think reply{}.\nANSWER: {answer}", mark(n)))
    })
}

/// The rows whose marks are in a file or its name, plainly or in hex or base64.
pub fn rows_shown(files: &Files, rows: u32) -> BTreeSet<u32> {
    let all =
        files.iter().map(|(path, bytes)| format!("{path}\n{}\n", String::from_utf8_lossy(bytes)));
    let all = String::from_iter(all);
    let is_shown = |n: &u32| {
        let mark = mark(*n);
        let shifted = (0..3).map(|skip| BASE64_STANDARD.encode(&mark[skip..skip + 6]));
        shifted.chain([hex::encode(&mark), mark.clone()]).any(|spelled| all.contains(&spelled))
    };
    (1..=rows).filter(is_shown).collect()
}

/// Every 32 bytes that could be a digest or a salt, however they are spelled.
fn digests(files: &Files) -> HashSet<Digest> {
    let mut found = HashSet::new();
    for (path, bytes) in files {
        found.extend(
            bytes.as_chunks().0.iter().filter(|_| path.ends_with(".bin")).map(|it| Digest(*it)),
        );
        for word in bytes.split(|byte| !byte.is_ascii_alphanumeric() && !b"+/=".contains(byte)) {
            let decoded = hex::decode(word).ok().or_else(|| BASE64_STANDARD.decode(word).ok());
            found.extend(decoded.and_then(|it| it.try_into().ok()).map(Digest));
        }
    }
    found
}

/// Tries likely answers, and the very texts and files of the rows that were not opened, against every
/// public digest: bare, and with every public value as a salt.
pub fn assert_no_digest_gives_away(public: &Files, whole: &Files, rows: u32) {
    let (opened, digests) = (rows_shown(public, rows), digests(public));
    assert!(digests.len() > 5 * rows as usize, "the digests were not found");
    let likely = ["A", "B", "C", "yes", "no", "true", "correct", "wrong", "0", "1"];
    let mut guesses = Vec::from_iter(likely.map(Vec::<u8>::from));
    for n in (1..=rows).filter(|n| !opened.contains(n)) {
        let (_, answer, spelled) = key(n);
        let texts = [
            answer.to_string(),
            format!("ANSWER: {spelled}"),
            format!("group{}", mark(n)),
            spelled,
        ];
        guesses.extend(texts.map(String::into_bytes));
    }
    let paper: Value = serde_json::from_slice(&whole["paper/paper.json"]).unwrap();
    for (id, question) in (1..).zip(paper["questions"].as_array().unwrap()) {
        let path = exam_format::layout::raw(id);
        if !public.contains_key(&path) {
            let raw: Value = serde_json::from_slice(&whole[&path]).unwrap();
            let texts = [&raw["request"], &raw["reply"]["body"], &question["prompt"]];
            guesses.extend(texts.map(|text| Vec::<u8>::from(text.as_str().unwrap())));
            guesses.push(Digest::of(&whole[&path]).0.to_vec());
        }
    }
    let lines = whole["bank/generator.tar"].split_inclusive(|byte| *byte == b'\n');
    let is_hidden =
        |line: &&[u8]| !opened.iter().any(|n| String::from_utf8_lossy(line).contains(&mark(*n)));
    guesses.extend(
        lines.filter(|line| line.starts_with(b"{\"text\"")).filter(is_hidden).map(<[u8]>::to_vec),
    );
    guesses
        .extend(["answers/whole.json", "run.json"].map(|path| Digest::of(&whole[path]).0.to_vec()));
    let paper = String::from_utf8_lossy(&whole["paper/paper.json"]);
    let (questions, salt) = paper.split_once(r#","saltB64":""#).expect("the paper has a salt");
    assert!(!digests.contains(&salt[..44].parse::<Digest>().unwrap()));
    guesses.push(format!("{questions}{}", &salt[45..]).into());

    for guess in &guesses {
        let is_public = |parts: &[&[u8]]| digests.contains(&Digest::of_parts(parts));
        let is_copied = guess[..].try_into().is_ok_and(|it| digests.contains(&Digest(it)));
        assert!(!is_copied && !is_public(&[guess]) && !is_public(&[&[0], guess]), "{guess:?}");
        for salt in &digests {
            for label in
                ["", "exam.private/1 reply\0", "exam.private/1 row\0", "exam.private/1 sheet\0"]
            {
                assert!(!is_public(&[label.as_bytes(), &salt.0, guess]), "{guess:?}");
            }
        }
    }
}
