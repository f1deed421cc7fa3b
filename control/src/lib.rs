//! The two controls: a solver that reads only the prompt, and a guesser.
//!
//! This crate shares no code with the generators. That the solver gets every question right is
//! the evidence that each prompt says all that its answer depends on.

mod arith;
mod following;
mod logic;
mod order;
mod search;
mod spec;
mod strings;
#[cfg(test)]
mod tests;
mod text;

use std::hash::{DefaultHasher, Hash, Hasher};

/// The right reply to a built-in family's prompt. To any other, it says that it has no answer.
pub fn solve(prompt: &str) -> String {
    if let Some(reply) = search::solve(prompt) {
        return reply;
    }
    if let Some(code) = spec::solve(prompt) {
        return format!("```javascript\n{code}\n```");
    }
    let solvers = [arith::solve, logic::solve, strings::solve, order::solve, following::solve];
    match solvers.iter().find_map(|solve| solve(prompt)) {
        Some(answer) => format!("ANSWER: {answer}"),
        None => "I can only solve the built-in families, and this is not one of their questions."
            .to_owned(),
    }
}

/// A guess in the form that the prompt asks for. One prompt always gets the same guess.
pub fn guess(prompt: &str) -> String {
    let mut hasher = DefaultHasher::new();
    prompt.hash(&mut hasher);
    let mut rng = fastrand::Rng::with_seed(hasher.finish());

    let form = prompt.lines().last().unwrap_or_default();
    if let Some(function) = text::between(form, "defines the function `", "`") {
        return format!("```javascript\nfunction {function}(input) {{\n  return input;\n}}\n```");
    }
    let answer = if form.contains("separated by commas") {
        let mut names = text::names(prompt).unwrap_or_else(|| vec!["one", "two", "three"]);
        rng.shuffle(&mut names);
        names.join(", ")
    } else if form.contains("the integer") {
        rng.u32(..1_000_000_000).to_string()
    } else {
        let mut tiles =
            strings::first_row(prompt).unwrap_or_else(|| (0..8).map(|_| rng.lowercase()).collect());
        rng.shuffle(&mut tiles);
        String::from_iter(tiles)
    };
    format!("ANSWER: {answer}")
}
