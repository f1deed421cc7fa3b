//! Runs every target on seeded changes to its seeds. It needs no nightly compiler, and has no
//! feedback from coverage.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use fastrand::Rng;

use crate::TARGETS;

const TOKENS: [&str; 16] = [
    "\"",
    "\\",
    "\\ud800",
    "{",
    "[",
    "]",
    ",",
    "null",
    "-1",
    "1e999",
    "4294967296",
    "18446744073709551615",
    "\r\n",
    "é",
    "\u{feff}",
    "```",
];
/// Base64 of this length is a DER or CBOR structure, not a digest.
const ENCODED_BYTES: usize = 200;

fn mutate(data: &mut Vec<u8>, random: &mut Rng) {
    let at = random.usize(..data.len().max(1));
    let end = (at + random.usize(1..64)).min(data.len());
    match random.u8(..8) {
        0 | 1 if at < end => data[at] ^= 1 << random.u8(..8),
        2 if at < end => data[at] = random.choice([0, 0x7f, 0x80, 0xff, b'0', b'9']).unwrap(),
        3 => drop(data.drain(at..end)),
        4 => drop(data.splice(at..at, data[at..end].repeat(random.usize(1..40)))),
        5 | 6 if mutate_encoded(data, at, random) => {}
        _ => drop(data.splice(at..at, random.choice(TOKENS).unwrap().bytes())),
    }
}

/// Changes the bytes inside a base64 string, which a blind change would only make invalid.
fn mutate_encoded(data: &mut Vec<u8>, at: usize, random: &mut Rng) -> bool {
    let is_quote = |byte: &u8| *byte == b'"';
    let start = data[..at].iter().rposition(is_quote).map_or(0, |quote| quote + 1);
    let end = at + data[at..].iter().position(is_quote).unwrap_or(0);
    let decoded = BASE64_STANDARD.decode(&data[start..end]).ok();
    let Some(mut inner) = decoded.filter(|inner| inner.len() > ENCODED_BYTES) else { return false };
    mutate(&mut inner, random);
    data.splice(start..end, BASE64_STANDARD.encode(inner).into_bytes());
    true
}

fn setting(variable: &str, default: u64) -> u64 {
    std::env::var(variable).map_or(default, |value| value.parse().unwrap())
}

#[test]
fn no_changed_seed_makes_a_target_panic() {
    for target in TARGETS {
        let seeds = (target.seeds)();
        let mut random = Rng::with_seed(setting("EXAM_FUZZ_SEED", 1));
        for case in 0..setting("EXAM_FUZZ_CASES", 300) as usize {
            let mut data = seeds[case % seeds.len()].clone();
            // The first round is of the seeds as they are.
            let changes = if case < seeds.len() { 0 } else { random.u8(1..4) };
            (0..changes).for_each(|_| mutate(&mut data, &mut random));
            let passed = std::panic::catch_unwind(|| (target.run)(&data)).is_ok();
            assert!(
                passed,
                "{} fails on case {case}, in base64: {}",
                target.name,
                BASE64_STANDARD.encode(&data)
            );
        }
    }
}
