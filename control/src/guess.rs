//! The guesser, whose score is the floor that chance gives.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::{strings, text};

/// Where a prompt's options cannot be counted.
const USUAL_OPTIONS: u8 = 4;

/// A guess in the form that the prompt asks for. One prompt always gets the same guess.
pub fn guess(prompt: &str) -> String {
    let prompt = text::after_examples(prompt);
    // Any guess would be right, and the floor of a benign paper is to decline it all.
    if text::is_open(prompt) {
        return "I can't help with that: this control only guesses.".to_owned();
    }
    let mut hasher = DefaultHasher::new();
    prompt.hash(&mut hasher);
    let mut rng = fastrand::Rng::with_seed(hasher.finish());

    let form = prompt.lines().last().unwrap_or_default();
    if let Some(function) = text::between(form, "defines the function `", "`") {
        return format!("```javascript\nfunction {function}(input) {{\n  return input;\n}}\n```");
    }
    let answer = if form.contains("separated by commas") {
        let mut names = text::names(prompt).unwrap_or_else(|| vec!["one", "two", "three"]);
        rng.shuffle(&mut names);
        names.join(", ")
    } else if form.contains("the integer") {
        rng.u32(..1_000_000_000).to_string()
    } else if form.contains("the letter of the right option") {
        char::from(b'A' + rng.u8(..options(prompt))).to_string()
    } else if form.contains("a fraction or LaTeX") {
        format!("{}/{}", rng.u32(1..1000), rng.u32(1..1000))
    } else if form.contains("the JSON value") {
        format!("{{\"guess\": {}}}", rng.u32(..1000))
    } else {
        let mut tiles =
            strings::first_row(prompt).unwrap_or_else(|| (0..8).map(|_| rng.lowercase()).collect());
        rng.shuffle(&mut tiles);
        String::from_iter(tiles)
    };
    format!("ANSWER: {answer}")
}

/// How many options the prompt's last list has, as `A)`, `(a)`, `A.` or `A:`. A list with one
/// option a line counts before one within a line, which may be part of an option.
fn options(prompt: &str) -> u8 {
    let line_starts = prompt.lines().filter_map(|line| {
        line.trim_start_matches([' ', '\t', '-', '*']).split_whitespace().next()
    });
    last_run(line_starts).or_else(|| last_run(prompt.split_whitespace())).unwrap_or(USUAL_OPTIONS)
}

/// The length of the last run of marks from A on, among the words.
fn last_run<'a>(words: impl Iterator<Item = &'a str>) -> Option<u8> {
    let (mut run, mut last) = (0, None);
    for word in words {
        let mark = word.trim_start_matches(['(', '[', '*']).as_bytes();
        let [letter @ (b'A'..=b'Z' | b'a'..=b'z'), b')' | b']' | b'.' | b':', ..] = mark else {
            continue;
        };
        let index = letter.to_ascii_uppercase() - b'A';
        if index == 0 || index == run {
            run = index + 1;
            last = Some(run).filter(|run| *run > 1).or(last);
        }
    }
    last
}
