//! Paired comparisons of the models that sat one paper.

use std::cmp::Ordering;

use exam_format::Outcome;

use crate::board::{Board, BoardRow};
use crate::series::group;
use crate::sitting::ReportedSitting;
use crate::{show, stats};

/// Only the leaders are compared. The correction still counts every pair, as the data chose these.
const MOST_MODELS: usize = 100;
/// Up to this many models every pair gets a sentence. Beyond it a model is set against the next,
/// and against the nearest that it beats.
const FEW_MODELS: usize = 4;

pub struct Comparison<'a> {
    pub sitting: &'a ReportedSitting,
    /// Best first.
    pub rows: Vec<BoardRow<'a>>,
    /// How many models sat, which may be more than the rows.
    pub models: usize,
    /// Each row with each earlier one: (0, 1), (0, 2), (1, 2), (0, 3) and so on.
    pairs: Vec<Pair>,
}

/// Two models on the questions that both answered.
#[derive(Debug, Clone, Copy, Default)]
pub struct Pair {
    pub only_first: u32,
    pub only_second: u32,
    pub shared: u32,
    /// After Holm's correction.
    pub p: f64,
}

/// A pair in words.
pub struct PairSentence {
    pub first: String,
    pub second: String,
    pub pair: Pair,
    /// What stands between the names, and what follows them.
    pub verb: &'static str,
    pub rest: String,
}

impl Pair {
    /// Counts the questions where just one of the two had the outcome `hit`, leaving errors out.
    pub fn of(first: &[Outcome], second: &[Outcome], hit: Outcome) -> Self {
        let mut pair = Self::default();
        for (&a, &b) in first.iter().zip(second) {
            let both = (a != Outcome::Error) & (b != Outcome::Error);
            pair.shared += u32::from(both);
            pair.only_first += u32::from(both & (a == hit) & (b != hit));
            pair.only_second += u32::from(both & (a != hit) & (b == hit));
        }
        pair
    }

    /// How the first stands to the second. `Equal` is "not distinguishable".
    pub fn order(self) -> Ordering {
        if self.p > stats::ALPHA { Ordering::Equal } else { self.only_first.cmp(&self.only_second) }
    }

    fn gap(self) -> f64 {
        f64::from(self.only_first.abs_diff(self.only_second)) / f64::from(self.shared.max(1))
    }
}

impl<'a> Comparison<'a> {
    /// One for each paper that two or more of the board's contenders sat, newest first.
    pub fn all(board: &Board<'a>) -> Vec<Self> {
        let papers = group(board.contenders(), |row| row.sitting.key).into_iter().rev();
        papers.filter(|rows| rows.len() > 1).map(Self::new).collect()
    }

    fn new(mut rows: Vec<BoardRow<'a>>) -> Self {
        let models = rows.len();
        rows.truncate(MOST_MODELS);
        let outcomes = |place: usize| &rows[place].entry.outcomes;
        let pair = |(a, b)| Pair::of(outcomes(a), outcomes(b), Outcome::Correct);
        let pairs = (0..rows.len()).flat_map(|b| (0..b).map(move |a| (a, b))).map(pair).collect();
        let mut comparison = Self { sitting: rows[0].sitting, rows, models, pairs };
        let test = |pair: &Pair| stats::mcnemar(pair.only_first, pair.only_second);
        let plain: Vec<_> = comparison.pairs.iter().map(test).collect();
        let adjusted = stats::holm(&plain, comparison.tests());
        comparison.pairs.iter_mut().zip(adjusted).for_each(|(pair, p)| pair.p = p);
        comparison
    }

    pub fn tests(&self) -> usize {
        self.models * (self.models - 1) / 2
    }

    pub fn lists_every_pair(&self) -> bool {
        self.rows.len() <= FEW_MODELS
    }

    /// The row at `a` against the row at `b`, which is another.
    pub fn pair(&self, a: usize, b: usize) -> Pair {
        if a < b {
            return self.pairs[b * (b - 1) / 2 + a];
        }
        let turned = self.pair(b, a);
        Pair { only_first: turned.only_second, only_second: turned.only_first, ..turned }
    }

    pub fn findings(&self) -> Vec<PairSentence> {
        let models = self.rows.len();
        let of_row = |a: usize| {
            let beaten = (a + 1..models).find(|&b| self.pair(a, b).order() == Ordering::Greater);
            let listed =
                move |&b: &usize| self.lists_every_pair() || b == a + 1 || Some(b) == beaten;
            (a + 1..models).filter(listed).map(move |b| self.finding(a, b))
        };
        (0..models).flat_map(of_row).collect()
    }

    fn finding(&self, a: usize, b: usize) -> PairSentence {
        let pair = self.pair(a, b);
        let at = show::counted(pair.shared, "question");
        let (verb, rest) = match pair.order() {
            // Errors can rank a model below one that it beats on the questions that both answered.
            Ordering::Less => return self.finding(b, a),
            Ordering::Greater => {
                let mut by = format!(", by {:.1} points", pair.gap() * 100.0);
                if pair.shared < self.sitting.k {
                    by += &format!(" on the {at} that both answered");
                }
                ("is better than", by)
            }
            Ordering::Equal if pair.only_first == pair.only_second => {
                ("and", format!(" are not distinguishable at {at}; they are level"))
            }
            Ordering::Equal => {
                let discordant =
                    f64::from(pair.only_first + pair.only_second) / f64::from(pair.shared);
                let needed =
                    show::about(stats::questions_needed(pair.gap(), discordant, self.tests()));
                ("and", format!(" are not distinguishable at {at}; about {needed} would tell"))
            }
        };
        let name = |place: usize| show::name(&self.rows[place].entry.model);
        PairSentence { first: name(a), second: name(b), pair, verb, rest }
    }
}
