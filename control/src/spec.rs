//! Translates a specification into JavaScript, a line for each step.

use crate::text::{between, steps};

/// Each sentence, with `#` for a number, and the new list in terms of `xs` and the numbers `$1`...
const STEPS: [(&str, &str); 26] = [
    ("Remove every number from # to #, both included.", "xs.filter((x) => x < $1 || x > $2)"),
    (
        "Add # to every number greater than #, and subtract # from all the other numbers.",
        "xs.map((x) => (x > $2 ? x + $1 : x - $3))",
    ),
    (
        "Where a number occurs more than once anywhere in the list, keep only its first occurrence.",
        "xs.filter((x, i) => xs.indexOf(x) === i)",
    ),
    (
        "Where a number occurs more than once anywhere in the list, keep only its last occurrence.",
        "xs.filter((x, i) => xs.lastIndexOf(x) === i)",
    ),
    (
        "Sort the numbers by value, smallest first, keeping any repeats.",
        "xs.toSorted((a, b) => a - b)",
    ),
    (
        "Sort the numbers by value, largest first, keeping any repeats.",
        "xs.toSorted((a, b) => b - a)",
    ),
    (
        "Add # to each number once for every earlier entry in the list that is strictly smaller than it.",
        "xs.map((x, i) => x + $1 * xs.slice(0, i).filter((y) => y < x).length)",
    ),
    ("Multiply each number by # and then subtract #.", "xs.map((x) => x * $1 - $2)"),
    (
        "Remove every number that has remainder # on division by #.",
        "xs.filter((x) => mod(x, $2) !== $1)",
    ),
    (
        "Divide each number by # and round towards minus infinity to an integer.",
        "xs.map((x) => Math.floor(x / $1))",
    ),
    (
        "Divide each number by # and round towards zero to an integer.",
        "xs.map((x) => Math.trunc(x / $1))",
    ),
    ("Add to each number its remainder on division by #.", "xs.map((x) => x + mod(x, $1))"),
    (
        "Add to each number # times its position, where the first number has position #.",
        "xs.map((x, i) => x + $1 * (i + $2))",
    ),
    (
        "Add # to each number whose position is a multiple of #, where the first number has position #.",
        "xs.map((x, i) => ((i + $3) % $2 === 0 ? x + $1 : x))",
    ),
    (
        "Replace each number with the sum of itself and all the numbers before it.",
        "xs.map((x, i) => x + sum(xs.slice(0, i)))",
    ),
    ("Reverse the list.", "xs.toReversed()"),
    ("Remove the first # numbers, or all of them if there are fewer.", "xs.slice($1)"),
    ("Remove the last # numbers, or all of them if there are fewer.", "xs.slice(0, -$1)"),
    (
        "Rotate the list by # places; rotating by one place moves the first number to the end.",
        "xs.map((_, i) => xs.at((i + $1) % xs.length))",
    ),
    (
        "Rotate the list by # places; rotating by one place moves the last number to the front.",
        "xs.map((_, i) => xs.at((i - $1) % xs.length))",
    ),
    (
        "Subtract from each number the one immediately before it. The first number stays as it is.",
        "xs.map((x, i) => x - (xs[i - 1] ?? 0))",
    ),
    (
        "Cut the list into groups of #, starting from the front, and reverse each group where it stands, even a shorter last group.",
        "cut(xs, (i) => i % $1 === 0).flatMap((group) => group.reverse())",
    ),
    (
        "Add to each number the smallest of the # numbers immediately after it, or of as many as there are. The last number stays as it is.",
        "xs.map((x, i) => (i + 1 === xs.length ? x : x + Math.min(...xs.slice(i + 1, i + 1 + $1))))",
    ),
    (
        "Add to each number the largest of the # numbers immediately after it, or of as many as there are. The last number stays as it is.",
        "xs.map((x, i) => (i + 1 === xs.length ? x : x + Math.max(...xs.slice(i + 1, i + 1 + $1))))",
    ),
    (
        "Cut the list wherever an even number and an odd number are neighbours, and replace each piece with the sum of its numbers.",
        "cut(xs, (i) => mod(xs[i], 2) !== mod(xs[i - 1], 2)).map(sum)",
    ),
    (
        "Replace each even number x with # * x + #, and each odd number x with # * x - #.",
        "xs.map((x) => (mod(x, 2) === 1 ? $3 * x - $4 : $1 * x + $2))",
    ),
];

const HELPERS: [(&str, &str); 3] = [
    ("mod(", "const mod = (x, m) => ((x % m) + m) % m;\n"),
    ("sum", "const sum = (xs) => xs.reduce((total, x) => total + x, 0);\n"),
    (
        "cut(",
        "function cut(xs, startsAt) {
  const pieces = [];
  xs.forEach((x, i) => (i === 0 || startsAt(i) ? pieces.push([x]) : pieces.at(-1).push(x)));
  return pieces;
}\n",
    ),
];

pub fn solve(prompt: &str) -> Option<String> {
    let name = between(prompt.strip_prefix("Write a JavaScript function ")?, "`", "`")?;
    prompt.contains("A remainder is never negative").then_some(())?;
    let lines = steps(prompt).map(|step| Some(format!("  xs = {};\n", translate(step)?)));
    let body: String = lines.collect::<Option<_>>()?;
    let helpers: String =
        HELPERS.iter().filter(|(call, _)| body.contains(call)).map(|helper| helper.1).collect();
    Some(format!("{helpers}function {name}(xs) {{\n{body}  return xs;\n}}"))
}

fn translate(step: &str) -> Option<String> {
    let (mut shape, mut numbers) = (String::new(), Vec::new());
    for word in step.split_inclusive([' ', ',', '.']) {
        let bare = word.trim_end_matches([' ', ',', '.']);
        if bare.parse::<i32>().is_ok() {
            numbers.push(bare);
            shape.extend(["#", &word[bare.len()..]]);
        } else {
            shape.push_str(word);
        }
    }
    let (_, code) = STEPS.iter().find(|(known, _)| *known == shape)?;
    let mut pieces = code.split('$');
    let mut line = pieces.next()?.to_owned();
    for piece in pieces {
        let (index, rest) = piece.split_at(1);
        line.extend([numbers.get(index.parse::<usize>().ok()? - 1)?, rest]);
    }
    Some(line)
}
