//! Reasoning that a model writes into its text is a draft, never an answer.

use std::borrow::Cow;

/// Opening and closing tags, in lower case.
#[rustfmt::skip]
const TAGS: [(&str, &str); 14] = [
    ("<think>", "</think>"), ("<thinking>", "</thinking>"), ("<thought>", "</thought>"),
    ("<thoughts>", "</thoughts>"), ("<reasoning>", "</reasoning>"),
    ("<scratchpad>", "</scratchpad>"), ("<seed:think>", "</seed:think>"), ("[think]", "[/think]"),
    ("◁think▷", "◁/think▷"), ("<|think|>", "<|/think|>"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"), ("<|start_thinking|>", "<|end_thinking|>"),
    ("<|channel>thought", "<channel|>"),
    ("<|channel|>analysis<|message|>", "<|channel|>final<|message|>"),
];
const QUOTES: [char; 4] = ['"', '\'', '`', '\\'];

/// The text without its thinking.
pub fn visible(text: &str) -> Cow<'_, str> {
    // A server that drops the special tokens of gpt-oss leaves only the names of its channels.
    let last_channel =
        text.strip_prefix("analysis").and_then(|it| it.rsplit_once("assistantfinal"));
    let text = last_channel.map_or(text, |(_, reply)| reply);
    let mut kept = String::new();
    // Where the text that has been neither kept nor dropped begins.
    let mut from = 0;
    // A chat template may open the thinking itself, so that only its end is in the text.
    let mut maybe_thinking = true;
    // A search that found nothing is not made again, or each tag would read to the end of the text.
    let (mut lacks_own_close, mut never_closed) = ([false; TAGS.len()], [false; TAGS.len()]);
    for at in tag_starts(text) {
        if at < from {
            continue;
        }
        let (before, rest) = (&text[from..at], &text[at..]);
        let quoted = before.ends_with(QUOTES);
        if let Some(tag) = TAGS.iter().position(|(open, _)| !quoted && begins(rest, open)) {
            let (open, close) = TAGS[tag];
            let inside = &rest[open.len()..];
            let closes = (!never_closed[tag]).then(|| {
                let own = if lacks_own_close[tag] { None } else { end_of(inside, &[close]) };
                lacks_own_close[tag] = own.is_none();
                own.or_else(|| end_of(inside, &TAGS.map(|(_, close)| close)))
            });
            let line = before.trim_end_matches([' ', '\t']);
            match closes.flatten() {
                Some(end) => {
                    from = at + open.len() + end;
                    maybe_thinking = end_of(&inside[..end], &[open]).is_some();
                }
                None if line.is_empty()
                    || line.ends_with('\n')
                    || inside.starts_with(['\r', '\n']) =>
                {
                    from = text.len();
                }
                None => {
                    // In the middle of a line and never closed, the tag is being talked about.
                    never_closed[tag] = true;
                    continue;
                }
            }
            kept.push_str(before);
        } else if let Some((_, close)) = TAGS.iter().find(|(_, close)| begins(rest, close)) {
            let after = &rest[close.len()..];
            if quoted && !after.starts_with(['\r', '\n']) && !begins(after, "answer") {
                continue;
            }
            if !std::mem::take(&mut maybe_thinking) {
                kept.extend([before, "\n"]);
            }
            from = at + close.len();
        }
    }
    if kept.is_empty() { Cow::Borrowed(&text[from..]) } else { Cow::Owned(kept + &text[from..]) }
}

/// Where a tag could begin.
fn tag_starts(text: &str) -> impl Iterator<Item = usize> {
    memchr::memchr3_iter(b'<', b'[', "◁".as_bytes()[0], text.as_bytes())
        .filter(|&at| text[at..].starts_with(['<', '[', '◁']))
}

fn begins(text: &str, tag: &str) -> bool {
    text.as_bytes().get(..tag.len()).is_some_and(|start| start.eq_ignore_ascii_case(tag.as_bytes()))
}

/// The position just after the first of these tags.
fn end_of(text: &str, tags: &[&str]) -> Option<usize> {
    tag_starts(text)
        .find_map(|at| tags.iter().find(|tag| begins(&text[at..], tag)).map(|tag| at + tag.len()))
}
