//! Numbers, formulas, tuples and intervals, in LaTeX or in plain text.

mod formula;
mod number;
mod shape;
mod tokens;

use number::Number;
use shape::Shape;
use tokens::Token;

use super::boxes;
use super::words::{CONCLUDING, asserts, complement};
use crate::marking::v1::peel;
use crate::marking::v1::words::{among, doubts, says, words};

/// A longer value is compared as it is written. This bounds all the arithmetic.
const VALUE_BYTES: usize = 8192;
/// Each of these has one spelling, so two that differ are different units.
const MEASURES: [&str; 11] = ["cm", "ft", "g", "kg", "km", "m", "mg", "mi", "ml", "mm", "yd"];

pub struct Math {
    /// Without spaces, styles and units.
    written: String,
    /// `None` for words, and for notation that is not known.
    shape: Option<Shape>,
    /// The value of `1,25` where a comma is the decimal point.
    with_decimal_comma: Option<Shape>,
    is_percentage: bool,
    has_words: bool,
    /// The last word of a constant, if that is one of `MEASURES`.
    unit: Option<&'static str>,
}

impl Math {
    /// The value itself, or failing that the value in a sentence or before a remark.
    pub fn read(value: &str) -> Self {
        // Peeling would take the `\\` between the rows of a matrix for an escape.
        let value = peel::bare(&value.replace("\\\\", ";"));
        // Elsewhere two stars are a power.
        let value = if value.starts_with("**") { value.replace("**", "") } else { value };
        let whole = Self::parse(&value);
        if whole.shape.is_some() {
            return whole;
        }
        let before_remark = |value: &str| {
            let (head, remark) = peel::split_remark(value).or(value.split_once(", "))?;
            let is_prose = Self::parse(remark).has_words && !doubts(remark);
            is_prose.then(|| Self::parse(&peel::bare(head)))
        };
        let boxed = boxes::last(&value).filter(|it| !it.altered && !doubts(it.more));
        let lead_in = value.split_once(": ").filter(|(lead, _)| asserts(lead));
        let lead_in = lead_in.or(value.split_once(", ").filter(|it| among(it.0, CONCLUDING)));
        let inner = boxed
            .map(|it| it.value)
            .or_else(|| complement(&value).or(lead_in.map(|(_, value)| value)).map(peel::bare));
        let parts = [
            inner.as_deref().map(Self::parse),
            before_remark(&value),
            inner.as_deref().and_then(before_remark),
        ];
        let is_value = |part: &Self| part.is_formula() || !part.written.contains(' ');
        let parts = parts.into_iter().flatten().filter(is_value);
        parts.min_by_key(|part| part.shape.is_none()).unwrap_or(whole)
    }

    fn parse(value: &str) -> Self {
        let is_long = value.len() > VALUE_BYTES;
        let mut tokens =
            if is_long { vec![Token::Word(value.into())] } else { tokens::read(value) };
        let is_percentage = tokens.contains(&Token::Mark('%'));
        tokens.retain(|token| *token != Token::Mark('%'));
        let has_words = tokens.iter().any(|token| matches!(token, Token::Word(_)));
        let (written, shape) = (tokens::written(&tokens), Shape::read(&tokens));
        let with_decimal_comma = match &tokens[..] {
            [sign @ .., Token::Number(whole), Token::Mark(','), Token::Number(fraction)]
                if sign.len() < 2 && !value.contains(", ") =>
            {
                Shape::read(&[sign, &[Token::Number(format!("{whole}.{fraction}"))]].concat())
            }
            _ => None,
        };
        let names = words(value).map(|word| word.trim_matches(|c: char| c.is_ascii_digit()));
        let last = names.filter(|name| !name.is_empty()).last();
        let is_constant = shape.as_ref().and_then(Shape::scalar).is_some_and(|it| it.is_constant);
        let unit = MEASURES.into_iter().find(|unit| is_constant && Some(*unit) == last);
        Self { written, shape, with_decimal_comma, is_percentage, has_words, unit }
    }

    /// A plain number is spelled as a whole number, or as a fraction in its lowest terms.
    pub fn spelling(&self) -> String {
        let plain = self.shape.as_ref().and_then(Shape::plain_spelling);
        plain.unwrap_or_else(|| self.written.clone()) + if self.is_percentage { "%" } else { "" }
    }

    pub fn is_formula(&self) -> bool {
        self.shape.is_some()
            || !self.has_words && self.written.contains(|c: char| c.is_ascii_digit())
    }

    /// Not symmetric: where the key is a plain number, a sum that is not worked out is no answer.
    pub fn equals(&self, key: &Self, tolerance: Option<f64>, prompt: &str) -> bool {
        if self.unit.zip(key.unit).is_some_and(|(ours, its)| ours != its) {
            return false;
        }
        let (Some(given), Some(right)) = (&self.shape, &key.shape) else {
            return self.written == key.written;
        };
        let as_fractions = || {
            let fraction = |math: &Self, shape: &Shape| {
                let scalar = shape.scalar()?;
                if math.is_percentage { scalar.percent() } else { Some(scalar.clone()) }
            };
            let both = fraction(self, given).zip(fraction(key, right));
            both.is_some_and(|(given, right)| given.equals(&right, tolerance))
        };
        let mut readings = [given].into_iter().chain(&self.with_decimal_comma);
        let mut as_written = || readings.any(|given| given.equals(right, tolerance));
        // The key 0.5 is either 50% or 0.5%, and never both.
        let is_share = || {
            right.scalar().is_some_and(Number::is_at_most_one)
                && !says(prompt, &["percent", "percentage"])
        };
        match (self.is_percentage, key.is_percentage) {
            (true, false) if is_share() => as_fractions(),
            (false, true) => as_written() || as_fractions(),
            _ => as_written(),
        }
    }
}
