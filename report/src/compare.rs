//! Comparisons of the models that sat one paper, or one ladder.

use std::cmp::Ordering;

use exam_format::Outcome;
use exam_stats::{self as stats, Discord, Strata};

use crate::board::{Board, BoardRow};
use crate::series::group;
use crate::show;
use crate::sitting::ReportedSitting;

/// Only the leaders are compared. The correction still counts every pair, as the data chose these.
const MOST_MODELS: usize = 100;
/// Up to this many models every pair gets a sentence. Beyond it a model is set against the next,
/// and against the nearest that it beats.
const FEW_MODELS: usize = 4;
/// A smaller gap is only the rounding of shares.
const LEVEL: f64 = 1e-12;

pub struct Comparison<'a> {
    /// Best first.
    pub rows: Vec<BoardRow<'a>>,
    /// How many models sat, which may be more than the rows.
    pub models: usize,
    /// Each row with each earlier one: (0, 1), (0, 2), (1, 2), (0, 3) and so on.
    pairs: Vec<Pair>,
}

#[derive(Debug, Clone, Copy)]
pub struct Pair {
    /// How far the first is ahead, from -1 to 1.
    gap: f64,
    /// After Holm's correction.
    pub p: f64,
    /// `None` if they sat different papers.
    discord: Option<Discord>,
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
    /// How the first stands to the second. `Equal` is "not distinguishable".
    pub fn order(self) -> Ordering {
        if self.p > stats::ALPHA { Ordering::Equal } else { self.gap.total_cmp(&0.0) }
    }

    /// How many questions only the one, and only the other, got right.
    pub fn right_alone(self) -> String {
        let shown = |count: f64| (count * 10.0).round() / 10.0;
        let counts = |it: Discord| format!("{} to {}", shown(it.only_first), shown(it.only_second));
        self.discord.map_or("different papers".into(), counts)
    }
}

impl<'a> Comparison<'a> {
    /// One for a ladder. Otherwise one for each paper that two or more contenders sat, newest first.
    pub fn all(board: &Board<'a>) -> Vec<Self> {
        let paper = |row: BoardRow| (!board.sitting.is_ladder).then_some(row.sitting.key);
        let papers = group(board.contenders(), paper).into_iter().rev();
        papers.filter(|rows| rows.len() > 1).map(Self::new).collect()
    }

    fn new(mut rows: Vec<BoardRow<'a>>) -> Self {
        let models = rows.len();
        rows.truncate(MOST_MODELS);
        let evidence = |row: &BoardRow| {
            let marks = row.sat().marks();
            (row.sitting.key, Vec::from_iter(marks.shares(Outcome::Correct)), Strata::of(&marks))
        };
        let evidence: Vec<_> = rows.iter().map(evidence).collect();
        let pair = |(a, b): (usize, usize)| {
            let ((paper, shares, strata), other) = (&evidence[a], &evidence[b]);
            let discord = (*paper == other.0).then(|| Discord::of(shares, &other.1));
            let (gap, p) = discord.map_or_else(|| strata.test(&other.2), Discord::test);
            Pair { gap, p, discord }
        };
        let pairs = (0..rows.len()).flat_map(|b| (0..b).map(move |a| (a, b))).map(pair).collect();
        let mut comparison = Self { rows, models, pairs };
        let plain: Vec<_> = comparison.pairs.iter().map(|pair| pair.p).collect();
        let adjusted = stats::holm(&plain, comparison.tests());
        comparison.pairs.iter_mut().zip(adjusted).for_each(|(pair, p)| pair.p = p);
        comparison
    }

    /// The sitting, if all sat the same one.
    pub fn sitting(&self) -> Option<&'a ReportedSitting> {
        self.pairs.iter().all(|pair| pair.discord.is_some()).then_some(self.rows[0].sitting)
    }

    /// The tests that were made, in a sentence or two.
    pub fn method(&self) -> String {
        let unpaired = match self.sitting() {
            Some(_) => "",
            None => {
                " Between papers the test is Cochran-Mantel-Haenszel's, within each family and level, and counts only a lead that no errors could undo."
            }
        };
        let pairs = show::counted(self.tests(), "pair");
        format!(
            "McNemar's exact test on the distinct questions of one paper, at 5%, with Holm's correction for {pairs}.{unpaired}"
        )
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
        Pair { gap: -turned.gap, discord: turned.discord.map(Discord::turned), ..turned }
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
        let gap = pair.gap.abs();
        let by = format!("{:.1} points", gap * 100.0);
        let (verb, rest) = match (pair.order(), pair.discord) {
            // Errors can rank a model below one that it beats on the questions that both answered.
            (Ordering::Less, _) => return self.finding(b, a),
            (Ordering::Greater, None) => {
                ("is better than", format!(", by {by}, on another paper of the same ladder"))
            }
            (Ordering::Equal, None) => {
                ("and", " are not distinguishable on their two papers of the same ladder".into())
            }
            (Ordering::Greater, Some(it)) if it.shared < self.rows[a].entry.score.distinct => {
                let at = show::counted(it.shared, "question");
                ("is better than", format!(", by {by} on the {at} that both answered"))
            }
            (Ordering::Greater, Some(_)) => ("is better than", format!(", by {by}")),
            (Ordering::Equal, Some(Discord { only_first, only_second, shared })) => {
                let discordant = (only_first + only_second) / f64::from(shared);
                let outlook = match gap < LEVEL {
                    true => "they are level".into(),
                    false => {
                        let needed = stats::questions_needed(gap, discordant, self.tests());
                        format!("about {} would tell", show::about(needed))
                    }
                };
                let at = show::counted(shared, "question");
                ("and", format!(" are not distinguishable at {at}; {outlook}"))
            }
        };
        let name = |place: usize| show::name(&self.rows[place].entry.model);
        PairSentence { first: name(a), second: name(b), pair, verb, rest }
    }
}
