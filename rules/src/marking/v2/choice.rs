//! The option that a value picks, by its letter or by its text.

use super::words::{CONCLUDING, COPULAS, asserts, complement, denies, replaced};
use super::{foreign, text};
use crate::marking::v1::declared::position;
use crate::marking::v1::peel::{self, STYLES};
use crate::marking::v1::words::{HEDGING, among, says, says_only, words};

/// In a sentence, a letter after one of these or after a copula names an option.
const CUES: &[&str] = &["answer", "choice", "choose", "letter", "option", "pick", "select", "so"];
/// After "A" or "I", any other word makes that an article or a pronoun.
const AFTER_LETTER: &[&str] = &["and", "because", "is", "or", "since"];
/// A longer value is read only so far.
const VALUE_BYTES: usize = 1024;

/// `None` if the value names no option, and `Some(None)` if it names several or denies one.
pub fn read(value: &str, options: &[&str]) -> Option<Option<usize>> {
    let value = undressed(&value[..value.floor_char_boundary(VALUE_BYTES)]);
    let lone = value.trim_matches(['(', ')', '[', ']', '.', ':', ' ']);
    if let [letter] = lone.as_bytes()
        && letter.is_ascii_alphabetic()
    {
        return Some(Some(index(*letter)));
    }
    let mut letters = letters(&value);
    let is_cue = |word| among(word, CUES) || among(word, COPULAS);
    let first = letters.find(|&(at, _)| {
        let (lead, rest) = (&value[..at], &value[at + 1..]);
        // In "None (B is closest)" the letter only opens a remark.
        let is_bracketed = lead.ends_with('(') && !rest.starts_with(" is ");
        words(lead).last().is_none_or(is_cue) || is_bracketed || foreign::ends_in_copula(lead)
    });
    // A letter with its mark comes first, since another option's text may be "A) and B)".
    let is_marked = first.is_some_and(|(at, _)| at <= 1 && value[at + 1..].starts_with(')'));
    let by_text = named(&value, options).filter(|_| !is_marked);
    let by_text =
        by_text.or_else(|| named(complement(&value).filter(|_| first.is_none())?, options));
    if by_text.is_some() {
        return Some(by_text);
    }

    let (at, option) = first?;
    let (lead, rest) = (&value[..at], &value[at + 1..]);
    let has_mark = rest.trim_start().starts_with([')', ']', '.', ':', '-', '–', '—']);
    let rest = rest.trim_start_matches([')', ']', '.', ':', '-', '–', '—', ' ']);
    let own = options.get(option).map(|own| undressed(own));
    let after_own = own.and_then(|own| Some(rest.strip_prefix(&own)?.to_owned()));
    let is_own_text = options.get(option).is_some_and(|own| text::same(rest, own));
    let contradicts = [lead.trim_end_matches('('), rest]
        .iter()
        .any(|text| named(text, options).is_some_and(|other| other != option));
    // Where the option's text is not known, any words after a mark may be that text.
    let may_be_text = has_mark && after_own.is_none();
    let remark = after_own.as_deref().unwrap_or(rest);
    let stands = asserts(&lead.to_ascii_lowercase().replace("option", ""))
        && !foreign::alters(lead, if may_be_text || is_own_text { "" } else { remark })
        && (is_own_text || !contradicts && !unsettles(remark, option, options, may_be_text));
    Some(stands.then_some(option))
}

/// Whether what follows a letter offers another option, or denies this one.
fn unsettles(remark: &str, option: usize, options: &[&str], may_be_text: bool) -> bool {
    let sentence = remark.split(". ").next().unwrap_or(remark);
    let offers_letter = letters(sentence).filter(|(_, other)| *other != option).any(|(at, _)| {
        let lead = sentence[..at].to_ascii_lowercase().replace("option", "");
        // An option that is not known may be "I and II" or "(i) only".
        let may_be_option = may_be_text && options.is_empty();
        let is_numeral =
            sentence[at..].starts_with(['I', 'i']) || at <= 1 && words(sentence).count() > 1;
        let is_joined = says_only(&lead, &["and"]) && !sentence[at + 1..].starts_with(" is ");
        let near = lead.rsplitn(5, ' ').take(4).collect::<Vec<_>>().join(" ");
        let heads_text = sentence[at + 1..].starts_with(") ") && !denies(&near);
        let is_listed = heads_text && lead.trim_end().ends_with([',', ';']);
        (is_joined || is_listed || says(&near, HEDGING)) && !(may_be_option && is_numeral)
    });
    let offered = sentence.rsplit_once("or ").and_then(|(_, text)| named(text, options));
    let clause = sentence.split([',', ';']).next().unwrap_or(sentence);
    let clause = clause.split(" because ").next().unwrap_or(clause);
    let is_verdict = !may_be_text && !clause.starts_with("because");
    let denied = is_verdict
        && (denies(clause) && letters(clause).next().is_none()
            || says(clause, &["incorrect", "wrong"]));
    let mut others = offered.into_iter().chain(concluded(remark, options));
    offers_letter || others.any(|other| other != option) || denied
}

/// The option that a remark ends by picking, as "Also C" and "so the metal is tin" do.
fn concluded(remark: &str, options: &[&str]) -> Option<usize> {
    let link = words(remark).filter(|it| among(it, CONCLUDING) || among(it, &["also"])).last()?;
    let clause = &remark[position(remark, link) + link.len()..];
    let value = complement(clause).unwrap_or(clause).trim_matches([' ', ',', '(', ')', '.']);
    match value.as_bytes() {
        [letter @ b'A'..=b'Z'] => Some(index(*letter)),
        _ => named(value, options),
    }
}

/// The only option whose text this is.
fn named(text: &str, options: &[&str]) -> Option<usize> {
    let only = |is_it: &dyn Fn(&str) -> bool| {
        let mut matches = (0..options.len()).filter(|&option| is_it(options[option]));
        matches.next().filter(|_| matches.next().is_none())
    };
    let text = text.trim();
    only(&|option| undressed(option) == text).or_else(|| only(&|option| text::same(text, option)))
}

/// Where each letter that may name an option stands, and which option that is.
fn letters(text: &str) -> impl Iterator<Item = (usize, usize)> {
    let joins = |c: char| c.is_ascii_alphanumeric() || "'’°\\".contains(c);
    text.bytes().enumerate().filter_map(move |(at, letter)| {
        if !letter.is_ascii_alphabetic() {
            return None;
        }
        let (before, after) = (&text[..at], &text[at + 1..]);
        let next =
            after.strip_prefix(' ').filter(|it| it.starts_with(|c: char| c.is_ascii_lowercase()));
        let is_word = b"AI".contains(&letter)
            && next.and_then(|it| words(it).next()).is_some_and(|it| !among(it, AFTER_LETTER))
            && !before.ends_with("ption ");
        let is_marked = after.starts_with(')') && matches!(before, "" | "(");
        let is_initial = after.strip_prefix('.').is_some_and(|it| it.starts_with(joins));
        let is_variable = after.trim_start().starts_with('=');
        let stands_alone = !before.ends_with(joins) && !after.starts_with(joins);
        let names = stands_alone
            && !(is_word || is_initial || is_variable)
            && (letter.is_ascii_uppercase() || is_marked);
        names.then(|| (at, index(letter)))
    })
}

fn index(letter: u8) -> usize {
    usize::from(letter.to_ascii_uppercase() - b'A')
}

/// Without Markdown and LaTeX styles, wherever they stand.
fn undressed(value: &str) -> String {
    let marks =
        STYLES.into_iter().chain(["\\(", "\\)", "\\[", "\\]", "**", "$", "`", "{", "}", "\""]);
    let plain = replaced(&peel::bare(value), marks.map(|mark| (mark, "")));
    peel::fold(&plain).replace("\\ ", " ").replace('（', "(").replace('）', ")").trim().to_owned()
}

/// The last options that a prompt lists as `A) ...`, `(a) ...`, `A. ...` or `A: ...`, each on a line
/// of its own or failing that within a line.
pub fn listed(prompt: &str) -> Vec<&str> {
    let within = |starts: &[char]| {
        let (mut run, mut found) = (Vec::new(), Vec::new());
        for (end, _) in prompt.match_indices([')', '.', ':', ']']) {
            let Some(before) = prompt[..end].strip_suffix(|c: char| c.is_ascii_alphabetic()) else {
                continue;
            };
            let letter = index(prompt.as_bytes()[before.len()]);
            let before = before.trim_end_matches(['(', '[', '*']);
            let opens = before.is_empty() || before.ends_with(starts);
            if opens && (letter == 0 || letter == run.len()) {
                run.truncate(letter);
                run.push((before.len(), end + 1));
                if run.len() > 1 {
                    found.clone_from(&run);
                }
            }
        }
        found
    };
    let marks = Some(within(&['\n'])).filter(|marks| !marks.is_empty());
    let marks = marks.unwrap_or_else(|| within(&['\n', ' ']));
    let ends = marks.iter().skip(1).map(|(start, _)| *start).chain([prompt.len()]);
    let texts = marks.iter().zip(ends).map(|((_, from), to)| &prompt[*from..to]);
    texts.map(|text| text.trim_start_matches('*').trim().lines().next().unwrap_or("")).collect()
}
