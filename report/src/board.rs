//! Leaderboards: each model's newest result, a board for each bank.

use std::cmp::Reverse;
use std::collections::HashSet;

use exam_format::Outcome;

use crate::collect::Report;
use crate::series::{Series, group};
use crate::show;
use crate::sitting::{ReportedSitting, Sat, SheetResult};

/// The headings of a leaderboard in a terminal or a job summary.
pub const COLUMNS: [&str; 11] = [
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
            let tier = match (model.is_control(), &*model.id) {
                (true, "solver") => 0,
                (false, _) => 1,
                (true, _) => 2,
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

    /// A row's settings, if its label alone does not tell it from another, or else what they add to the prompts.
    pub fn settings(&self, row: &BoardRow) -> Option<String> {
        let model = &row.entry.model;
        self.namesakes
            .contains(&*model.label)
            .then(|| show::settings(model))
            .or_else(|| show::additions(model))
    }

    /// When a row sat, if before the board's newest sitting, and the settings that tell namesakes apart.
    pub fn remark(&self, row: &BoardRow) -> Option<String> {
        let older =
            (row.sitting.key != self.sitting.key).then(|| format!("sat {}", row.sitting.time()));
        [older, self.settings(row)].into_iter().flatten().reduce(|a, b| a + "; " + &b)
    }

    /// One for each of [`COLUMNS`].
    pub fn cells(&self, row: &BoardRow) -> Vec<String> {
        let SheetResult { model, score, usage, cost, metering, .. } = row.entry;
        let rank = row.rank.map(show::number).unwrap_or_default();
        let remark = self.remark(row).map(|it| format!(" ({it})")).unwrap_or_default();
        let mut cells =
            vec![rank, show::name(model) + &remark, score.cell(), score.interval_text()];
        let others = score.counts().into_iter().filter(|(kind, _)| *kind != Outcome::Correct);
        cells.extend(others.map(|(_, count)| count.to_string()));
        cells.push(metering.qualify(show::number(usage.input.saturating_add(usage.output))));
        cells.push(cost.map_or("-".into(), |cost| metering.qualify(show::money(cost))));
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
    pub fn leaderboards(&self) -> Vec<(String, Vec<Vec<String>>)> {
        let titled = |board: Board| {
            let title = format!("{}, {}", board.sitting.paper(), board.sitting.time());
            (title, board.rows.iter().map(|row| board.cells(row)).collect())
        };
        self.boards().into_iter().map(titled).collect()
    }

    /// The rows of all the leaderboards. One sitting has one board.
    pub fn standings(&self) -> Vec<Vec<String>> {
        self.leaderboards().into_iter().flat_map(|(_, rows)| rows).collect()
    }
}
