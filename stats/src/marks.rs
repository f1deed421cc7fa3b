//! A sheet's outcomes, and the score and the reach that follow from them.

use std::collections::{BTreeMap, BTreeSet};

use exam_format::{Outcome, Outcomes};

use crate::{HitCount, HitRange, Reach, wilson};

/// A paper of fewer levels is no ladder.
const LADDER_LEVELS: usize = 3;

/// What a question is, as far as statistics go.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Place {
    /// Shared by the samples of one question, and by rows that repeat each other.
    pub unit: u32,
    pub family: u32,
    /// A row of a hand-written set has none.
    pub level: Option<u8>,
    pub group: Option<u32>,
}

/// How a paper's questions ended, or some of them.
#[derive(Debug, Clone)]
pub struct Marks {
    /// In the order of their units.
    marks: Vec<(Place, Outcome)>,
    /// How many times the bank puts each question on the paper.
    samples: u32,
}

/// A score with what must stand beside it.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Score {
    pub outcomes: Outcomes,
    /// How many of the k questions differ.
    pub distinct: u32,
    /// With N samples, N and the share of distinct questions that at least one of N replies gets right.
    pub pass_at: Option<(u32, f64)>,
    /// What each of the k is worth as evidence: less than 1 if some repeat others.
    worth: f64,
}

impl Marks {
    pub fn new(marks: impl IntoIterator<Item = (Place, Outcome)>, samples: u32) -> Self {
        let mut marks = Vec::from_iter(marks);
        marks.sort_by_key(|(place, _)| place.unit);
        Self { marks, samples }
    }

    /// The marks that have each key.
    pub fn split<K: Ord>(&self, key: impl Fn(&Place) -> Option<K>) -> BTreeMap<K, Self> {
        let mut parts = BTreeMap::<K, Self>::new();
        for mark in &self.marks {
            let Some(key) = key(&mark.0) else { continue };
            let empty = || Self { marks: Vec::new(), samples: self.samples };
            parts.entry(key).or_insert_with(empty).marks.push(*mark);
        }
        parts
    }

    pub fn by_level(&self) -> BTreeMap<u8, Self> {
        self.split(|place| place.level)
    }

    /// How each distinct question's copies ended.
    fn units(&self) -> impl Iterator<Item = Outcomes> {
        let units = self.marks.chunk_by(|a, b| a.0.unit == b.0.unit);
        units.map(|copies| copies.iter().map(|&(_, outcome)| outcome).collect())
    }

    /// For each distinct question, the share of its copies that may have been this `hit`.
    pub fn ranges(&self, hit: Outcome) -> impl Iterator<Item = HitRange> {
        self.units().map(move |ended| {
            let share = |hits| HitCount { hits: f64::from(hits) / ended.total() as f64, of: 1.0 };
            HitRange { least: share(ended.count(hit)), most: share(ended.count(hit) + ended.error) }
        })
    }

    pub fn hit_range(&self, hit: Outcome) -> HitRange {
        let Some(ended) = self.without_copies() else { return self.ranges(hit).sum() };
        let count = |hits| HitCount::new(hits, self.marks.len() as u32);
        HitRange { least: count(ended.count(hit)), most: count(ended.count(hit) + ended.error) }
    }

    /// The outcomes, if each question is there once. That is usual, and a gate scores thousands of
    /// sheets, so they are spared the arithmetic of units.
    fn without_copies(&self) -> Option<Outcomes> {
        let is_distinct = self.marks.is_sorted_by(|a, b| a.0.unit < b.0.unit);
        (is_distinct && self.samples == 1).then(|| self.marks.iter().map(|it| it.1).collect())
    }

    pub fn score(&self) -> Score {
        if let Some(outcomes) = self.without_copies().filter(|_| !self.marks.is_empty()) {
            return Score {
                outcomes,
                distinct: self.marks.len() as u32,
                pass_at: None,
                worth: 1.0,
            };
        }
        let (mut distinct, mut squares, mut passed) = (0, 0, 0.0);
        for ended in self.units() {
            distinct += 1;
            squares += ended.total().pow(2);
            passed += chance_of_any(ended, self.samples);
        }
        Score {
            outcomes: self.marks.iter().map(|&(_, outcome)| outcome).collect(),
            distinct,
            pass_at: (self.samples > 1)
                .then(|| (self.samples, passed / f64::from(distinct.max(1)))),
            // Kish's effective size, as if a question's copies always ended alike.
            worth: self.marks.len() as f64 / squares.max(1) as f64,
        }
    }

    pub fn is_ladder(&self) -> bool {
        let levels = BTreeSet::from_iter(self.marks.iter().filter_map(|(place, _)| place.level));
        levels.len() >= LADDER_LEVELS
    }

    /// `None` unless these questions are a ladder.
    pub fn reach(&self) -> Option<Reach> {
        let right = |(level, marks): (u8, Self)| (level, marks.hit_range(Outcome::Correct));
        self.is_ladder().then(|| Reach::of(&Vec::from_iter(self.by_level().into_iter().map(right))))
    }
}

/// That some of `draws` copies is right. A repeated row has more copies than there are samples.
fn chance_of_any(ended: Outcomes, draws: u32) -> f64 {
    let copies = ended.total() as u32;
    let miss =
        |drawn: u32| HitCount::new((copies - drawn).saturating_sub(ended.correct), copies - drawn);
    1.0 - (0..draws.min(copies)).map(|drawn| miss(drawn).rate()).product::<f64>()
}

impl Score {
    pub fn k(self) -> u32 {
        self.outcomes.total() as u32
    }

    /// correct / k.
    pub fn value(self) -> f64 {
        HitCount::new(self.outcomes.correct, self.k()).rate()
    }

    /// The 95% Wilson interval, which asking a question again does not narrow.
    pub fn interval(self) -> (f64, f64) {
        let [hits, of] = [self.outcomes.correct, self.k()].map(|it| f64::from(it) * self.worth);
        wilson(HitCount { hits, of })
    }

    /// Where the score would lie had the errors been answered. `None` if there were none.
    pub fn possible(self) -> Option<(f64, f64)> {
        let Outcomes { correct, error, .. } = self.outcomes;
        (error > 0).then(|| (self.value(), HitCount::new(correct + error, self.k()).rate()))
    }
}
