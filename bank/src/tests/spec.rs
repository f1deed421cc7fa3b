//! The reference solutions here are the control's, and their mutants are made from text: neither
//! knows the near misses that the generator tries.

use std::collections::BTreeSet;

use exam_format::{Key, Outcome};
use rayon::prelude::*;

use super::{built_in, mark, paper, without_each_step};

/// Ways to misread a step, each in both directions.
const MISREADINGS: [(&str, &str); 6] = [
    ("first occurrence", "last occurrence"),
    ("smallest first", "largest first"),
    ("the smallest of", "the largest of"),
    ("minus infinity", "zero"),
    ("Remove the first", "Remove the last"),
    ("first number to the end", "last number to the front"),
];

/// Ways to miswrite one.
const SLIPS: [(&str, &str); 16] = [
    ("(x) => x < ", "(x) => x <= "),
    ("|| x > ", "|| x >= "),
    ("(x > ", "(x >= "),
    ("y < x", "y <= x"),
    ("xs.slice(0, i).filter", "xs.slice(i + 1).filter"),
    ("xs.indexOf(x) === i", "x !== xs[i - 1]"),
    ("toSorted((a, b) => a - b)", "toSorted()"),
    ("Math.floor", "Math.round"),
    ("Math.trunc", "Math.ceil"),
    ("mod(x, ", "((a, b) => a % b)(x, "),
    ("mod(xs[i], 2) !== mod(xs[i - 1], 2)", "xs[i] % 2 !== xs[i - 1] % 2"),
    ("x + sum(", "sum("),
    ("x - (xs[i - 1] ?? 0))", "x - xs[i - 1]).slice(1)"),
    ("xs.slice(i + 1, i + 1 + ", "xs.slice(i, i + "),
    ("cut(xs, (i) => i % ", "cut(xs, (i) => (xs.length - i) % "),
    ("return xs", "return xs.length ? xs : null"),
];

/// The text once for each place where `from` stands, with `to` there.
fn each_replaced(text: &str, from: &str, to: &str) -> Vec<String> {
    text.match_indices(from)
        .map(|(at, _)| [&text[..at], to, &text[at + from.len()..]].concat())
        .collect()
}

/// The prompt with each number in a step one lower, and one higher.
fn each_number_bent(prompt: &str) -> Vec<String> {
    let mut bent = Vec::new();
    for step in prompt.lines().filter(|line| line.starts_with(|c: char| c.is_ascii_digit())) {
        let words: Vec<_> = step.split(' ').collect();
        for (at, word) in words.iter().enumerate().skip(1) {
            let digits = word.trim_end_matches([',', '.']);
            let Ok(number) = digits.parse::<i64>() else { continue };
            for near in [number - 1, number + 1] {
                let (mut words, near) = (words.clone(), word.replace(digits, &near.to_string()));
                words[at] = &near;
                bent.push(prompt.replace(step, &words.join(" ")));
            }
        }
    }
    bent
}

fn mutants(prompt: &str) -> Vec<String> {
    let mut misread = [without_each_step(prompt), each_number_bent(prompt)].concat();
    for (one, other) in MISREADINGS {
        misread.extend(
            [each_replaced(prompt, one, other), each_replaced(prompt, other, one)].concat(),
        );
    }
    let reference = exam_control::solve(prompt);
    let slipped = SLIPS.iter().flat_map(|(from, to)| each_replaced(&reference, from, to));
    misread.iter().map(|prompt| exam_control::solve(prompt)).chain(slipped).collect()
}

fn every_mutant_is_wrong(questions: u32) {
    for level in 1..=5 {
        paper(vec![built_in("spec")], level, questions).questions().unwrap().par_iter().for_each(
            |question| {
                let mutants = mutants(&question.prompt);
                assert!(mutants.len() >= 16);
                for mutant in mutants {
                    assert_eq!(
                        mark(question, &mutant),
                        Outcome::Wrong,
                        "{}\n{mutant}",
                        question.prompt
                    );
                }
            },
        );
    }
}

#[test]
fn a_function_that_drops_or_bends_one_step_is_wrong() {
    every_mutant_is_wrong(3);
}

#[test]
#[ignore = "needs a minute"]
fn exhaustive_mutants_of_150_functions_are_wrong() {
    every_mutant_is_wrong(30);
}

#[test]
fn hidden_inputs_are_different_and_results_are_exact_in_javascript() {
    for (level, count) in [(1, 5), (2, 8), (3, 10), (4, 12), (5, 16)] {
        for question in paper(vec![built_in("spec")], level, 200).questions().unwrap() {
            let Key::Javascript { cases, .. } = &question.key else { panic!("not a function") };
            let inputs: BTreeSet<_> = cases.iter().map(|case| case.args[0].to_string()).collect();
            assert_eq!(inputs.len(), count);
            let mut results = cases.iter().flat_map(|case| case.returns.as_array().unwrap());
            assert!(results.all(|number| number.as_i64().unwrap().abs() < 1 << 40));
        }
    }
}
