//! The obvious short cuts in the families of searching, counting and inferring, and their near misses.

use std::collections::BTreeSet;

use exam_format::{Outcome, Question};
use rayon::prelude::*;

use super::{assert_near_zero, drawn, mark, numbers, paragraph};

fn assert_fails(id: &str, method: impl Fn(&str) -> String + Sync) {
    (3..=12).into_par_iter().for_each(|level| {
        let questions = drawn(id, level, if level <= 5 { 300 } else { 6 });
        let reply = |prompt: &str| format!("ANSWER: {}", method(prompt));
        assert_near_zero(&format!("{id} at level {level}"), &questions, reply);
    });
}

fn listed(items: impl IntoIterator<Item = impl ToString>) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(", ")
}

fn accepts(question: &Question, items: &str) -> bool {
    mark(question, &format!("ANSWER: {items}")) == Outcome::Correct
}

pub fn clauses(prompt: &str) -> Vec<[i64; 3]> {
    let clause = |line: &str| [0, 1, 2].map(|at| line.split(' ').nth(at).unwrap().parse().unwrap());
    paragraph(prompt, 1).into_iter().map(clause).collect()
}

#[test]
fn clauses_are_not_satisfied_by_a_majority_vote() {
    for recounts in [false, true] {
        assert_fails("clauses", |prompt| {
            let mut clauses = clauses(prompt);
            listed((1..=numbers(prompt)[1]).filter(|&variable| {
                let entries = clauses.iter().flatten().filter(|entry| entry.abs() == variable);
                let chosen = if entries.sum::<i64>() > 0 { variable } else { -variable };
                clauses.retain(|clause| !(recounts && clause.contains(&chosen)));
                chosen > 0
            }))
        });
    }
}

#[test]
fn the_signs_in_clauses_do_not_lean_towards_the_planted_values() {
    let (mut held, mut entries) = (0, 0);
    for question in drawn("clauses", 8, 50) {
        let planted = numbers(&question.key.display());
        for entry in clauses(&question.prompt).concat() {
            held += usize::from(planted.contains(&entry.abs()) == (entry > 0));
            entries += 1;
        }
    }
    // Plain planting gives 57%.
    assert!((490..510).contains(&(1000 * held / entries)), "{held} of {entries}");
}

#[test]
fn values_with_one_flipped_are_right_only_if_every_clause_still_holds() {
    let mut verdicts = Vec::new();
    for question in drawn("clauses", 3, 10) {
        let (planted, clauses) = (numbers(&question.key.display()), clauses(&question.prompt));
        let variables = 1..=numbers(&question.prompt)[1];
        for flipped in variables.clone() {
            let is_true = |variable: &i64| planted.contains(variable) != (*variable == flipped);
            let holds = |entry: &i64| is_true(&entry.abs()) == (*entry > 0);
            let is_right = clauses.iter().all(|clause| clause.iter().any(holds));
            let answer = listed(variables.clone().rev().filter(is_true));
            assert_eq!(accepts(&question, &answer), is_right, "{}\n{answer}", question.prompt);
            verdicts.push(is_right);
        }
        let hedge = [&planted[..], &[-planted[0]]].concat();
        assert!(!accepts(&question, &listed(hedge)));
    }
    assert!(verdicts.contains(&true) && verdicts.contains(&false));
}

#[test]
fn a_subset_is_not_found_by_taking_the_largest_number_that_fits() {
    assert_fails("subset", |prompt| {
        let mut left = numbers(paragraph(prompt, 2)[0])[0];
        listed(numbers(paragraph(prompt, 1)[0]).into_iter().rev().filter(|&number| {
            let fits = number <= left;
            left -= if fits { number } else { 0 };
            fits
        }))
    });
}

#[test]
fn a_subset_may_come_in_any_order_but_only_from_the_numbers_given() {
    for question in drawn("subset", 4, 20) {
        let planted = numbers(&question.key.display());
        assert!(accepts(&question, &listed(planted.iter().rev())));
        assert!(!accepts(&question, &listed([planted.iter().sum::<i64>()])));
        assert!(!accepts(&question, &listed([&planted[..], &planted[..1]].concat())));
        let shifted = [&[planted[0] - 1, planted[1] + 1], &planted[2..]].concat();
        assert!(!accepts(&question, &listed(shifted)));
    }
}

#[test]
fn pegs_are_not_counted_by_multiplying_the_rows() {
    assert_fails("pegs", |prompt| {
        let ways = |row: &str| {
            let add = |(empty, pegged), colours| (empty + pegged, empty * colours);
            let (empty, pegged) = numbers(row).into_iter().fold((1, 0), add);
            empty + pegged
        };
        paragraph(prompt, 1).into_iter().fold(1, |all, row| all * ways(row) % 10_000).to_string()
    });
}

#[test]
fn a_best_shared_word_is_not_found_by_taking_the_nearest_letter() {
    assert_fails("common", |prompt| {
        let (mut rows, mut word) = (paragraph(prompt, 1), String::new());
        loop {
            let options = "kmsw".chars().filter_map(|letter| {
                let rests = rows.iter().map(|row| Some(row.split_once(letter)?.1));
                Some((letter, rests.collect::<Option<Vec<_>>>()?))
            });
            let Some((letter, rests)) = options.max_by_key(|(_, rests)| rests.concat().len())
            else {
                return word;
            };
            word.push(letter);
            rows = rests;
        }
    });
}

#[test]
fn a_word_is_wrong_if_it_is_worth_less_or_is_not_shared() {
    for question in drawn("common", 5, 20) {
        let best = question.key.display();
        let mut sorted: Vec<_> = best.chars().collect();
        sorted.sort_unstable();
        for wrong in [best[1..].to_owned(), best.clone() + "k", String::from_iter(sorted)] {
            assert!(!accepts(&question, &wrong), "{}\n{wrong}", question.prompt);
        }
    }
}

#[test]
fn a_plan_is_not_found_by_putting_the_most_tiles_in_place() {
    assert_fails("moves", |prompt| {
        let tiles =
            |line: &str| line.rsplit([':', 'o']).next().unwrap().replace(' ', "").into_bytes();
        let [mut row, goal] = [0, 1].map(|line| tiles(paragraph(prompt, 2)[line]));
        let mut plan = Vec::new();
        while row != goal && plan.len() < numbers(paragraph(prompt, 3)[0])[0] as usize {
            let options = paragraph(prompt, 1).into_iter().map(|rule| {
                (&rule[..1], Vec::from_iter(tiles(rule).iter().map(|t| row[usize::from(t - b'a')])))
            });
            let in_place = |row: &[u8]| row.iter().zip(&goal).filter(|(a, b)| a == b).count();
            let (name, next) = options.max_by_key(|(_, row)| in_place(row)).unwrap();
            plan.push(name);
            row = next;
        }
        listed(plan)
    });
}

#[test]
fn a_plan_that_reaches_the_goal_in_too_many_moves_is_wrong() {
    for question in drawn("moves", 1, 20) {
        // Any move on seven tiles undoes itself when it is made 420 times.
        let key = question.key.display();
        let detour = "p".repeat(420) + &key.replace(", ", "").to_lowercase();
        assert!(accepts(&question, &key.to_lowercase()));
        assert!(!question.validator.unwrap().accepts(&[&detour]));
    }
}

#[test]
fn a_lamp_is_not_foretold_by_the_most_similar_trial() {
    assert_fails("lamp", |prompt| {
        let trials = paragraph(prompt, 1);
        listed(paragraph(prompt, 3).into_iter().map(|test| {
            let differences = |trial: &&&str| {
                ('A'..='Z').filter(|&on| trial.contains(on) != test.contains(on)).count()
            };
            trials.iter().min_by_key(differences).unwrap().split_once(':').unwrap().0
        }))
    });
}

#[test]
fn the_solver_declines_a_lamp_whose_trials_leave_a_doubt() {
    for Question { prompt, .. } in drawn("lamp", 4, 10) {
        let few = prompt.replace(&paragraph(&prompt, 1)[4..].join("\n"), paragraph(&prompt, 1)[0]);
        assert!(!exam_control::solve(&few).contains("ANSWER"), "{few}");
    }
}

#[test]
fn distances_are_not_those_of_the_routes_with_fewest_roads() {
    assert_fails("roads", |prompt| {
        let towns = numbers(prompt)[0] as usize;
        let mut exits = vec![Vec::new(); towns + 1];
        for road in paragraph(prompt, 1).into_iter().map(numbers) {
            exits[road[0] as usize].push((road[1] as usize, road[2]));
            exits[road[1] as usize].push((road[0] as usize, road[2]));
        }
        let from = |start: usize| {
            let (mut distances, mut queue) = (vec![None; towns + 1], vec![(start, 0)]);
            for at in 0.. {
                let Some(&(town, distance)) = queue.get(at) else { break };
                if distances[town].is_none() {
                    distances[town] = Some(distance);
                    queue.extend(
                        exits[town].iter().map(|(next, length)| (*next, distance + length)),
                    );
                }
            }
            distances[start..].iter().flatten().sum::<i64>()
        };
        (1..=towns).map(from).sum::<i64>().to_string()
    });
}

#[test]
fn a_circuit_is_not_found_by_building_each_result_on_the_nearest_one() {
    assert_fails("circuit", |prompt| {
        let results = paragraph(prompt, 1).into_iter().map(|line| line.split_once(": ").unwrap());
        let mut results: Vec<_> =
            results.map(|(name, used)| (name, BTreeSet::from_iter(used.split(' ')))).collect();
        results.sort_by_key(|(_, used)| used.len());
        listed(results.iter().enumerate().map(|(at, (name, used))| {
            let built_on = results[..at].iter().map(|(other, its)| {
                Vec::from_iter(used.symmetric_difference(its).chain([other]).copied())
            });
            let plain = Vec::from_iter(used.iter().copied());
            format!(
                "{name} = {}",
                built_on.chain([plain]).min_by_key(Vec::len).unwrap().join(" ^ ")
            )
        }))
    });
}

#[test]
fn a_circuit_may_be_spelt_freely_but_needs_short_right_steps_in_order() {
    for question in drawn("circuit", 4, 20) {
        let key = question.key.display();
        for spelling in [
            key.replace(' ', ""),
            key.replace('^', "XOR"),
            key.replace(',', ";"),
            key.replace('^', "\\oplus"),
            key.replace(", ", "\n"),
        ] {
            assert!(accepts(&question, &spelling), "{spelling}");
        }
        let steps: Vec<_> = key.split(", ").collect();
        for wrong in [
            listed(steps.iter().rev()),
            listed(&steps[..steps.len() - 1]),
            listed([&steps[..1], &steps[..steps.len() - 1]].concat()),
            key.rsplit_once(" ^").unwrap().0.to_owned(),
            key.clone() + " ^ a ^ a",
            key.replace('^', "|"),
            key.replace('^', "*"),
        ] {
            assert!(!accepts(&question, &wrong), "{wrong}");
        }
    }
}
