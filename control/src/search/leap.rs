//! Copies the loop's steps into a program that can skip through any such loop.

use itertools::Itertools;

use super::number;
use crate::text::{between, read, steps};

pub fn solve(prompt: &str) -> Option<String> {
    let starts = prompt.strip_prefix("A loop starts with ")?.split_once('.')?.0;
    let starts = starts.replace(" =", ":");
    let modulus: u32 = number(prompt.rsplit_once(") mod")?.1, " ", ".")?;
    let (mut tests, mut program) = (Vec::new(), Vec::new());
    for step in steps(prompt) {
        let (test, action) = match read(step, "If {} is {}, set {}") {
            Some([variable, "odd", action]) => (format!("odd('{variable}')"), action),
            Some([tested, remainder, action]) => {
                tests.push(tested.replace("mod", "%"));
                (format!("{} === {remainder}", tests.last()?), action)
            }
            None => ("true".to_owned(), step.strip_prefix("Set ")?),
        };
        let [variable, sum, _] = read(action, "{} to ({}) mod {}")?;
        program.push(format!("[(i, odd) => {test}, '{variable}', '{sum}']"));
    }
    let returned = between(prompt, "returns the array [", "]")?.split(", ").collect_vec();
    Some(format!(
        "const M = {modulus}, START = {{ {starts} }}, RETURNED = {returned:?};\n\
         const STEPS = [{}];\nconst clock = (i) => {};\nconst TESTS_PARITY = {};\n{}",
        program.join(",\n"),
        tests.iter().unique().fold(String::from("0"), |sum, test| format!("({sum}) * 8 + {test}")),
        prompt.contains(" is odd"),
        include_str!("leap.js")
    ))
}
