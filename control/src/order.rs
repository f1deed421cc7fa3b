//! Works out each player's score from the facts, and ranks them.

use std::collections::BTreeMap;

use crate::text::{names, read};

type Scores<'a> = BTreeMap<&'a str, i64>;

/// A player's score is `points` plus what `base` comes to.
struct Rule<'a> {
    player: &'a str,
    points: i64,
    base: Base<'a>,
}

enum Base<'a> {
    Nothing,
    Times(i64, &'a str),
    Both(fn(i64, i64) -> i64, [&'a str; 2]),
}

pub fn solve(prompt: &str) -> Option<String> {
    let mut players = names(prompt)?;
    let mut rules = Vec::new();
    for fact in prompt.lines().filter_map(|line| line.strip_prefix("- ")) {
        read_fact(fact, &mut rules)?;
    }
    let mut scores = Scores::new();
    while scores.len() < players.len() {
        let known = scores.len();
        rules.retain(|rule| {
            let Some(score) = rule.score(&scores) else { return true };
            scores.entry(rule.player).or_insert(score);
            false
        });
        if scores.len() == known {
            return None;
        }
    }
    players.sort_by_key(|player| scores.get(player));
    if prompt.contains("starting with the highest and ending with the lowest") {
        players.reverse();
    } else if !prompt.contains("starting with the lowest and ending with the highest") {
        return None;
    }
    Some(players.join(", "))
}

fn read_fact<'a>(fact: &'a str, rules: &mut Vec<Rule<'a>>) -> Option<()> {
    let number = |text: &str| text.parse::<i32>().ok().map(i64::from);
    if let Some([player, points, _, way, what]) = read(fact, "{} scored {} {} {} than {}.") {
        let sign = [("more", 1), ("fewer", -1)].into_iter().find(|(word, _)| *word == way)?.1;
        let base = if let Some([times, other]) = read(what, "{} times the score of {}") {
            Base::Times(number(times)?, other)
        } else if let Some(pair) = read(what, "the higher scorer of {} and {}") {
            Base::Both(i64::max, pair)
        } else if let Some(pair) = read(what, "the lower scorer of {} and {}") {
            Base::Both(i64::min, pair)
        } else if let Some(pair) = read(what, "{} and {} together") {
            Base::Both(i64::saturating_add, pair)
        } else {
            Base::Times(1, what)
        };
        rules.push(Rule { player, points: sign * number(points)?, base });
    } else if let Some([a, b, total]) = read(fact, "{} and {} together scored {} points.") {
        let points = number(total)?;
        for (player, other) in [(a, b), (b, a)] {
            rules.push(Rule { player, points, base: Base::Times(-1, other) });
        }
    } else {
        let [player, points] = read(fact, "{} scored {} points.")?;
        rules.push(Rule { player, points: number(points)?, base: Base::Nothing });
    }
    Some(())
}

impl Rule<'_> {
    fn score(&self, scores: &Scores) -> Option<i64> {
        self.points.checked_add(match self.base {
            Base::Nothing => 0,
            Base::Times(times, other) => scores.get(other)?.checked_mul(times)?,
            Base::Both(join, [a, b]) => join(*scores.get(a)?, *scores.get(b)?),
        })
    }
}
