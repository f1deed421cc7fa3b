//! What every family must pass, at every level.

use std::collections::{BTreeMap, BTreeSet};

use exam_format::{Key, Outcome, Question};
use rayon::prelude::*;

use super::{assert_near_zero, built_in, drawn, mark, paper};
use crate::{Bank, BankSpec, Family};

/// Gives the test each family's questions at each level from `lowest`.
fn at_each_level(
    lowest: u8,
    count: impl Fn(&Family, u8) -> u32 + Sync,
    test: impl Fn(&Family, &str, &[Question]) + Sync,
) {
    let levels = |family: &'static Family| (lowest..=family.levels).map(move |l| (family, l));
    Vec::from_iter(Family::puzzles().flat_map(levels)).into_par_iter().for_each(
        |(family, level)| {
            let questions = drawn(family.id, level, count(family, level));
            test(family, &format!("{} at level {level}", family.id), &questions);
        },
    );
}

fn solver_is_always_right(count: impl Fn(&Family, u8) -> u32 + Sync) {
    at_each_level(1, count, |_, place, questions| {
        for question in questions {
            let reply = exam_control::solve(&question.prompt);
            let (prompt, key) = (&question.prompt, question.key.display());
            assert_eq!(
                mark(question, &reply),
                Outcome::Correct,
                "{place}\n{prompt}\n{reply}\n{key}"
            );
        }
    });
}

#[test]
fn the_solver_gets_everything_right_from_the_prompt_alone() {
    solver_is_always_right(|family, level| if family.levels == 5 { 50 } else { 2 + (32 >> level) });
}

#[test]
#[ignore = "needs a minute"]
fn exhaustive_solver_gets_everything_right() {
    solver_is_always_right(|family, level| match family.levels {
        5 => 1_000,
        _ => (4_096 >> level).clamp(20, 500),
    });
}

/// A guess may be right by chance at the first two levels.
fn blind_answers_score_near_zero(count: impl Fn(&Family, u8) -> u32 + Sync) {
    at_each_level(3, count, |_, place, questions| {
        assert_near_zero(&format!("a guess, {place}"), questions, exam_control::guess);

        let mut times = BTreeMap::<_, usize>::new();
        questions
            .iter()
            .for_each(|question| *times.entry(question.key.display()).or_default() += 1);
        let (commonest, _) = times.into_iter().max_by_key(|&(_, times)| times).unwrap();
        let reply = |_: &str| format!("ANSWER: {commonest}");
        assert_near_zero(&format!("the commonest answer, {place}"), questions, reply);
    });
}

#[test]
fn a_guess_and_the_commonest_answer_score_near_zero() {
    blind_answers_score_near_zero(|_, level| if level <= 5 { 100 } else { 6 });
}

#[test]
#[ignore = "needs half a minute"]
fn exhaustive_guesses_and_commonest_answers_score_near_zero() {
    blind_answers_score_near_zero(|_, level| if level <= 5 { 500 } else { 50 });
}

/// Many questions where they are cheap to draw.
fn sample_size(_: &Family, level: u8) -> u32 {
    if level <= 5 { 100 } else { 4 }
}

#[test]
fn a_guess_has_the_form_of_an_answer() {
    at_each_level(
        1,
        |_, _| 2,
        |_, place, questions| {
            for question in questions {
                let outcome = mark(question, &exam_control::guess(&question.prompt));
                assert!(matches!(outcome, Outcome::Correct | Outcome::Wrong), "{place}");
            }
        },
    );
}

#[test]
fn questions_differ_and_are_short_and_plain() {
    at_each_level(1, sample_size, |family, place, questions| {
        let prompts: BTreeSet<_> = questions.iter().map(|question| &question.prompt).collect();
        assert_eq!(prompts.len(), questions.len(), "{place}");
        for Question { prompt, key, .. } in questions {
            assert!(prompt.is_ascii() && prompt.len() <= 100_000, "{place}");
            assert_eq!(key.kind(), family.kind, "{place}");
            let plain = |text: &str| !text.is_empty() && text.chars().all(char::is_alphanumeric);
            let is_program = family.id == "circuit" || family.kind == "javascript";
            let is_plain = match key {
                Key::Integer(digits) => plain(digits.trim_start_matches('-')),
                Key::String(text) => plain(text),
                Key::List(items) => !items.is_empty() && items.iter().all(|item| plain(item)),
                _ => true,
            };
            let is_short = key.display().len() <= 600;
            assert!(is_program || is_plain && is_short, "{place}: {}", key.display());
        }
    });
}

#[test]
fn a_validator_takes_the_key_and_refuses_junk() {
    let long = "9".repeat(10_000);
    let junk =
        ["", " ", "0", "-", "none", "é", "-9223372036854775808", "9223372036854775807", &long];
    at_each_level(
        1,
        |_, level| if level <= 5 { 20 } else { 2 },
        |_, place, questions| {
            for question in questions {
                let Some(validator) = &question.validator else { continue };
                let key = question.key.display().to_lowercase();
                let items: Vec<_> = key.split(", ").collect();
                assert!(validator.accepts(&items), "{place}");
                assert!(!validator.accepts(&[]), "{place}");
                assert!(!validator.accepts(&[&items[..], &["junk"]].concat()), "{place}");
                for junk in junk {
                    assert!(
                        !validator.accepts(&[junk]) && !validator.accepts(&[junk; 99]),
                        "{place}"
                    );
                }
            }
        },
    );
}

#[test]
fn a_validator_hardly_ever_takes_half_an_answer() {
    at_each_level(3, sample_size, |_, place, questions| {
        let takes_half = |question: &&Question| {
            let key = question.key.display().to_lowercase();
            let half: Vec<_> =
                key[..key.len() / 2].trim_end_matches([',', ' ']).split(", ").collect();
            question.validator.as_ref().is_some_and(|validator| validator.accepts(&half))
        };
        assert!(questions.iter().filter(takes_half).count() <= questions.len() / 50, "{place}");
    });
}

#[test]
fn a_paper_has_every_family_at_its_top_level_and_at_none_above() {
    for family in Family::puzzles() {
        let paper = paper(vec![built_in(family.id)], family.levels, 1);
        let question = paper.question(1).unwrap();
        assert_eq!(mark(&question, &exam_control::solve(&question.prompt)), Outcome::Correct);
        let (level, parts) = (family.levels + 1, vec![built_in(family.id)]);
        let error = Bank::compose(&BankSpec { level, parts, ..BankSpec::default() }).err().unwrap();
        assert!(error.to_string().contains(&format!("from 1 to {}", family.levels)), "{error}");
    }
}
