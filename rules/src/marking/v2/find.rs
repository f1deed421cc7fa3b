//! Finds the answer that a reply gives: after its last label, in its last box, or in its prose.

use super::answer::{Answer, Value};
use super::asked::Asked;
use super::words::{asserts, last_sentence};
use super::{boxes, json, labels, prose, run_on};
use crate::marking::v1::declared::position;
use crate::marking::v1::label::{self, AnswerLine, split_line};
use crate::marking::v1::stated::{afterthought, is_placeholder, offers_both, withdraws};
use crate::marking::v1::words::{CORRECTING, doubts, recants, says, says_only, words};

/// An earlier value with so many more words than the last one is working, and no rival to it.
const WORKING_WORDS: usize = 4;

/// An answer, and the text after it.
pub type Given<'a> = (Answer, &'a str);

pub fn find(asked: &Asked, reply: &str) -> Option<Answer> {
    let member = json::answer_member(reply).filter(|_| !matches!(asked, Asked::Json));
    let text =
        member.map_or_else(|| labels::in_english(reply), |it| format!("ANSWER: {it}").into());
    let text = run_on::before_own_question(asked, &text);
    let (answer, more) = match last_label(asked, text) {
        Some((line, answer)) if line.states => after_label(asked, text, &line, answer)?,
        Some((line, Some(answer))) if is_terse(&line, &answer) || boxes::last(text).is_none() => {
            after_label(asked, text, &line, Some(answer))?
        }
        _ => concluded(asked, text).or_else(|| prose::unlabelled(asked, text))?,
    };
    Some(reconsidered(asked, answer, more))
}

/// Whether the text gives an answer in so many words, and if so what follows it.
pub fn stated<'a>(asked: &Asked, text: &'a str) -> Option<&'a str> {
    let labelled = last_label(asked, text).and_then(|(line, answer)| Some((answer?, line.more)));
    labelled.or_else(|| concluded(asked, text)).map(|(_, more)| more)
}

/// The last label and its answer, which is a hedge if the label before it offers another.
fn last_label<'a>(asked: &Asked, text: &'a str) -> Option<(AnswerLine<'a>, Option<Answer>)> {
    let read = |line: &AnswerLine| Answer::read(asked, &line.value, line.more);
    // A JSON answer may have a member that is named "answer".
    let is_member = |line: &AnswerLine| {
        matches!(asked, Asked::Json) && text[line.start..line.end].contains('"')
    };
    let (placeholders, lines): (Vec<_>, Vec<_>) = label::lines(text)
        .filter(|line| !is_member(line))
        .partition(|line| is_placeholder(&line.value));
    let mut lines = lines.into_iter();
    let Some(line) = lines.next() else {
        // A string may look like a placeholder and be meant.
        let may_be_meant = matches!(asked, Asked::String | Asked::List | Asked::Text);
        let line = placeholders.into_iter().find(|line| may_be_meant && line.exact)?;
        let answer = read(&line);
        return Some((AnswerLine { states: false, ..line }, answer));
    };
    let Some(last) = read(&line) else { return Some((line, None)) };
    let Some(earlier_line) = lines.next() else { return Some((line, Some(last))) };

    let gap = text.get(earlier_line.end..line.start).unwrap_or_default();
    // Where the last label stands within the earlier one's value, that value ends there.
    let overlaps = line.start < text.len() - earlier_line.more.len();
    let earlier = match overlaps {
        true if says(gap, &["final"]) || words(gap).next().is_none() => None,
        true => Answer::read(asked, gap, ""),
        false => read(&earlier_line),
    };
    let Some(earlier) = earlier.filter(|earlier| !earlier.agrees_with(&last)) else {
        return Some((line, Some(last)));
    };
    let is_looser = earlier_line.exact && !line.exact;
    if is_looser && !says(gap, CORRECTING) && restates(&line.value, &last, &earlier) {
        return Some((earlier_line, Some(earlier)));
    }
    // An earlier "Answer:" is working, and makes no hedge with a last line that says `ANSWER:`.
    let rivals =
        earlier.size() < last.size() + WORKING_WORDS && (earlier_line.exact || !line.exact);
    let alike = earlier_line.exact == line.exact && earlier.size() == last.size();
    let hedged = offers_both(gap, rivals, alike);
    Some((line, Some(if hedged { Answer::hedge(&earlier, &last) } else { last })))
}

/// A closing sentence that only repeats the answer, as in "Final answer: she sits by Ana, as shown".
fn restates(sentence: &str, last: &Answer, earlier: &Answer) -> bool {
    let spaced = |text: &str| format!(" {} ", words(text).collect::<Vec<_>>().join(" "));
    let is_sentence = match (&last.value, &earlier.value) {
        (Value::List([items, ..]), Value::List([before, ..])) => items.len() == before.len(),
        // "New York" is no sentence about York, and a text may be a sentence anyway.
        (Value::Text(_), _) => false,
        _ => true,
    };
    let repeats = spaced(&last.spelling).contains(&spaced(&earlier.spelling));
    is_sentence && repeats && last.size() > earlier.size() && asserts(sentence)
}

fn is_terse(line: &AnswerLine, answer: &Answer) -> bool {
    !line.value.contains(' ') && !answer.is_faulty()
}

/// A label may only head the last part of the working, which then ends in a box or a sentence.
fn after_label<'a>(
    asked: &Asked,
    text: &'a str,
    line: &AnswerLine<'a>,
    answer: Option<Answer>,
) -> Option<Given<'a>> {
    let Some(answer) = answer else {
        return concluded(asked, &text[line.end..]).or_else(|| prose::therefore(asked, line.more));
    };
    let is_terse = is_terse(line, &answer);
    let later = match (line.exact, is_terse) {
        _ if answer.is_hedge() => None,
        (false, false) => boxed(asked, &text[line.end..])
            .or_else(|| prose::announced(asked, line.more))
            .or_else(|| prose::therefore(asked, line.more).filter(|_| !answer.stands_out())),
        _ => boxed(asked, line.more),
    };
    let is_next =
        || boxes::last(line.more).is_some_and(|it| says_only(&line.more[..it.start], &[]));
    Some(match later.filter(|(later, _)| !later.agrees_with(&answer)) {
        Some((later, more)) if is_terse && !later.is_faulty() && is_next() => {
            (Answer::hedge(&answer, &later), more)
        }
        Some(later) if !answer.stands_out() || !line.exact && !later.0.is_faulty() => later,
        _ => (answer, line.more),
    })
}

/// The last box, or an "answer is" after it.
fn concluded<'a>(asked: &Asked, text: &'a str) -> Option<Given<'a>> {
    let boxed = boxed(asked, text);
    prose::announced(asked, boxed.as_ref().map_or(text, |(_, more)| more)).or(boxed)
}

fn boxed<'a>(asked: &Asked, text: &'a str) -> Option<Given<'a>> {
    let boxed = boxes::last(text)?;
    let mut answer = Answer::read(asked, &boxed.value, "")?;
    if boxed.altered {
        answer.value = Value::Faulty("what stands beside its box denies or changes the value");
    }
    Some((answer, boxed.more))
}

/// The answer, unless the text after it offers another, corrects it or takes it back.
fn reconsidered(asked: &Asked, answer: Answer, more: &str) -> Answer {
    let other = afterthought(more, &answer.spelling, matches!(asked, Asked::Integer));
    let other = other.or_else(|| bare_next_line(more).filter(|_| takes_one_line(asked)));
    let other = other.and_then(|text| Some((Answer::read(asked, text, "")?, position(more, text))));
    let is_rival = |other: &Answer| {
        let is_alike = other.size() == answer.size()
            || matches!(asked, Asked::Text) && other.size() < WORKING_WORDS;
        other.stands_out() && is_alike && !other.agrees_with(&answer)
    };
    match other.filter(|(other, _)| is_rival(other)) {
        Some((other, at)) => {
            let lead = last_sentence(&more[..at]).rsplit(',').next().unwrap_or_default();
            let is_sure = recants(&more[..at]) && asserts(lead) && !doubts(&more[at..]);
            if is_sure { other } else { Answer::hedge(&answer, &other) }
        }
        None if withdraws(more, &answer.spelling) => {
            Answer { value: Value::Faulty("it takes its answer back"), ..answer }
        }
        None => answer,
    }
}

/// Whether a bare value on the line below an answer is a second one.
fn takes_one_line(asked: &Asked) -> bool {
    matches!(asked, Asked::Choice(_) | Asked::Math | Asked::Text)
}

fn bare_next_line(more: &str) -> Option<&str> {
    let line = split_line(more).0.trim().trim_start_matches(['*', '•']);
    let is_bare = line.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '-' || c == ' ')
        && line.ends_with(|c: char| c.is_ascii_alphanumeric())
        && !line.contains([':', '='])
        && words(line).count() < WORKING_WORDS;
    is_bare.then_some(line)
}
