//! `lamp`, version 1: infer from trials which switches work a lamp, and by what rule.

use crate::draw::v1::Rng;
use crate::draw::v2::Drawn;
use crate::types::v2::Key;

pub const WORK: &str = "sets of switches that could be the wired ones";

/// Switches, at most 26, and how many of them are wired.
#[rustfmt::skip]
const LEVELS: [(usize, usize); 12] = [
    (6, 2), (9, 2), (9, 3), (11, 3), (11, 4), (13, 4),
    (16, 4), (19, 4), (18, 5), (20, 5), (23, 5), (26, 5),
];

const TESTS: usize = 12;

/// A bit for each switch.
type Switches = usize;

pub fn generate(rng: &mut Rng, level: u8) -> Drawn {
    let (switches, wired) = LEVELS[usize::from(level) - 1];
    let wires = rng.sample(&Vec::from_iter(0..switches), wired);
    let mask: Switches = wires.iter().map(|wire| 1 << wire).sum();
    let rule = rule(rng, wired);
    let is_lit = |on: Switches| rule[wires.iter().fold(0, |at, wire| 2 * at + (on >> wire & 1))];

    // The trials show every setting of the wired switches, and go on until no other set of
    // switches explains them. So they leave one rule.
    let spread = |setting: usize| (0..wired).map(|i| (setting >> i & 1) << wires[i]).sum();
    let mut unseen: Vec<Switches> = (0..rule.len()).map(spread).collect();
    let mut rivals = sets(switches, wired);
    let mut trials = Vec::<Switches>::new();
    while !unseen.is_empty() || rivals.len() > 1 {
        let random = rng.int(1 << switches);
        let on = unseen.pop().map_or(random, |setting| random & !mask | setting);
        let unlike: Vec<_> = trials.iter().filter(|&&other| is_lit(other) != is_lit(on)).collect();
        let before = rivals.len();
        rivals.retain(|rival| unlike.iter().all(|&other| (other ^ on) & rival != 0));
        if trials.len() < rule.len() || rivals.len() < before {
            trials.push(on);
        }
    }
    rng.shuffle(&mut trials);
    let tests: Vec<_> = (0..TESTS).map(|_| rng.int(1 << switches)).collect();

    let letter = |switch: usize| char::from(b'A' + switch as u8);
    let spell = |on: Switches| {
        let letters = (0..switches).filter(|switch| on >> switch & 1 == 1);
        let spelt: String = letters.flat_map(|switch| [' ', letter(switch)]).collect();
        if on == 0 { " none".to_owned() } else { spelt }
    };
    let state = |on| if is_lit(on) { "lit" } else { "dark" };
    let shown = trials.iter().map(|&on| format!("{}:{}\n", state(on), spell(on)));
    let asked = (1..).zip(&tests).map(|(number, &on)| format!("{number}.{}\n", spell(on)));
    let text = format!(
        "A lamp has {switches} switches, A to {}. Exactly {wired} of them are wired, and the rest \
         do nothing. Whether the lamp is lit or dark depends only on which wired switches are on, \
         by a fixed rule that may be any rule at all. Each trial below gives the lamp's state and \
         all the switches that were on. Only one set of wired switches and one rule fit them all.\
         \n\n{}\nEach of these {TESTS} tests gives all the switches that are on:\n\n{}\n\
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

/// Every set of `size` switches.
fn sets(switches: usize, size: usize) -> Vec<Switches> {
    (0..size).fold(vec![0], |smaller, _| {
        let grow = |set: Switches| {
            (0..switches.min(set.trailing_zeros() as usize)).map(move |low| set | 1 << low)
        };
        smaller.into_iter().flat_map(grow).collect()
    })
}
