//! `roads`, version 1: add up the shortest distances between all towns of a road map.

use std::collections::BTreeSet;

use crate::draw::v1::Rng;
use crate::draw::v2::Drawn;
use crate::types::v2::Key;

pub const WORK: &str = "pairs of towns";

const TOWNS: [usize; 12] = [5, 8, 12, 17, 25, 36, 50, 70, 98, 136, 190, 264];

pub fn generate(rng: &mut Rng, level: u8) -> Drawn {
    let towns = TOWNS[usize::from(level) - 1];
    // A ring joins all towns and leaves no bridge at which the sum could be split.
    let ring = rng.sample(&Vec::from_iter(0..towns), towns);
    let pair = |a: usize, b: usize| (a.min(b), a.max(b));
    let mut roads: BTreeSet<_> = (0..towns).map(|i| pair(ring[i], ring[(i + 1) % towns])).collect();
    while roads.len() < 2 * towns - 3 {
        let (a, b) = (rng.int(towns), rng.int(towns));
        if a != b {
            roads.insert(pair(a, b));
        }
    }

    let mut distances = vec![vec![i16::MAX; towns]; towns];
    let mut lines = String::new();
    for (a, b) in roads {
        let length = rng.between(10, 99) as i16;
        (distances[a][b], distances[b][a]) = (length, length);
        lines += &format!("{}-{}: {length}\n", a + 1, b + 1);
    }
    for via in 0..towns {
        let onward = distances[via].clone();
        for row in &mut distances {
            let first = row[via];
            for (distance, &second) in row.iter_mut().zip(&onward) {
                *distance = first.saturating_add(second).min(*distance);
            }
        }
    }
    let total: i64 = (0..towns).flat_map(|a| &distances[a][..a]).map(|&d| i64::from(d)).sum();

    let text = format!(
        "Two-way roads join {towns} towns, which are numbered from 1. Each line gives the towns at \
         the ends of a road, and then its length.\n\n{lines}\n\
         The distance between two towns is the length of the shortest route between them, which \
         may pass through other towns. What is the sum of the distances over all {} pairs of \
         towns, with each pair counted once?",
        towns * (towns - 1) / 2
    );
    Drawn::new(text, Key::Integer(total.to_string()))
}
