//! `lookup`, version 1: follow a van from row to row of a long table that has corrections.

use std::fmt::Write;

use crate::draw::v1::Rng;
use crate::draw::v2::{Drawn, steps_at};
use crate::types::v2::Key;

pub const WORK: &str = "look-ups";

/// At level 6.
const TRIPS: usize = 1024;

const LETTERS: &[u8; 24] = b"ABCDEFGHJKLMNPQRSTUVWXYZ";

pub fn generate(rng: &mut Rng, level: u8) -> Drawn {
    let trips = steps_at(level, TRIPS);
    let depots: Vec<usize> = (0..(trips / 4).clamp(12, 2000)).collect();
    loop {
        // Each column of roads is a permutation, so a trip can be undone. Two routes therefore
        // never merge, and a route can repeat itself only by coming back to its start.
        let roads = [(); 3].map(|()| rng.sample(&depots, depots.len()));
        let tolls: Vec<usize> = depots.iter().map(|_| 1 + rng.int(999)).collect();
        let start = (rng.int(depots.len()), rng.int(1000));
        let (mut depot, mut meter) = start;
        let never_repeats = (0..trips).all(|_| {
            meter = (meter + tolls[depot]) % 1000;
            depot = roads[usize::from(meter >= 300) + usize::from(meter >= 700)][depot];
            (depot, meter) != start
        });
        if !never_repeats {
            continue;
        }

        let codes: Vec<usize> = (0..LETTERS.len() * 90).collect();
        let name = |code: usize| format!("{}{}", char::from(LETTERS[code / 90]), 10 + code % 90);
        let names: Vec<String> = rng.sample(&codes, depots.len()).into_iter().map(name).collect();
        let mut printed = tolls.clone();
        let mut corrections = String::new();
        for wrong in rng.sample(&depots, depots.len() / 6) {
            printed[wrong] = 1 + (tolls[wrong] + rng.int(998)) % 999;
            let _ = write!(corrections, "\nThe toll of {} is {}.", names[wrong], tolls[wrong]);
        }
        let mut text = "A van drives between depots. This table gives each depot's toll, and the depots that its low, middle and high roads lead to.\n\ndepot toll low middle high".to_owned();
        for &row in &depots {
            let [low, middle, high] = roads.each_ref().map(|road| &names[road[row]]);
            let _ = write!(text, "\n{} {} {low} {middle} {high}", names[row], printed[row]);
        }
        let _ = write!(
            text,
            "\n\nThese corrections overrule the table:\n{corrections}\n\nOn each trip the van first adds the toll of the depot it is at to its meter, which keeps only the last three digits. It then takes that depot's low road if the meter now shows 0 to 299, the middle road for 300 to 699, and the high road for 700 to 999. A road that leads back to the same depot still counts as a trip.\n\nThe van starts at {} with {} on its meter and makes {trips} trips. List the depot where it ends and then the number on its meter, without leading zeros.",
            names[start.0], start.1
        );
        return Drawn::new(text, Key::List(vec![names[depot].clone(), meter.to_string()]));
    }
}
