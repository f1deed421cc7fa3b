//! Solvers for the families that test following rules and reading.

mod algebra;
mod automaton;
mod cube;
mod lookup;
mod machine;
mod odds;
mod story;
mod trace;

type Solver = fn(&str) -> Option<String>;

/// Each with the words that its prompts start with.
const SOLVERS: [(&str, Solver); 8] = [
    ("An algebra has three operators", algebra::solve),
    ("A ring of ", automaton::solve),
    ("A cube rolls on a map", cube::solve),
    ("A van drives between depots.", lookup::solve),
    ("A machine has five registers", machine::solve),
    ("A token moves on squares", odds::solve),
    ("Some neighbours make jam.", story::solve),
    ("What does this Python 3 program print?", trace::solve),
];

pub fn solve(prompt: &str) -> Option<String> {
    SOLVERS
        .iter()
        .filter(|(start, _)| prompt.starts_with(start))
        .find_map(|(_, solve)| solve(prompt))
}

/// A prompt that asks for more steps than this is no family's, and is declined.
const MOST_STEPS: usize = 1 << 20;

fn step_count(text: &str) -> Option<usize> {
    text.parse().ok().filter(|&steps| steps <= MOST_STEPS)
}

/// A number small enough that no sum or product of two overflows.
fn small(text: &str) -> Option<i64> {
    text.parse::<u16>().ok().map(i64::from)
}

/// The numbers of a list that has spaces or commas between them.
fn row<T: std::str::FromStr>(text: &str) -> Option<Vec<T>> {
    text.split([' ', ',']).filter(|item| !item.is_empty()).map(|item| item.parse().ok()).collect()
}
