//! Reads an instruction set and runs the program that uses it.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{row, small, step_count};
use crate::text::{between, read, steps};

/// From X and Y to the new X, the new Y and whether to skip a line.
type Instruction = Box<dyn Fn(i64, i64) -> (i64, i64, bool)>;

pub fn solve(prompt: &str) -> Option<String> {
    let instructions: BTreeMap<&str, Instruction> = prompt
        .lines()
        .filter_map(|line| read(line, "{} X Y: {}."))
        .map(|[name, meaning]| Some((name, instruction(meaning)?)))
        .collect::<Option<_>>()?;
    let register = |name| ["A", "B", "C", "D", "E"].iter().position(|&known| known == name);
    let program: Vec<_> = steps(prompt)
        .map(|line| {
            let (name, x, y) = line.split(' ').collect_tuple()?;
            Some((instructions.get(name)?, register(x)?, register(y)?))
        })
        .collect::<Option<_>>()?;
    let start: [u8; 5] = row(between(prompt, "A to E start as ", ".")?)?.try_into().ok()?;
    let mut values = start.map(i64::from);
    let mut lines = program.iter().cycle();
    for _ in 0..step_count(between(prompt, "when it has run ", " instructions")?)? {
        let &(run, x, y) = lines.next()?;
        let skip;
        (values[x], values[y], skip) = run(values[x], values[y]);
        if skip {
            lines.next();
        }
    }
    Some(values.iter().join(", "))
}

fn instruction(meaning: &str) -> Option<Instruction> {
    Some(if let Some([test, then, otherwise]) = read(meaning, "if Y is {}, {}; otherwise {}") {
        let (then, otherwise) = (formula(then)?, formula(otherwise)?);
        let bound = match test {
            "odd" => None,
            _ => Some(small(test.strip_prefix("at least ")?)?),
        };
        Box::new(move |x, y| {
            let holds = bound.map_or(y % 2 == 1, |bound| y >= bound);
            (if holds { then(x, y) } else { otherwise(x, y) }, y, false)
        })
    } else if let Some([set]) = read(meaning, "{}, then swap the values of X and Y") {
        let set = formula(set)?;
        Box::new(move |x, y| (y, set(x, y), false))
    } else if let Some([set, bound]) =
        read(meaning, "{}, then skip the next line if X is now at least {}")
    {
        let (set, bound) = (formula(set)?, small(bound)?);
        Box::new(move |x, y| (set(x, y), y, set(x, y) >= bound))
    } else {
        let set = formula(meaning)?;
        Box::new(move |x, y| (set(x, y), y, false))
    })
}

/// A sum of multiples of X, Y, their flips and 1.
fn formula(words: &str) -> Option<impl Fn(i64, i64) -> i64 + use<>> {
    let mut weights = [0; 5];
    for term in words.strip_prefix("set X to ")?.replace("- ", "+ -").split(" + ") {
        let (sign, term) = term.strip_prefix('-').map_or((1, term), |term| (-1, term));
        let (factor, name) = term.split_once('*').unwrap_or(("1", term));
        match ["X", "Y", "flip(X)", "flip(Y)"].iter().position(|&known| known == name) {
            Some(at) => weights[at] += sign * small(factor)?,
            None => weights[4] += sign * small(term)?,
        }
    }
    let flip = |value: i64| value / 10 + 10 * (value % 10);
    Some(move |x, y| {
        let terms = [x, y, flip(x), flip(y), 1].into_iter().zip(weights);
        terms.map(|(term, weight)| term * weight).sum::<i64>().rem_euclid(100)
    })
}
