//! Short free answers, which are compared as words and may stand in a sentence.

use std::cell::LazyCell;
use std::collections::HashSet;

use super::foreign::{self, JOINED_COPULAS};
use super::words::{COPULAS, denies, replaced};
use crate::marking::v1::peel::{self, STYLES};
use crate::marking::v1::words::{CORRECTING, HEDGING, among};

/// Words that name nothing.
#[rustfmt::skip]
const FILLING: &[&str] = &[
    "a", "also", "an", "answer", "as", "at", "because", "by", "called", "for", "from", "had", "has",
    "have", "he", "in", "it", "its", "known", "located", "named", "of", "on", "she", "since", "so",
    "that", "the", "there", "they", "this", "to", "where", "which", "who", "with",
];
/// Before a name, each of these makes it the name of something else.
#[rustfmt::skip]
const ALTERING: &[&str] = &[
    "after", "anti", "before", "central", "east", "eastern", "equatorial", "half", "like", "lower",
    "minus", "near", "negative", "new", "non", "north", "northern", "outside", "south", "southern",
    "than", "unlike", "upper", "west", "western", "without",
];
const ACCENTED: &str = "àáâãäåāăąçćčďèéêëēėęěğìíîïīıłñńňòóôõöøōőřśşšșţťțùúûüūůűýÿźżžё";
const UNACCENTED: &str = "aaaaaaaaacccdeeeeeeeegiiiiiilnnnoooooooorsssstttuuuuuuuyyzzzе";
/// Stands for every mark that divides the items of a list.
const COMMA: &str = ",";
/// Stands for a bracket, a colon or a dash, which begins a remark.
const REMARK: &str = ":";
/// A longer text is no short answer, whatever it holds.
const MOST_WORDS: usize = 60;
/// So many more words may stand before a name, as in "Wolfgang Amadeus Mozart".
const MOST_FORENAMES: usize = 2;

/// The words in lower case, without articles, accents and punctuation.
pub fn spelling(text: &str) -> String {
    let words = words(text);
    let words: Vec<_> = words.iter().map(|word| &**word).filter(|word| !is_mark(word)).collect();
    words.join(" ")
}

pub fn same(a: &str, b: &str) -> bool {
    joined(&words(a)) == joined(&words(b))
}

/// Whether the text is the accepted answer, or a sentence that gives it and no other.
pub fn gives(text: &str, accepted: &str, prompt: &str) -> bool {
    let (said, wanted) = (words(text), words(accepted));
    let target = joined(&wanted);
    if joined(&said) == target {
        return true;
    }
    if said.len() > MOST_WORDS {
        return false;
    }
    // Words of the question name nothing new, unless it holds the answer, and so its rivals too.
    let asked = LazyCell::new(|| {
        let asked: HashSet<_> = words(prompt).into_iter().collect();
        if wanted.iter().all(|word| asked.contains(word)) { HashSet::new() } else { asked }
    });
    let mut spans = (0..said.len()).flat_map(|from| (from..said.len()).map(move |to| (from, to)));
    spans.any(|(from, to)| {
        let (before, after) = (&said[..from], &said[to + 1..]);
        target.starts_with(&said[from])
            && !is_mark(&said[to])
            && joined(&said[from..=to]) == target
            && !foreign::alters(&before.join(" "), &after.join(" "))
            && leads_up(without_place(before, after), &asked)
            && leaves_alone(after, before.last().is_some_and(|word| word == "in"), &asked)
    })
}

/// In "It lies in Paris, France" the town is no rival to the country.
fn without_place<'a>(before: &'a [String], after: &[String]) -> &'a [String] {
    match before {
        [lead @ .., it, _, comma] if it == "in" && comma == COMMA && after.is_empty() => lead,
        _ => before,
    }
}

/// Whether the words before a name neither doubt it, change it nor list another.
fn leads_up(before: &[String], asked: &HashSet<String>) -> bool {
    let is_new = |word: &String| is_new(word, asked);
    let copula = before.iter().position(|word| is_copula(word));
    let (subject, rest) = before.split_at(copula.unwrap_or(0));
    // "The planet with no moons is ..." repeats the question.
    let repeats = |word: &String| asked.contains(word) && word != "or";
    let doubted = subject.iter().filter(|word| !repeats(word)).chain(rest).any(|it| doubts(it));
    let lists = rest.windows(2).any(|pair| is_new(&pair[0]) && divides(&pair[1]))
        || before.last().is_some_and(|word| word == "and");
    // "Saturn is the largest, ahead of ..." has given its answer already.
    let has_answered = subject.iter().any(is_new) && rest.iter().any(|word| divides(word));
    let forenames: Vec<_> = before.iter().rev().take_while(|word| is_new(word)).collect();
    let is_alone = forenames.len() == before.len();
    let is_code = |word: &&String| word.len() == 1 || word.ends_with(|c: char| c.is_ascii_digit());
    let neighbour = before.iter().rfind(|word| !among(word, &["of", "to"]));
    !doubted
        && !lists
        && !has_answered
        && forenames.len() <= MOST_FORENAMES + usize::from(!is_alone)
        && !forenames.last().is_some_and(is_code)
        && !neighbour.is_some_and(|word| among(word, ALTERING))
}

/// Whether the words after a name neither doubt it, extend it nor list another.
fn leaves_alone(after: &[String], is_place: bool, asked: &HashSet<String>) -> bool {
    let is_new = |word: &String| is_new(word, asked);
    let clause = after.split(|word| is_mark(word)).next().unwrap_or_default();
    let is_denied = clause.iter().any(|word| is_denial(word) && !asked.contains(word));
    let is_doubted = after.iter().any(|word| doubts(word) && !is_denial(word));
    // The name ends at the first word that names nothing. Up to there a new word is another name.
    let end = after.iter().position(|word| is_filling(word) || is_denial(word) || word == REMARK);
    let name = &after[..end.unwrap_or(after.len())];
    let extends = match name.iter().position(is_new) {
        _ if name.len() > 1 && name[0] == "and" => true,
        None => false,
        // "Leonardo painted it".
        Some(at) if name[at].ends_with("ed") && at + 1 < after.len() => false,
        // "Shakespeare wrote Hamlet around 1600" has gone on in the words of the question.
        Some(at @ 2..) if !name[..at].iter().any(|word| divides(word)) => false,
        // "In Paris, France".
        Some(1) if is_place && name[0] == COMMA => name.len() > 2,
        // "Paris, the city of light".
        Some(1) if name[0] == COMMA && end.is_some_and(|end| !is_copula(&after[end])) => {
            name[1..].iter().any(|word| divides(word))
        }
        Some(_) => true,
    };
    // "Paris (Lyon, Nice)".
    let remark = after.strip_prefix(&[REMARK.to_owned()]).unwrap_or_default();
    let lists = remark.iter().any(|it| divides(it)) && !remark.iter().any(|it| is_filling(it));
    !is_denied && !is_doubted && !extends && !lists
}

fn is_new(word: &str, asked: &HashSet<String>) -> bool {
    !is_filling(word) && !divides(word) && !is_mark(word) && !asked.contains(word)
}

pub fn is_filling(word: &str) -> bool {
    among(word, FILLING) || is_copula(word)
}

fn is_copula(word: &str) -> bool {
    among(word, COPULAS) || JOINED_COPULAS.contains(&word)
}

fn divides(word: &str) -> bool {
    word == COMMA || word == "and"
}

fn is_mark(word: &str) -> bool {
    word == COMMA || word == REMARK
}

fn is_denial(word: &str) -> bool {
    denies(word) || word == "no"
}

fn doubts(word: &str) -> bool {
    is_denial(word) || among(word, HEDGING) || among(word, CORRECTING) || word == "but"
}

/// The words with nothing between them, so that "e-mail" is "email". Numbers stay apart.
fn joined(words: &[String]) -> String {
    let mut joined = String::new();
    for word in words.iter().filter(|word| !is_mark(word)) {
        let is_digit = |c: char| c.is_ascii_digit();
        let gap = if joined.ends_with(is_digit) && word.starts_with(is_digit) { " " } else { "" };
        joined.extend([gap, word]);
    }
    joined
}

/// The words and the marks between them. A text that has no words is one word itself.
fn words(text: &str) -> Vec<String> {
    let bare = peel::fold(&peel::bare(text));
    let plain = replaced(&bare, STYLES.map(|style| (style, "")));
    let chars: Vec<_> = replaced(&plain, [("n't", " not"), (" - ", ":")]).chars().collect();
    let mut spaced = String::new();
    for (at, &c) in chars.iter().enumerate() {
        let (before, next) = (spaced.chars().next_back().unwrap_or(' '), chars.get(at + 1));
        let precedes_digit = next.is_some_and(char::is_ascii_digit);
        let in_number = before.is_ascii_digit() && precedes_digit;
        match c {
            '.' | '/' | ':' if in_number => spaced.push(c),
            ',' if in_number && chars.get(at + 3).is_some_and(char::is_ascii_digit) => {}
            '-' | '.' if before == ' ' && precedes_digit => spaced.push(c),
            // As in "C++" and "F#".
            '+' | '#' if before != ' ' => spaced.push(c),
            '.' | '\'' | '\u{300}'..='\u{36f}' => {}
            '&' => spaced.push_str(" and "),
            ',' | ';' | '/' | '|' | '，' | '、' => spaced.push_str(" , "),
            '(' | ':' | '—' | '–' => spaced.push_str(" : "),
            '₀'..='₉' => spaced.extend(char::from_digit(u32::from(c) - u32::from('₀'), 10)),
            _ if is_punctuation(c) => spaced.push(' '),
            _ => spaced.push(c),
        }
    }
    let set_apart = |text: String, copula: &&str| text.replace(copula, &format!(" {copula} "));
    let spaced =
        if spaced.is_ascii() { spaced } else { JOINED_COPULAS.iter().fold(spaced, set_apart) };
    let all: Vec<_> = spaced.split_whitespace().collect();
    // The last word is no article, nor is the capital of "vitamin A is".
    let is_article = |at: usize| {
        let precedes_word = all.get(at + 1).is_some_and(|next| !is_mark(next));
        among(all[at], &["a", "an", "the"]) && precedes_word && (at == 0 || all[at] != "A")
    };
    // The "a" of "Jupiter, a gas giant" begins a remark. Those of "a cat, a dog" do not.
    let mut indefinites = (0..all.len()).filter(|&at| among(all[at], &["a", "an"]));
    let first = indefinites.next().filter(|_| indefinites.all(|at| !divides(all[at - 1])));
    let remark = first.filter(|&at| at > 0 && all[at - 1] == COMMA && at + 2 < all.len());
    let word = |at: usize| match remark {
        Some(remark) if remark == at && is_article(at) => Some(REMARK.to_owned()),
        _ => (!is_article(at)).then(|| all[at].chars().map(plain_letter).collect()),
    };
    let words: Vec<_> = (0..all.len()).filter_map(word).collect();
    if words.iter().all(|word| is_mark(word)) { vec![format!("'{bare}'")] } else { words }
}

fn is_punctuation(c: char) -> bool {
    let is_symbol =
        matches!(c, '\u{2000}'..='\u{206f}' | '\u{2600}'..='\u{27bf}' | '\u{1f300}'..='\u{1faff}');
    c.is_ascii_punctuation() || is_symbol || "¡¿«»°·。！？：；（）「」《》\u{fe0f}".contains(c)
}

pub fn plain_letter(c: char) -> char {
    let c = lower(c);
    let mut pairs = ACCENTED.chars().zip(UNACCENTED.chars());
    if c.is_ascii() { c } else { pairs.find(|pair| pair.0 == c).map_or(c, |pair| pair.1) }
}

/// For Latin, Greek and Cyrillic letters alone, whose cases Unicode will not change.
pub fn lower(c: char) -> char {
    let is_settled = matches!(c, ..'\u{530}' | '\u{1e00}'..='\u{1eff}');
    c.to_lowercase().next().filter(|_| is_settled).unwrap_or(c)
}
