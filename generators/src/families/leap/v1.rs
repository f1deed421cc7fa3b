//! `leap`, version 1: write a function that gives the result of a drawn loop after billions of
//! rounds, which is far more than the sandbox has fuel to run.

use std::ops::Range;
use std::rc::Rc;

use crate::draw::v1::Rng;
use crate::draw::v2::Drawn;
use crate::types::v2::{Case, Key};

pub const WORK: &str = "matrix entries that describe all kinds of round";

/// The number of variables, the least period of the clock `t`, how many steps test `t`, and whether
/// some test x or y. A long period cannot be multiplied out, products of variables are not linear,
/// and a test of x or y seems to depend on the whole state: each needs an idea of its own.
#[rustfmt::skip]
const LEVELS: [(usize, i64, usize, bool); 12] = [
    (1, 1, 0, false), (2, 1, 0, false), (2, 5, 1, false), (2, 20, 3, false),
    (2, 20, 1, true), (3, LONG, 2, false), (3, LONG, 1, true), (3, LONG, 2, true),
    (4, LONG, 1, true), (4, LONG, 2, true), (4, LONG, 3, true), (4, LONG, 5, true),
];
const LONG: i64 = 1_000_000_000;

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
    Below(i64),
    Odd(usize),
}

/// The rounds that bring the clock back below a bound. They take the same steps from any time in
/// `from`, given the parities.
struct Run {
    from: Range<i64>,
    parities: u32,
    /// What they add to the clock.
    shift: i64,
    rounds: i64,
    matrix: Matrix,
}

struct Loop {
    period: i64,
    stride: i64,
    tests_parity: bool,
    steps: Vec<(When, Matrix)>,
    /// Those found so far, by depth. A clock returns to an interval in only a few ways.
    runs: [Vec<Rc<Run>>; 33],
}

pub fn generate(rng: &mut Rng, level: u8) -> Drawn {
    let (variables, least_period, thresholds, tests_parity) = LEVELS[usize::from(level) - 1];
    // A continued fraction with small terms, so that the clock never nearly repeats early.
    let (mut period, mut stride) = (1, 0);
    while period < least_period {
        (period, stride) = (rng.between(1, 3) * period + stride, period);
    }
    let terms = &TERMS[..=OWN[variables - 1]];
    let mut plan: Vec<_> = (0..variables).map(|variable| (When::Always, variable)).collect();
    for nth in 0..thresholds {
        let variable = rng.int(if nth == 0 { 2 } else { variables });
        plan.push((When::Below(rng.between(1, period - 1)), variable));
    }
    if tests_parity {
        let variables = [rng.int(2), variables - 1];
        plan.extend(variables.map(|variable| (When::Odd(usize::from(variable == 0)), variable)));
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
            When::Below(threshold) => format!("If t is below {threshold}, set"),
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
    let runs = std::array::from_fn(|_| Vec::new());
    let mut program = Loop { period, stride, tests_parity, steps, runs };
    let ranges = [(0, 9), (100, 999), (1 << 30, 1 << 31), (1 << 31, 4_000_000_000)];
    let cases = ranges.map(|(low, high)| {
        let n = rng.between(low, high);
        let state = program.after(n, first.clone());
        let results: Vec<_> = OWN[..variables].iter().map(|&own| state[own][0]).collect();
        Case { args: vec![n.into()], returns: results.into() }
    });

    let starts = (0..variables).map(|v| format!("{} = {}", NAMES[v], start[v]));
    let clock = format!(" In round i, t is ({stride}*i) mod {period}.");
    let text = format!(
        "A loop starts with {}. It runs n rounds, for i = 0, 1, ..., n - 1.{} Each round takes \
         these steps in order, and each step sees the values that the last one left:\n\n{lines}\n\
         All arithmetic is on exact integers.\n\n\
         Write a JavaScript function `after(n)` that returns the array [{}] after n rounds. The \
         argument is a Number, a whole one from 0 to 4000000000. The function is called four times \
         in a slow interpreter, which stops after about 20 million simple operations in all, so \
         running every round is far too slow.",
        Vec::from_iter(starts).join(", "),
        if period > 1 { &clock } else { "" },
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
    fn after(&mut self, mut rounds: i64, mut state: Matrix) -> Matrix {
        let mut time = 0;
        for depth in (0..self.runs.len()).rev() {
            while let run = self.run(depth, time, parities(&state))
                && run.rounds <= rounds
            {
                state = multiply(&run.matrix, &state);
                time += run.shift;
                rounds -= run.rounds;
            }
        }
        state
    }

    /// The bound is the period halved `depth` times. Once it is 1, each depth doubles the run.
    fn run(&mut self, depth: usize, time: i64, parities: u32) -> Rc<Run> {
        let parities = if self.tests_parity { parities } else { 0 };
        let fits = |run: &&Rc<Run>| run.parities == parities && run.from.contains(&time);
        if let Some(run) = self.runs[depth].iter().find(fits) {
            return run.clone();
        }
        let (bound, size) = ((self.period >> depth).max(1), self.steps[0].1.len());
        let matrix = (0..size).map(|i| (0..size).map(|j| u64::from(i == j)).collect()).collect();
        let mut run = Run { from: 0..bound, parities, shift: 0, rounds: 0, matrix };
        if depth == 0 {
            self.take_round(&mut run, time);
        }
        let mut returns = if depth == 0 { 0 } else { 1 + u32::from(self.period >> depth == 0) };
        while returns > 0 {
            let next = self.run(depth - 1, time + run.shift, parities_after(&run.matrix, parities));
            run.is_below(time, next.from.start);
            run.is_below(time, next.from.end);
            run.shift += next.shift;
            run.rounds += next.rounds;
            run.matrix = multiply(&next.matrix, &run.matrix);
            returns -= u32::from(run.is_below(time, bound));
        }
        let run = Rc::new(run);
        self.runs[depth].push(run.clone());
        run
    }

    fn take_round(&self, run: &mut Run, time: i64) {
        for (when, step) in &self.steps {
            let is_taken = match *when {
                When::Always => true,
                When::Below(threshold) => run.is_below(time, threshold),
                When::Odd(variable) => {
                    parities_after(&run.matrix, run.parities) >> variable & 1 == 1
                }
            };
            if is_taken {
                run.matrix = multiply(step, &run.matrix);
            }
        }
        let wraps = !run.is_below(time, self.period - self.stride);
        (run.shift, run.rounds) = (self.stride - i64::from(wraps) * self.period, 1);
    }
}

impl Run {
    /// Whether the clock is now below `mark`, having started at `time`. Keeps only the starts that
    /// give the same answer.
    fn is_below(&mut self, time: i64, mark: i64) -> bool {
        let (Range { start, end }, cut) = (self.from.clone(), mark - self.shift);
        self.from = if time < cut { start..end.min(cut) } else { start.max(cut)..end };
        time < cut
    }
}
