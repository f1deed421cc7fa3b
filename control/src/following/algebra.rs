//! Reads the operators and definitions of an algebra, and evaluates a call.

use itertools::Itertools;

use super::{MOST_STEPS, row};
use crate::text::{between, read};

type Word = [usize; 4];

struct Operator<'a> {
    sign: &'a str,
    sums: [(usize, usize); 4],
    table: [u8; 10],
    from_left: bool,
}

/// One step of a stack machine.
#[derive(Clone, Copy)]
enum Step {
    X,
    Y,
    Push(Word),
    Apply(usize),
    Call(usize),
}

/// No family's expression is longer, and this bounds the depth of recursion.
const LONGEST: usize = 200;

pub fn solve(prompt: &str) -> Option<String> {
    let order = between(prompt, "The operator ", ".")?;
    let [tightest, middle, loosest] = read(order, "{} binds most tightly, then {}, then {}")?;
    let operators = [loosest, middle, tightest].map(|sign| operator(prompt, sign));
    let operators: Vec<_> = operators.into_iter().collect::<Option<_>>()?;
    let bodies = prompt.lines().filter_map(|line| read(line, "f{}(x, y) = {}"));
    let functions: Vec<_> = bodies
        .map(|[_, body]| body)
        .chain([between(prompt, "What is ", "?")?])
        .take(LONGEST)
        .map(|body| compile(Some(body).filter(|body| body.len() < LONGEST)?, &operators))
        .collect::<Option<_>>()?;
    let mut calls_left = MOST_STEPS;
    Some(run(&functions, &operators, [[0; 4]; 2], &mut calls_left)?.iter().join(""))
}

fn operator<'a>(prompt: &str, sign: &'a str) -> Option<Operator<'a>> {
    let line = between(prompt, &format!("Operator {sign} has the sums "), ".")?;
    let [sums, table, side] = read(line, "{} and the table {}, and groups from the {}")?;
    let place = |name, names: [&str; 4]| names.iter().position(|&known| known == name);
    let sums = sums.split(", ").filter_map(|sum| {
        let (left, right) = sum.split_once('+')?;
        place(left, ["a", "b", "c", "d"]).zip(place(right, ["p", "q", "r", "s"]))
    });
    let table = row(table)?.try_into().ok()?;
    Some(Operator { sign, sums: sums.collect_array()?, table, from_left: side == "left" })
}

/// Where the sign stands outside all brackets.
fn outside(text: &str, sign: &str) -> Vec<usize> {
    let level = |&at: &usize| text[..at].matches('(').count() == text[..at].matches(')').count();
    text.match_indices(sign).map(|(at, _)| at).filter(level).collect()
}

/// Splits at the operator that is applied last.
fn compile(text: &str, operators: &[Operator]) -> Option<Vec<Step>> {
    let both = |text: &str, at: usize, step| {
        let (left, right) = (&text[..at], text.get(at + 1..)?);
        Some([compile(left, operators)?, compile(right, operators)?, vec![step]].concat())
    };
    let text = text.trim();
    for (which, operator) in operators.iter().enumerate() {
        let places = outside(text, operator.sign);
        if let Some(&at) = if operator.from_left { places.last() } else { places.first() } {
            return both(text, at, Step::Apply(which));
        }
    }
    if let Some([number, arguments]) = read(text, "f{}({})") {
        return both(
            arguments,
            *outside(arguments, ",").first()?,
            Step::Call(number.parse().ok()?),
        );
    }
    let digits = text.chars().map(|digit| digit.to_digit(10).map(|digit| digit as usize));
    Some(vec![match text {
        "x" => Step::X,
        "y" => Step::Y,
        _ => Step::Push(digits.collect::<Option<Vec<_>>>()?.try_into().ok()?),
    }])
}

/// Runs the last of the functions, which may call those before it.
fn run(
    functions: &[Vec<Step>],
    operators: &[Operator],
    [x, y]: [Word; 2],
    calls_left: &mut usize,
) -> Option<Word> {
    *calls_left = calls_left.checked_sub(1)?;
    let (body, earlier) = functions.split_last()?;
    let mut stack = Vec::new();
    for &step in body {
        let word = match step {
            Step::X => x,
            Step::Y => y,
            Step::Push(word) => word,
            Step::Apply(which) => {
                let (right, left, operator) = (stack.pop()?, stack.pop()?, &operators[which]);
                let sum = |left: Word, right: Word, (l, r): (usize, usize)| left[l] + right[r];
                operator.sums.map(|places| operator.table[sum(left, right, places) % 10].into())
            }
            Step::Call(number) => {
                let (y, x) = (stack.pop()?, stack.pop()?);
                run(earlier.get(..number)?, operators, [x, y], calls_left)?
            }
        };
        stack.push(word);
    }
    stack.pop()
}
