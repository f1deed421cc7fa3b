//! Tries each first letter, and remembers the best ending from each triple of positions.

use std::collections::HashMap;

use itertools::Itertools;

use super::paragraph;
use crate::text::between;

struct Search {
    rows: [String; 3],
    values: Vec<(char, u16)>,
    /// The highest value from these positions on, and its first letter.
    best: HashMap<[usize; 3], (u32, Option<char>)>,
}

pub fn solve(prompt: &str) -> Option<String> {
    let rows = paragraph(prompt.strip_prefix("Three rows have ")?, 1)?;
    let rows =
        rows.filter(|row| row.len() < 500).map(|row| row.replace(' ', "")).collect_array()?;
    let value = |text: &str| {
        let (letter, value) = text.split_once(" = ")?;
        Some((letter.parse().ok()?, value.parse().ok()?))
    };
    let values =
        between(prompt, "which are: ", ".")?.split(", ").map(value).collect::<Option<_>>()?;
    let mut search = Search { rows, values, best: HashMap::new() };
    let (mut word, mut at) = (String::new(), [0; 3]);
    while let (_, Some(letter)) = search.best_from(at) {
        word.push(letter);
        at = search.past(letter, at)?;
    }
    Some(word)
}

impl Search {
    fn past(&self, letter: char, mut at: [usize; 3]) -> Option<[usize; 3]> {
        for (row, at) in self.rows.iter().zip(&mut at) {
            *at += row[*at..].find(letter)? + letter.len_utf8();
        }
        Some(at)
    }

    fn best_from(&mut self, at: [usize; 3]) -> (u32, Option<char>) {
        if let Some(&known) = self.best.get(&at) {
            return known;
        }
        let mut best = (0, None);
        for (letter, value) in self.values.clone() {
            if let Some(next) = self.past(letter, at) {
                best = best.max((u32::from(value) + self.best_from(next).0, Some(letter)));
            }
        }
        self.best.insert(at, best);
        best
    }
}
