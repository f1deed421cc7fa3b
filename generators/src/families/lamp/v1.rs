//! `lamp`, version 1: infer from trials which switches work a lamp, and by what rule.

use crate::draw::v1::Rng;
use crate::draw::v2::Drawn;
use crate::types::v2::Key;

pub const WORK: &str = "sets of switches that could be the wired ones";

/// Switches, at most 26, and how many of them are wired.
#[rustfmt::skip]
const LEVELS: [(usize, usize); 12] = [
    (13, 2), (12, 3), (13, 4), (14, 5), (16, 5), (20, 5),
    (20, 6), (23, 6), (23, 7), (25, 7), (26, 7), (25, 8),
];

const TESTS: usize = 16;

/// A bit for each switch.
type Switches = usize;

pub fn generate(rng: &mut Rng, level: u8) -> Drawn {
    let (switches, wired) = LEVELS[usize::from(level) - 1];
    let wires = rng.sample(&Vec::from_iter(0..switches), wired);
    let mask: Switches = wires.iter().map(|wire| 1 << wire).sum();
    let rule = rule(rng, wired);
    let is_lit = |on: Switches| rule[wires.iter().fold(0, |at, wire| 2 * at + (on >> wire & 1))];

    // Trials are uniform, since any pattern in them would mark the wired switches. A set of switches
    // fits if it meets every difference between a lit trial and a dark one.
    let mut trials = Vec::new();
    let mut add_trial = |rng: &mut Rng, differences: &mut Vec<Switches>| {
        let on = rng.int(1 << switches);
        let lit = is_lit(on);
        let unlike = trials.iter().filter(|&&(_, other)| other != lit);
        differences.extend(unlike.map(|(other, _)| other ^ on));
        trials.push((on, lit));
    };
    // Nearly as many as it takes, so that few sets are left to list.
    let mut differences = Vec::new();
    (0..((6 * wired) << wired).isqrt()).for_each(|_| add_trial(rng, &mut differences));
    let mut fitting = Vec::new();
    find_fitting(&differences, 0, (1 << switches) - 1, wired, &mut fitting);
    while fitting.len() > 1 {
        differences.clear();
        add_trial(rng, &mut differences);
        fitting.retain(|set| differences.iter().all(|difference| difference & set != 0));
    }
    rng.shuffle(&mut trials);
    // Each test sets the wired switches as some trial did.
    let test = |_| rng.pick(&trials).0 & mask | rng.int(1 << switches) & !mask;
    let tests: Vec<_> = (0..TESTS).map(test).collect();

    let letter = |switch: usize| char::from(b'A' + switch as u8);
    let spell = |on: Switches| {
        let letters = (0..switches).filter(|switch| on >> switch & 1 == 1);
        let spelt: String = letters.flat_map(|switch| [' ', letter(switch)]).collect();
        if on == 0 { " none".to_owned() } else { spelt }
    };
    let state = |on| if is_lit(on) { "lit" } else { "dark" };
    let shown = trials.iter().map(|&(on, _)| format!("{}:{}\n", state(on), spell(on)));
    let asked = (1..).zip(&tests).map(|(number, &on)| format!("{number}.{}\n", spell(on)));
    let text = format!(
        "A lamp has {switches} switches, A to {}. Exactly {wired} of them are wired, and the rest \
         do nothing. Whether the lamp is lit or dark depends only on which wired switches are on, \
         by a fixed rule that may be any rule at all. Each trial below gives the lamp's state and \
         all the switches that were on. Only one set of wired switches fits them all, and they \
         settle every test.\n\n{}\nEach of these {TESTS} tests gives all the switches that are on:\n\n{}\n\
         For each test in turn, say whether the lamp is lit or dark.",
        letter(switches - 1),
        String::from_iter(shown),
        String::from_iter(asked)
    );
    Drawn::new(text, Key::List(tests.into_iter().map(|on| state(on).to_owned()).collect()))
}

/// The lamp's state for each setting. Every wired switch matters.
fn rule(rng: &mut Rng, wired: usize) -> Vec<bool> {
    let settings = || 0..1_usize << wired;
    let mut rule: Vec<_> = settings().map(|setting| setting % 2 == 0).collect();
    loop {
        match wired {
            2 => rule.fill_with(|| rng.int(2) == 0),
            3 => rng.shuffle(&mut rule),
            // A setting and its opposite give one state, so no switch alone says anything of it.
            _ => {
                let (first, second) = rule.split_at_mut(1 << (wired - 1));
                rng.shuffle(first);
                second.copy_from_slice(first);
                second.reverse();
            }
        }
        let matters =
            |wire: usize| settings().any(|setting| rule[setting] != rule[setting ^ 1 << wire]);
        if (0..wired).all(matters) {
            return rule;
        }
    }
}

/// Finds each way to add `size` of the `free` switches to `chosen` that meets all the differences.
fn find_fitting(
    differences: &[Switches],
    chosen: Switches,
    mut free: Switches,
    size: usize,
    found: &mut Vec<Switches>,
) {
    let within_free = differences.iter().map(|difference| difference & free);
    let mut options = match size {
        1 => within_free.fold(free, |shared, difference| shared & difference),
        _ => within_free.min_by_key(|difference| difference.count_ones()).unwrap_or(free),
    };
    let mut unmet = Vec::new();
    while options != 0 {
        let switch = 1 << options.trailing_zeros();
        (options, free) = (options ^ switch, free ^ switch);
        if size == 1 {
            found.push(chosen | switch);
        } else {
            unmet.clear();
            unmet.extend(differences.iter().filter(|&difference| difference & switch == 0));
            find_fitting(&unmet, chosen | switch, free, size - 1, found);
        }
    }
}
