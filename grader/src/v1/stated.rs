//! The answer that a reply states on an `ANSWER:` line: the last one, unless it is one of two offers.

use exam_format::Key;

use super::label::{self, LINE_BYTES, Line};
use super::words::{CORRECTING, HEDGING, among, says, says_only, words};
use super::{integer, list, peel};

/// Words that add nothing between two labels.
const NEUTRAL: &[&str] =
    &["answer", "final", "hence", "my", "our", "so", "the", "therefore", "thus"];
/// Inside brackets, one of these makes a value the prompt's own placeholder.
const PLACEHOLDERS: &[&str] =
    &["answer", "integer", "list", "names", "number", "result", "string", "text", "value", "your"];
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

pub fn find(text: &str, key: &Key) -> Option<Stated> {
    let lines = label::lines(text).map(|line| (read(&line.value, line.more, key), line));
    let mut lines =
        lines.filter(|(stated, line)| stated.equals_key || !is_placeholder(&line.value));
    let (last, last_line) = lines.next()?;
    if let Some((earlier, earlier_line)) =
        lines.next().filter(|(earlier, _)| !agree(earlier, &last))
    {
        let gap = &text[earlier_line.end..last_line.start];
        let longer = size(&last) > size(&earlier);
        if earlier_line.exact && !last_line.exact && longer && restates(&last, &earlier, gap) {
            return Some(earlier);
        }
        let alike = earlier_line.exact == last_line.exact && size(&last) == size(&earlier);
        if offers_both(gap, alike) {
            return Some(hedge(&earlier, &last));
        }
    }
    match afterthought(&last_line, key)
        .filter(|other| size(other) == size(&last) && !agree(other, &last))
    {
        Some(other) => Some(hedge(&last, &other)),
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
            let further = more[..more.floor_char_boundary(LINE_BYTES)]
                .lines()
                .take(expected.trim().matches('\n').count());
            let value = further.fold(value.to_owned(), |value, line| value + "\n" + line);
            // The marks around a string may be part of it, so each layer is a way to read it.
            // All layers hold the same single value: none picks one of several.
            let mut layers = peel::layers(&value);
            let bare = layers.last().cloned().unwrap_or_default();
            layers.extend(peel::before_remark(&bare).map(peel::layers).unwrap_or_default());
            let expected = peel::fold(expected.trim());
            match layers.into_iter().find(|layer| peel::fold(layer).trim() == expected) {
                Some(layer) => stated(layer, true, true),
                None => stated(bare, true, false),
            }
        }
        Key::Javascript { .. } => stated(value.to_owned(), false, false),
    }
}

fn is_placeholder(value: &str) -> bool {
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
fn offers_both(gap: &str, alike: bool) -> bool {
    let (first_line, between) = gap.split_once('\n').unwrap_or((gap, ""));
    let corrects = says(gap, CORRECTING);
    let mut sentences = between.rsplit(['\n', '.', '!', '?']);
    let Some(lead_in) = sentences.find(|sentence| !says_only(sentence, NEUTRAL)) else {
        let one_line = first_line.len() == gap.len();
        let side_by_side = (alike || one_line) && !says(gap, &["final"]);
        return !corrects && (side_by_side || says(first_line, HEDGING));
    };
    let opens_with_or = words(lead_in).next().is_some_and(|word| among(word, &["or", "otherwise"]));
    let takes_back = says(lead_in, &["rather", "actually", "wait"]);
    opens_with_or && !takes_back || !corrects && gap.len() <= HEDGE_BYTES && says(lead_in, HEDGING)
}

/// A second value on the next line, as in "or possibly 412".
fn afterthought(line: &Line, key: &Key) -> Option<Stated> {
    let next = line.more.lines().find(|line| !label::is_filler(line))?.trim();
    let mut rest = next.strip_prefix('(').map_or(next, |rest| rest.trim_end_matches([')', '.']));
    if !among(words(rest).next()?, &["or", "alternatively"]) || rest.len() > LINE_BYTES {
        return None;
    }
    while let Some((_, after)) = rest.split_once(' ').filter(|(word, _)| says_only(word, HEDGING)) {
        rest = after;
    }
    Some(read(rest, "", key)).filter(|other| other.well_formed && !says_only(rest, HEDGING))
}

fn hedge(first: &Stated, second: &Stated) -> Stated {
    let text = format!("{} or {}", first.text, second.text);
    Stated { text, items: Vec::new(), well_formed: false, equals_key: false, hedged: true }
}
