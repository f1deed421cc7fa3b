//! `spec`, version 1: a list-processing specification to turn into a JavaScript function. Frozen.
//!
//! Hidden inputs are drawn until they tell the specification from every near miss: a step left
//! out, a constant off by one, a choice flipped, or one of the step's usual slips.

use std::fmt::Write;

use exam_format::{Case, Key};

use crate::draw::v1::Rng;

/// Middle steps, how many kinds of them there are to draw from, and hidden inputs.
const LEVELS: [(usize, usize, usize); 5] =
    [(2, 10, 5), (3, 12, 8), (6, 14, 10), (9, 14, 12), (12, 14, 16)];

#[derive(Debug, Clone, Copy, PartialEq)]
enum Kind {
    Band,
    Split,
    Unique,
    Sort,
    Smaller,
    Scale,
    Sift,
    Divide,
    Remainder,
    Position,
    Nth,
    Totals,
    Reverse,
    Trim,
    Cycle,
    Differences,
    Groups,
    Window,
    Runs,
    Parity,
}
use Kind::*;

/// These test a boundary, so they come first, where an input can be put right on it.
const FIRST: [Kind; 2] = [Band, Split];
/// These treat equal numbers specially, so they come while equal inputs are still equal.
const SECOND: [Kind; 3] = [Unique, Sort, Smaller];
/// Each is used at most once, which keeps every number below 2^40.
const MIDDLE: [Kind; 14] = [
    Scale,
    Sift,
    Divide,
    Remainder,
    Position,
    Nth,
    Totals,
    Reverse,
    Trim,
    Cycle,
    Differences,
    Groups,
    Window,
    Runs,
];

impl Kind {
    /// The range of each constant, whether the step has a two-way choice, and its number of slips.
    fn shape(self) -> (&'static [(i64, i64)], bool, u8) {
        match self {
            // The second is drawn as a width, and kept as the upper end.
            Band => (&[(-500, 300), (10, 200)], false, 0),
            Split => (&[(-500, 500), (2, 999), (2, 999)], false, 0),
            Unique => (&[], true, 1),
            Sort => (&[], true, 2),
            Smaller => (&[(2, 99)], false, 2),
            Scale => (&[(2, 9), (2, 999)], false, 1),
            Sift => (&[(4, 9), (1, 3)], false, 1),
            Divide => (&[(2, 9)], true, 2),
            Remainder => (&[(3, 99)], false, 1),
            Position => (&[(2, 99)], true, 1),
            Nth => (&[(2, 5), (2, 999)], false, 2),
            Totals => (&[], false, 1),
            Reverse => (&[], false, 0),
            Trim => (&[(2, 3)], true, 1),
            Cycle => (&[(2, 5)], true, 0),
            Differences => (&[], false, 3),
            Groups => (&[(3, 5)], false, 2),
            Window => (&[(2, 4)], true, 2),
            Runs => (&[], false, 1),
            Parity => (&[(2, 19), (2, 999), (2, 19), (2, 999)], false, 1),
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Step {
    kind: Kind,
    constants: [i64; 4],
    choice: bool,
    /// 0 for the step as it is specified.
    slip: u8,
}

pub fn generate(rng: &mut Rng, level: u8) -> (String, Key) {
    let (steps, cases) = loop {
        if let Some(found) = attempt(rng, level) {
            break found;
        }
    };
    let mut text = String::from(
        "Write a JavaScript function `transform` that takes one array of integers, which may be \
         empty and may hold negative or repeated numbers. It applies the steps below in order and \
         returns the final list as an array. Each step works from the list as it stood when that \
         step began. A remainder is never negative: -7 has remainder 3 on division by 5.\n",
    );
    for (index, step) in steps.iter().enumerate() {
        let _ = write!(text, "\n{}. {}", index + 1, step.describe());
    }
    (text, Key::Javascript { function: "transform".to_owned(), cases })
}

/// Steps and hidden inputs, unless three sets of inputs each let a near miss through.
pub(super) fn attempt(rng: &mut Rng, level: u8) -> Option<(Vec<Step>, Vec<Case>)> {
    let (middle, choices, count) = LEVELS[usize::from(level) - 1];
    let mut kinds = vec![rng.pick(&FIRST)];
    if level > 1 {
        kinds.push(rng.pick(&SECOND));
    }
    kinds.extend(rng.sample(&MIDDLE[..choices], middle));
    kinds.push(Parity);
    let steps: Vec<Step> = kinds.into_iter().map(|kind| Step::draw(rng, kind)).collect();

    for _ in 0..3 {
        let mut inputs: Vec<_> =
            (0..count - 2).map(|i| input(rng, &steps[0], 7 + middle + i)).collect();
        inputs.extend([vec![rng.between(-999, 999)], vec![]]);
        // For each input, the list before each step, and the result.
        let traces: Vec<Vec<Vec<i64>>> =
            inputs.into_iter().map(|input| trace(&steps, input)).collect();
        let caught = |at: usize, miss: Option<Step>| {
            traces.iter().any(|trace| {
                let list = miss.map_or_else(|| trace[at].clone(), |miss| miss.apply(&trace[at]));
                list != trace[at + 1]
                    && steps[at + 1..].iter().fold(list, |list, step| step.apply(&list))
                        != trace[steps.len()]
            })
        };
        let all_caught = |at: usize| {
            caught(at, None) && steps[at].near_misses().all(|miss| caught(at, Some(miss)))
        };
        if (0..steps.len()).rev().all(all_caught) {
            let case = |trace: &Vec<Vec<i64>>| Case {
                args: vec![trace[0][..].into()],
                returns: trace[steps.len()][..].into(),
            };
            return Some((steps.clone(), traces.iter().map(case).collect()));
        }
    }
    None
}

/// Random numbers, two repeats, and the numbers on each side of the first step's boundaries.
fn input(rng: &mut Rng, first: &Step, random: usize) -> Vec<i64> {
    let mut list: Vec<i64> = (0..random).map(|_| rng.between(-999, 999)).collect();
    list.extend([list[0], list[1]]);
    match (first.kind, first.constants) {
        (Band, [low, high, ..]) => list.extend([low - 1, low, high, high + 1]),
        (_, [limit, ..]) => list.extend([limit, limit + 1]),
    }
    rng.shuffle(&mut list);
    list
}

fn trace(steps: &[Step], input: Vec<i64>) -> Vec<Vec<i64>> {
    let mut lists = Vec::with_capacity(steps.len() + 1);
    lists.push(input);
    for (at, step) in steps.iter().enumerate() {
        lists.push(step.apply(&lists[at]));
    }
    lists
}

impl Step {
    fn draw(rng: &mut Rng, kind: Kind) -> Self {
        let (ranges, has_choice, _) = kind.shape();
        let mut constants = [0; 4];
        for (constant, &(low, high)) in constants.iter_mut().zip(ranges) {
            *constant = rng.between(low, high);
        }
        if kind == Band {
            constants[1] += constants[0];
        }
        Self { kind, constants, choice: has_choice && rng.int(2) == 1, slip: 0 }
    }

    fn near_misses(self) -> impl Iterator<Item = Self> {
        let (ranges, has_choice, slips) = self.kind.shape();
        let off_by_one = (0..ranges.len() * 2).map(move |i| {
            let mut miss = self;
            miss.constants[i / 2] += if i % 2 == 0 { -1 } else { 1 };
            miss
        });
        let flipped = has_choice.then_some(Self { choice: !self.choice, ..self });
        off_by_one.chain(flipped).chain((1..=slips).map(move |slip| Self { slip, ..self }))
    }

    fn describe(&self) -> String {
        let [a, b, c, d] = self.constants;
        let either = |no, yes| if self.choice { yes } else { no };
        match self.kind {
            Band => format!("Remove every number from {a} to {b}, both included."),
            Split => format!("Add {b} to every number greater than {a}, and subtract {c} from all the other numbers."),
            Unique => format!("Where a number occurs more than once anywhere in the list, keep only its {} occurrence.", either("first", "last")),
            Sort => format!("Sort the numbers by value, {} first, keeping any repeats.", either("smallest", "largest")),
            Smaller => format!("Add {a} to each number once for every earlier entry in the list that is strictly smaller than it."),
            Scale => format!("Multiply each number by {a} and then subtract {b}."),
            Sift => format!("Remove every number that has remainder {b} on division by {a}."),
            Divide => format!("Divide each number by {a} and round {} to an integer.", either("towards minus infinity", "towards zero")),
            Remainder => format!("Add to each number its remainder on division by {a}."),
            Position => format!("Add to each number {a} times its position, where the first number has position {}.", either("0", "1")),
            Nth => format!("Add {b} to each number whose position is a multiple of {a}, where the first number has position 1."),
            Totals => "Replace each number with the sum of itself and all the numbers before it.".to_owned(),
            Reverse => "Reverse the list.".to_owned(),
            Trim => format!("Remove the {} {a} numbers, or all of them if there are fewer.", either("first", "last")),
            Cycle => format!("Rotate the list by {a} places; rotating by one place moves the {}.", either("first number to the end", "last number to the front")),
            Differences => "Subtract from each number the one immediately before it. The first number stays as it is.".to_owned(),
            Groups => format!("Cut the list into groups of {a}, starting from the front, and reverse each group where it stands, even a shorter last group."),
            Window => format!("Add to each number the {} of the {a} numbers immediately after it, or of as many as there are. The last number stays as it is.", either("smallest", "largest")),
            Runs => "Cut the list wherever an even number and an odd number are neighbours, and replace each piece with the sum of its numbers.".to_owned(),
            Parity => format!("Replace each even number x with {a} * x + {b}, and each odd number x with {c} * x - {d}."),
        }
    }

    fn apply(&self, list: &[i64]) -> Vec<i64> {
        let Self { kind, constants: [a, b, c, d], choice, slip } = *self;
        let (length, size) = (list.len(), a as usize);
        // The usual slip with a remainder is JavaScript's `%`, which keeps the sign.
        let remainder = |x: i64, by: i64| if slip == 1 { x % by } else { x.rem_euclid(by) };
        let mut out = list.to_vec();
        match kind {
            Band => out.retain(|x| !(a..=b).contains(x)),
            Split => each(&mut out, |_, x| if x > a { x + b } else { x - c }),
            Unique if slip == 1 => out.dedup(),
            Unique => {
                let rivals = |i: usize| if choice { &list[i + 1..] } else { &list[..i] };
                out = (0..length)
                    .filter(|&i| !rivals(i).contains(&list[i]))
                    .map(|i| list[i])
                    .collect();
            }
            Sort => {
                match slip {
                    1 => out.sort_by_cached_key(i64::to_string),
                    _ => out.sort_unstable(),
                }
                if slip == 2 {
                    out.dedup();
                }
                if choice {
                    out.reverse();
                }
            }
            Smaller => each(&mut out, |i, x| {
                let others = if slip == 1 { &list[i + 1..] } else { &list[..i] };
                x + a * others.iter().filter(|&&y| y < x + i64::from(slip == 2)).count() as i64
            }),
            Scale => each(&mut out, |_, x| if slip == 1 { (x - b) * a } else { x * a - b }),
            Sift => out.retain(|&x| remainder(x, a) != b),
            Divide => each(&mut out, |_, x| match slip {
                0 if choice => x / a,
                0 => x.div_euclid(a),
                1 => (2 * x + a).div_euclid(2 * a),
                _ => (x + a - 1).div_euclid(a),
            }),
            Remainder => each(&mut out, |_, x| x + remainder(x, a)),
            Position => each(&mut out, |i, x| {
                let position = if slip == 1 { length - 1 - i } else { i };
                x + a * (position as i64 + i64::from(choice))
            }),
            Nth => each(&mut out, |i, x| {
                let position = [i + 1, i, length - i][usize::from(slip)];
                if position % size == 0 { x + b } else { x }
            }),
            Totals => {
                let mut total = 0;
                each(&mut out, |_, x| {
                    total += x;
                    if slip == 1 { total - x } else { total }
                });
            }
            Reverse => out.reverse(),
            Trim if slip == 1 && length < size => {}
            Trim if choice => out.truncate(length.saturating_sub(size)),
            Trim => drop(out.drain(..size.min(length))),
            Cycle if choice => out.rotate_right(size % length.max(1)),
            Cycle => out.rotate_left(size % length.max(1)),
            Differences => {
                for i in 1..length {
                    out[i] = match slip {
                        1 => list[i] - out[i - 1],
                        2 => list[i - 1] - list[i],
                        _ => list[i] - list[i - 1],
                    };
                }
                out.drain(..usize::from(slip == 3).min(length));
            }
            Groups => match slip {
                0 => out.chunks_mut(size).for_each(<[i64]>::reverse),
                1 => out.chunks_exact_mut(size).for_each(<[i64]>::reverse),
                _ => out.rchunks_mut(size).for_each(<[i64]>::reverse),
            },
            Window => each(&mut out, |i, x| {
                let (from, to) = match slip {
                    0 => (i + 1, i + 1 + size),
                    1 => (i, i + size),
                    _ => (i.saturating_sub(size), i),
                };
                let window = list[from..to.min(length)].iter();
                x + if choice { window.max() } else { window.min() }.unwrap_or(&0)
            }),
            Runs => {
                let runs = list.chunk_by(|&x, &y| remainder(x, 2) == remainder(y, 2));
                out = runs.map(|run| run.iter().sum()).collect();
            }
            Parity => {
                each(&mut out, |_, x| if remainder(x, 2) == 1 { c * x - d } else { a * x + b })
            }
        }
        out
    }
}

/// Replaces each number, given its index and its value.
fn each(list: &mut [i64], mut new: impl FnMut(usize, i64) -> i64) {
    list.iter_mut().enumerate().for_each(|(i, x)| *x = new(i, *x));
}
