//! The answer that a reply states on an `ANSWER:` line: the last one, unless it is one of two offers.

use exam_format::Key;

use super::label::{self, LINE_BYTES};
use super::words::{CORRECTING, HEDGING, among, finds_fault, recants, says, says_only, words};
use super::{integer, list, peel};

/// Words that add nothing between two labels.
const NEUTRAL: &[&str] =
    &["answer", "final", "hence", "my", "our", "so", "the", "therefore", "thus"];
/// Inside brackets, one of these makes a value the prompt's own placeholder.
const PLACEHOLDERS: &[&str] =
    &["answer", "integer", "list", "names", "number", "result", "string", "text", "value", "your"];
/// In lower case. After a word that corrects, each of these brings in a new answer.
#[rustfmt::skip]
const SECOND_THOUGHTS: &[&str] = &[
    "answer is ", "answer should be ", "it should be ", "correction: ", "i meant ", "\\boxed{",
    "correct order is ", "correct result is ", "correct string is ", "correct total is ",
    "correct value is ", "final order is ", "final result is ", "final string is ",
    "final total is ", "final value is ",
];
/// A sentence of these alone, such as "No, that's wrong", speaks of the answer just given.
#[rustfmt::skip]
const DISOWNING: &[&str] = &[
    "actually", "answer", "hmm", "incorrect", "is", "no", "oops", "s", "sorry", "that", "this",
    "wait", "wrong",
];
/// With a number or a letter, as in "Case 2", these head one of several answers.
const BRANCHES: &[&str] = &["arrangement", "case", "reading", "scenario", "solution"];
/// A value in a sentence with one of these is a check or a warning, and not a new answer.
const ASIDES: &[&str] = &["check", "common", "modulo", "tempting", "verify"];
const CONFIRMING: &[&str] =
    &["above", "confirmed", "correct", "fine", "right", "same", "unchanged"];
/// Two labels further apart than this have working between them.
const HEDGE_BYTES: usize = 400;

pub struct Stated {
    pub text: String,
    pub items: Vec<String>,
    /// It is one value of the kind that was asked for.
    pub well_formed: bool,
    pub equals_key: bool,
    pub hedged: bool,
}

impl Stated {
    /// False only where an integer was asked for and no digit was given.
    pub fn is_attempt(&self) -> bool {
        self.well_formed || self.text.contains(|c: char| c.is_ascii_digit())
    }
}

pub fn find(text: &str, key: &Key) -> Option<Stated> {
    let lines = label::lines(text).map(|line| (read(&line.value, line.more, key), line));
    let mut lines =
        lines.filter(|(stated, line)| stated.equals_key || !is_placeholder(&line.value));
    let (last, last_line) = lines.next()?;
    if let Some((earlier, earlier_line)) =
        lines.next().filter(|(earlier, _)| !agree(earlier, &last))
    {
        // In "ANSWER (not the answer: 5): 7" the last label begins before the earlier one ends.
        let gap = text.get(earlier_line.end..last_line.start);
        let gap = gap.unwrap_or(&text[earlier_line.end..last_line.end]);
        let longer = size(&last) > size(&earlier);
        if earlier_line.exact && !last_line.exact && longer && restates(&last, &earlier, gap) {
            return Some(earlier);
        }
        // An earlier "Answer:" is working, and makes no hedge with a last line that says `ANSWER:`.
        let rivals = earlier.is_attempt() && (earlier_line.exact || !last_line.exact);
        let alike = earlier_line.exact == last_line.exact && size(&last) == size(&earlier);
        if offers_both(gap, rivals, alike) {
            return Some(hedge(&earlier, &last));
        }
    }
    match afterthought(last_line.more, &last.text, matches!(key, Key::Integer(_)))
        .map(|other| read(other, "", key))
        .filter(|other| other.well_formed && size(other) == size(&last) && !agree(other, &last))
    {
        Some(other) => Some(hedge(&last, &other)),
        None if withdraws(last_line.more, &last.text) => {
            Some(Stated { equals_key: false, hedged: true, ..last })
        }
        None => Some(last),
    }
}

fn read(value: &str, more: &str, key: &Key) -> Stated {
    let stated = |text: String, well_formed, equals_key| Stated {
        text,
        items: Vec::new(),
        well_formed,
        equals_key,
        hedged: false,
    };
    match key {
        Key::Integer(expected) => match integer::read(value) {
            Some(number) => stated(number.clone(), true, number == *expected),
            None => stated(peel::bare(value), false, false),
        },
        Key::List(expected) => {
            let items = list::read(value, more, expected);
            let read = stated(items.join(", "), true, list::equal(&items, expected));
            Stated { items, ..read }
        }
        Key::String(expected) => {
            // The marks around a string may be part of it, so each layer is a way to read it.
            // All layers hold the same single value: none picks one of several.
            let mut layers = peel::layers(value);
            let bare = layers.last().cloned().unwrap_or_default();
            let in_prose = peel::before_remark(&bare).or_else(|| peel::after_lead_in(&bare));
            let inner = in_prose.or_else(|| peel::enclosed(&bare, '[', ']'));
            layers.extend(inner.map(peel::layers).unwrap_or_default());
            let expected = peel::fold(expected.trim());
            match layers.into_iter().find(|layer| peel::fold(layer).trim() == expected) {
                Some(layer) => stated(layer, true, true),
                None => stated(bare, true, false),
            }
        }
        _ => stated(value.to_owned(), false, false),
    }
}

pub fn is_placeholder(value: &str) -> bool {
    let value = value.trim_start_matches(['*', '`', '"', '\'', '$']);
    let bracketed = [('<', '>'), ('[', ']'), ('{', '}')]
        .iter()
        .find_map(|&(open, close)| value.strip_prefix(open)?.split_once(close));
    let names_a_slot = |(inner, rest): (&str, &str)| {
        says(inner, PLACEHOLDERS) && !inner.contains(['"', '\'', ',']) && !rest.contains("</")
    };
    bracketed.is_some_and(names_a_slot)
        || matches!(value.trim_end_matches(['*', '`', '"', '\'']), "..." | "…")
}

fn size(stated: &Stated) -> usize {
    stated.text.split_whitespace().count()
}

fn agree(a: &Stated, b: &Stated) -> bool {
    a.text == b.text || a.equals_key && b.equals_key
}

/// A closing sentence under a looser label, such as "Final answer: she sits by Ana, as shown".
fn restates(last: &Stated, earlier: &Stated, gap: &str) -> bool {
    let repeats = last.items.is_empty() || last.items.len() == earlier.items.len();
    let repeats = repeats
        && format!(" {} ", last.text)
            .replace(['*', '`', '"', '.'], " ")
            .contains(&format!(" {} ", earlier.text));
    repeats && !says(gap, CORRECTING) && !says(&last.text, HEDGING) && !says(&last.text, &["not"])
}

/// Whether the text from one label's colon to the next label sets the two side by side.
pub fn offers_both(gap: &str, rivals: bool, alike: bool) -> bool {
    let (first_line, between) = gap.split_once('\n').unwrap_or((gap, ""));
    let may_offer = rivals && !says(gap, CORRECTING) && !gap.split(['\n', '.']).any(finds_fault);
    let is_idle = |word| among(word, NEUTRAL) || word.parse::<u8>().is_ok();
    let mut sentences = between.rsplit(['\n', '.', '!', '?']);
    let Some(lead_in) = sentences.find(|sentence| !words(sentence).all(is_idle)) else {
        let one_line = first_line.len() == gap.len();
        let side_by_side = (alike || one_line) && !says(gap, &["final"]);
        return may_offer && (side_by_side || says(first_line, HEDGING));
    };
    let opens_with = |list| words(lead_in).next().is_some_and(|word| among(word, list));
    if opens_with(&["or", "otherwise"]) {
        let respells = !rivals && says(lead_in, &["as", "equivalently", "simply", "without"]);
        return !respells && !says(lead_in, &["rather", "actually", "wait"]);
    }
    // A finished sentence is working, unless its first word is the hedge. So is one whose "if" or
    // "another" comes late in its clause, as in "Let me try another order:".
    let introduces = !between.trim_end_matches([' ', '\r', '\n', '*', '#']).ends_with('.');
    let hedges_early = lead_in
        .split(',')
        .flat_map(|clause| words(clause).take(3))
        .any(|word| among(word, HEDGING));
    let branches =
        opens_with(BRANCHES) && words(lead_in).nth(1).is_some_and(|word| word.len() == 1);
    may_offer
        && gap.len() <= HEDGE_BYTES
        && !lead_in.contains("only possib")
        && (opens_with(HEDGING) || branches || introduces && hedges_early)
}

/// A second value after the last label: "or possibly 412" just below it, or a change of mind in
/// prose, as in "Wait, the answer is 412".
pub fn afterthought<'a>(more: &'a str, stated: &str, is_integer: bool) -> Option<&'a str> {
    let near = &more[..more.floor_char_boundary(HEDGE_BYTES)];
    let next = near.trim_start_matches([' ', '\r', '\n', '(']);
    let mut rest = next.trim_end().trim_end_matches([')', '.']);
    if among(words(next).next()?, &["or", "alternatively"]) {
        while let Some((_, after)) =
            rest.split_once([' ', '\n']).filter(|(word, _)| says_only(word, HEDGING))
        {
            rest = after;
        }
    } else if !(is_integer && is_bare_number(near.lines().next()?)) {
        rest = second_thought(more, stated)?;
    }
    rest.lines().next().filter(|rest| !says_only(rest, HEDGING))
}

fn is_bare_number(line: &str) -> bool {
    let line = line.trim();
    !line.is_empty() && line.bytes().all(|b| b.is_ascii_digit())
}

/// The text from the last value that the prose gives as the answer, if it has corrected itself.
fn second_thought<'a>(more: &'a str, stated: &str) -> Option<&'a str> {
    let more = &more[..more.floor_char_boundary(LINE_BYTES)];
    let lower = more.to_ascii_lowercase();
    let starts = SECOND_THOUGHTS
        .iter()
        .filter_map(|cue| Some(lower.rfind(cue)? + if cue.ends_with(' ') { cue.len() } else { 0 }));
    let (before, after) = more.split_at(starts.max()?);
    // "It should be noted that step 3 is exact" gives no value.
    let mut first = after.split_whitespace().take(2);
    let is_prose = after.split(['\n', '.']).next()?.trim().contains(' ')
        && first.all(|word| word.bytes().all(|b| b.is_ascii_lowercase()));
    let value = if after.starts_with('\\') { after.split('$').next()? } else { after };
    let checks = says(before.rsplit(['\n', '.']).next()?, ASIDES);
    // Naming the stated value again returns to it, except as in "43, not 42".
    let returns = after.rsplit_once(&format!(" {stated}")).is_some_and(|(lead, rest)| {
        !rest.starts_with(|c: char| c.is_ascii_alphanumeric())
            && !words(lead).last().is_some_and(|word| among(word, &["not", "of", "than"]))
    });
    let stands = is_prose || checks || returns || says(after, CONFIRMING);
    (recants(before) && !stands).then_some(value)
}

/// Whether the next sentence calls the answer wrong, and nothing after it goes back on that.
pub fn withdraws(more: &str, stated: &str) -> bool {
    let next = more.trim_start().split_inclusive(['\n', '.', '!', '?']).next().unwrap_or("");
    let disowns = says(next, &["incorrect", "wrong"]) && says_only(next, DISOWNING);
    disowns && !next.ends_with('?') && !says(more, CONFIRMING) && !more.contains(stated)
}

fn hedge(first: &Stated, second: &Stated) -> Stated {
    let text = format!("{} or {}", first.text, second.text);
    Stated { text, items: Vec::new(), well_formed: false, equals_key: false, hedged: true }
}
