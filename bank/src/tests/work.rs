//! The count that each family states as its work, measured on its prompts.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::search::clauses;
use super::{drawn, numbers, paragraph};

type Measure = fn(&str) -> f64;

const MEASURES: &[(&str, Measure)] = &[
    ("machine", |prompt| after(prompt, "when it has run ")),
    ("automaton", |prompt| after(prompt, "hold after ")),
    ("lookup", |prompt| after(prompt, "and makes ")),
    ("cube", |prompt| after(prompt, "the score after ")),
    ("clauses", |prompt| {
        let mut tried = 0;
        backtrack(&clauses(prompt), &mut tried);
        tried.into()
    }),
    ("subset", |prompt| (first(prompt) / 2.0).exp2()),
    ("pegs", partial_counts),
    ("common", |prompt| first(prompt).powi(3)),
    ("moves", |prompt| {
        let plans = paragraph(prompt, 1).len() as f64;
        plans.powf(first(paragraph(prompt, 3)[0]) / 2.0)
    }),
    ("lamp", |prompt| {
        let &[switches, wired, ..] = &numbers(prompt)[..] else { panic!("{prompt}") };
        (0..wired).map(|i| (switches - i) as f64 / (i + 1) as f64).product()
    }),
    ("roads", |prompt| first(prompt) * (first(prompt) - 1.0) / 2.0),
    ("circuit", |prompt| {
        let results = after(prompt, "must compute ");
        results * (results - 1.0) / 2.0
    }),
];

#[test]
fn the_stated_work_about_doubles_with_each_level() {
    MEASURES.par_iter().for_each(|(id, measure)| {
        let bits = |level| {
            let questions = drawn(id, level, if level <= 8 { 16 } else { 6 });
            let sum: f64 = questions.iter().map(|question| measure(&question.prompt).log2()).sum();
            sum / questions.len() as f64
        };
        let bits: Vec<_> = (1..=12).map(bits).collect();
        let mean_step = (bits[11] - bits[0]) / 11.0;
        assert!((0.75..1.3).contains(&mean_step), "{id}: {bits:.1?}");
        // Three levels at a time, since the work of a search varies much between questions.
        let is_even = bits.windows(4).all(|run| (1.5..4.8).contains(&(run[3] - run[0])));
        assert!(is_even, "{id}: {bits:.1?}");
    });
}

fn first(text: &str) -> f64 {
    numbers(text)[0] as f64
}

fn after(prompt: &str, words: &str) -> f64 {
    first(prompt.rsplit_once(words).expect(words).1)
}

/// Whether the clauses can be satisfied. An entry that has failed is 0. It sets the commonest variable
/// of the shortest clauses.
fn backtrack(clauses: &[[i64; 3]], tried: &mut u32) -> bool {
    let length = |clause: &[i64; 3]| clause.iter().filter(|&&entry| entry != 0).count();
    let Some(shortest) = clauses.iter().map(length).min() else { return true };
    let entries = clauses.iter().filter(|clause| length(clause) == shortest).flatten();
    let mut times = [0; 256];
    let commonest = entries.filter(|&&entry| entry != 0).max_by_key(|entry| {
        times[entry.unsigned_abs() as usize] += 1;
        times[entry.unsigned_abs() as usize]
    });
    let Some(&entry) = commonest else { return false };
    [entry, -entry][..shortest.min(2)].iter().any(|&chosen| {
        *tried += 1;
        let open = clauses.iter().filter(|clause| !clause.contains(&chosen));
        let rest = open.map(|clause| clause.map(|entry| if entry == -chosen { 0 } else { entry }));
        backtrack(&Vec::from_iter(rest), tried)
    })
}

fn partial_counts(prompt: &str) -> f64 {
    let (mut fronts, mut counts) = (BTreeSet::from([0]), 0);
    for row in paragraph(prompt, 1) {
        for column in 0..numbers(row).len() {
            let bit = 1_u32 << column;
            let free = fronts.iter().filter(|&front| front & (bit | bit >> 1) == 0);
            let pegged = free.map(|front| front | bit);
            fronts = fronts.iter().map(|front| front & !bit).chain(pegged).collect();
            counts += fronts.len();
        }
    }
    counts as f64
}
