//! Runs the few forms of Python that the drawn programs use.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{row, step_count};
use crate::text::{between, numbers, read};

/// One call's variables, and the list that all calls share.
struct Frame<'a> {
    a: &'a mut Vec<i64>,
    n: i64,
    x: i64,
    y: i64,
}

type Statement = Box<dyn Fn(&mut Frame) -> Option<()>>;

struct Function<'a> {
    opening: Statement,
    first_callee: &'a str,
    middle: Statement,
    tested: usize,
    branches: [Statement; 2],
    last_callee: &'a str,
    added: usize,
    /// Python reads the terms of a sum from the left.
    added_first: bool,
}

const FUNCTION: &str = "def {}(a, n, x):
    if n == 0:
        return x
    {}
    y = {}(a, n // 2, x)
    {}
    if a[{}] > x:
        {}
    else:
        {}
    return ({} + {}) % 100";

pub fn solve(prompt: &str) -> Option<String> {
    let (definitions, main) = between(prompt, "```python\n", "\n```")?.rsplit_once("\n\n")?;
    let functions = definitions.split("\n\n").map(function).collect::<Option<_>>()?;
    let [list, n, x] = read(main, "a = [{}]\nx = f(a, {}, {})\nprint(x, *a, sep=\", \")")?;
    let mut a = <[u8; 6]>::try_from(row(list)?).ok()?.map(i64::from).to_vec();
    let x = call(&functions, "f", &mut a, step_count(n)? as i64, super::small(x)?)?;
    Some(format!("{x}, {}", a.iter().join(", ")))
}

fn function(code: &str) -> Option<(&str, Function<'_>)> {
    let [name, opening, first_callee, middle, tested, then, otherwise, left, right] =
        read(code, FUNCTION)?;
    let added_first = left.starts_with("a[");
    let (item, last) = if added_first { (left, right) } else { (right, left) };
    let function = Function {
        opening: statement(opening)?,
        first_callee,
        middle: statement(middle)?,
        tested: tested.parse().ok()?,
        branches: [statement(then)?, statement(otherwise)?],
        last_callee: last.strip_suffix("(a, (n - 1) // 2, x)")?,
        added: between(item, "a[", "]")?.parse().ok()?,
        added_first,
    };
    Some((name, function))
}

fn call(
    all: &BTreeMap<&str, Function>,
    name: &str,
    a: &mut Vec<i64>,
    n: i64,
    x: i64,
) -> Option<i64> {
    if n == 0 {
        return Some(x);
    }
    let (function, mut frame) = (all.get(name)?, Frame { a, n, x, y: 0 });
    (function.opening)(&mut frame)?;
    frame.y = call(all, function.first_callee, frame.a, n / 2, frame.x)?;
    (function.middle)(&mut frame)?;
    function.branches[usize::from(*frame.a.get(function.tested)? <= frame.x)](&mut frame)?;
    let before = *frame.a.get(function.added)?;
    let returned = call(all, function.last_callee, frame.a, (n - 1) / 2, frame.x)?;
    Some((returned + if function.added_first { before } else { frame.a[function.added] }) % 100)
}

/// Sets `x` to the value, modulo 100.
fn setting_x(value: impl Fn(&Frame) -> Option<i64> + 'static) -> Statement {
    Box::new(move |f| value(f).map(|value| f.x = value.rem_euclid(100)))
}

/// Every statement leaves the list with six items.
fn statement(code: &str) -> Option<Statement> {
    fn holes<const N: usize>(code: &str, pattern: &str) -> Option<[usize; N]> {
        numbers::<u8, N>(code, pattern).map(|holes| holes.map(usize::from))
    }
    Some(if let Some([i, j]) = holes(code, "x = (x + sum(a[{}:{}])) % 100") {
        setting_x(move |f| Some(f.x + f.a.get(i..j)?.iter().sum::<i64>()))
    } else if let Some([k, back]) = holes(code, "x = ({} * x - a[-{}]) % 100") {
        setting_x(move |f| Some(k as i64 * f.x - f.a.iter().nth_back(back.checked_sub(1)?)?))
    } else if let Some([i]) = holes(code, "x = (x + max(a[{}::2]) + n) % 100") {
        setting_x(move |f| Some(f.x + f.a.iter().skip(i).step_by(2).max()? + f.n))
    } else if let Some([i, k]) = holes(code, "x = (x + a[a[{}] % 6] + {}) % 100") {
        setting_x(move |f| Some(f.x + f.a[*f.a.get(i)? as usize % 6] + k as i64))
    } else if let Some([i, j]) = holes(code, "for v in a[{}:{}]: x = (3 * x + v) % 100") {
        setting_x(move |f| Some(f.a.get(i..j)?.iter().fold(f.x, |x, v| (3 * x + v) % 100)))
    } else if let Some([k]) = holes(code, "a[x % 6] = (a[x % 6] + y + {}) % 100") {
        Box::new(move |f| f.a.get_mut(f.x as usize % 6).map(|v| *v = (*v + f.y + k as i64) % 100))
    } else if let Some([i, j, k]) = holes(code, "x, a[{}] = a[{}], (a[{}] + y) % 100") {
        Box::new(move |f| {
            (f.x, *f.a.get_mut(i)?) = (*f.a.get(j)?, (f.a.get(k)? + f.y) % 100);
            Some(())
        })
    } else if code == "a.append((a.pop(x % 6) + y) % 100)" {
        Box::new(|f| {
            let popped = f.a.remove(f.x as usize % 6);
            f.a.push((popped + f.y) % 100);
            Some(())
        })
    } else if let Some([i]) = holes(code, "a.insert({}, (a.pop() - y) % 100)") {
        Box::new(move |f| f.a.pop().map(|v| f.a.insert(i.min(5), (v - f.y).rem_euclid(100))))
    } else if let Some([i, j, from, to]) = holes(code, "a[{}:{}] = a[{}:{}][::-1]") {
        Box::new(move |f| f.a.get_mut(i..j).filter(|_| (i, j) == (from, to)).map(<[_]>::reverse))
    } else {
        let [source, rest] = read(code, "b = {}; {}")?;
        let [i, j, k, added] = holes(rest, "b[{}] = (b[{}] + {}) % 100; x = (x + a[{}]) % 100")?;
        let copied = [("a", false), ("a[:]", true)].into_iter().find(|(b, _)| *b == source)?.1;
        Box::new(move |f| {
            let mut copy = f.a.clone();
            let b = if copied { &mut copy } else { &mut *f.a };
            *b.get_mut(i)? = (b.get(j)? + k as i64) % 100;
            f.x = (f.x + f.a.get(added)?) % 100;
            Some(())
        })
    })
}
