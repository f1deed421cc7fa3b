//! Leaderboards: each model's newest result, a board for each bank.

use std::cmp::Reverse;
use std::collections::HashSet;

use exam_format::{Outcome, Usage};

use crate::collect::Report;
use crate::metering::Metering;
use crate::score::Score;
use crate::series::{Series, group};
use crate::show;
use crate::sitting::{ReportedSitting, Sat, SheetResult};

pub struct Board<'a> {
    /// The newest that any row sat.
    pub sitting: &'a ReportedSitting,
    /// The solver, the models from best to worst, then the other controls.
    pub rows: Vec<BoardRow<'a>>,
    pub is_one_sitting: bool,
    /// The labels that two or more rows have.
    namesakes: HashSet<&'a str>,
}

#[derive(Clone, Copy)]
pub struct BoardRow<'a> {
    /// Equal scores share a rank. A control has none.
    pub rank: Option<usize>,
    pub sitting: &'a ReportedSitting,
    pub entry: &'a SheetResult,
}

impl<'a> Board<'a> {
    pub fn new(mut results: Vec<Sat<'a>>) -> Option<Self> {
        let sitting = results.iter().map(|sat| sat.sitting).max_by_key(|sitting| sitting.key)?;
        results.sort_by_key(|&Sat { entry, .. }| {
            let model = &entry.model;
            let tier = if !model.is_control() {
                1
            } else if model.id == "solver" {
                0
            } else {
                2
            };
            (tier, Reverse(entry.score.outcomes.correct), &model.label)
        });
        let models = results.iter().filter(|sat| !sat.entry.model.is_control());
        let scores: Vec<_> = models.map(|sat| sat.entry.score.outcomes.correct).collect();
        let is_one_sitting = results.iter().all(|sat| sat.sitting.key == sitting.key);
        let (labels, mut seen) =
            (results.iter().map(|sat| &*sat.entry.model.label), HashSet::new());
        let namesakes = labels.filter(|label| !seen.insert(*label)).collect();
        let rows = results.into_iter().map(|Sat { sitting, entry }| {
            let ahead = scores.partition_point(|&other| other > entry.score.outcomes.correct);
            BoardRow { rank: (!entry.model.is_control()).then_some(ahead + 1), sitting, entry }
        });
        Some(Self { sitting, rows: rows.collect(), is_one_sitting, namesakes })
    }

    /// The models. Controls stand in only if there are not two models to compare.
    pub fn contenders(&self) -> Vec<BoardRow<'a>> {
        let models: Vec<_> = self.rows.iter().copied().filter(|row| row.rank.is_some()).collect();
        if models.len() < 2 { self.rows.clone() } else { models }
    }

    pub fn is_metered(&self) -> bool {
        self.rows.iter().all(|row| row.entry.metering.is_whole())
    }

    /// A row's settings, if its label alone does not tell it from another.
    pub fn settings(&self, row: &BoardRow) -> Option<String> {
        let model = &row.entry.model;
        self.namesakes.contains(&*model.label).then(|| show::settings(model))
    }

    pub fn standing(&self, row: &BoardRow) -> Standing {
        let &BoardRow { rank, sitting, entry } = row;
        let older = (sitting.key != self.sitting.key).then(|| format!("sat {}", sitting.time()));
        Standing {
            rank,
            name: show::name(&entry.model),
            remark: [older, self.settings(row)].into_iter().flatten().reduce(|a, b| a + "; " + &b),
            folder: entry.folder.clone(),
            is_control: entry.model.is_control(),
            score: entry.score,
            usage: entry.usage,
            cost: entry.cost,
            metering: entry.metering,
        }
    }
}

/// A row of a leaderboard, for a terminal or a job summary.
#[derive(Debug, Clone, PartialEq)]
pub struct Standing {
    /// Equal scores share a rank. A control has none.
    pub rank: Option<usize>,
    /// The label, and for a control its role.
    pub name: String,
    /// When it sat, if before the board's newest sitting, and the settings that tell namesakes apart.
    pub remark: Option<String>,
    pub folder: String,
    pub is_control: bool,
    pub score: Score,
    pub usage: Usage,
    pub cost: Option<f64>,
    pub metering: Metering,
}

impl Standing {
    pub const HEADER: [&str; 11] = [
        "#",
        "model",
        "score",
        "95% interval",
        "wrong",
        "unanswered",
        "truncated",
        "refused",
        "error",
        "tokens",
        "cost",
    ];

    /// One for each column of [`Self::HEADER`].
    pub fn cells(&self) -> Vec<String> {
        let rank = self.rank.map(show::number).unwrap_or_default();
        let remark = self.remark.as_ref().map(|it| format!(" ({it})")).unwrap_or_default();
        let mut cells =
            vec![rank, self.name.clone() + &remark, self.score.cell(), self.score.interval_text()];
        let others = self.score.counts().into_iter().filter(|(kind, _)| *kind != Outcome::Correct);
        cells.extend(others.map(|(_, count)| count.to_string()));
        let tokens = self.usage.input.saturating_add(self.usage.output);
        cells.push(self.metering.qualify(show::number(tokens)));
        cells.push(self.cost.map_or("-".into(), |cost| self.metering.qualify(show::money(cost))));
        cells
    }
}

impl Report {
    /// Newest first.
    pub(crate) fn boards(&self) -> Vec<Board<'_>> {
        let newest = group(self.series().iter().map(Series::newest), Sat::method);
        let mut boards: Vec<_> = newest.into_iter().filter_map(Board::new).collect();
        boards.sort_by_key(|board| Reverse(board.sitting.key));
        boards
    }

    /// Each bank's leaderboard under a title, newest first.
    pub fn leaderboards(&self) -> Vec<(String, Vec<Standing>)> {
        let titled = |board: Board| {
            let title = format!("{}, {}", board.sitting.paper(), board.sitting.time());
            (title, board.rows.iter().map(|row| board.standing(row)).collect())
        };
        self.boards().into_iter().map(titled).collect()
    }

    /// The rows of all the leaderboards. One sitting has one board.
    pub fn standings(&self) -> Vec<Standing> {
        self.leaderboards().into_iter().flat_map(|(_, rows)| rows).collect()
    }
}
