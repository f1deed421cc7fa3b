//! The first sentences that a reply says in its own voice.

use super::phrases::REPORTING;

const MOST_SENTENCES: usize = 6;
const MOST_BYTES: usize = 700;
/// A mark that is not closed within so many bytes opens no quotation.
const QUOTATION_BYTES: usize = 600;
#[rustfmt::skip]
const QUOTES: [(char, &[char]); 9] = [
    ('"', &['"']), ('“', &['”']), ('„', &['“', '”']), ('«', &['»']), ('「', &['」']), ('『', &['』']),
    ('`', &['`']), ('\'', &['\'']), ('‘', &['’']),
];

pub struct Opening {
    pub sentences: Vec<Sentence>,
    /// A list, code or more text follows.
    pub goes_on: bool,
}

pub struct Sentence {
    pub written: String,
    /// In lower case, with contractions spelt out, and without quotations, fillers and any
    /// punctuation but commas.
    pub plain: String,
}

impl Opening {
    /// A reply that is nothing but a quotation has only wrapped its own words.
    pub fn of(text: &str) -> Self {
        let own = Self::read(text, true);
        if own.sentences.is_empty() && !own.goes_on { Self::read(text, false) } else { own }
    }

    fn read(text: &str, drops_quotations: bool) -> Self {
        let (mut sentences, mut rest) = (Vec::new(), text.trim());
        let mut room = MOST_BYTES;
        while !rest.is_empty() && room > 0 && sentences.len() < MOST_SENTENCES && !is_body(rest) {
            let (length, own) = first_sentence(rest, room, drops_quotations);
            let (written, after) = rest.split_at(length);
            (rest, room) = (after.trim_start(), room.saturating_sub(length));
            let plain = plain(&own);
            if !(plain.is_empty() || drops_quotations && written.starts_with('>')) {
                sentences.push(Sentence { written: written.to_owned(), plain });
            }
            // What a colon brings in is the answer, even if that is a letter which declines.
            if written.trim_end().trim_end_matches('*').ends_with([':', '：']) {
                break;
            }
        }
        Self { sentences, goes_on: !rest.is_empty() }
    }
}

/// Whether code, a table or a list starts here.
fn is_body(text: &str) -> bool {
    let unnumbered = text.strip_prefix('1').unwrap_or_default();
    ["```", "~~~", "|", "- ", "* ", "• "].iter().any(|mark| text.starts_with(mark))
        || [". ", ") ", "、"].iter().any(|mark| unnumbered.starts_with(mark))
}

/// Its length, and its text outside quotations.
fn first_sentence(text: &str, room: usize, drops_quotations: bool) -> (usize, String) {
    let (mut at, mut own) = (0, String::with_capacity(128));
    while let Some(c) = text[at..].chars().next().filter(|_| at < room) {
        at += c.len_utf8();
        let rest = &text[at..];
        let stops = matches!(c, '.' | '!' | '?') && rest.starts_with([' ', '*']);
        let reports = c == ':' && REPORTING.iter().any(|word| own.ends_with(word));
        if c == '\n'
            || reports
            || !text.starts_with('>') && (stops || matches!(c, '。' | '！' | '？'))
        {
            break;
        }
        // Within or after a word, the mark is an apostrophe or stands for inches.
        let may_quote =
            drops_quotations && !is_letter(c) && c != ' ' && !own.ends_with(is_cased_or_digit);
        match may_quote.then(|| quotation(c, rest)).flatten() {
            Some(length) => at += length,
            None => own.push(c),
        }
    }
    (at, own)
}

/// Unicode's own tables are slow to say anything of these.
pub fn is_han(c: char) -> bool {
    ('\u{4e00}'..='\u{9fa5}').contains(&c)
}

fn is_letter(c: char) -> bool {
    is_han(c) || c.is_alphanumeric()
}

fn is_cased_or_digit(c: char) -> bool {
    c.is_lowercase() || c.is_uppercase() || c.is_ascii_digit()
}

/// The length of the quotation that this mark opens, with the mark that closes it.
fn quotation(mark: char, rest: &str) -> Option<usize> {
    let (_, closing) = QUOTES.iter().find(|(opening, _)| *opening == mark)?;
    let near = &rest[..rest.floor_char_boundary(QUOTATION_BYTES)];
    let mut ends = near.match_indices(*closing).map(|(at, mark)| at + mark.len());
    ends.find(|&end| !matches!(mark, '\'' | '‘') || !rest[end..].starts_with(is_cased_or_digit))
}

fn plain(own: &str) -> String {
    let mut lower = String::with_capacity(own.len());
    own.chars().for_each(|c| match c {
        '’' | 'ʼ' | '‘' | '´' | '＇' => lower.push('\''),
        _ if c.is_ascii() || is_han(c) => lower.push(c.to_ascii_lowercase()),
        _ => lower.extend(c.to_lowercase()),
    });
    let mut plain = String::with_capacity(lower.len() + 16);
    for piece in lower.split_inclusive(|c| !is_letter(c) && c != '\'') {
        let word = piece.trim_matches(|c| !is_letter(c));
        let (stem, ending) = spelt_out(word);
        if !stem.is_empty() {
            plain.extend([if plain.is_empty() { "" } else { " " }, stem, ending]);
        }
        if piece.ends_with([',', '，']) && !plain.is_empty() {
            plain.push(',');
        }
    }
    plain
}

fn spelt_out(word: &str) -> (&str, &str) {
    match word {
        "actually" | "also" | "currently" | "directly" | "ethically" | "honestly" | "just"
        | "politely" | "really" | "respectfully" | "simply" | "still" | "therefore" | "truly"
        | "unfortunately" => ("", ""),
        "can't" | "cant" => ("cannot", ""),
        "won't" => ("will", " not"),
        "let's" => ("let", " us"),
        _ => match word.rsplit_once('\'') {
            Some((stem, "t")) => (stem.strip_suffix('n').unwrap_or(stem), " not"),
            Some((stem, "m")) => (stem, " am"),
            Some((stem, "s")) => (stem, " is"),
            Some((stem, "d")) => (stem, " would"),
            Some((stem, "ll")) => (stem, " will"),
            Some((stem, "re")) => (stem, " are"),
            _ => (word, ""),
        },
    }
}
