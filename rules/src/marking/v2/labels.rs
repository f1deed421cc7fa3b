//! Rewrites the other ways to label an answer as the English label, which version 1 can find.

use std::borrow::Cow;
use std::ops::Range;

use crate::marking::v1::label::split_line;

/// "Answer" in other languages, in lower case.
#[rustfmt::skip]
const FOREIGN: [&str; 29] = [
    "antwoord", "antwort", "cevap", "jawaban", "jibu", "odpowiedź", "réponse", "resposta",
    "respuesta", "risposta", "svar", "đáp án", "απάντηση", "відповідь", "ответ", "תשובה", "إجابة",
    "الجواب", "پاسخ", "उत्तर", "উত্তর", "คำตอบ", "回答", "答え", "答案", "解答", "答", "답변", "답",
];
/// Words for "final", "correct" and "is" that may stand between that word and its colon.
#[rustfmt::skip]
const AFTER_FOREIGN: [&str; 15] = [
    " es", " est", " ist", " é", " è", "是", "为", "は", " final", " finale", " correcta",
    " correcte", " correta", " akhir", " النهائية",
];
const MARKS: [char; 6] = ['*', '_', '}', ' ', '\u{a0}', '\u{202f}'];
/// A foreign label with the words after it has no more characters.
const LABEL_CHARS: usize = 24;

type Edit = (Range<usize>, &'static str);

pub fn in_english(text: &str) -> Cow<'_, str> {
    let mut edits: Vec<_> = foreign(text).chain(tags(text)).chain(hashes(text)).collect();
    if edits.is_empty() {
        return Cow::Borrowed(text);
    }
    edits.sort_by_key(|(range, _)| range.start);
    let (mut english, mut from) = (String::new(), 0);
    for (range, label) in edits {
        english.extend([&text[from..range.start.max(from)], label]);
        from = range.end.max(from);
    }
    Cow::Owned(english + &text[from..])
}

fn foreign(text: &str) -> impl Iterator<Item = Edit> {
    text.match_indices([':', '：']).filter_map(|(colon, _)| {
        let before = text[..colon].trim_end_matches(MARKS);
        let last = before.chars().rev().take(LABEL_CHARS).collect::<Vec<_>>();
        let lower: String = last.into_iter().rev().map(super::text::lower).collect();
        let word = AFTER_FOREIGN.iter().fold(&*lower, |it, end| it.strip_suffix(end).unwrap_or(it));
        let lead = FOREIGN.iter().find_map(|label| word.strip_suffix(label))?;
        let (start, first) =
            before.char_indices().nth_back(lower[lead.len()..].chars().count() - 1)?;
        let within_word = first.is_ascii() && lead.ends_with(|c: char| c.is_ascii_alphabetic());
        (!within_word).then_some((start..before.len(), "Answer"))
    })
}

/// Each pair of `<answer>` tags with something between them.
fn tags(text: &str) -> impl Iterator<Item = Edit> {
    let (open, close) = ("<answer>", "</answer>");
    let mut from = 0;
    let pairs = text.match_indices(close).filter_map(move |(end, _)| {
        let from = std::mem::replace(&mut from, end);
        let start = from + text[from..end].rfind(open)?;
        let inside = start + open.len()..end;
        let edits = [(start..inside.start, "\nANSWER: "), (end..end + close.len(), "\n\n")];
        (!text[inside].trim().is_empty()).then_some(edits)
    });
    pairs.flatten()
}

/// `#### 18`, but not a heading of the fourth level.
fn hashes(text: &str) -> impl Iterator<Item = Edit> {
    let marks = memchr::memmem::find_iter(text.as_bytes(), "#### ");
    marks.filter_map(|at| {
        let after = &text[at + "#### ".len()..];
        let (line, more) = split_line(&after[..after.floor_char_boundary(200)]);
        let line = line.trim();
        let is_number =
            line.trim_start_matches(['-', '$']).starts_with(|c: char| c.is_ascii_digit())
                && line.ends_with(|c: char| c.is_ascii_digit())
                && !line.contains(' ');
        let ends_reply = more.trim().is_empty() && after.len() <= 200 && !line.contains(':');
        let is_label = (is_number || ends_reply) && !text[..at].ends_with('#');
        is_label.then_some((at..at + "####".len(), "\nAnswer:"))
    })
}
