//! Reasoning that a model writes into its text is a draft, never an answer.

use std::borrow::Cow;

/// Opening and closing tags, in lower case.
const TAGS: [(&str, &str); 14] = [
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<thoughts>", "</thoughts>"),
    ("<reasoning>", "</reasoning>"),
    ("<scratchpad>", "</scratchpad>"),
    ("<seed:think>", "</seed:think>"),
    ("[think]", "[/think]"),
    ("◁think▷", "◁/think▷"),
    ("<|think|>", "<|/think|>"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|start_thinking|>", "<|end_thinking|>"),
    ("<|channel>thought", "<channel|>"),
    ("<|channel|>analysis<|message|>", "<|channel|>final<|message|>"),
];
const TAG_STARTS: [char; 3] = ['<', '[', '◁'];
const QUOTES: [char; 4] = ['"', '\'', '`', '\\'];

/// The text without its thinking.
pub fn visible(text: &str) -> Cow<'_, str> {
    let mut kept = String::new();
    // Where the text that has been neither kept nor dropped begins.
    let mut from = 0;
    let mut never_closed = [false; TAGS.len()];
    for (at, _) in text.match_indices(TAG_STARTS) {
        if at < from {
            continue;
        }
        let (before, rest) = (&text[from..at], &text[at..]);
        let quoted = before.ends_with(QUOTES);
        if let Some(tag) = TAGS.iter().position(|(open, _)| begins(rest, open)) {
            let (open, close) = TAGS[tag];
            if quoted {
                continue;
            }
            let end = if never_closed[tag] { None } else { end_of(&rest[open.len()..], close) };
            never_closed[tag] = end.is_none();
            let line = before.trim_end_matches([' ', '\t']);
            match end {
                Some(end) => from = at + open.len() + end,
                None if line.is_empty() || line.ends_with('\n') => from = text.len(),
                // In the middle of a line and never closed, the tag is being talked about.
                None => continue,
            }
            kept.push_str(before);
        } else if let Some((_, close)) = TAGS.iter().find(|(_, close)| begins(rest, close))
            && !(quoted && rest[close.len()..].starts_with(QUOTES))
        {
            // A chat template may open the thinking itself, so that only its end is in the text.
            if from > 0 {
                kept.push_str(before);
                kept.push('\n');
            }
            from = at + close.len();
        }
    }
    if kept.is_empty() { Cow::Borrowed(&text[from..]) } else { Cow::Owned(kept + &text[from..]) }
}

fn begins(text: &str, tag: &str) -> bool {
    text.as_bytes().get(..tag.len()).is_some_and(|start| start.eq_ignore_ascii_case(tag.as_bytes()))
}

/// The position just after the first `close`.
fn end_of(text: &str, close: &str) -> Option<usize> {
    let mut starts = text.match_indices(TAG_STARTS);
    starts.find(|(at, _)| begins(&text[*at..], close)).map(|(at, _)| at + close.len())
}
