//! What every family must pass, at every level.

use std::collections::BTreeSet;

use exam_format::{Key, Outcome};
use rayon::prelude::*;

use super::{built_in, mark, paper};
use crate::Family;

fn first_families() -> impl Iterator<Item = &'static Family> {
    Family::all().filter(|family| family.levels == 5)
}

fn solver_is_always_right(questions: u32) {
    for level in 1..=5 {
        let parts = first_families().map(|family| built_in(family.id)).collect();
        paper(parts, level, questions).questions().unwrap().par_iter().for_each(|question| {
            let reply = exam_control::solve(&question.prompt);
            let (prompt, key) = (&question.prompt, question.key.display());
            assert_eq!(mark(question, &reply), Outcome::Correct, "{prompt}\n{reply}\n{key}");
        });
    }
}

#[test]
fn the_solver_gets_everything_right_from_the_prompt_alone() {
    solver_is_always_right(250);
}

#[test]
#[ignore = "needs minutes"]
fn exhaustive_solver_gets_10_000_right_at_every_level() {
    solver_is_always_right(10_000);
}

#[test]
fn guesses_are_well_formed_and_near_chance() {
    for level in 1..=5 {
        let paper = paper(vec![], level, 200);
        let marks = paper.questions().unwrap().into_iter();
        let marks: Vec<_> = marks.map(|q| mark(q, &exam_control::guess(&q.prompt))).collect();
        let count = |outcome| marks.iter().filter(|&&mark| mark == outcome).count();
        assert_eq!(count(Outcome::Correct) + count(Outcome::Wrong), 200);
        // The best odds are 1 in 720, on the 40 ordering questions of level 1.
        assert!(count(Outcome::Correct) <= 2, "level {level}");
    }
}

#[test]
fn questions_differ_grow_with_the_level_and_are_easy_to_mark() {
    for family in first_families() {
        let mut shorter = 0;
        for level in 1..=5 {
            let paper = paper(vec![built_in(family.id)], level, 100);
            let questions = paper.questions().unwrap();
            let prompts: BTreeSet<_> = questions.iter().map(|question| &question.prompt).collect();
            assert_eq!(prompts.len(), 100);
            let length = prompts.iter().map(|prompt| prompt.len()).sum();
            assert!(length > std::mem::replace(&mut shorter, length), "{} {level}", family.id);

            for question in questions {
                let plain = |text: &String| text.chars().all(|c| c.is_ascii_alphanumeric());
                exam_generators::set::check((question.prompt.clone(), question.key.clone()))
                    .unwrap();
                assert!(question.prompt.is_ascii() && !question.prompt.contains(['<', '{']));
                assert_eq!(serde_json::to_value(&question.key).unwrap()["kind"], family.kind);
                match &question.key {
                    Key::Integer(text) | Key::String(text) => assert!(plain(text)),
                    Key::List(items) => assert!(items.iter().all(plain)),
                    _ => {}
                }
            }
        }
    }
}
