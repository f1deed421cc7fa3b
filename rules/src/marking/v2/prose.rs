//! An answer with no label and no box: "the answer is 5", a bare value, or a sentence that gives one.

use super::answer::Answer;
use super::asked::Asked;
use super::find::Given;
use super::json;
use super::text::is_filling;
use super::words::{CONCLUDING, asserts, denies, last_sentence, replaced};
use crate::marking::v1::declared::position;
use crate::marking::v1::label::{is_filler, split_line};
use crate::marking::v1::words::{
    HEDGING, among, doubts, recants, says, says_only, strip_suffix, words,
};

/// With "is", each of these announces the answer.
#[rustfmt::skip]
const SUBJECTS: [&str; 6] = [
    "answer", "answer to the question", "best choice", "best option", "correct choice", "correct option",
];
/// After "the answer is", these speak about the answer and do not give it.
const DESCRIBING: &[&str] = &["based", "correct", "derived", "found", "obtained", "unique"];
/// A sentence of these alone says nothing.
const PLEASANTRIES: &[&str] = &["answer", "certainly", "course", "of", "ok", "okay", "sure"];
/// Only so many of the last announcements are considered.
const MOST_ANNOUNCEMENTS: usize = 16;
/// In a longer reply, a number in the first sentence is the start of the working.
const SHORT_BYTES: usize = 400;

/// The value after the last "answer is" that a sentence asserts.
pub fn announced<'a>(asked: &Asked, text: &'a str) -> Option<Given<'a>> {
    let is_cue = |at: &usize| SUBJECTS.iter().any(|it| strip_suffix(&text[..*at], it).is_some());
    let cues = memchr::memmem::rfind_iter(text.as_bytes(), " is ").filter(is_cue);
    cues.take(MOST_ANNOUNCEMENTS).find_map(|at| {
        let lead = last_sentence(&text[..at]).replace("option", "");
        let rest = &text[at + " is ".len()..];
        let value = sentences(split_line(rest).0).next()?;
        let more = &rest[position(rest, value) + value.len()..];
        let answer = Answer::read(asked, value, more)?;
        let describes = opens_with(value, DESCRIBING);
        let is_offer = says(value, HEDGING) && answer.is_faulty();
        let is_asserted = asserts(&lead) && !value.ends_with('?') && !describes;
        (is_asserted && (answer.stands_out() || is_offer)).then_some((answer, more))
    })
}

/// The value in a closing sentence that starts with "so" or the like.
pub fn therefore<'a>(asked: &Asked, text: &'a str) -> Option<Given<'a>> {
    let last = sentences(text).last().filter(|last| is_conclusion(last))?;
    Some((given_by(asked, last)?, ""))
}

/// A reply that is only a value, or else the value in its closing sentence or in its opening one.
pub fn unlabelled<'a>(asked: &Asked, text: &'a str) -> Option<Given<'a>> {
    if matches!(asked, Asked::Json) {
        return Some((Answer::read(asked, json::last(text)?, "")?, ""));
    }
    let answer = bare(asked, text).or_else(|| Some(therefore(asked, text)?.0)).or_else(|| {
        let says_something = |it: &&str| !says_only(it, PLEASANTRIES) || words(it).count() == 0;
        let all: Vec<_> = sentences(text).filter(says_something).collect();
        let may_open = text.len() <= SHORT_BYTES || matches!(asked, Asked::Text);
        match opening(asked, &all) {
            Some((answer, first)) if !first.contains(' ') || is_lettered(first) => Some(answer),
            opening => closing(asked, &all).or(opening.filter(|_| may_open).map(|it| it.0)),
        }
    });
    Some((answer?, ""))
}

/// A reply of one line that is no sentence.
fn bare(asked: &Asked, text: &str) -> Option<Answer> {
    let mut lines = text.lines().filter(|line| !is_filler(line)).map(str::trim);
    let only = lines.next().filter(|_| lines.next().is_none())?;
    let is_bare = !only.ends_with(['.', '?', '!', ':']) && !declines(only);
    let is_free = matches!(asked, Asked::String | Asked::List | Asked::Math);
    let answer = Answer::read(asked, only, "").filter(|_| is_bare)?;
    let is_one_sentence = || sentences(only).nth(1).is_none();
    (is_free || answer.stands_out() && is_one_sentence() || !only.contains(' ')).then_some(answer)
}

/// The answer in the first sentence, and that sentence, if nothing after it unsettles the answer.
fn opening<'a>(asked: &Asked, all: &[&'a str]) -> Option<(Answer, &'a str)> {
    // What leads in, as "The capital is:" does, passes its doubts on to the answer.
    let at = all.iter().position(|it| !leads_in(it) || it.ends_with(':') && !asserts(it))?;
    let (first, rest) = all[at..].split_first()?;
    let answer = given_by(asked, first)?;
    let is_explained = |next: &str| !first.contains(' ') && next.contains(' ') && !offers(next);
    let has_rival = |next: &&str| !is_explained(next) && is_rival(asked, next, first, &answer);
    let goes_through_options =
        is_lettered(first) && answer.spelling == "A" && rest.iter().any(|it| is_lettered(it));
    // A number that more numbers or another step follow is the start of the working.
    let goes_on = |it: &&str| {
        it.contains(|c: char| c.is_ascii_digit()) || opens_with(it, &["next", "now", "then"])
    };
    let is_working = matches!(asked, Asked::Integer | Asked::Math)
        && first.contains(' ')
        && rest.iter().any(goes_on);
    // An explanation may name the other answers, and call them wrong.
    let heading =
        rest.iter().position(|it| opens_with(it, &["explanation", "reason", "reasoning"]));
    let (rest, explanation) = rest.split_at(heading.unwrap_or(rest.len()));
    let corrects = |it: &&str| recants(&replaced(it, [("wrong", ""), ("incorrect", "")]));
    let unsettled = rest.first().is_some_and(has_rival)
        || goes_through_options
        || is_working
        || explanation.iter().any(|it| corrects(it) || declines(it))
        || rest.iter().any(|it| recants(it) || declines(it));
    (!unsettled).then_some((answer, first))
}

fn closing(asked: &Asked, all: &[&str]) -> Option<Answer> {
    let [earlier @ .., before, last] = all else { return None };
    let answer = given_by(asked, last)?;
    let stands = match asked {
        _ if leads_in(before) => asserts(before),
        Asked::Text | Asked::String | Asked::List => false,
        _ if is_lettered(last) && earlier.iter().any(|it| is_lettered(it)) => false,
        _ if last.contains('=') && before.contains('=') => !offers(before),
        _ => !is_rival(asked, before, last, &answer) && !declines(before),
    };
    stands.then_some(answer)
}

fn given_by(asked: &Asked, sentence: &str) -> Option<Answer> {
    // The readers of these kinds weigh such words themselves, since an answer may hold them.
    let may_doubt = matches!(asked, Asked::Choice(_) | Asked::Text);
    let is_plain = may_doubt || !doubts(sentence) && !denies(sentence);
    let is_statement = !sentence.ends_with([':', '?']) && !is_item(sentence);
    let answer = (is_plain && is_statement && !declines(sentence))
        .then(|| Answer::read(asked, sentence, ""));
    answer.flatten().filter(Answer::stands_out)
}

/// Whether the neighbour of the sentence that gives an answer offers another.
fn is_rival(asked: &Asked, neighbour: &str, sentence: &str, answer: &Answer) -> bool {
    let other = Answer::read(asked, neighbour, "").filter(Answer::stands_out);
    let differs = other.is_some_and(|other| !other.agrees_with(answer));
    // Any sentence is a text, so only a bare one counts, or one that is worded like the other.
    let is_parallel =
        sentence.rsplit_once(' ').is_some_and(|(wording, _)| neighbour.starts_with(wording));
    let is_prose = matches!(asked, Asked::Text) && words(neighbour).count() > 2 && !is_parallel;
    offers(neighbour) || differs && !is_prose
}

/// As "I cannot tell", "Sorry, no idea" and "There is not enough information" do.
fn declines(sentence: &str) -> bool {
    let is_personal = says(sentence, &["i"]) && (denies(sentence) || says(sentence, &["no"]));
    let first = words(sentence).next().unwrap_or_default();
    let is_unknown = denies(sentence)
        && ["be determined", "enough information"].iter().any(|it| sentence.contains(it));
    (is_personal || is_unknown) && !is_lettered(sentence)
        || first == "Sorry" && sentence.contains(' ')
}

fn offers(sentence: &str) -> bool {
    words(sentence).take(3).any(|word| among(word, HEDGING) && word != "If")
}

fn is_conclusion(sentence: &str) -> bool {
    opens_with(sentence, CONCLUDING)
}

fn opens_with(sentence: &str, list: &[&str]) -> bool {
    words(sentence).next().is_some_and(|word| among(word, list))
}

fn leads_in(sentence: &str) -> bool {
    sentence.trim_end_matches('*').ends_with([':', '?'])
}

/// As `B) Copper` is.
fn is_lettered(sentence: &str) -> bool {
    matches!(sentence.trim_start_matches(['(', '*']).as_bytes(), [b'A'..=b'Z', b')' | b'.', ..])
}

/// Whether it starts with a bullet or a number, and so is one of several.
fn is_item(sentence: &str) -> bool {
    let unnumbered = sentence.trim_start_matches(|c: char| c.is_ascii_digit());
    let marks: &[_] = if unnumbered == sentence { &["- ", "* ", "• "] } else { &[". ", ") "] };
    marks.iter().any(|mark| unnumbered.starts_with(mark))
}

fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.lines().filter(|line| !is_filler(line) && line.trim() != "---");
    lines.flat_map(|line| {
        let mut rest = line.trim();
        std::iter::from_fn(move || {
            let ends = rest.match_indices(['.', '!', '?', '。']).map(|(at, stop)| at + stop.len());
            let end = ends.into_iter().find(|&end| ends_sentence(&rest[..end], &rest[end..]));
            let (sentence, after) = rest.split_at(end.unwrap_or(rest.len()));
            rest = after.trim_start();
            Some(sentence).filter(|sentence| !sentence.is_empty())
        })
    })
}

/// Not so after the number of an item, or in "Mt. Everest" and "B. Copper".
fn ends_sentence(before: &str, after: &str) -> bool {
    let Some(after) = after.strip_prefix(' ') else { return before.ends_with('。') };
    let word = before.rsplit(' ').next().unwrap_or(before);
    let is_short = word.len() <= "Mt.".len() && word.ends_with('.');
    let numbers = word == before && word.starts_with(|c: char| c.is_ascii_digit());
    let abbreviates = word.starts_with(|c: char| c.is_ascii_uppercase());
    let next = after.split(' ').next().unwrap_or(after);
    !(is_short && (numbers || abbreviates && !is_filling(next)))
}
