//! `story`, version 1: a word problem about jam makers, told out of order among facts and people
//! that do not matter.

use crate::draw::v1::{NAMES, Rng};
use crate::draw::v2::{Drawn, steps_at};
use crate::types::v2::Key;

pub const WORK: &str = "days times the people who matter";

/// At level 6.
const PERSON_DAYS: usize = 480;

/// Different primes, so that the remainders have no closed form and no short cycle.
const BOXES: [i64; 15] = [31, 37, 41, 43, 47, 53, 59, 61, 67, 71, 73, 79, 83, 89, 97];

/// A number of jars, from everyone's morning stock and, for a purchase, what everyone fills.
type Amount = Box<dyn Fn(&[i64], &[i64]) -> i64>;

fn filling(rng: &mut Rng, name: &str, (source, whose): (usize, &str)) -> (String, Amount) {
    let (stock, k) = (format!("{whose}'s morning stock"), rng.between(2, 40));
    match rng.int(3) {
        0 => {
            let (factor, times) = rng.pick(&[(2, "twice"), (3, "three times")]);
            let fact = format!("{name} fills {k} more jars than {times} {stock}.");
            (fact, Box::new(move |stocks, _| factor * stocks[source] + k))
        }
        1 => {
            let fact = format!("{stock} is {k} less than the number of jars that {name} fills.");
            (fact, Box::new(move |stocks, _| stocks[source] + k))
        }
        _ => {
            let sum = 100 + k;
            let fact = format!("The number of jars that {name} fills and {stock} add up to {sum}.");
            (fact, Box::new(move |stocks, _| sum - stocks[source]))
        }
    }
}

fn buying(rng: &mut Rng, name: &str, names: &[&str], [a, b]: [usize; 2]) -> (String, Amount) {
    let stock = format!("{}'s morning stock", names[a]);
    let filled = format!("the number of jars that {} fills", names[b]);
    let (few, many) = (rng.between(2, 15), rng.between(16, 30));
    match rng.int(4) {
        0 => (
            format!(
                "{name} buys as many jars as the absolute difference between {stock} and {filled}."
            ),
            Box::new(move |stocks, fills| (stocks[a] - fills[b]).abs()),
        ),
        1 => (
            format!("{name} buys {few} jars plus half of {filled}, rounded down."),
            Box::new(move |_, fills| few + fills[b] / 2),
        ),
        2 => (
            format!("{name} buys {few} jars if {stock} is even, and otherwise {many}."),
            Box::new(move |stocks, _| if stocks[a] % 2 == 0 { few } else { many }),
        ),
        _ => (
            format!("{name} buys as many jars as the smaller of {stock} and {filled}."),
            Box::new(move |stocks, fills| stocks[a].min(fills[b])),
        ),
    }
}

fn distractor(rng: &mut Rng, name: &str, other: &str) -> String {
    let k = rng.between(12, 60);
    match rng.int(5) {
        0 => format!("{name} buys {k} more labels than {other} fills jars."),
        1 => format!("Years ago, a box of {name}'s held {k} jars."),
        2 => {
            format!("{name} once planned to fill {k} more jars than {other}, but dropped the plan.")
        }
        3 => format!("{name} dusts up to {k} of {other}'s jars and puts them back."),
        _ => format!("{name} charges {k} cents more for a box than {other} does."),
    }
}

pub fn generate(rng: &mut Rng, level: u8) -> Drawn {
    // Those who matter form a ring and depend only on one another. The rest depend on anyone.
    let matter = 2 + usize::from(level);
    let days = steps_at(level, PERSON_DAYS) / matter;
    let names = rng.sample(&NAMES, matter + usize::from(level));
    let sizes = rng.sample(&BOXES, BOXES.len());
    let (mut facts, mut stocks, mut amounts) = (Vec::new(), Vec::new(), Vec::new());
    for (person, name) in names.iter().enumerate() {
        let circle = if person < matter { matter } else { names.len() };
        let next = (person + 1) % circle;
        // Neither this person nor the next, so that a purchase does not cancel the filling.
        let mut other = || (person + 2 + rng.int(circle - 2)) % circle;
        let sources = [other(), other()];
        let (fills_fact, fills) = filling(rng, name, (next, names[next]));
        let (buys_fact, buys) = buying(rng, name, &names, sources);
        let size = sizes[person % sizes.len()];
        let stock = rng.between(2, size - 1);
        let bystander = names[(person + 1 + rng.int(names.len() - 1)) % names.len()];
        facts.extend([
            format!("{name} starts day 1 with {stock} jars."),
            format!("A box of {name}'s holds {size} jars."),
            fills_fact,
            buys_fact,
            distractor(rng, name, bystander),
        ]);
        if person < matter {
            stocks.push(stock);
            amounts.push((fills, buys, size));
        }
    }
    rng.shuffle(&mut facts);

    let mut filled = vec![0; matter];
    for _ in 0..days {
        for (jars, (fills, ..)) in filled.iter_mut().zip(&amounts) {
            *jars = fills(&stocks, &[]);
        }
        let evening = amounts.iter().enumerate().map(|(person, (_, buys, size))| {
            (stocks[person] + filled[person] + buys(&stocks, &filled)) % size
        });
        stocks = evening.collect();
    }
    let asked = rng.sample(&Vec::from_iter(0..matter), 3);
    let text = format!(
        "Some neighbours make jam. A person's morning stock is the number of jars of jam that they have at the start of a day. During the day each adds to it by filling jars and by buying jars from a shop. In the evening each packs as many full boxes as possible and sends them away, and the jars left over are the next morning's stock. A fact about filling or buying holds on every day, and its numbers all belong to the same day.\n\n{}\n\nHow many jars do {}, {} and {} each have left after packing on day {days}? List the three numbers in that order.",
        facts.join("\n"),
        names[asked[0]],
        names[asked[1]],
        names[asked[2]]
    );
    Drawn::new(text, Key::List(asked.iter().map(|&person| stocks[person].to_string()).collect()))
}
