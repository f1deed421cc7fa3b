//! Drives the van through the table of depots.

use std::collections::HashMap;

use itertools::Itertools;

use super::{small, step_count};
use crate::text::{between, read};

pub fn solve(prompt: &str) -> Option<String> {
    let mut depots = HashMap::new();
    for line in between(prompt, "depot toll low middle high\n", "\n\n")?.lines() {
        let (depot, toll, low, middle, high) = line.split(' ').collect_tuple()?;
        depots.insert(depot, (small(toll)?, low, middle, high));
    }
    for [depot, toll] in prompt.lines().filter_map(|line| read(line, "The toll of {} is {}.")) {
        depots.get_mut(depot)?.0 = small(toll)?;
    }
    let start = between(prompt, "The van starts at ", " trips.")?;
    let [mut depot, meter, trips] = read(start, "{} with {} on its meter and makes {}")?;
    let mut meter = small(meter)?;
    for _ in 0..step_count(trips)? {
        let &(toll, low, middle, high) = depots.get(depot)?;
        meter = (meter + toll) % 1000;
        depot = match meter {
            0..=299 => low,
            300..=699 => middle,
            _ => high,
        };
    }
    Some(format!("{depot}, {meter}"))
}
