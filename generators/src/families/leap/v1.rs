//! `leap`, version 1: write a function that gives the result of a drawn loop after billions of
//! rounds, which is far more than the sandbox has fuel to run.

use std::fmt::Write;

use crate::draw::v1::Rng;
use crate::draw::v2::Drawn;
use crate::types::v2::{Case, Key};

pub const WORK: &str = "steps in a round";

/// The variables, and the steps that only some rounds take.
const LEVELS: [(usize, usize); 5] = [(1, 0), (2, 0), (2, 2), (3, 5), (3, 13)];

/// A prime so large that no short cycle helps, and so small that its products are exact in JavaScript.
const MODULUS: u64 = 29_999_999;
const NAMES: [&str; 3] = ["x", "y", "z"];
/// Each divides `PERIOD`.
const DIVISORS: [u64; 5] = [2, 3, 4, 6, 12];
const PERIOD: u64 = 12;

/// The variables, then a constant 1.
type State = [u64; 4];

/// In the rounds whose number leaves `remainder` on division by `divisor`, sets a variable to a
/// weighted sum of the state.
struct Step {
    divisor: u64,
    remainder: u64,
    variable: usize,
    weights: State,
}

fn weigh(weights: State, state: State) -> u64 {
    weights.iter().zip(state).map(|(weight, value)| weight * value).sum::<u64>() % MODULUS
}

fn run(steps: &[Step], mut state: State, rounds: u64) -> State {
    for round in 0..rounds {
        for step in steps.iter().filter(|step| round % step.divisor == step.remainder) {
            state[step.variable] = weigh(step.weights, state);
        }
    }
    state
}

/// A period is linear in the state, so it is a matrix, which is squared again and again.
fn after(steps: &[Step], mut state: State, rounds: u64) -> State {
    let apply = |columns: [State; 4], state: State| {
        [0, 1, 2, 3].map(|row| weigh(columns.map(|column| column[row]), state))
    };
    let unit = |at| [0, 1, 2, 3].map(|row| u64::from(row == at));
    let mut columns = [0, 1, 2, 3].map(|at| run(steps, unit(at), PERIOD));
    let mut periods = rounds / PERIOD;
    while periods > 0 {
        if periods % 2 == 1 {
            state = apply(columns, state);
        }
        columns = columns.map(|column| apply(columns, column));
        periods /= 2;
    }
    run(steps, state, rounds % PERIOD)
}

pub fn generate(rng: &mut Rng, level: u8) -> Drawn {
    let (variables, occasional) = LEVELS[usize::from(level) - 1];
    let mut steps = Vec::from_iter((0..variables + occasional).map(|nth| {
        let (variable, mut weights) = (nth % variables, [0; 4]);
        for at in [variable, (variable + 1) % variables, 3] {
            weights[at] = rng.between(1000, 99_999) as u64;
        }
        let divisor = if nth < variables { 1 } else { rng.pick(&DIVISORS) };
        Step { divisor, remainder: rng.int(divisor as usize) as u64, variable, weights }
    }));
    rng.shuffle(&mut steps);
    let mut start = [0, 0, 0, 1];
    start[..variables].fill_with(|| rng.int(MODULUS as usize) as u64);

    let names = &NAMES[..variables];
    let starts = names.iter().zip(start).map(|(name, value)| format!("{name} = {value}"));
    let mut text = format!(
        "A loop starts with {}. It runs n rounds, for i = 0, 1, ..., n - 1. Each round takes these steps in order, and each step sees the values that the last one left:\n",
        Vec::from_iter(starts).join(", ")
    );
    for (number, Step { divisor, remainder, variable, weights }) in (1..).zip(&steps) {
        let opening = match divisor {
            1 => "Set".to_owned(),
            _ => format!("If i mod {divisor} is {remainder}, set"),
        };
        let terms = weights.iter().zip(names).filter(|(weight, _)| **weight > 0);
        let terms = String::from_iter(terms.map(|(weight, name)| format!("{weight}*{name} + ")));
        let (name, constant) = (names[*variable], weights[3]);
        let _ = write!(text, "\n{number}. {opening} {name} to ({terms}{constant}) mod {MODULUS}.");
    }
    let _ = write!(
        text,
        "\n\nWrite a JavaScript function `after(n)` that returns the array [{}] after n rounds, as Numbers. Its argument is a Number, a whole one from 0 to 4000000000. The function is called three times in a slow interpreter, which stops after about 20 million simple operations in all, so running every round is far too slow.",
        names.join(", ")
    );
    let cases = [(100, 999), (1 << 30, 1 << 31), (1 << 31, 4_000_000_000)].map(|(low, high)| {
        let rounds = rng.between(low, high);
        let state = after(&steps, start, rounds as u64);
        Case { args: vec![rounds.into()], returns: state[..variables].into() }
    });
    Drawn::new(text, Key::Javascript { function: "after".to_owned(), cases: cases.into() })
}
