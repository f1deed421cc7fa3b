//! `arith`, version 1: a chain of exact operations on one number. Frozen.

use std::fmt::Write;

use exam_format::Key;

use crate::draw::v1::Rng;

/// Steps, and the fewest and most digits of an operand. Factors and divisors have the fewest.
const LEVELS: [(usize, usize, usize); 5] =
    [(4, 6, 9), (8, 7, 10), (16, 8, 12), (28, 9, 14), (48, 10, 16)];

/// A number this large is cut down by a remainder, which keeps every value below 10^36.
const LARGE: u128 = 10u128.pow(28);

pub fn generate(rng: &mut Rng, level: u8) -> (String, Key) {
    let (steps, fewest, most) = LEVELS[usize::from(level) - 1];
    let term = |rng: &mut Rng| {
        let digits = fewest + rng.int(most - fewest + 1);
        rng.big_digits(digits)
    };
    let mut value = term(rng);
    let mut text = format!(
        "Start with the number {value} and apply these steps to it in order, keeping every result exact.\n"
    );
    for step in 1..=steps {
        let _ = write!(text, "\n{step}. ");
        let _ = match step % 4 {
            1 => {
                let factor = rng.big_digits(fewest);
                value *= factor;
                write!(text, "Multiply it by {factor}.")
            }
            3 => {
                let divisor = rng.big_digits(fewest);
                if rng.int(2) == 0 && value < LARGE {
                    value /= divisor;
                    write!(text, "Divide it by {divisor} and round down to a whole number.")
                } else {
                    value %= divisor;
                    write!(text, "Replace it with its remainder on division by {divisor}.")
                }
            }
            _ => match (rng.int(if level < 3 { 2 } else { 4 }), term(rng)) {
                (1, operand) if operand < value => {
                    value -= operand;
                    write!(text, "Subtract {operand} from it.")
                }
                (2, if_even) => {
                    let if_odd = term(rng);
                    value += if value % 2 == 0 { if_even } else { if_odd };
                    write!(text, "If it is even, add {if_even}; if it is odd, add {if_odd}.")
                }
                (3, _) => {
                    value += backwards(value);
                    write!(text, "Add the number that its digits make when read backwards.")
                }
                (_, operand) => {
                    value += operand;
                    write!(text, "Add {operand} to it.")
                }
            },
        };
    }
    text.push_str("\n\nWhat is the final number?");
    (text, Key::Integer(value.to_string()))
}

fn backwards(number: u128) -> u128 {
    number.to_string().bytes().rev().fold(0, |sum, digit| sum * 10 + u128::from(digit - b'0'))
}
