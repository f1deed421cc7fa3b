//! Cuts a value into tokens, so that the many ways to write one thing become one.

use crate::marking::v1::integer::ALTERING;
use crate::marking::v1::peel::{STYLES, fold};
use crate::marking::v1::words::{HEDGING, among};
use crate::marking::v2::foreign;
use crate::marking::v2::text::lower;
use crate::marking::v2::words::{OPERATING, UNITS, replaced};

#[derive(Clone, PartialEq)]
pub enum Token {
    /// Digits, perhaps with a point and an exponent.
    Number(String),
    /// A letter, or the name of a command or function.
    Name(String),
    /// Prose, in lower case.
    Word(String),
    Mark(char),
}
use Token::{Mark, Name, Number, Word};

#[rustfmt::skip]
pub const FUNCTIONS: &[&str] = &[
    "arccos", "arcsin", "arctan", "cos", "cot", "csc", "exp", "ln", "log", "sec", "sin", "sqrt", "tan",
];
/// In this order, each text on the left is replaced. `⦃` and `⦄` stand for the braces of a set,
/// `⟦` and `⟧` for the ends of a matrix, and `∨` for "or".
#[rustfmt::skip]
const SPELLINGS: [(&str, &str); 43] = [
    ("\\{", "⦃"), ("\\}", "⦄"), ("\\(", " "), ("\\)", " "), ("\\[", " "), ("\\]", " "),
    (",\\! ", "{,}"), (",\\!", "{,}"), ("\\!", ""), ("\\,", " "), ("\\;", " "), ("\\:", " "), ("\\ ", " "), ("\\$", ""),
    ("\\%", "%"), ("$", " "), ("**", "^"), ("^{\\circ}", " "), ("^\\circ", " "), ("°", " "), ("€", ""),
    ("£", ""), ("²", "^2"), ("³", "^3"), ("π", "\\pi "), ("√", "\\sqrt "), ("∞", "\\infty "),
    ("θ", "\\theta "), ("×", "*"), ("·", "*"), ("÷", "/"), ("–", "-"), ("!=", "≠"), ("<=", "≤"), (">=", "≥"),
    ("+/-", "±"), ("，", ","), ("bmatrix", "pmatrix"), ("\\begin{pmatrix}", "⟦"), ("\\end{pmatrix}", "⟧"),
    ("½", "\\frac12 "), ("¼", "\\frac14 "), ("¾", "\\frac34 "),
];
/// Commands and words that stand for a mark. A space stands for nothing.
#[rustfmt::skip]
const MARKS: [(&str, char); 27] = [
    ("left", ' '), ("right", ' '), ("displaystyle", ' '), ("quad", ' '), ("qquad", ' '),
    ("degree", ' '), ("cdot", '*'), ("times", '*'), ("div", '/'), ("pm", '±'), ("cup", '∪'),
    ("in", '∈'), ("le", '≤'), ("leq", '≤'), ("ge", '≥'), ("geq", '≥'), ("lt", '<'), ("gt", '>'),
    ("approx", '≈'), ("langle", '('), ("rangle", ')'), ("frac", '⁄'), ("dfrac", '⁄'), ("tfrac", '⁄'),
    ("cfrac", '⁄'), ("overline", '‾'), ("lor", '∨'),
];

/// After a number and a space, and with no more formula after them, these are units.
const UNIT_LETTERS: [&str; 12] = ["C", "F", "J", "K", "L", "N", "V", "W", "g", "h", "m", "s"];

pub fn read(value: &str) -> Vec<Token> {
    let text = replaced(&fold(value), SPELLINGS);
    let (mut tokens, mut rest, mut depth) = (Vec::new(), &*text, 0_usize);
    // For each open brace, whether it is a style's, and so is dropped with its closing brace.
    let mut braces = Vec::new();
    while let Some(c) = rest.chars().next() {
        let name = leading(rest.strip_prefix('\\').unwrap_or(rest), is_letter);
        let mut length = c.len_utf8();
        if c.is_ascii_digit() || c == '.' && starts_with_digit(&rest[1..]) {
            // In `\frac59` each digit is an argument.
            let is_argument = matches!(tokens[..], [.., Mark('⁄')] | [.., Mark('⁄'), Number(_)]);
            let number;
            (number, length) = if is_argument { (c.into(), 1) } else { digits(rest, depth == 0) };
            tokens.push(Number(number));
        } else if c == '\\' && !name.is_empty() {
            length += name.len();
            let is_style =
                STYLES.contains(&&rest[..length]) || ["mbox", "operatorname"].contains(&name);
            match MARKS.iter().find(|(command, _)| *command == name) {
                _ if is_style && rest[length..].starts_with('{') => {
                    braces.push(true);
                    length += 1;
                }
                Some((_, ' ')) => {}
                Some((_, mark)) => tokens.push(Mark(*mark)),
                None => tokens.push(Name(name.to_owned())),
            }
        } else if !name.is_empty() {
            length = name.len();
            let is_styled = braces.contains(&true);
            let is_spaced = text[..text.len() - rest.len()].ends_with(' ');
            let is_last =
                matches!(rest[length..].trim_start().bytes().next(), None | Some(b'/' | b'.'));
            let is_symbol = is_spaced && is_last && UNIT_LETTERS.contains(&name);
            tokens.extend(letters(name, tokens.last(), is_styled || is_symbol, is_spaced));
        } else if !(c == '}' && braces.pop() == Some(true) || c.is_ascii_whitespace() || c == '~') {
            braces.extend((c == '{').then_some(false));
            depth =
                (depth + usize::from("([⦃".contains(c))).saturating_sub(")]⦄".contains(c).into());
            tokens.push(Mark(c));
        }
        rest = &rest[length..];
    }
    tokens.pop_if(|last| *last == Mark('.'));
    let items = tokens.split_inclusive(|token| matches!(token, Mark(',' | '∨' | '=' | '≈')));
    items.flat_map(without_unit).collect()
}

/// A run of letters is a function, a word, or a product of variables.
fn letters(run: &str, previous: Option<&Token>, is_set_apart: bool, is_spaced: bool) -> Vec<Token> {
    let follows_value = matches!(previous, Some(Number(_) | Mark('}' | ')')))
        || previous == Some(&Name("pi".into()));
    // In `2axy` the letters are variables.
    let shortest_word = if follows_value && !is_spaced { 5 } else { 3 };
    let is_pronounceable =
        run.len() >= shortest_word && run.contains(['a', 'e', 'i', 'o', 'u', 'y']);
    let is_unit = follows_value && (is_set_apart || among(run, UNITS));
    match run {
        "and" | "и" => vec![Mark(',')],
        "or" | "или" => vec![Mark('∨')],
        "U" if follows_value || previous == Some(&Mark(']')) => vec![Mark('∪')],
        "inf" | "infinity" => vec![Name("infty".into())],
        _ if run == "pi" || FUNCTIONS.contains(&run) && !(run == "sec" && is_set_apart) => {
            vec![Name(run.into())]
        }
        "i" | "e" => vec![Name(run.into())],
        _ if is_unit
            || !run.is_ascii()
            || is_pronounceable && !["abc", "xyz"].contains(&run)
            || among(run, &["is", "no", "of", "so", "to"])
            || matches!(previous, Some(Word(_))) && is_set_apart =>
        {
            vec![Word(run.chars().map(lower).collect())]
        }
        _ => run.chars().map(|letter| Name(letter.into())).collect(),
    }
}

/// An item without the words after its value, as in `864 square inches` or `5 (m/s^2)`.
fn without_unit(item: &[Token]) -> Vec<Token> {
    let ends = matches!(item.last(), Some(Mark(',' | '∨' | '=' | '≈')));
    let (body, end) = item.split_at(item.len() - usize::from(ends));
    let start = body.iter().position(|token| matches!(token, Word(_))).unwrap_or(body.len());
    let (value, unit) = body.split_at(start);
    let value = value.strip_suffix(&[Mark('(')]).unwrap_or(value);
    let is_part = |(at, token): (usize, &Token)| match token {
        Word(word) => {
            ![ALTERING, HEDGING, OPERATING, &["is", "minus"]].iter().any(|it| among(word, it))
        }
        Name(name) => UNIT_LETTERS.contains(&&**name) || name == "a" || name == "sec",
        Number(_) => unit[..at].ends_with(&[Mark('^')]) || unit[..at].ends_with(&[Mark('{')]),
        Mark(mark) => "^/{}().".contains(*mark),
    };
    let has_value =
        value.iter().any(|token| matches!(token, Number(_))) || value.contains(&Name("pi".into()));
    // As in "(E) hyperbola".
    let is_option = matches!(value, [Mark('('), Name(_), Mark(')')]);
    let is_unit =
        (has_value || is_option) && !unit.is_empty() && unit.iter().enumerate().all(is_part);
    if is_unit && !foreign::alters("", &written(unit)) {
        [value, end].concat()
    } else {
        item.to_vec()
    }
}

/// The number that starts the text, and its length there. In brackets a plain comma divides items.
fn digits(text: &str, may_group: bool) -> (String, usize) {
    let run = |text| leading(text, |c| c.is_ascii_digit());
    let mut number = run(text).to_owned();
    let mut rest = &text[number.len()..];
    let separators = ["{,}", " ", ","];
    let separators = &separators[..if may_group { 3 } else { 2 }];
    let is_grouped = (1..=3).contains(&number.len()) && number != "0";
    while let Some(after) = separators.iter().find_map(|it| rest.strip_prefix(it))
        && is_grouped
        && run(after).len() == 3
        && !(rest.starts_with(' ') && after[3..].starts_with('/'))
    {
        number += run(after);
        rest = &after[3..];
    }
    if let Some(after) = rest.strip_prefix('.').or(rest.strip_prefix("{,}"))
        && (starts_with_digit(after) || after.starts_with("\\overline"))
    {
        number.extend([".", run(after)]);
        rest = &after[run(after).len()..];
    }
    if let Some(after) = rest.strip_prefix(['e', 'E']) {
        let sign = leading(after, |c| c == '-' || c == '+');
        let exponent = run(&after[sign.len()..]);
        // `2e+1` may be twice e and one more, while programs write `2e+01`.
        if !exponent.is_empty() && (sign != "+" || exponent.len() > 1) {
            number.extend(["e", sign, exponent]);
            rest = &after[sign.len() + exponent.len()..];
        }
    }
    (number, text.len() - rest.len())
}

pub fn written(tokens: &[Token]) -> String {
    let mut text = String::new();
    for (at, token) in tokens.iter().enumerate() {
        let previous = at.checked_sub(1).map(|at| &tokens[at]);
        let is_spaced = match (previous, token) {
            (None | Some(Mark(_)), _) | (_, Mark(_)) => false,
            (Some(Name(name)), Name(_)) => name.len() > 1,
            (Some(Word(_)), _) | (_, Word(_)) | (Some(Number(_)), Number(_)) => true,
            _ => false,
        };
        text.push_str(if is_spaced { " " } else { "" });
        match token {
            Name(name) if name.len() > 1 => text.extend(["\\", name]),
            Number(it) | Name(it) | Word(it) => text.push_str(it),
            Mark(mark) => match SPELLED_MARKS.iter().find(|(it, _)| it == mark) {
                Some((_, spelling)) => text.push_str(spelling),
                None => text.push(*mark),
            },
        }
    }
    text
}

/// The marks that are only this module's, as a reader would write them.
#[rustfmt::skip]
const SPELLED_MARKS: [(char, &str); 7] = [
    ('⁄', "\\frac"), ('‾', "\\overline"), ('⦃', "\\{"), ('⦄', "\\}"), ('⟦', "["), ('⟧', "]"), ('∨', " or "),
];

fn is_letter(c: char) -> bool {
    c.is_ascii_alphabetic()
        || matches!(c, 'À'..='ö' | '\u{400}'..='\u{4ff}' | '\u{3040}'..='\u{d7af}')
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}

fn leading(text: &str, belongs: fn(char) -> bool) -> &str {
    &text[..text.find(|c| !belongs(c)).unwrap_or(text.len())]
}
