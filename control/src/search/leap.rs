//! Turns the loop's steps into matrices, for a program that can skip through any such loop.
//!
//! A term is a product of variables, written as their sorted letters. Each step is linear in the terms.

use std::collections::BTreeMap;

use itertools::Itertools;
use pathfinding::prelude::bfs_reach;

use super::number;
use crate::text::{between, numbers, read, steps};

/// The factor of each term.
type Sum = BTreeMap<String, u64>;

struct Step {
    /// In JavaScript.
    test: String,
    variable: char,
    sum: Vec<(u32, String)>,
}

pub fn solve(prompt: &str) -> Option<String> {
    let start = |text| read(text, "{} = {}").and_then(|[v, n]| v.parse().ok().zip(n.parse().ok()));
    let starts = prompt.strip_prefix("A loop starts with ")?.split_once('.')?.0.split(", ");
    let starts: Vec<(char, u32)> = starts.map(start).collect::<Option<_>>()?;
    let modulus: u32 = number(prompt.rsplit_once(") mod")?.1, " ", ".").filter(|&m| m > 0)?;
    let modulus = u64::from(modulus);
    let clock = between(prompt, "In round i, t is ", ".");
    let [stride, period]: [u32; 2] = numbers(clock.unwrap_or("(0*i) mod 1"), "({}*i) mod {}")?;
    let steps: Vec<_> = steps(prompt).map(Step::read).collect::<Option<_>>()?;

    // The terms that these can come to depend on, after themselves.
    let reached = |from: Vec<String>| {
        let next = |term: &Option<String>| match term {
            None => from.iter().cloned().map(Some).collect_vec(),
            Some(term) if term.len() > 3 => Vec::new(),
            Some(term) => steps
                .iter()
                .flat_map(|step| step.expand(term, modulus).into_keys())
                .map(Some)
                .collect(),
        };
        bfs_reach(None, next).flatten().collect_vec()
    };
    let variables = starts.iter().map(|(variable, _)| variable.to_string());
    let terms = reached([String::new()].into_iter().chain(variables).collect());
    // A matrix is a flat list of the cells that can be other than zero.
    let row =
        |term: &String| [term.clone()].into_iter().cartesian_product(reached(vec![term.clone()]));
    let cells = terms.iter().flat_map(row).collect_vec();
    let cell = |row: &str, column: &str| cells.iter().position(|(r, c)| r == row && c == column);

    let multiply = cells.iter().map(|(row, column)| {
        let part = |via: &String| Some(format!("a{}*b{}", cell(row, via)?, cell(via, column)?));
        format!("({})%M", terms.iter().filter_map(part).join("+"))
    });
    // The interpreter reads a variable much faster than an item of an array.
    let copies = (0..cells.len()).map(|at| format!("a{at}=a[{at}],b{at}=b[{at}]"));
    let apply = terms.iter().map(|row| {
        let part =
            |(at, column): (usize, &String)| Some(format!("a[{}]*v[{at}]", cell(row, column)?));
        format!("({})%M", terms.iter().enumerate().filter_map(part).join("+"))
    });
    let apply = apply.collect_vec();
    let matrices = steps.iter().map(|step| {
        let factor = |(row, column): &(String, String)| step.expand(row, modulus).remove(column);
        let matrix = cells.iter().map(|cell| factor(cell).unwrap_or(0)).collect_vec();
        format!("[(below, values) => {}, {matrix:?}]", step.test)
    });
    let first = |term: &String| {
        let factors = term.chars().filter_map(|v| starts.iter().find(|start| start.0 == v));
        factors.fold(1, |value, start| value * u64::from(start.1) % modulus)
    };
    Some(format!(
        "const M = {modulus}, STRIDE = {stride}, PERIOD = {period}, VARIABLES = {};\n\
         const TESTS_PARITY = {}, START = {:?};\nconst STEPS = [{}];\n\
         function multiply(a, b) {{ var {}; return [{}]; }}\n\
         const apply = (a, v) => [{}];\n\
         const linear = (a, v) => [{}]; // Only 1, x and y.\n\n{}",
        starts.len(),
        prompt.contains(" is odd"),
        terms.iter().map(first).collect_vec(),
        matrices.format(",\n"),
        copies.format(","),
        multiply.format(", "),
        apply.join(", "),
        apply.iter().take(3).format(", "),
        include_str!("leap.js")
    ))
}

impl Step {
    fn read(text: &str) -> Option<Self> {
        let (test, action) = match read(text, "If {}, set {}") {
            Some(["x is odd", action]) => ("values[1] & 1".to_owned(), action),
            Some(["y is odd", action]) => ("values[2] & 1".to_owned(), action),
            Some([test, action]) => {
                (format!("below({})", test.strip_prefix("t is below ")?), action)
            }
            None => ("true".to_owned(), text.strip_prefix("Set ")?),
        };
        let [variable, sum, _] = read(action, "{} to ({}) mod {}")?;
        let part = |part: &str| {
            let (factor, term) = part.split_once('*').unwrap_or((part, ""));
            Some((factor.parse().ok()?, term.replace('*', "")))
        };
        let sum = sum.split(" + ").map(part).collect::<Option<_>>()?;
        Some(Self { test, variable: variable.parse().ok()?, sum })
    }

    /// What the step makes of a term.
    fn expand(&self, term: &str, modulus: u64) -> Sum {
        let kept = Sum::from([(term.replace(self.variable, ""), 1)]);
        term.matches(self.variable).fold(kept, |sum, _| {
            let mut product = Sum::new();
            for ((left, a), (b, right)) in sum.iter().cartesian_product(&self.sum) {
                let factor = product.entry(left.chars().chain(right.chars()).sorted().collect());
                let factor = factor.or_default();
                *factor = (*factor + a * u64::from(*b)) % modulus;
            }
            product
        })
    }
}
