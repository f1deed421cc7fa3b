//! Finds the `ANSWER:` labels in a reply, and the value that follows each.

use super::words::{among, is_plain_prose, says, says_only, strip_suffix, words};

/// These may stand before the word, as in "my final answer".
#[rustfmt::skip]
const QUALIFIERS: &[&str] = &[
    "actual", "alternate", "alternative", "another", "b", "correct", "corrected", "final", "hence",
    "my", "new", "or", "other", "our", "p", "possible", "revised", "so", "strong", "the",
    "therefore", "thus", "updated", "answer",
];
/// A sentence with one of these talks about the label, and gives no answer with it.
const MENTIONING: &[&str] =
    &["asked", "example", "form", "format", "instructed", "label", "line", "prefix", "requested"];
const BEFORE_COLON: [char; 9] = ['*', '_', '`', '}', '$', '"', ' ', '\u{a0}', '\r'];
const CLAUSE_ENDS: [char; 11] = ['.', '!', '?', ':', ',', ';', ')', '—', '–', '。', '，'];
const QUOTES: [char; 7] = ['"', '\'', '`', '“', '”', '‘', '’'];
/// How far before a label its clause is read.
const LEAD_BYTES: usize = 80;
/// Only so many labels, from the end, are considered.
const MOST_LABELS: usize = 16;
/// A longer line is cut. No right answer is that long.
pub const LINE_BYTES: usize = 2 << 20;

pub struct AnswerLine<'a> {
    /// Where the word "answer" begins, and where its colon ends.
    pub start: usize,
    pub end: usize,
    /// Written `ANSWER`, as the prompt asks.
    pub exact: bool,
    /// Not a heading, or a label within a sentence.
    pub states: bool,
    pub value: String,
    /// The text after the value's line.
    pub more: &'a str,
}

struct Label<'a> {
    start: usize,
    end: usize,
    clause: &'a str,
}

/// The labels that state an answer, last first. Failing any, headings and those within a sentence.
pub fn lines(text: &str) -> impl Iterator<Item = AnswerLine<'_>> {
    let (mut stated, mut mentioned) = (Vec::new(), Vec::new());
    for at in memchr::memchr3_iter(b':', b'\n', "：".as_bytes()[0], text.as_bytes()).rev() {
        let Some(after) = text[at..].strip_prefix([':', '：', '\n']) else { continue };
        let end = at + text[at..text.len() - after.len()].trim_end().len();
        let Some((label, states)) = label_at(text, at, end) else { continue };
        let found = if states { &mut stated } else { &mut mentioned };
        if found.len() < MOST_LABELS {
            found.push(label);
        } else if states {
            break;
        }
    }
    let states = !stated.is_empty();
    let labels = if states { stated } else { mentioned };
    labels.into_iter().filter_map(move |label| line(text, &label, states))
}

/// The label that ends with the colon at `colon..end`, and whether it states an answer. A heading
/// such as "## Final Answer" has no colon, and the range is then empty.
fn label_at(text: &str, colon: usize, end: usize) -> Option<(Label<'_>, bool)> {
    let before = text[..colon].trim_end_matches(BEFORE_COLON);
    // As in "ANSWER (left to right):".
    let aside = before.strip_suffix(')').and_then(|before| {
        let near = before.floor_char_boundary(before.len().saturating_sub(LEAD_BYTES));
        Some(&before[..near + before[near..].rfind("ANSWER (")? + "ANSWER".len()])
    });
    let before = aside.unwrap_or(before);
    let verb = strip_suffix(before, " is");
    let start = strip_suffix(verb.unwrap_or(before), "answer")?.len();
    let window = &text[text.floor_char_boundary(start.saturating_sub(LEAD_BYTES))..start];
    if window.ends_with(|c: char| c.is_ascii_alphanumeric()) {
        return None;
    }
    let lead = window.rsplit('\n').next()?;
    let clause = lead.rsplit(CLAUSE_ENDS).next()?;
    let opens_line = words(lead).all(|word| among(word, QUALIFIERS) || word.parse::<u8>().is_ok());
    if colon == end {
        return (opens_line && verb.is_none()).then_some((Label { start, end, clause }, false));
    }
    let opens_clause = says_only(clause, QUALIFIERS);
    let emphatic = says(clause, &["final", "correct", "corrected", "revised"]);

    let tail = text[end..text.floor_char_boundary(end + LEAD_BYTES)].split('\n').next()?;
    let mentions = !opens_line && says(lead, MENTIONING);

    let quoted = clause.contains(QUOTES) && !clause.ends_with(' ');
    let only_named = tail.starts_with(QUOTES) && says(tail, MENTIONING) || tail.starts_with("\" ");
    let within_prose =
        !opens_line && (mentions || !tail.trim_end_matches(['.', '\r']).ends_with(QUOTES));
    let disowned = words(clause).last().is_some_and(|word| among(word, &["incorrect", "wrong"]));
    if quoted && (only_named || within_prose)
        || lead.ends_with("~~")
        || disowned && !text[start..].starts_with("ANSWER")
    {
        return None;
    }
    let states = if verb.is_some() {
        opens_clause && emphatic
    } else if opens_line || quoted {
        opens_line
    } else if opens_clause {
        emphatic || text[start..].starts_with('A') && !says(lead, &["example", "format"])
    } else {
        text[start..].starts_with("ANSWER") && !mentions && !says(tail, MENTIONING)
    };
    Some((Label { start, end, clause }, states))
}

fn line<'a>(text: &'a str, label: &Label, states: bool) -> Option<AnswerLine<'a>> {
    let (mut value, mut more) = split_line(&text[label.end..]);
    // Marks that opened before the label close before its colon, just after it, or after the value.
    let mut before_colon = &text[label.start + "answer".len()..label.end];
    let mut open = Vec::new();
    for closer in closers(label.clause) {
        let spaced = value.trim_start().strip_prefix(closer);
        if let Some((_, rest)) = before_colon.split_once(closer) {
            before_colon = rest;
        } else if let Some(rest) = value.strip_prefix(closer) {
            value = rest;
        } else if let Some(rest) =
            spaced.filter(|rest| closer == "}" || !rest.starts_with(|c: char| !c.is_whitespace()))
        {
            value = rest;
        } else {
            open.push(closer);
        }
    }
    while is_filler(value) || announces(value) && !more.trim_start().is_empty() {
        if more.is_empty() {
            return None;
        }
        (value, more) = split_line(more);
        value = value.strip_prefix("> ").unwrap_or(value);
    }
    let mut value = value.to_owned();
    for closer in open.into_iter().rev() {
        if let Some(at) = value.rfind(closer) {
            value.replace_range(at..at + closer.len(), "");
        }
    }
    let exact = text[label.start..].starts_with("ANSWER");
    let value = value.trim().to_owned();
    Some(AnswerLine { start: label.start, end: label.end, exact, states, value, more })
}

/// What closes the marks that are still open at the end of the clause, innermost first.
fn closers(clause: &str) -> Vec<&'static str> {
    #[rustfmt::skip]
    const MARKS: [(&str, &str); 18] = [
        ("(", ")"), ("|", "|"), ("```", "```"), ("`", "`"), ("***", "***"), ("**", "**"),
        ("*", "*"), ("__", "__"), ("_", "_"), ("$$", "$$"), ("$", "$"), ("\\(", "\\)"),
        ("\\[", "\\]"), ("{", "}"), ("\"", "\""), ("“", "”"), ("<b>", "</b>"),
        ("<strong>", "</strong>"),
    ];
    let mut open = Vec::new();
    let mut at = 0;
    while let Some(c) = clause[at..].chars().next() {
        let rest = &clause[at..];
        if let Some(closer) = open.pop_if(|closer: &mut &str| rest.starts_with(*closer)) {
            at += closer.len();
        } else if let Some((opener, closer)) = MARKS.iter().find(|(mark, _)| rest.starts_with(mark))
        {
            let in_word = c == '_' && clause[..at].ends_with(|c: char| c.is_ascii_alphanumeric());
            if !in_word && !rest.starts_with("* ") {
                open.push(*closer);
            }
            at += opener.len();
        } else {
            at += c.len_utf8();
        }
    }
    open.reverse();
    open
}

/// A line such as "The final order is:", which leaves the value to the next.
fn announces(line: &str) -> bool {
    let sentence = line.trim().trim_matches('*').strip_suffix(':');
    sentence.is_some_and(|sentence| sentence.contains(' ') && is_plain_prose(sentence))
}

/// A line that is blank, or that only opens or closes a block.
pub fn is_filler(line: &str) -> bool {
    let line = line.trim();
    let fence = line.strip_prefix("```").or(line.strip_prefix("~~~"));
    matches!(line, "" | "$$" | "\\[" | "\\]" | "\\boxed{")
        || fence
            .is_some_and(|tag| tag.trim_start_matches('`').bytes().all(|b| b.is_ascii_alphabetic()))
}

pub fn split_line(text: &str) -> (&str, &str) {
    let (line, more) = text.split_once('\n').unwrap_or((text, ""));
    (&line[..line.floor_char_boundary(LINE_BYTES)], more)
}
