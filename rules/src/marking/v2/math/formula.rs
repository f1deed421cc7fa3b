//! Works out the value of one formula.

use super::number::Number;
use super::tokens::FUNCTIONS;
use super::tokens::Token::{self, Mark, Name};

/// Brackets may nest so deep.
pub const MOST_DEPTH: u8 = 32;
/// The commands that are variables or constants. A formula with any other is not worked out.
#[rustfmt::skip]
const SYMBOLS: [&str; 11] =
    ["alpha", "beta", "gamma", "delta", "infty", "lambda", "mu", "omega", "phi", "pi", "theta"];

/// `sign` is the one that `±` stands for.
pub fn value(tokens: &[Token], sign: char) -> Option<Number> {
    let mut formula = Formula { rest: tokens, sign, depth: 0 };
    let mut number = formula.sum().filter(|number| formula.rest.is_empty() && number.is_sound())?;
    number.is_plain = is_plain(tokens);
    Some(number)
}

/// One number, a fraction of two, a mixed or recurring number, or a power of ten or its multiple.
fn is_plain(tokens: &[Token]) -> bool {
    let signs = ['{', '}', '(', ')', '-', '+', '±'].map(Mark);
    let is_sum = tokens.windows(2).any(|pair| {
        matches!(pair, [Token::Number(_) | Mark('}' | ')'), Mark('-' | '+' | '±' | '(')])
    });
    let outline = tokens.iter().filter(|token| !signs.contains(token)).map(|token| match token {
        Token::Number(digits) if digits == "10" => 't',
        Token::Number(_) => 'n',
        Mark(mark) => *mark,
        _ => '?',
    });
    let outline =
        outline.collect::<String>().replace("*t^", "e").replace("t^", "ne").replace('t', "n");
    !is_sum && ["n", "n/n", "⁄nn", "n⁄nn", "nn/n", "n‾n", "nen", "n_n"].contains(&&*outline)
}

struct Formula<'a> {
    rest: &'a [Token],
    sign: char,
    depth: u8,
}

impl Formula<'_> {
    fn takes(&mut self, mark: char) -> bool {
        let is_next = |next: &Token| *next == Mark(mark) || *next == Mark('±') && mark == self.sign;
        let takes = self.rest.first().is_some_and(is_next);
        self.rest = &self.rest[usize::from(takes)..];
        takes
    }

    fn sum(&mut self) -> Option<Number> {
        let mut sum = self.product()?;
        while let [Mark('+' | '-' | '±'), ..] = self.rest {
            sum = sum.plus(&self.product()?);
        }
        Some(sum)
    }

    fn product(&mut self) -> Option<Number> {
        let mut product = self.signed(Self::power)?;
        loop {
            product = if self.takes('*') {
                product.times(&self.signed(Self::power)?)
            } else if self.takes('/') {
                product.over(&self.signed(Self::power)?)
            } else if let [Name(_) | Mark('(' | '{' | '⁄'), ..] = self.rest {
                product.times(&self.power()?)
            } else {
                return Some(product);
            };
        }
    }

    fn signed(&mut self, unsigned: fn(&mut Self) -> Option<Number>) -> Option<Number> {
        self.takes('+');
        if self.takes('-') { Some(unsigned(self)?.negated()) } else { unsigned(self) }
    }

    fn power(&mut self) -> Option<Number> {
        let base = self.mixed_number().or_else(|| self.atom())?;
        Some(if self.takes('^') { base.to_the(&self.signed(Self::atom)?) } else { base })
    }

    /// `1\frac{4}{5}` and `1 4/5` are sums, and so is `0.1\overline{6}`.
    fn mixed_number(&mut self) -> Option<Number> {
        use Token::Number as Digits;
        let [Digits(whole), after @ ..] = self.rest else { return None };
        let (top, bottom, rest) = match after {
            [
                Mark('⁄'),
                Mark('{'),
                Digits(a),
                Mark('}'),
                Mark('{'),
                Digits(b),
                Mark('}'),
                rest @ ..,
            ]
            | [Mark('⁄'), Digits(a), Digits(b), rest @ ..]
            | [Digits(a), Mark('/'), Digits(b), rest @ ..] => (a, b.clone(), rest),
            [Mark('‾'), Mark('{'), Digits(a), Mark('}'), rest @ ..]
            | [Mark('‾'), Digits(a), rest @ ..] => {
                (a, "9".repeat(a.len()) + &"0".repeat(whole.split_once('.')?.1.len()), rest)
            }
            _ => return None,
        };
        self.rest = rest;
        Some(Number::literal(whole)?.plus(&Number::literal(top)?.over(&Number::literal(&bottom)?)))
    }

    fn atom(&mut self) -> Option<Number> {
        let first;
        (first, self.rest) = self.rest.split_first().filter(|_| self.depth < MOST_DEPTH)?;
        self.depth += 1;
        let atom = match first {
            // A subscript on a number is its base, which is dropped as a unit is.
            Token::Number(digits) => self.subscript().and(Number::literal(digits))?,
            Mark('(') => self.sum().filter(|_| self.takes(')'))?,
            Mark('{') => self.sum().filter(|_| self.takes('}'))?,
            Mark('[') => self.sum().filter(|_| self.takes(']'))?,
            Mark('⁄') => self.atom()?.over(&self.atom()?),
            Name(name) if FUNCTIONS.contains(&&**name) => self.function(name)?,
            Name(name) if name.len() == 1 || SYMBOLS.contains(&&**name) => {
                Number::named(&(name.clone() + &self.subscript()?))
            }
            _ => return None,
        };
        self.depth -= 1;
        Some(atom)
    }

    /// Empty if there is none.
    fn subscript(&mut self) -> Option<String> {
        let (text, rest) = match self.rest {
            [Mark('_'), Mark('{'), Token::Number(text) | Name(text), Mark('}'), rest @ ..]
            | [Mark('_'), Token::Number(text) | Name(text), rest @ ..] => (text.clone(), rest),
            [Mark('_'), ..] => return None,
            rest => (String::new(), rest),
        };
        self.rest = rest;
        Some(text)
    }

    fn function(&mut self, name: &str) -> Option<Number> {
        if name == "sqrt" {
            let [Mark('['), ..] = self.rest else { return Some(self.atom()?.apply(name)) };
            let power = Number::literal("1")?.over(&self.atom()?);
            return Some(self.atom()?.to_the(&power));
        }
        let base = if self.takes('_') { Some(self.atom()?) } else { None };
        let power = if self.takes('^') { Some(self.atom()?) } else { None };
        // Without brackets the argument of `\sin 2x` runs up to the next sign or function.
        let is_bracketed = matches!(self.rest, [Mark('(' | '{'), ..]);
        let mut argument = if is_bracketed { self.atom()? } else { self.power()? };
        while !is_bracketed && matches!(self.rest, [Name(it), ..] if !FUNCTIONS.contains(&&**it)) {
            argument = argument.times(&self.power()?);
        }
        let value =
            base.map_or(argument.apply(name), |it| argument.apply(name).over(&it.apply(name)));
        Some(power.map_or(value.clone(), |power| value.to_the(&power)))
    }
}
