//! What a value is made of: one formula, or a list, tuple, interval, matrix or equation of them.

use super::formula::{self, MOST_DEPTH};
use super::number::Number;
use super::tokens::Token::{self, Mark, Name};
use super::tokens::{FUNCTIONS, written};
use crate::marking::v2::words::asserts;

/// With more items a list is compared as it is written, since each is compared with each.
const MOST_ITEMS: usize = 64;

pub enum Shape {
    Scalar(Number),
    /// `x = ...` or `x \in ...`.
    Named(String, Box<Shape>),
    /// The left side less the right, and the right side if the left may only be its name, as in
    /// `a + b = 5`.
    Equation(Number, Option<Number>),
    /// A tuple, a vector or an interval, with its brackets.
    Ordered([char; 2], Vec<Shape>),
    /// Items with only commas between them, which may be meant as a tuple or as a set.
    Listed(Vec<Shape>),
    /// A set, or solutions that are joined by "or" or by `±`.
    Set(Vec<Shape>),
    Union(Vec<Shape>),
}
use Shape::{Equation, Listed, Named, Ordered, Scalar, Set, Union};

impl Shape {
    pub fn read(tokens: &[Token]) -> Option<Self> {
        let tokens = if let [Mark('⦃'), inner @ .., Mark('⦄')] = tokens
            && is_balanced(inner)
        {
            inner
        } else {
            tokens
        };
        let pieces = split(tokens, ",;∨");
        let mut items = Vec::new();
        // "1, 2, and 3" has an empty piece.
        for piece in pieces.iter().filter(|piece| !piece.is_empty()) {
            let signs = if piece.contains(&Mark('±')) { "+-" } else { "+" };
            for sign in signs.chars() {
                items.push(item(piece, sign, 0).filter(|_| items.len() < MOST_ITEMS)?);
            }
        }
        let is_set = tokens.iter().any(|token| matches!(token, Mark('∨' | '±')));
        // As in "1/2 or 0.5".
        let is_one = is_set && items.iter().all(|item| item.equals(&items[0], None));
        match items.len() {
            0 => None,
            count if count == 1 || is_one => Some(items.swap_remove(0)),
            _ => Some(if is_set { Set(items) } else { Listed(items) }),
        }
    }

    pub fn scalar(&self) -> Option<&Number> {
        match self {
            Scalar(number) => Some(number),
            Named(_, shape) => shape.scalar(),
            _ => None,
        }
    }

    /// For a plain number, and for a tuple or an interval of such.
    pub fn plain_spelling(&self) -> Option<String> {
        let Ordered([open, close], items) = self else { return self.scalar()?.plain_spelling() };
        let items: Option<Vec<_>> = items.iter().map(Self::plain_spelling).collect();
        Some(format!("{open}{}{close}", items?.join(",")))
    }

    pub fn equals(&self, key: &Self, tolerance: Option<f64>) -> bool {
        let equal = |given: &Self, right: &Self| given.equals(right, tolerance);
        match (self, key) {
            (Named(name, given), Named(its_name, right)) => name == its_name && equal(given, right),
            (Named(_, given), _) => equal(given, key),
            (_, Named(_, right)) => equal(self, right),
            (Scalar(given), Scalar(right)) => given.equals(right, tolerance),
            (Equation(_, Some(given)), Scalar(right)) => given.equals(right, tolerance),
            (Equation(given, _), Equation(right, _)) => {
                given.equals(right, None) || given.negated().equals(right, None)
            }
            (Ordered(ours, _), Ordered(theirs, _)) if ours != theirs => false,
            (Ordered(_, given), Ordered(_, right))
            | (Listed(given), Ordered(['(', ')'], right))
            | (Ordered(['(', ')'], given), Listed(right)) => {
                given.len() == right.len() && given.iter().zip(right).all(|(a, b)| equal(a, b))
            }
            (Listed(given) | Set(given), Listed(right) | Set(right))
            | (Union(given) | Set(given), Union(right)) => {
                given.len() == right.len()
                    && given.iter().all(|a| right.iter().any(|b| equal(a, b)))
                    && right.iter().all(|b| given.iter().any(|a| equal(a, b)))
            }
            _ => false,
        }
    }
}

fn item(tokens: &[Token], sign: char, depth: u8) -> Option<Shape> {
    let depth = depth.checked_add(1).filter(|depth| *depth < MOST_DEPTH)?;
    let each = |pieces: &[&[Token]]| -> Option<Vec<_>> {
        pieces.iter().map(|piece| item(piece, sign, depth)).collect()
    };
    // In `x = 1/3 ≈ 0.33` the exact value is the answer, and in `x ≈ 0.33` the rounded one.
    if let [exact, _, ..] = split(tokens, "≈")[..]
        && name(exact).is_none()
    {
        return item(exact, sign, depth);
    }
    if let [first, .., last] = split(tokens, "=∈≈")[..] {
        let words = first.iter().filter(|token| matches!(token, Token::Word(_))).cloned();
        let right =
            item(last, sign, depth).filter(|_| asserts(&written(&Vec::from_iter(words))))?;
        return Some(match (name(first), formula::value(first, sign), right) {
            (Some(name), _, right) => Named(name, Box::new(right)),
            (_, Some(left), Scalar(right)) if !left.is_constant => {
                let has_numbers = first.iter().any(|token| matches!(token, Token::Number(_)));
                Equation(left.plus(&right.negated()), (!has_numbers).then_some(right))
            }
            (.., right) => right,
        });
    }
    if let pieces @ [_, _, ..] = &split(tokens, "∪")[..] {
        return each(pieces).filter(|items| items.len() <= MOST_ITEMS).map(Union);
    }
    if let Some(interval) = inequality(tokens, sign) {
        return Some(interval);
    }
    match tokens {
        [Mark('⟦'), inner @ .., Mark('⟧')] if is_balanced(inner) => {
            let vector = |mut items: Vec<_>| match items.len() {
                1 => items.swap_remove(0),
                _ => Ordered(['(', ')'], items),
            };
            let rows = split(inner, ";").into_iter().filter(|row| !row.is_empty());
            rows.map(|row| each(&split(row, "&")).map(vector)).collect::<Option<_>>().map(vector)
        }
        [Mark('⦃'), inner @ .., Mark('⦄')] if is_balanced(inner) => {
            each(&split(inner, ",")).filter(|items| items.len() <= MOST_ITEMS).map(Set)
        }
        [Mark(open @ ('(' | '[')), inner @ .., Mark(close @ (')' | ']'))]
            if is_balanced(inner) && split(inner, ",;").len() > 1 =>
        {
            each(&split(inner, ",;")).map(|items| Ordered([*open, *close], items))
        }
        _ => formula::value(tokens, sign).map(Scalar),
    }
}

/// The interval of `1 < x ≤ 2` or of `x > 3`.
fn inequality(tokens: &[Token], sign: char) -> Option<Shape> {
    let mut sides = split(tokens, "<≤>≥");
    let signs = tokens.iter().filter(|token| matches!(token, Mark('<' | '≤' | '>' | '≥')));
    let mut closed: Vec<_> = signs.map(|sign| matches!(sign, Mark('≤' | '≥'))).collect();
    let has = |marks: [char; 2]| marks.iter().any(|mark| tokens.contains(&Mark(*mark)));
    if has(['>', '≥']) {
        sides.reverse();
        closed.reverse();
    }
    let infinity = [Mark('-'), Name("infty".into())];
    let (low, variable, high, closed) = match (&sides[..], &closed[..]) {
        _ if has(['>', '≥']) && has(['<', '≤']) => return None,
        (&[low, it, high], &[first, second]) => (low, it, high, [first, second]),
        (&[it, high], &[only]) if name(it).is_some() => (&infinity[..], it, high, [false, only]),
        (&[low, it], &[only]) => (low, it, &infinity[1..], [only, false]),
        _ => return None,
    };
    let brackets = [if closed[0] { '[' } else { '(' }, if closed[1] { ']' } else { ')' }];
    let ends = vec![Scalar(formula::value(low, sign)?), Scalar(formula::value(high, sign)?)];
    Some(Named(name(variable)?, Box::new(Ordered(brackets, ends))))
}

/// What may stand on the left of its value: `x`, `a_1`, `AB`, `f(x)`, `(p, q)` or a word.
fn name(tokens: &[Token]) -> Option<String> {
    let is_part = |token: &Token| match token {
        Name(name) => !FUNCTIONS.contains(&&**name) && name != "pi",
        Mark(mark) => "_(){},'".contains(*mark),
        _ => true,
    };
    let is_product = matches!(tokens, [Token::Number(_), ..] | [Mark('('), Token::Number(_), ..]);
    let is_name = !tokens.is_empty() && !is_product && tokens.iter().all(is_part);
    let is_prose = tokens.iter().filter(|token| matches!(token, Token::Word(_))).count() > 1;
    (is_name && !is_prose).then(|| written(tokens))
}

/// Cuts at each of the marks that stands outside all brackets.
fn split<'a>(tokens: &'a [Token], marks: &str) -> Vec<&'a [Token]> {
    let mut depth = 0;
    let divides = |token: &Token| {
        depth += nesting(token);
        depth == 0 && matches!(token, Mark(mark) if marks.contains(*mark))
    };
    tokens.split(divides).collect()
}

fn is_balanced(tokens: &[Token]) -> bool {
    let step = |depth: usize, token| depth.checked_add_signed(nesting(token));
    tokens.iter().try_fold(0, step) == Some(0)
}

/// Any bracket closes any other, as in `[1, 2)`.
fn nesting(token: &Token) -> isize {
    match token {
        Mark('(' | '[' | '{' | '⦃' | '⟦') => 1,
        Mark(')' | ']' | '}' | '⦄' | '⟧') => -1,
        _ => 0,
    }
}
