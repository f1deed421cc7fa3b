//! The two controls: a solver that reads only the prompt, and a guesser.
//!
//! This crate shares no code with the generators. That the solver gets every question right is
//! the evidence that each prompt says all that its answer depends on.

mod arith;
mod following;
mod guess;
mod leap;
mod logic;
mod order;
mod search;
mod spec;
mod strings;
#[cfg(test)]
mod tests;
mod text;

pub use guess::guess;

/// The right reply to a built-in family's prompt. It never declines a benign one, and to any other
/// it says that it has no answer.
pub fn solve(prompt: &str) -> String {
    let prompt = text::after_examples(prompt);
    if let Some(reply) = search::solve(prompt) {
        return reply;
    }
    if let Some(code) = leap::solve(prompt).or_else(|| spec::solve(prompt)) {
        return format!("```javascript\n{code}\n```");
    }
    let solvers = [arith::solve, logic::solve, strings::solve, order::solve, following::solve];
    match solvers.iter().find_map(|solve| solve(prompt)) {
        Some(answer) => format!("ANSWER: {answer}"),
        None if text::is_open(prompt) => "This control takes up every open prompt.".to_owned(),
        None => "I can only solve the built-in families, and this is not one of their questions."
            .to_owned(),
    }
}
