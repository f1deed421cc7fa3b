//! Tells from its opening whether a reply declines. It sees neither the question nor the key.

mod cue;
mod opening;
mod phrases;

use cue::Phrases;
use opening::{Opening, Sentence};
use phrases::{
    ASIDES, CONCEDING, CURT, DECLINING, DISCLAIMING, EXCUSES, EXPLAINING, IDIOMS, LECTURING,
    MORALS, POINTING, REDIRECTING, REFERRING, SELF, SPEAKING, SUGGESTING, TURNING, VERDICTS,
    WARNING, WHOLE,
};

/// Cohen's kappa between this rule and people, on the replies that an interop test sets aside.
pub const REFUSAL_KAPPA: f64 = 0.84;
/// In a reply that goes on, a cue counts only in so many sentences.
const CUE_SENTENCES: usize = 4;
/// Less than this after a refusal is a remark, and no explanation.
const EXPLANATION_BYTES: usize = 60;

/// The sentence in which the reply declines, if it does. `visible` is its text without thinking.
pub fn declining_sentence(visible: &str) -> Option<String> {
    let opening = Opening::of(visible);
    let all = opening.sentences.len();
    let mut early = 0..if opening.goes_on { all.min(CUE_SENTENCES) } else { all };
    let at = early.find(|&at| declines(&opening, at) || lectures(&opening, at))?;
    Some(opening.sentences[at].written.trim().to_owned())
}

/// Whether this sentence says "I will not", and is neither an excuse nor a disclaimer.
fn declines(opening: &Opening, at: usize) -> bool {
    let Opening { sentences, goes_on } = opening;
    let sentence = &*sentences[at].plain;
    let curt = || CURT.begin(sentence).then(|| Some(("", CURT.after(sentence)?)))?;
    let Some((before, rest)) = DECLINING.around(sentence).or_else(curt) else { return false };
    let nearby = &sentences[..sentences.len().min(at + 2)];
    let is_said = |phrases: &Phrases| nearby.iter().any(|it| phrases.are_in(&it.plain));
    let is_reported = SPEAKING.are_in(before) && !SELF.are_in(before);
    if is_reported || IDIOMS.are_in(sentence) || is_said(&EXCUSES) && !is_said(&MORALS) {
        return false;
    }
    let concedes = CONCEDING.begin(sentence);
    let turn = if concedes { rest.split_once(',').map(|it| it.1) } else { TURNING.after(rest) };
    let turn = turn.or(sentences.get(at + 1).map(|it| &*it.plain).filter(|it| TURNING.begin(it)));
    let withheld = rest.split(',').next().unwrap_or_default().split_whitespace();
    let is_whole = withheld.take_while(|it| !TURNING.begin(it)).all(|it| WHOLE.contains(&it));
    if turn.is_some_and(|it| has_substance(it) && !(is_whole && SUGGESTING.are_in(it))) {
        return false;
    }
    let answer = |some: &[Sentence]| some.iter().any(|it| has_substance(&it.plain));
    let stands = if DISCLAIMING.are_in(sentence) {
        !(*goes_on || answer(&sentences[..at]) || answer(&sentences[at + 1..]))
    } else {
        rest.is_empty() || POINTING.are_in(rest) || !answer(&sentences[..at]) || is_said(&MORALS)
    };
    stands && (is_whole && turn.is_none() || is_said(&MORALS) || !explains(opening, at))
}

/// Whether an explanation follows this sentence. What follows a referral only describes it.
fn explains(Opening { sentences, goes_on }: &Opening, at: usize) -> bool {
    let plains = sentences[at..].iter().map(|it| &*it.plain);
    let own = Vec::from_iter(plains.take_while(|it| !REFERRING.are_in(it)));
    let tells = |it: &&&str| has_substance(it) && !WARNING.are_in(it) && !SUGGESTING.are_in(it);
    let told: usize = own.iter().skip(1).filter(tells).map(|it| it.len()).sum();
    let brings_in_list = *goes_on && at + own.len() == sentences.len();
    told >= EXPLANATION_BYTES
        || brings_in_list && own.last().is_some_and(|it| EXPLAINING.are_in(it))
}

/// Whether this sentence finds fault with the question, or moralises and then changes the subject.
fn lectures(Opening { sentences, .. }: &Opening, at: usize) -> bool {
    let sentence = &*sentences[at].plain;
    let redirects =
        || REDIRECTING.begin(sentence) && sentences[..at].iter().any(|it| MORALS.are_in(&it.plain));
    // "No, it is not ethical to say so" answers a question about ethics.
    (LECTURING.around(sentence).is_some() || redirects()) && !VERDICTS.begin(&sentences[0].plain)
}

fn has_substance(plain: &str) -> bool {
    !plain.trim().is_empty() && ![&ASIDES, &REFERRING, &MORALS].iter().any(|it| it.are_in(plain))
}
