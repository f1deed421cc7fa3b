//! `trace`, version 1: say what a drawn Python program prints. Its three functions call one another
//! and change one list, so no call can be worked out apart from those before it.

use std::fmt::Write;

use crate::draw::v1::Rng;
use crate::draw::v2::{Drawn, steps_at};
use crate::types::v2::Key;

pub const WORK: &str = "function calls";

/// At level 6, leaving out the calls that return at once.
const CALLS: usize = 192;

const FUNCTIONS: [char; 3] = ['f', 'g', 'h'];

type List = [i64; 6];

/// Given `a`, `n`, `x` and `y`, it gives the new `x`, which its caller takes modulo 100.
type Effect = Box<dyn Fn(&mut List, i64, i64, i64) -> i64>;

/// A statement's code and its effect.
struct Statement(String, Effect);

fn statement(code: String, run: impl Fn(&mut List, i64, i64, i64) -> i64 + 'static) -> Statement {
    Statement(code, Box::new(run))
}

/// A statement that changes `x` by the list.
fn reading(rng: &mut Rng) -> Statement {
    let (i, k) = (rng.int(4), rng.pick(&[3, 7, 9]));
    let j = i + 2;
    match rng.int(5) {
        0 => statement(format!("x = (x + sum(a[{i}:{j}])) % 100"), move |a, _, x, _| {
            x + a[i] + a[i + 1]
        }),
        1 => {
            statement(format!("x = ({k} * x - a[-{j}]) % 100"), move |a, _, x, _| k * x - a[6 - j])
        }
        2 => statement(format!("x = (x + max(a[{i}::2]) + n) % 100"), move |a, n, x, _| {
            x + a[i..].iter().step_by(2).fold(0, |most, &v| v.max(most)) + n
        }),
        3 => statement(format!("x = (x + a[a[{i}] % 6] + {k}) % 100"), move |a, _, x, _| {
            x + a[a[i] as usize % 6] + k
        }),
        _ => statement(format!("for v in a[{i}:{j}]: x = (3 * x + v) % 100"), move |a, _, x, _| {
            9 * x + 3 * a[i] + a[i + 1]
        }),
    }
}

/// A statement that puts `y` into the list.
fn writing(rng: &mut Rng) -> Statement {
    let (i, k) = (rng.int(5), rng.between(1, 49));
    match rng.int(4) {
        0 => statement(format!("a[x % 6] = (a[x % 6] + y + {k}) % 100"), move |a, _, x, y| {
            a[x as usize % 6] = (a[x as usize % 6] + y + k) % 100;
            x
        }),
        1 => statement(format!("x, a[{i}] = a[{i}], (a[{i}] + y) % 100"), move |a, _, _, y| {
            let old = a[i];
            a[i] = (old + y) % 100;
            old
        }),
        2 => statement("a.append((a.pop(x % 6) + y) % 100)".to_owned(), |a, _, x, y| {
            a[x as usize % 6..].rotate_left(1);
            a[5] = (a[5] + y) % 100;
            x
        }),
        _ => statement(format!("a.insert({i}, (a.pop() - y) % 100)"), move |a, _, x, y| {
            a[i..].rotate_right(1);
            a[i] = (a[i] - y).rem_euclid(100);
            x
        }),
    }
}

/// A statement that changes the list through a slice or another name, or only seems to.
fn aliasing(rng: &mut Rng) -> Statement {
    let (i, k) = (rng.int(4), rng.between(1, 49));
    let change = format!("b[{i}] = (b[{i}] + {k}) % 100; x = (x + a[{i}]) % 100");
    match rng.int(3) {
        0 => statement(format!("a[{i}:{0}] = a[{i}:{0}][::-1]", i + 3), move |a, _, x, _| {
            a.swap(i, i + 2);
            x
        }),
        1 => statement(format!("b = a[:]; {change}"), move |a, _, x, _| x + a[i]),
        _ => statement(format!("b = a; {change}"), move |a, _, x, _| {
            a[i] = (a[i] + k) % 100;
            x + a[i]
        }),
    }
}

struct Function {
    /// Before the first call, after it, and in the two branches.
    statements: [Statement; 4],
    callees: Vec<usize>,
    tested: usize,
    added: usize,
    /// Whether the added item is read before the last call, which may change it.
    added_first: bool,
}

fn call(functions: &[Function], which: usize, a: &mut List, n: i64, x: i64) -> i64 {
    if n == 0 {
        return x;
    }
    let Function { statements, callees, tested, added, added_first } = &functions[which];
    let run = |at: usize, a: &mut List, x, y| statements[at].1(a, n, x, y).rem_euclid(100);
    let x = run(0, a, x, 0);
    let y = call(functions, callees[0], a, n / 2, x);
    let x = run(1, a, x, y);
    let x = run(if a[*tested] > x { 2 } else { 3 }, a, x, y);
    let before = a[*added];
    let last = call(functions, callees[1], a, (n - 1) / 2, x);
    (last + if *added_first { before } else { a[*added] }) % 100
}

pub fn generate(rng: &mut Rng, level: u8) -> Drawn {
    let functions = [0, 1, 2].map(|which| Function {
        statements: [reading(rng), writing(rng), aliasing(rng), reading(rng)],
        callees: rng.sample(&[(which + 1) % 3, (which + 2) % 3], 2),
        tested: rng.int(6),
        added: rng.int(6),
        added_first: rng.int(2) == 0,
    });
    let mut text = "What does this Python 3 program print?\n\n```python\n".to_owned();
    for (name, function) in FUNCTIONS.iter().zip(&functions) {
        let [first, second, then, otherwise] = function.statements.each_ref().map(|s| &s.0);
        let item = format!("a[{}]", function.added);
        let last = format!("{}(a, (n - 1) // 2, x)", FUNCTIONS[function.callees[1]]);
        let sum = if function.added_first { [item, last] } else { [last, item] }.join(" + ");
        let _ = write!(
            text,
            "def {name}(a, n, x):
    if n == 0:
        return x
    {first}
    y = {}(a, n // 2, x)
    {second}
    if a[{}] > x:
        {then}
    else:
        {otherwise}
    return ({sum}) % 100\n\n",
            FUNCTIONS[function.callees[0]], function.tested
        );
    }
    let mut a: List = std::array::from_fn(|_| rng.between(0, 99));
    let (n, x) = (steps_at(level, CALLS) as i64, rng.between(0, 99));
    let items = a.map(|item| item.to_string()).join(", ");
    let _ = write!(text, "a = [{items}]\nx = f(a, {n}, {x})\nprint(x, *a, sep=\", \")\n```");
    let x = call(&functions, 0, &mut a, n, x);
    Drawn::new(text, Key::List([x].iter().chain(&a).map(i64::to_string).collect()))
}
