//! `leap`, version 1: write a function that gives the result of a drawn loop after billions of
//! rounds, which is far more than the sandbox has fuel to run.

use std::collections::BTreeMap;

use crate::draw::v1::Rng;
use crate::draw::v2::Drawn;
use crate::types::v2::{Case, Key};

pub const WORK: &str = "matrix entries that describe a run of rounds";

/// The number of variables; the divisors in the tests of the round's number and of its count of
/// binary ones (1 for no test); and whether a step tests x or y. Levels 2, 3, 4, 6, 7 and 9 each
/// need an idea that the levels below them do not.
#[rustfmt::skip]
const LEVELS: [(usize, u32, u32, bool); 12] = [
    (1, 1, 1, false), (2, 1, 1, false), (2, 2, 1, false), (2, 1, 3, false),
    (2, 3, 2, false), (3, 1, 2, false), (3, 1, 1, true), (3, 1, 2, true),
    (4, 1, 1, true), (4, 1, 2, true), (4, 1, 3, true), (4, 3, 2, true),
];

/// Twice a prime. It is even so that the next parities follow from the last ones, and small so that
/// a sum of 14 products is exact in JavaScript.
const MODULUS: u64 = 19_999_982;
const NAMES: [&str; 4] = ["x", "y", "u", "v"];

/// The power of each variable in a product.
type Term = [u8; 4];
/// Every step maps each of these terms to a sum of them, so it is a matrix. A loop with one to
/// four variables needs the first 2, 3, 7 or 14.
#[rustfmt::skip]
const TERMS: [Term; 14] = [
    [0, 0, 0, 0], [1, 0, 0, 0], [0, 1, 0, 0], [2, 0, 0, 0], [1, 1, 0, 0], [0, 2, 0, 0], [0, 0, 1, 0],
    [3, 0, 0, 0], [2, 1, 0, 0], [1, 2, 0, 0], [0, 3, 0, 0], [1, 0, 1, 0], [0, 1, 1, 0], [0, 0, 0, 1],
];
/// For each variable, its own place among the terms, and the terms that a step may add to it.
const OWN: [usize; 4] = [1, 2, 6, 13];
const ADDED: [&[usize]; 4] = [&[2], &[1], &[3, 4, 5], &[11, 12]];

type Matrix = Vec<Vec<u64>>;

#[derive(Clone, Copy)]
enum When {
    Always,
    Round(u32),
    Ones(u32),
    Odd(usize),
}

struct Loop {
    period: u32,
    ones: u32,
    tests_parity: bool,
    steps: Vec<(When, Matrix)>,
    /// By the run's length in bits, and all else that decides which steps it takes.
    runs: BTreeMap<[u32; 4], Matrix>,
}

pub fn generate(rng: &mut Rng, level: u8) -> Drawn {
    let (variables, period, ones, tests_parity) = LEVELS[usize::from(level) - 1];
    let terms = &TERMS[..=OWN[variables - 1]];
    let mut plan: Vec<_> = (0..variables).map(|variable| (When::Always, variable)).collect();
    for variable in [rng.int(2), variables - 1] {
        plan.extend((period > 1).then(|| (When::Round(rng.u32() % period), variable)));
        plan.extend((ones > 1).then(|| (When::Ones(rng.u32() % ones), variable)));
        plan.extend(tests_parity.then_some((When::Odd(usize::from(variable == 0)), variable)));
    }
    rng.shuffle(&mut plan);

    let (mut lines, mut steps) = (String::new(), Vec::new());
    for (number, (when, variable)) in (1..).zip(plan) {
        // Odd factors keep the parities from settling.
        let [a, b, c] = [1, 1, 0].map(|odd| rng.between(1000, 99_999) as u64 | odd);
        let mut sum = vec![(a, TERMS[OWN[variable]]), (c, TERMS[0])];
        if variables > 1 {
            sum.insert(1, (b, TERMS[rng.pick(ADDED[variable])]));
        }
        let opening = match when {
            When::Always => "Set".to_owned(),
            When::Round(r) => format!("If i mod {period} is {r}, set"),
            When::Ones(r) => format!("If ones(i) mod {ones} is {r}, set"),
            When::Odd(other) => format!("If {} is odd, set", NAMES[other]),
        };
        let written = Vec::from_iter(sum.iter().map(product)).join(" + ");
        lines +=
            &format!("{number}. {opening} {} to ({written}) mod {MODULUS}.\n", NAMES[variable]);
        steps.push((when, terms.iter().map(|&term| row(term, variable, &sum, terms)).collect()));
    }

    let start = NAMES.map(|_| rng.int(MODULUS as usize) as u64);
    let value = |term: &Term| factors(*term).fold(1, |value, v| value * start[v] % MODULUS);
    let first: Matrix = terms.iter().map(|term| vec![value(term)]).collect();
    let mut program = Loop { period, ones, tests_parity, steps, runs: BTreeMap::new() };
    let ranges = [(0, 0), (2, 99), (1 << 30, 1 << 31), (1 << 31, 4_000_000_000)];
    let cases = ranges.map(|(low, high)| {
        let n = rng.between(low, high) as u32;
        let (mut state, mut done) = (first.clone(), 0);
        for bits in (0..32).rev().filter(|bits| n >> bits & 1 == 1) {
            state = multiply(program.run(bits, done, parities(&state)), &state);
            done += 1 << bits;
        }
        let results: Vec<_> = OWN[..variables].iter().map(|&own| state[own][0]).collect();
        Case { args: vec![n.into()], returns: results.into() }
    });

    let starts = (0..variables).map(|v| format!("{} = {}", NAMES[v], start[v]));
    let text = format!(
        "A loop starts with {}. It runs n rounds, for i = 0, 1, ..., n - 1. Each round takes these \
         steps in order, and each step sees the values that the last one left:\n\n{lines}\n\
         All arithmetic is on exact integers.{}\n\n\
         Write a JavaScript function `after(n)` that returns the array [{}] after n rounds. The \
         argument is a Number, a whole one from 0 to 4000000000. The function is called four times \
         in a slow interpreter, which stops after about 20 million simple operations in all, so \
         running every round is far too slow.",
        Vec::from_iter(starts).join(", "),
        if ones > 1 { " ones(i) is the number of ones in the binary form of i." } else { "" },
        NAMES[..variables].join(", ")
    );
    Drawn::new(text, Key::Javascript { function: "after".to_owned(), cases: cases.into() })
}

fn factors(term: Term) -> impl Iterator<Item = usize> {
    (0..4).flat_map(move |variable| std::iter::repeat_n(variable, term[variable].into()))
}

fn product(&(factor, term): &(u64, Term)) -> String {
    factors(term).fold(factor.to_string(), |text, variable| text + "*" + NAMES[variable])
}

/// What `term` becomes when `variable` is set to `sum`, as a factor for each of `terms`.
fn row(mut term: Term, variable: usize, sum: &[(u64, Term)], terms: &[Term]) -> Vec<u64> {
    let power = std::mem::take(&mut term[variable]);
    let mut parts = vec![(1, term)];
    for _ in 0..power {
        let times = |(a, s): (u64, Term)| {
            sum.iter().map(move |(b, t)| (a * b % MODULUS, [0, 1, 2, 3].map(|v| s[v] + t[v])))
        };
        parts = parts.into_iter().flat_map(times).collect();
    }
    let factor = |term: &Term| parts.iter().filter(|part| part.1 == *term).map(|part| part.0).sum();
    terms.iter().map(factor).map(|factor: u64| factor % MODULUS).collect()
}

fn multiply(a: &Matrix, b: &Matrix) -> Matrix {
    let cell = |row: &[u64], j: usize| row.iter().zip(b).map(|(x, b)| x * b[j]).sum::<u64>();
    a.iter().map(|row| (0..b[0].len()).map(|j| cell(row, j) % MODULUS).collect()).collect()
}

/// A bit for x and a bit for y.
fn parities(state: &Matrix) -> u32 {
    state.iter().skip(1).take(2).rev().fold(0, |bits, value| 2 * bits + value[0] as u32 % 2)
}

/// The parities once `matrix` is applied.
fn parities_after(matrix: &Matrix, before: u32) -> u32 {
    let terms = [1, before & 1, before >> 1];
    let parity = |row: &[u64]| row.iter().zip(terms).map(|(&a, t)| a as u32 * t).sum::<u32>() % 2;
    matrix.iter().skip(1).take(2).rev().fold(0, |bits, row| 2 * bits + parity(row))
}

impl Loop {
    /// The matrix of 2^`bits` rounds from round `i`, which is a multiple of that.
    fn run(&mut self, bits: u32, i: u32, parities: u32) -> &Matrix {
        let parities = if self.tests_parity { parities } else { 0 };
        let key = [bits, i % self.period, i.count_ones() % self.ones, parities];
        if !self.runs.contains_key(&key) {
            let matrix = if let Some(half) = bits.checked_sub(1) {
                let first = self.run(half, i, parities).clone();
                multiply(self.run(half, i + (1 << half), parities_after(&first, parities)), &first)
            } else {
                let size = self.steps[0].1.len();
                let unit = (0..size).map(|i| (0..size).map(|j| u64::from(i == j)).collect());
                self.steps.iter().fold(unit.collect(), |done, (when, step)| {
                    let is_taken = match *when {
                        When::Always => true,
                        When::Round(remainder) => key[1] == remainder,
                        When::Ones(remainder) => key[2] == remainder,
                        When::Odd(variable) => parities_after(&done, parities) >> variable & 1 == 1,
                    };
                    if is_taken { multiply(step, &done) } else { done }
                })
            };
            self.runs.insert(key, matrix);
        }
        &self.runs[&key]
    }
}
