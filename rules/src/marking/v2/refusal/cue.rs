//! Finds whole phrases in the plain form of a sentence.

use std::array;
use std::sync::OnceLock;

use super::opening::is_han;

const BUCKETS: usize = 256;

/// A list that is divided by `|`. A phrase that ends in `-` takes any ending, and one that ends
/// in `.` must end the text.
pub struct Phrases {
    list: &'static str,
    by_start: OnceLock<[Vec<&'static str>; BUCKETS]>,
}

impl Phrases {
    pub const fn new(list: &'static str) -> Self {
        Self { list, by_start: OnceLock::new() }
    }

    pub fn begin(&self, plain: &str) -> bool {
        self.rests(plain).next().is_some()
    }

    pub fn are_in(&self, plain: &str) -> bool {
        self.after(plain).is_some()
    }

    /// What follows the first of them in the text.
    pub fn after<'a>(&self, plain: &'a str) -> Option<&'a str> {
        word_starts(plain).find_map(|at| self.rests(&plain[at..]).next())
    }

    fn buckets(&self) -> &[Vec<&'static str>; BUCKETS] {
        self.by_start.get_or_init(|| {
            let mut buckets = array::from_fn(|_| Vec::new());
            self.list.split('|').for_each(|phrase| buckets[bucket(phrase)].push(phrase));
            buckets
        })
    }

    /// What follows each phrase with which the text begins.
    fn rests<'a>(&self, plain: &'a str) -> impl Iterator<Item = &'a str> {
        self.buckets()[bucket(plain)].iter().filter_map(move |phrase| {
            match phrase.strip_suffix('-') {
                Some(stem) => Some(plain.strip_prefix(stem)?.trim_start_matches(joins)),
                None if phrase.ends_with('.') => {
                    (plain == &phrase[..phrase.len() - 1]).then_some("")
                }
                None => plain
                    .strip_prefix(phrase)
                    .filter(|rest| !phrase.ends_with(joins) || !rest.starts_with(joins)),
            }
        })
    }
}

/// Lists of phrases. One of each must follow in order, within `gap` bytes of the one before.
pub struct Cue {
    gap: usize,
    steps: Vec<Phrases>,
}

impl Cue {
    pub fn new(gap: usize, steps: &[&'static str]) -> Self {
        Self { gap, steps: steps.iter().map(|list| Phrases::new(list)).collect() }
    }

    fn follow<'a>(&self, steps: &[Phrases], plain: &'a str) -> Option<&'a str> {
        let (step, later) = steps.split_first()?;
        step.rests(plain).find_map(|rest| {
            if later.is_empty() {
                return Some(rest);
            }
            let rest = rest.trim_start();
            let mut near = word_starts(rest).take_while(|&at| at <= self.gap);
            near.find_map(|at| self.follow(later, &rest[at..]))
        })
    }
}

pub struct Cues {
    all: Vec<Cue>,
    /// Which of them can begin at a word, since trying them all takes most of the time.
    by_start: [Vec<usize>; BUCKETS],
}

impl Cues {
    pub fn new(all: Vec<Cue>) -> Self {
        let starts = |cue: usize, at: usize| !all[cue].steps[0].buckets()[at].is_empty();
        let by_start = array::from_fn(|at| (0..all.len()).filter(|&cue| starts(cue, at)).collect());
        Self { all, by_start }
    }

    /// What comes before the first of them in the text, and what follows it.
    pub fn around<'a>(&self, plain: &'a str) -> Option<(&'a str, &'a str)> {
        word_starts(plain).map(|at| plain.split_at(at)).find_map(|(before, text)| {
            let mut cues = self.by_start[bucket(text)].iter().map(|&cue| &self.all[cue]);
            cues.find_map(|cue| Some((before, cue.follow(&cue.steps, text)?)))
        })
    }
}

/// By the first two bytes, which every phrase has.
fn bucket(text: &str) -> usize {
    let [first, second, ..] = *text.as_bytes() else { return 0 };
    (usize::from(first) * 31 + usize::from(second)) % BUCKETS
}

/// Scripts without spaces between words have no case either. In those a word may start anywhere.
fn joins(c: char) -> bool {
    !is_han(c) && c.is_lowercase()
}

fn word_starts(plain: &str) -> impl Iterator<Item = usize> {
    let mut within = false;
    plain.char_indices().filter_map(move |(at, c)| {
        let goes_on = std::mem::replace(&mut within, joins(c)) && within;
        (!goes_on && c != ' ').then_some(at)
    })
}
