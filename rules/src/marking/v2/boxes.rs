//! The last `\boxed{...}` of a text, with any that stand beside it.

use super::foreign;
use super::words::{denies, last_sentence};
use crate::marking::v1::label::split_line;
use crate::marking::v1::words::{among, recants, says, words};

const OPENERS: [(&str, &str); 3] =
    [("\\boxed{", "}"), ("\\fbox{", "}"), ("<|begin_of_box|>", "<|end_of_box|>")];
/// What may stand between a box and the words around it.
const MARKS: [char; 10] = [' ', '\n', '\r', '$', '*', '\\', '(', ')', '[', ']'];
const OFFERING: &[&str] = &["alternatively", "maybe", "or", "otherwise", "perhaps", "possibly"];
const BOUNDING: &[&str] = &["least", "minus", "most", "or", "plus", "than", "times"];
const OPERATORS: [&str; 6] = ["+", "×", "\\cdot", "\\div", "\\pi", "\\times"];
/// Boxes further apart than this have working between them.
const GAP_BYTES: usize = 80;

pub struct Boxed<'a> {
    /// Where the first of the boxes begins.
    pub start: usize,
    /// What they hold, joined by a comma, or by "or" where they are offered as alternatives.
    pub value: String,
    /// The text after them.
    pub more: &'a str,
    /// The words or signs beside it deny the value, or make it part of an expression.
    pub altered: bool,
}

struct Span<'a> {
    start: usize,
    inside: &'a str,
    end: usize,
}

pub fn last(text: &str) -> Option<Boxed<'_>> {
    let mut spans = spans(text);
    let Span { mut start, inside, end } = spans.pop()?;
    let mut pieces = vec![inside];
    for earlier in spans.iter().rev() {
        let gap = &text[earlier.end..start];
        let offers = says(gap, OFFERING);
        let lists = words(gap).all(|word| word.len() == 1 || among(word, &["and"]));
        if gap.len() > GAP_BYTES || recants(gap) || gap.contains('→') || !(offers || lists) {
            break;
        }
        if pieces.last() != Some(&earlier.inside) {
            pieces.extend([if offers { " or " } else { ", " }, earlier.inside]);
        }
        start = earlier.start;
    }
    pieces.reverse();

    let lead = last_sentence(text[..start].trim_end_matches(MARKS));
    let lead = lead.trim_end_matches(" equal to").trim_end_matches(" be");
    let last_word = lead.rsplit(' ').next()?;
    let altered = denies(last_word)
        || among(last_word, BOUNDING)
        || foreign::alters(lead, split_line(&text[end..]).0)
        || is_operand(&text[..start], &text[end..]);
    let more = text[end..].trim_start_matches(MARKS);
    Some(Boxed { start, value: pieces.concat().replace('\n', " "), more, altered })
}

/// Whether a box between these texts is only a part of a formula.
fn is_operand(before: &str, after: &str) -> bool {
    let (lead, after) = (before.trim_end_matches(' '), after.trim_start_matches(' '));
    let is_argument = lead.strip_suffix('{').is_some_and(|command| {
        ["^", "_", "}", "frac", "sqrt"].iter().any(|it| command.ends_with(it))
            && !last_sentence(command).contains("color")
    });
    let operand = after.strip_prefix(['/', '^']).map(|it| it.trim_start_matches([' ', '{']));
    is_argument
        || lead.ends_with(['/', '^', '<'])
        || before.ends_with('-')
        || OPERATORS.iter().any(|sign| lead.ends_with(sign) || after.starts_with(sign))
        || operand.is_some_and(|it| it.starts_with(|c: char| c.is_ascii_digit()))
}

/// The outermost boxes that hold something, up to one that is never closed.
fn spans(text: &str) -> Vec<Span<'_>> {
    let mut spans = Vec::new();
    let mut end = 0;
    for start in memchr::memchr2_iter(b'\\', b'<', text.as_bytes()) {
        let opener = OPENERS.iter().find(|(open, _)| text[start..].starts_with(open));
        let Some((open, close)) = opener.filter(|_| start >= end) else { continue };
        let rest = &text[start + open.len()..];
        let length = if *close == "}" { closing_brace(rest) } else { rest.find(close) };
        let Some(length) = length else { break };
        end = start + open.len() + length + close.len();
        let inside = rest[..length].trim();
        if !inside.is_empty() && !says(inside, &["answer"]) {
            spans.push(Span { start, inside, end });
        }
    }
    spans
}

fn closing_brace(text: &str) -> Option<usize> {
    let mut depth = 1_usize;
    text.bytes().position(|byte| {
        depth = depth + usize::from(byte == b'{') - usize::from(byte == b'}');
        depth == 0
    })
}
