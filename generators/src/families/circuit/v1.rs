//! `circuit`, version 1: write a program that computes many long XORs with one short step each.

use crate::draw::v1::Rng;
use crate::draw::v2::Drawn;
use crate::types::v2::Key;

pub const WORK: &str = "pairs of results";

/// Results and inputs. Above the first levels the inputs are few, so that each is used many times
/// and does not show which results were built on which.
#[rustfmt::skip]
const LEVELS: [(usize, usize); 12] = [
    (4, 26), (7, 16), (12, 14), (18, 14), (32, 16), (56, 18),
    (86, 19), (130, 20), (185, 21), (260, 22), (350, 23), (460, 24),
];

/// A bit for each input that is in an XOR.
type Inputs = u32;

pub fn generate(rng: &mut Rng, level: u8) -> Drawn {
    let (count, inputs) = LEVELS[usize::from(level) - 1];
    // The inputs and then the results, in the planted order. A step gives places among these.
    let mut values: Vec<Inputs> = (0..inputs).map(|input| 1 << input).collect();
    let first = rng.sample(&Vec::from_iter(0..inputs), 9);
    let mut steps = Vec::new();
    while steps.len() < count {
        let made = steps.len();
        let step = match first.get(3 * made..3 * made + 3) {
            Some(&[a, b, c]) => [a, b, c],
            _ => [inputs + rng.int(made), inputs + rng.int(made), rng.int(inputs)],
        };
        let value = step.iter().fold(0, |value, &at| value ^ values[at]);
        // A result that is two inputs away from another is found at a glance. Now and then one
        // passes, so that the draw cannot run out of choices.
        let least = if made < 3 || rng.int(100) == 0 { 1 } else { 3 };
        if values.iter().all(|other| (other ^ value).count_ones() >= least) {
            values.push(value);
            steps.push(step);
        }
    }

    let numbers = rng.sample(&Vec::from_iter(1..=count), count);
    let letters = ('a'..='z').take(inputs).map(String::from);
    let names: Vec<_> = letters.chain(numbers.iter().map(|number| format!("r{number}"))).collect();
    let mut lines = vec![String::new(); count];
    for (at, number) in (inputs..).zip(numbers) {
        let used = (0..inputs).filter(|input| values[at] >> input & 1 == 1);
        let used = Vec::from_iter(used.map(|input| names[input].as_str()));
        lines[number - 1] = format!("{}: {}", names[at], used.join(" "));
    }
    let text = format!(
        "A program has {inputs} input bits, a to {}, and must compute {count} results. Each result \
         is the XOR of the inputs on its line:\n\n{}\n\n\
         Write a fast program for this, with just one step for each result, in an order that you \
         choose. A step sets its result to the XOR of at most three values, each of which is an \
         input or the result of an earlier step. There are no other variables. A bit XORed with \
         itself is 0, so inputs can cancel. The program must be right for all values of the \
         inputs. This can be done, and any such program is right. List the steps, first step \
         first, each in a form such as r2 = r4 ^ r1 ^ c.",
        names[inputs - 1],
        lines.join("\n")
    );
    let written = |(step, name): (&[usize; 3], &String)| {
        format!("{name} = {}", step.map(|at| names[at].as_str()).join(" ^ "))
    };
    let key = steps.iter().zip(&names[inputs..]).map(written).collect();
    Drawn::new(text, Key::List(key)).accepting(move |items| {
        let mut is_known: Vec<_> = (0..values.len()).map(|at| at < inputs).collect();
        let is_right = |step: &str| {
            // Any other operator is no name, and so fails.
            let step = step.replace(['_', '{', '}', '$'], "");
            let words = step.split([' ', '=', '^', '+', '\u{2295}', '\\', '(', ')']);
            let words = words.filter(|word| !["", "xor", "oplus"].contains(word));
            let places = words.map(|word| names.iter().position(|name| name == word));
            let places = places.collect::<Option<Vec<_>>>().unwrap_or_default();
            places.split_first().is_some_and(|(&result, used)| {
                used.len() <= 3
                    && used.iter().all(|&at| is_known[at])
                    && used.iter().fold(0, |value, &at| value ^ values[at]) == values[result]
                    && !std::mem::replace(&mut is_known[result], true)
            })
        };
        let steps = || items.iter().flat_map(|item| item.split_terminator(';'));
        steps().count() == count && steps().all(is_right)
    })
}
