//! Takes Markdown, LaTeX, quotes and remarks off a value, one layer at a time.

use super::words::{doubts, is_plain_prose, words};

const MOST_LAYERS: usize = 12;
/// A single `_` is not among these, since answers do begin and end with it.
#[rustfmt::skip]
const WRAPPERS: [(&str, &str); 21] = [
    ("```", "```"), ("``", "``"), ("`", "`"), ("**", "**"), ("__", "__"), ("*", "*"), ("$$", "$$"),
    ("$", "$"), ("\\(", "\\)"), ("\\[", "\\]"), ("\"", "\""), ("'", "'"), ("“", "”"), ("‘", "’"),
    ("«", "»"), ("「", "」"), ("<answer>", "</answer>"), ("<b>", "</b>"), ("<code>", "</code>"),
    ("<strong>", "</strong>"), ("<|begin_of_box|>", "<|end_of_box|>"),
];
/// LaTeX commands that only change how their argument looks.
#[rustfmt::skip]
pub const STYLES: [&str; 12] = [
    "\\boxed", "\\fbox", "\\mathbf", "\\mathit", "\\mathrm", "\\mathsf", "\\mathtt", "\\textbf",
    "\\textit", "\\textrm", "\\texttt", "\\text",
];
const SPACING: [&str; 5] = ["\\ ", "\\,", "\\;", "\\quad", "\\displaystyle"];
const TRAILERS: [&str; 11] =
    ["<end_of_turn>", "</s>", "</answer>", "</p>", "<br>", "✅", "✓", "✔", "\u{fe0f}", "。", "\\"];
/// Remarks that are too short to be prose, or that sound like doubt and are not.
const HARMLESS: [&str; 4] = ["final", "no quotes", "no separators", "no spaces"];
/// Around the name of a special token that a server let through, such as `<|im_end|>`.
const TOKEN_MARKS: [(&str, &str); 2] = [("<|", "|>"), ("<｜", "｜>")];
/// What joins the words that bring in a value to the value.
const LINKS: [&str; 5] = [": ", " is ", " are ", " reads ", " becomes "];

/// The value as written, then with each further layer of dressing taken off.
pub fn layers(value: &str) -> Vec<String> {
    std::iter::successors(Some(value.trim().to_owned()), |value| peel(value))
        .take(MOST_LAYERS)
        .collect()
}

pub fn bare(value: &str) -> String {
    layers(value).pop().unwrap_or_default()
}

fn peel(value: &str) -> Option<String> {
    if let Some(inner) = unwrap(value) {
        return Some(inner.to_owned());
    }
    let stop = value.strip_suffix(['.', '!']).filter(|rest| !rest.ends_with(['.', '!']));
    let trailer = || TRAILERS.iter().find_map(|trailer| value.strip_suffix(trailer));
    let token = || {
        let before = |(open, close)| Some(value.strip_suffix(close)?.rsplit_once(open)?.0);
        TOKEN_MARKS.into_iter().find_map(before)
    };
    let stray_bold = || {
        let rest = value.strip_suffix("**").or(value.strip_prefix("**"));
        rest.filter(|rest| !rest.contains("**"))
    };
    let space = || SPACING.iter().find_map(|it| value.strip_prefix(it).or(value.strip_suffix(it)));
    let emoji =
        || value.strip_suffix(|c| matches!(c, '\u{1f300}'..='\u{1faff}'))?.strip_suffix(' ');
    let struck_out = || Some(value.strip_prefix("~~")?.split_once("~~ ")?.1);
    match stop
        .or_else(trailer)
        .or_else(token)
        .or_else(stray_bold)
        .or_else(space)
        .or_else(emoji)
        .or_else(struck_out)
    {
        Some(rest) if !rest.trim().is_empty() => Some(rest.trim().to_owned()),
        _ if value.trim() != value => Some(value.trim().to_owned()),
        _ => unescape(value),
    }
}

fn unwrap(value: &str) -> Option<&str> {
    let paired = WRAPPERS.iter().find_map(|(open, close)| {
        let inner = value.strip_prefix(open)?.strip_suffix(close)?;
        // In `"a", "b"` the outer marks are not a pair.
        let ends_an_item =
            |(at, _)| inner[at + close.len()..].starts_with([',', ';', ' ', '-', '→', '>']);
        (!inner.match_indices(close).any(ends_an_item)).then_some(inner)
    });
    let styled = || STYLES.iter().find_map(|style| enclosed(value.strip_prefix(style)?, '{', '}'));
    paired
        .or_else(styled)
        .or_else(|| enclosed(value, '<', '>').filter(|inner| !inner.starts_with('|')))
}

/// What lies between the value's first character and the bracket that matches it, if that is its last.
pub fn enclosed(value: &str, open: char, close: char) -> Option<&str> {
    let inner = value.strip_prefix(open)?.strip_suffix(close)?;
    let step = |depth: usize, c| {
        depth.checked_add_signed(isize::from(c == open) - isize::from(c == close))
    };
    inner.chars().try_fold(0, step).is_some().then_some(inner)
}

fn unescape(value: &str) -> Option<String> {
    let mut plain = String::new();
    let mut chars = value.chars().peekable();
    while let Some(c) = chars.next() {
        plain.push(chars.next_if(|next| c == '\\' && "_*#&%$-\" ".contains(*next)).unwrap_or(c));
    }
    (plain != value).then_some(plain)
}

/// The value, and the remark that follows it in brackets, after a dash or as a new sentence.
pub fn split_remark(value: &str) -> Option<(&str, &str)> {
    let closed = value.trim_end_matches(['.', '*', '_']).strip_suffix(')');
    let bracketed = closed
        .and_then(|closed| [" (", " *(", " _("].iter().find_map(|open| closed.split_once(open)));
    let sentence =
        [". ", " — ", " – ", " - ", "—"].iter().filter_map(|mark| value.split_once(mark));
    let sentence =
        sentence.filter(|(_, remark)| remark.starts_with(|c: char| c.is_ascii_alphabetic()));
    let sentence = sentence.filter(|(_, remark)| remark.contains(' '));
    bracketed.into_iter().chain(sentence).min_by_key(|(head, _)| head.len())
}

/// The value before a remark that is plainly prose and offers no other answer.
pub fn before_remark(value: &str) -> Option<&str> {
    let (head, remark) = split_remark(value)?;
    let is_word = |word: &str| word.len() > 2 && word.bytes().all(|b| b.is_ascii_lowercase());
    let prose = words(remark).nth(1).is_some() && words(remark).any(is_word);
    (HARMLESS.contains(&remark) || prose && !doubts(remark)).then_some(head)
}

/// The value in a sentence such as "It is `abc`" or "The row reads **abc** from left to right".
pub fn after_lead_in(sentence: &str) -> Option<&str> {
    let split = |link: &&str| sentence.split_once(link).filter(|(lead, _)| is_plain_prose(lead));
    let (lead_in, value) = LINKS.iter().find_map(split)?;
    let marked = WRAPPERS.iter().find_map(|(open, close)| {
        let (inner, rest) = value.strip_prefix(open)?.split_once(close)?;
        let places_it = rest.starts_with(" from ") || rest.starts_with(" after ");
        (places_it && is_plain_prose(rest)).then_some(inner)
    });
    let is_sentence = ["The ", "After ", "Final "].iter().any(|word| lead_in.starts_with(word));
    unwrap(value).or(marked).or(is_sentence.then_some(value))
}

/// Typography that models swap freely: curly quotes, unbreakable hyphens and spaces, invisible marks.
pub fn fold(text: &str) -> String {
    let fold = |c| match c {
        '‘' | '’' => Some('\''),
        '“' | '”' => Some('"'),
        '\u{2010}' | '\u{2011}' | '\u{2212}' => Some('-'),
        '\u{a0}' | '\u{2009}' | '\u{202f}' => Some(' '),
        '\r' | '\u{200b}' | '\u{2060}' | '\u{feff}' => None,
        c => Some(c),
    };
    text.chars().filter_map(fold).collect()
}
