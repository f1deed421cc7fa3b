//! Seeded models on a ladder of sixteen families and twelve levels.

use exam_format::Outcome;
use fastrand::Rng;

use super::assert_documented;
use crate::*;

const DOCS: &str = include_str!("../../../docs/ladder.md");
const FAMILIES: u32 = 16;
const SITTINGS: usize = 500;

/// The chance of a right answer in a family at a level.
type Skill = fn(u32, f64) -> f64;

fn logistic(past_reach: f64) -> f64 {
    1.0 / (1.0 + past_reach.exp())
}

const UNLIKE_FAMILIES: Skill = |family, level| {
    let reach = 3.0 + f64::from(family) * 0.45;
    logistic((0.7 + f64::from(family % 3)) * (level - reach))
};

const SKILLS: [(&str, Skill); 7] = [
    ("logistic, with all families alike", |_, level| logistic(1.2 * (level - 6.3))),
    ("families that differ by up to 7 levels, and in slope", UNLIKE_FAMILIES),
    ("a 2% risk at each step, with steps that double", |_, level| 0.98_f64.powf(level.exp2())),
    ("a cliff, with one level at exactly a half", |_, level| (6.5 - level).clamp(0.0, 1.0)),
    ("a straight line from 68% to 24%", |_, level| 0.72 - 0.04 * level),
    ("a plateau at 60%, then nothing", |_, level| if level <= 8.0 { 0.6 } else { 0.0 }),
    ("perfect to level 3, then 45% for ever", |_, level| if level <= 3.0 { 1.0 } else { 0.45 }),
];

/// Where the mean over all the families passes a half.
fn true_reach(skill: Skill) -> f64 {
    let mean = |level| (0..FAMILIES).map(|it| skill(it, level)).sum::<f64>() / f64::from(FAMILIES);
    let level = (1..12).map(f64::from).find(|level| mean(level + 1.0) < 0.5).unwrap();
    level + (mean(level) - 0.5) / (mean(level) - mean(level + 1.0))
}

/// The families take turns, as on a real ladder, in an order that says nothing of their difficulty.
fn sit(skill: Skill, questions_a_level: u32, rng: &mut Rng) -> Marks {
    let mut turns = Vec::from_iter(0..FAMILIES);
    rng.shuffle(&mut turns);
    let ask = |unit: u32| {
        let (family, level) = (turns[(unit % FAMILIES) as usize], 1 + unit / questions_a_level);
        let is_right = rng.f64() < skill(family, level.into());
        let place = Place { unit, family, level: Some(level as u8), group: None };
        (place, if is_right { Outcome::Correct } else { Outcome::Wrong })
    };
    Marks::new((0..12 * questions_a_level).map(ask), 1)
}

fn percent(count: usize) -> String {
    format!("{:.1}%", 100.0 * count as f64 / SITTINGS as f64)
}

#[test]
fn the_interval_covers_the_true_reach_whatever_the_curve() {
    let mut rng = Rng::with_seed(1);
    let rows = SKILLS.map(|(name, skill)| {
        let truth = true_reach(skill);
        let cells = [4, 16, 64].map(|questions| {
            let reaches = (0..SITTINGS).map(|_| sit(skill, questions, &mut rng).reach().unwrap());
            let ends: Vec<_> =
                reaches.map(|it| it.low.unwrap_or(0.0)..=it.high.unwrap_or(13.0)).collect();
            let covered = ends.iter().filter(|ends| ends.contains(&truth)).count();
            // 95%, less two standard errors of the simulation.
            assert!(covered * 100 >= 93 * SITTINGS, "{name}, {questions}: {covered}");
            let mut widths: Vec<_> = ends.iter().map(|ends| ends.end() - ends.start()).collect();
            widths.sort_by(f64::total_cmp);
            format!("{} ({:.1})", percent(covered), widths[SITTINGS / 2])
        });
        format!("| {name} | {} |", cells.join(" | "))
    });
    assert_documented(DOCS, &rows);
}

#[test]
fn a_first_pass_of_two_questions_a_level_suggests_a_range_that_holds_the_reach() {
    let mut rng = Rng::with_seed(2);
    let rows = SKILLS[..3].iter().map(|&(name, skill)| {
        let holds = |_: &usize| {
            let range = sit(skill, 2, &mut rng).reach().unwrap().worth_asking().unwrap();
            (f64::from(*range.start())..=f64::from(*range.end())).contains(&true_reach(skill))
        };
        format!("| {name} | {} |", percent((0..SITTINGS).filter(holds).count()))
    });
    assert_documented(DOCS, &Vec::from_iter(rows));
}

#[test]
fn models_on_different_papers_are_told_apart_only_if_they_differ() {
    let mut rng = Rng::with_seed(3);
    let rivals: [(_, Skill); 3] = [
        ("the same model", UNLIKE_FAMILIES),
        ("one level weaker", |family, level| UNLIKE_FAMILIES(family, level + 1.0)),
        ("two levels weaker", |family, level| UNLIKE_FAMILIES(family, level + 2.0)),
    ];
    let found = rivals.map(|(name, rival)| {
        let differs = |_: &usize| {
            let [a, b] = [UNLIKE_FAMILIES, rival].map(|it| Strata::of(&sit(it, 16, &mut rng)));
            a.gap(&b).assured().1 <= ALPHA
        };
        (name, (0..SITTINGS).filter(differs).count())
    });
    assert!(found[0].1 as f64 <= ALPHA * SITTINGS as f64);
    assert_documented(DOCS, &found.map(|(name, count)| format!("| {name} | {} |", percent(count))));
}
