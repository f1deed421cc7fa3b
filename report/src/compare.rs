//! Comparisons of the models that sat one bank.

use std::cmp::Ordering;

use exam_format::Outcome;
use exam_stats::{self as stats, Discord, Gap, Shares, Strata};

use crate::board::{Board, BoardRow};
use crate::show;
use crate::sitting::{ReportedSitting, Sat, SittingKey};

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
    pub gap: Gap,
    /// Of the lead that no errors could undo, after Holm's correction.
    pub p: f64,
    /// As scored. `None` if they had different questions.
    pub discord: Option<Discord>,
}

/// What a sheet brings to a test.
pub struct Contender {
    /// The paper in whose order the shares are.
    paper: SittingKey,
    shares: Shares,
    strata: Strata,
}

impl Contender {
    /// Those that had the questions of `paper` are paired with each other, whenever they sat.
    pub fn new(sat: Sat, paper: &ReportedSitting) -> Self {
        let (paper, marks) = sat
            .marks_on(paper)
            .map_or_else(|| (sat.sitting.key, sat.marks()), |it| (paper.key, it));
        Self { paper, shares: Shares::of(&marks, Outcome::Correct), strata: Strata::of(&marks) }
    }

    pub fn against(&self, other: &Self) -> Pair {
        let discord = (self.paper == other.paper).then(|| self.shares.as_scored(&other.shares));
        let gap = match discord {
            Some(_) => self.shares.gap(&other.shares),
            None => self.strata.gap(&other.strata),
        };
        Pair { gap, p: gap.assured().1, discord }
    }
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
        if self.p > stats::ALPHA { Ordering::Equal } else { self.gap.least.total_cmp(&0.0) }
    }

    pub fn has_errors(self) -> bool {
        self.gap.most - self.gap.least > LEVEL
    }

    /// The size of a gap whose side is certain, as a range if there were errors.
    pub fn points(self) -> String {
        let [a, b] = [self.gap.least, self.gap.most].map(|it| it.abs() * 100.0);
        match self.has_errors() {
            true => format!("{:.1} to {:.1} points", a.min(b), a.max(b)),
            false => format!("{a:.1} points"),
        }
    }

    /// Where the first stands, such as "2.5 points behind".
    pub fn standing(self) -> String {
        let Gap { least, most, .. } = self.gap;
        match (least < -LEVEL, most > LEVEL) {
            (false, false) => "level".into(),
            (false, true) => format!("{} ahead", self.points()),
            (true, false) => format!("{} behind", self.points()),
            (true, true) => {
                format!("between {:.1} points behind and {:.1} ahead", -100.0 * least, 100.0 * most)
            }
        }
    }

    /// The second against the first.
    pub fn turned(self) -> Self {
        Self { gap: self.gap.turned(), discord: self.discord.map(Discord::turned), ..self }
    }

    /// How many questions only the one, and only the other, got right.
    pub fn right_alone(self) -> String {
        let shown = |count: f64| (count * 10.0).round() / 10.0;
        let counts = |it: Discord| format!("{} to {}", shown(it.only_first), shown(it.only_second));
        self.discord.map_or("different papers".into(), counts)
    }
}

impl<'a> Comparison<'a> {
    /// One, if the board has two contenders.
    pub fn all(board: &Board<'a>) -> Vec<Self> {
        let rows = board.contenders();
        Vec::from_iter((rows.len() > 1).then(|| Self::new(rows, board.sitting)))
    }

    fn new(mut rows: Vec<BoardRow<'a>>, paper: &ReportedSitting) -> Self {
        let models = rows.len();
        rows.truncate(MOST_MODELS);
        let sheets: Vec<_> = rows.iter().map(|row| Contender::new(row.sat(), paper)).collect();
        let pair = |(a, b): (usize, usize)| sheets[a].against(&sheets[b]);
        let pairs = (0..rows.len()).flat_map(|b| (0..b).map(move |a| (a, b))).map(pair).collect();
        let mut comparison = Self { rows, models, pairs };
        let plain: Vec<_> = comparison.pairs.iter().map(|pair| pair.p).collect();
        let adjusted = stats::holm(&plain, comparison.tests());
        comparison.pairs.iter_mut().zip(adjusted).for_each(|(pair, p)| pair.p = p);
        comparison
    }

    /// The sitting, if all sat the same one.
    pub fn sitting(&self) -> Option<&'a ReportedSitting> {
        let first = self.rows[0].sitting;
        self.rows.iter().all(|row| row.sitting.key == first.key).then_some(first)
    }

    /// The tests that were made, in a sentence or two.
    pub fn method(&self) -> String {
        let unpaired = match self.pairs.iter().all(|pair| pair.discord.is_some()) {
            true => "",
            false => {
                " Between papers the test is Cochran-Mantel-Haenszel's, within each family and level."
            }
        };
        let pairs = show::counted(self.tests(), "pair");
        format!(
            "McNemar's exact test on the distinct questions that both had, at 5%, with Holm's correction for {pairs}.{unpaired} A lead counts only if it holds however the errors would have ended."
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
        self.pair(b, a).turned()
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

    /// For a terminal: whom each of the leaders beats, and what is left undecided.
    pub fn summary(&self) -> Vec<String> {
        let places = 0..self.rows.len();
        let label = |place: usize| &self.rows[place].entry.model.label;
        let beats = |a: usize, b: usize| a != b && self.pair(a, b).order() == Ordering::Greater;
        let is_ordered = self.pairs.iter().all(|pair| pair.order() == Ordering::Greater);
        if is_ordered && self.models == self.rows.len() && self.models > 2 {
            return vec!["Each model is better than all those below it.".into()];
        }
        let wins = places.clone().map(|a| {
            (label(a), Vec::from_iter(places.clone().filter(|&b| beats(a, b)).map(label)))
        });
        let wins: Vec<_> = wins.filter(|(_, beaten)| !beaten.is_empty()).collect();
        let sentences = wins.chunk_by(|a, b| a.1 == b.1).map(|alike| {
            let winners = show::few(&Vec::from_iter(alike.iter().map(|(winner, _)| winner)));
            let verb = if alike.len() == 1 { "is" } else { "are each" };
            format!("{winners} {verb} better than {}.", show::few(&alike[0].1))
        });
        let mut lines: Vec<_> = sentences.take(FEW_MODELS + 1).collect();
        let mut undecided =
            self.pairs.iter().filter(|pair| pair.order() == Ordering::Equal).peekable();
        if lines.len() > FEW_MODELS || self.models > self.rows.len() {
            lines.truncate(FEW_MODELS);
            lines.push("The report's page compares the rest.".into());
        } else if undecided.peek().is_some() {
            let other = if lines.is_empty() { "" } else { " other" };
            let errors =
                if undecided.any(|pair| pair.has_errors()) { " or the errors" } else { "" };
            lines.push(format!("Any{other} difference could be due to chance{errors}."));
        }
        lines
    }

    fn finding(&self, a: usize, b: usize) -> PairSentence {
        let pair = self.pair(a, b);
        let papers = if self.rows[a].sitting.is_ladder { "ladder" } else { "bank" };
        let errors = if pair.has_errors() { ", depending on the errors" } else { "" };
        let by = format!(", by {}{errors}", pair.points());
        let (verb, rest) = match (pair.order(), pair.discord) {
            // Repeated rows weigh more in a score than in the test.
            (Ordering::Less, _) => return self.finding(b, a),
            (Ordering::Greater, None) => {
                ("is better than", format!("{by}, on another paper of the same {papers}"))
            }
            (Ordering::Greater, Some(_)) => ("is better than", by),
            (Ordering::Equal, _) if pair.has_errors() => (
                "and",
                format!(" are not distinguishable: the first is {}{errors}", pair.standing()),
            ),
            (Ordering::Equal, None) => (
                "and",
                format!(" are not distinguishable on their two papers of the same {papers}"),
            ),
            (Ordering::Equal, Some(Discord { only_first, only_second, shared })) => {
                let (gap, discordant) =
                    (pair.gap.least.abs(), (only_first + only_second) / f64::from(shared));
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
        let name = |place: usize| {
            let BoardRow { entry, sitting, .. } = self.rows[place];
            let namesakes = self.rows.iter().filter(|it| it.entry.model.label == entry.model.label);
            let when = (namesakes.count() > 1).then(|| format!(" (sat {})", sitting.time()));
            show::name(&entry.model) + &when.unwrap_or_default()
        };
        let rest = match [a, b].map(|place| self.rows[place].entry.model.settings.max_tokens) {
            [Some(first), Some(second)] if first != second => {
                let [first, second] = [first, second].map(show::number);
                format!("{rest}, with token limits of {first} and {second}")
            }
            _ => rest,
        };
        PairSentence { first: name(a), second: name(b), pair, verb, rest }
    }
}
