//! `machine`, version 1: run a looping program on a machine whose instruction set is drawn.

use std::fmt::Write;

use crate::draw::v1::Rng;
use crate::draw::v2::{Drawn, steps_at};
use crate::types::v2::Key;

pub const WORK: &str = "instructions run";

/// At level 6.
const STEPS: usize = 512;

const REGISTERS: [char; 5] = ['A', 'B', 'C', 'D', 'E'];
const MNEMONICS: [&str; 10] =
    ["BEK", "DOV", "GAF", "JUX", "KIV", "MOZ", "NUP", "RIL", "TEB", "WOM"];

type Term = (&'static str, fn(i64) -> i64);

/// Each is one-to-one on 0 to 99, so a wrong value stays wrong.
const OF_X: [Term; 5] =
    [("X", |x| x), ("3*X", |x| 3 * x), ("7*X", |x| 7 * x), ("-X", |x| -x), ("flip(X)", flip)];
const OF_Y: [Term; 5] = [
    ("+ Y", |y| y),
    ("- Y", |y| -y),
    ("+ 3*Y", |y| 3 * y),
    ("+ flip(Y)", flip),
    ("- flip(Y)", |y| -flip(y)),
];

fn flip(value: i64) -> i64 {
    value % 10 * 10 + value / 10
}

struct Formula(Term, Term, i64);

impl Formula {
    fn draw(rng: &mut Rng) -> Self {
        Self(rng.pick(&OF_X), rng.pick(&OF_Y), rng.between(1, 49))
    }

    fn words(&self) -> String {
        format!("set X to {} {} + {}", self.0.0, self.1.0, self.2)
    }

    fn value(&self, x: i64, y: i64) -> i64 {
        (self.0.1(x) + self.1.1(y) + self.2).rem_euclid(100)
    }
}

/// What an instruction does besides its formula. The tests leave a pass with no closed form.
enum Twist {
    None,
    IfAtLeast(i64, Formula),
    IfOdd(Formula),
    Swap,
    Skip(i64),
}

pub fn generate(rng: &mut Rng, level: u8) -> Drawn {
    let steps = steps_at(level, STEPS);
    let mut twists = [
        Twist::None,
        Twist::IfAtLeast(rng.between(30, 70), Formula::draw(rng)),
        Twist::IfOdd(Formula::draw(rng)),
        Twist::Swap,
        Twist::Skip(rng.between(40, 70)),
    ];
    rng.shuffle(&mut twists);
    let instructions = twists.map(|twist| (Formula::draw(rng), twist));
    let names = rng.sample(&MNEMONICS, 5);

    let mut text = "A machine has five registers, A to E. Each holds a number from 0 to 99: every result is taken modulo 100, so 103 becomes 3 and -3 becomes 97. flip swaps the tens and units digits, so flip(47) is 74 and flip(5) is 50. In these instructions, X and Y stand for the first and second register named:\n".to_owned();
    for (name, (formula, twist)) in names.iter().zip(&instructions) {
        let set = formula.words();
        let _ = write!(text, "\n{name} X Y: ");
        let _ = match twist {
            Twist::None => write!(text, "{set}."),
            Twist::IfAtLeast(bound, other) => {
                write!(text, "if Y is at least {bound}, {set}; otherwise {}.", other.words())
            }
            Twist::IfOdd(other) => write!(text, "if Y is odd, {set}; otherwise {}.", other.words()),
            Twist::Swap => write!(text, "{set}, then swap the values of X and Y."),
            Twist::Skip(bound) => {
                write!(text, "{set}, then skip the next line if X is now at least {bound}.")
            }
        };
    }

    // In each half of the program the registers feed one another in a ring, so none is idle.
    let mut program = Vec::new();
    for _ in 0..2 {
        let (codes, ring) = (rng.sample(&[0, 1, 2, 3, 4], 5), rng.sample(&[0, 1, 2, 3, 4], 5));
        program.extend((0..5).map(|at| (codes[at], ring[(at + 1) % 5], ring[at])));
    }
    text.push_str("\n\nThe program is a loop, in which line 1 comes next after line 10:\n");
    for (number, &(code, x, y)) in (1..).zip(&program) {
        let _ = write!(text, "\n{number}. {} {} {}", names[code], REGISTERS[x], REGISTERS[y]);
    }
    let mut values = REGISTERS.map(|_| rng.between(0, 99));
    let _ = write!(
        text,
        "\n\nThe registers A to E start as {}. The machine starts at line 1 and stops when it has run {steps} instructions. A skipped line does not count. List the final values of A to E, without leading zeros.",
        values.map(|value| value.to_string()).join(", ")
    );

    let mut line = 0;
    for _ in 0..steps {
        let (code, x, y) = program[line];
        let (formula, twist) = &instructions[code];
        let formula = match twist {
            Twist::IfAtLeast(bound, other) if values[y] < *bound => other,
            Twist::IfOdd(other) if values[y] % 2 == 0 => other,
            _ => formula,
        };
        values[x] = formula.value(values[x], values[y]);
        match twist {
            Twist::Swap => values.swap(x, y),
            Twist::Skip(bound) if values[x] >= *bound => line += 1,
            _ => {}
        }
        line = (line + 1) % 10;
    }
    Drawn::new(text, Key::List(values.map(|value| value.to_string()).into()))
}
