//! Turns the loop's steps into JavaScript, inside a program that can skip through any such loop.

use itertools::Itertools;

use crate::text::{between, numbers, read, steps};

pub fn solve(prompt: &str) -> Option<String> {
    let starts = prompt.strip_prefix("A loop starts with ")?.split_once('.')?.0.split(", ");
    let starts: Vec<[&str; 2]> =
        starts.map(|start| read(start, "{} = {}")).collect::<Option<_>>()?;
    let [names, values] = [0, 1].map(|side| starts.iter().map(|start| start[side]).join(", "));
    let modulus = between(prompt, ") mod ", ".")?;
    let (mut period, mut code) = (1, String::new());
    for step in steps(prompt) {
        let (test, action) = step.split_once(", s").unwrap_or(("If i mod 1 is 0", step.get(1..)?));
        let [divisor, remainder]: [u8; 2] = numbers(test, "If i mod {} is {}")?;
        let [name, sum, _] = read(action, "et {} to ({}) mod {}.")?;
        period = (1..=divisor.into())
            .map(|times: u32| period * times)
            .find(|&multiple| multiple % u32::from(divisor) == 0)?;
        if period > 1000 {
            return None;
        }
        code += &format!("    if (i % {divisor} == {remainder}) {name} = ({sum} * one) % M;\n");
    }
    // A matrix is a list of columns. The sums are written out, as the interpreter's loops are slow.
    let size = starts.len();
    let sum = |row| (0..=size).map(|at| format!("m[{at}][{row}] * s[{at}]")).join(" + ");
    let product = (0..size).map(|row| format!("({}) % M", sum(row))).join(", ");
    Some(format!(
        "const M = {modulus}, START = [{values}, 1];
function run([{names}, one], rounds) {{
  for (let i = 0; i < rounds; i++) {{
{code}  }}
  return [{names}, one];
}}
const apply = (m, s) => [{product}, s[{size}]];
const powers = [START.map((_, at) => run(START.map((_, row) => +(row == at)), {period}))];
function after(n) {{
  let state = START;
  for (let bit = 0, left = Math.floor(n / {period}); left > 0; bit++, left = Math.floor(left / 2)) {{
    powers[bit] ??= powers[bit - 1].map(column => apply(powers[bit - 1], column));
    if (left % 2) state = apply(powers[bit], state);
  }}
  return run(state, n % {period}).slice(0, -1);
}}"
    ))
}
