//! Solvers for the families of searching, counting and inferring. Each knows its prompt by the first
//! words.

mod circuit;
mod clauses;
mod common;
mod lamp;
mod moves;
mod pegs;
mod roads;
mod subset;

/// The whole reply.
pub fn solve(prompt: &str) -> Option<String> {
    let solvers = [
        circuit::solve,
        clauses::solve,
        common::solve,
        lamp::solve,
        moves::solve,
        pegs::solve,
        roads::solve,
        subset::solve,
    ];
    Some(format!("ANSWER: {}", solvers.iter().find_map(|solve| solve(prompt))?))
}

/// The lines of the paragraph that has `skipped` others before it.
fn paragraph(prompt: &str, skipped: usize) -> Option<std::str::Lines<'_>> {
    Some(prompt.split("\n\n").nth(skipped)?.lines())
}

/// The number that stands between two pieces of text.
fn number<T: std::str::FromStr>(text: &str, before: &str, after: &str) -> Option<T> {
    crate::text::between(text, before, after)?.parse().ok()
}
