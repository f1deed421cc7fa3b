//! `algebra`, version 1: evaluate nested definitions in an algebra whose operators, precedence and
//! grouping are drawn. Two arguments have 10^8 values, so remembering calls saves nothing.

use std::fmt::Write;

use crate::draw::v1::Rng;
use crate::draw::v2::{Drawn, steps_at};
use crate::types::v2::Key;

pub const WORK: &str = "operations";

/// At level 6.
const OPERATIONS: usize = 448;

const SIGNS: [char; 3] = ['#', '@', '&'];

type Word = [u8; 4];

/// One-to-one in each operand, so a mistake survives. Its table keeps it from being linear.
struct Operator {
    sign: char,
    /// For each digit of the result, a place in the left word and one in the right.
    places: [(usize, usize); 4],
    table: Vec<u8>,
    from_right: bool,
}

enum Term {
    /// `x` is 0 and `y` is 1.
    Variable(usize),
    Constant(Word),
    /// Of the function defined before this one.
    Call(Box<[Term; 2]>),
    Apply(usize, Box<[Term; 2]>),
}

fn word(rng: &mut Rng) -> Word {
    std::array::from_fn(|_| rng.int(10) as u8)
}

fn spelled(word: Word) -> String {
    word.iter().map(|&digit| char::from(b'0' + digit)).collect()
}

/// The terms with drawn operators between them, grouped as they read without brackets.
fn chain(rng: &mut Rng, operators: &[Operator], mut terms: Vec<Term>) -> Term {
    rng.shuffle(&mut terms);
    let mut between: Vec<usize> = (1..terms.len()).map(|_| rng.int(operators.len())).collect();
    while let Some(&tightest) = between.iter().min() {
        let mut places = (0..between.len()).filter(|&at| between[at] == tightest);
        let at = if operators[tightest].from_right { places.next_back() } else { places.next() };
        let at = at.expect("the least is among them");
        let operands = [terms.remove(at), terms.remove(at)];
        terms.insert(at, Term::Apply(between.remove(at), Box::new(operands)));
    }
    terms.remove(0)
}

/// Functions, innermost first, of which the last takes exactly this many operations.
fn define(rng: &mut Rng, operators: &[Operator], operations: usize) -> Vec<Term> {
    let (mut functions, mut terms, length) = if operations < 8 {
        (Vec::new(), vec![Term::Variable(0), Term::Variable(1)], operations + 1)
    } else {
        let first = rng.int(2);
        let calls = [Term::Variable(first), Term::Constant(word(rng))].map(|operand| {
            let mixed = chain(rng, operators, vec![Term::Variable(1 - first), operand]);
            let mut arguments = [mixed, Term::Variable(first)];
            rng.shuffle(&mut arguments);
            Term::Call(Box::new(arguments))
        });
        (define(rng, operators, operations / 2 - 2), calls.into(), 3 + operations % 2)
    };
    terms.resize_with(length, || Term::Variable(rng.int(2)));
    functions.push(chain(rng, operators, terms));
    functions
}

/// `inner` is the number of functions defined before the one that the term is in.
fn written(term: &Term, operators: &[Operator], inner: usize) -> String {
    let both = |terms: &[Term; 2]| terms.each_ref().map(|term| written(term, operators, inner));
    match term {
        Term::Variable(which) => ["x", "y"][*which].to_owned(),
        Term::Constant(word) => spelled(*word),
        Term::Call(arguments) => format!("f{inner}({})", both(arguments).join(", ")),
        Term::Apply(which, terms) => both(terms).join(&format!(" {} ", operators[*which].sign)),
    }
}

fn value(term: &Term, operators: &[Operator], inner: &[Term], variables: [Word; 2]) -> Word {
    let of = |term| value(term, operators, inner, variables);
    match term {
        Term::Variable(which) => variables[*which],
        Term::Constant(word) => *word,
        Term::Call(arguments) => {
            let (body, inner) = inner.split_last().expect("the first function makes no call");
            value(body, operators, inner, [of(&arguments[0]), of(&arguments[1])])
        }
        Term::Apply(which, terms) => {
            let (left, right, operator) = (of(&terms[0]), of(&terms[1]), &operators[*which]);
            operator.places.map(|(l, r)| operator.table[usize::from((left[l] + right[r]) % 10)])
        }
    }
}

pub fn generate(rng: &mut Rng, level: u8) -> Drawn {
    let mut signs = SIGNS;
    rng.shuffle(&mut signs);
    let operators = signs.map(|sign| {
        // Different places are paired, so that no digit can be worked out by itself.
        let (left, shift) = (rng.sample(&[0, 1, 2, 3], 4), rng.pick(&[1, 3]));
        Operator {
            sign,
            places: std::array::from_fn(|at| (left[at], (left[at] + shift) % 4)),
            table: rng.sample(&[0, 1, 2, 3, 4, 5, 6, 7, 8, 9], 10),
            from_right: rng.int(2) == 0,
        }
    });
    let mut text = "An algebra has three operators on words of four digits. Call the digits of the left word a, b, c, d and those of the right word p, q, r, s. Each operator forms four sums, keeps the last digit of each, and replaces that digit by its table, which lists the replacements for 0 to 9 in order. The four replacements are the result.\n".to_owned();
    for Operator { sign, places, table, from_right } in &operators {
        let sum = |(l, r): (usize, usize)| [["a", "b", "c", "d"][l], ["p", "q", "r", "s"][r]];
        let sums = places.map(|places| sum(places).join("+")).join(", ");
        let table = table.iter().map(u8::to_string).collect::<Vec<_>>().join(" ");
        let side = if *from_right { "right" } else { "left" };
        let _ = write!(
            text,
            "\nOperator {sign} has the sums {sums} and the table {table}, and groups from the {side}."
        );
    }
    let [tightest, middle, loosest] = signs;
    let _ = write!(
        text,
        "\n\nThe operator {tightest} binds most tightly, then {middle}, then {loosest}. If * groups from the left, u * v * w means (u * v) * w; if from the right, u * (v * w).\n"
    );
    let functions = define(rng, &operators, steps_at(level, OPERATIONS));
    for (inner, body) in functions.iter().enumerate() {
        let _ = write!(text, "\nf{}(x, y) = {}", inner + 1, written(body, &operators, inner));
    }
    let arguments = [word(rng), word(rng)];
    let [x, y] = arguments.map(spelled);
    let _ = write!(text, "\n\nWhat is f{}({x}, {y})? Give all four digits.", functions.len());
    let (body, inner) = functions.split_last().expect("there is a function");
    Drawn::new(text, Key::String(spelled(value(body, &operators, inner, arguments))))
}
