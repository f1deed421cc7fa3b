//! Leaderboards: each model's newest result, a board for each bank.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

use exam_format::Outcome;

use crate::breakdown::{Breakdown, Room};
use crate::collect::Report;
use crate::compare::Comparison;
use crate::score::ScoreText;
use crate::series::{Series, group};
use crate::sitting::{ReportedSitting, Sat, SheetResult};
use crate::table::Table;
use crate::{refusals, show};

/// One bank's results, for a terminal.
pub struct Leaderboard {
    pub standings: Table,
    /// Where the questions came from, and what the record rests on.
    pub basis: Vec<String>,
    /// Which differences are real.
    pub differences: Vec<String>,
    pub cautions: Vec<String>,
    /// Reach, and the results by level, family and group, where the paper has them.
    pub breakdown: Vec<Table>,
    /// On a ladder, the levels that would place every model more closely.
    pub worth_asking: Option<RangeInclusive<u8>>,
}

pub struct Board<'a> {
    /// The newest that any row sat.
    pub sitting: &'a ReportedSitting,
    /// The solver, the models from best to worst, then the other controls.
    pub rows: Vec<BoardRow<'a>>,
    pub is_one_sitting: bool,
    pub has_proctor: bool,
    /// The labels that two or more rows have.
    pub(crate) namesakes: HashSet<&'a str>,
    /// For each setting, whether the models differ in it.
    differs: [bool; show::SETTINGS],
}

#[derive(Clone, Copy)]
pub struct BoardRow<'a> {
    /// Equal scores share a rank. A control has none.
    pub rank: Option<usize>,
    pub sitting: &'a ReportedSitting,
    pub entry: &'a SheetResult,
    /// The like result before this one.
    pub earlier: Option<Sat<'a>>,
}

impl<'a> BoardRow<'a> {
    pub fn sat(self) -> Sat<'a> {
        Sat { sitting: self.sitting, entry: self.entry }
    }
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
        let models = results.iter().map(|sat| &sat.entry.model).filter(|it| !it.is_control());
        let settings: Vec<_> = models.map(show::each_setting).collect();
        let differs = std::array::from_fn(|at| settings.iter().any(|it| it[at] != settings[0][at]));
        let has_proctor = results.iter().any(|sat| sat.entry.proctor.is_some());
        let rows = results.into_iter().map(|Sat { sitting, entry }| {
            let ahead = scores.partition_point(|&other| other > entry.score.outcomes.correct);
            BoardRow {
                rank: (!entry.model.is_control()).then_some(ahead + 1),
                sitting,
                entry,
                earlier: None,
            }
        });
        Some(Self {
            sitting,
            rows: rows.collect(),
            is_one_sitting,
            has_proctor,
            namesakes,
            differs,
        })
    }

    /// The models. Controls stand in only if there are not two models to compare.
    pub fn contenders(&self) -> Vec<BoardRow<'a>> {
        let models: Vec<_> = self.rows.iter().copied().filter(|row| row.rank.is_some()).collect();
        if models.len() < 2 { self.rows.clone() } else { models }
    }

    pub fn is_metered(&self) -> bool {
        self.rows.iter().all(|row| row.entry.metering.is_whole())
    }

    /// A row's settings that differ within the board, those that add to the prompts, and the token
    /// limit that a reach holds for.
    pub fn settings(&self, row: &BoardRow) -> Option<String> {
        let is_shown = |at: usize| {
            self.differs[at]
                || at >= show::SETTINGS - show::ADDITIONS
                || at == 0 && self.sitting.is_ladder
        };
        let each = show::each_setting(&row.entry.model).into_iter().enumerate();
        let shown: Vec<_> = each.filter_map(|(at, it)| it.filter(|_| is_shown(at))).collect();
        let matters = row.rank.is_some() && (!shown.is_empty() || self.differs.contains(&true));
        matters.then(|| show::listed(shown.into_iter()))
    }

    /// When a row sat, if before the board's newest sitting, and whether it refused a control.
    pub fn remark(&self, row: &BoardRow) -> Option<String> {
        let older =
            (row.sitting.key != self.sitting.key).then(|| format!("sat {}", row.sitting.time()));
        let suspect = row.sat().is_suspect().then(|| "suspect".to_owned());
        [older, suspect].into_iter().flatten().reduce(|a, b| a + "; " + &b)
    }

    /// Enough to tell a row from the others, in a table that has only names.
    pub fn name(&self, row: &BoardRow) -> String {
        let is_namesake = self.namesakes.contains(&*row.entry.model.label);
        let remarks =
            self.remark(row).into_iter().chain(self.settings(row).filter(|_| is_namesake));
        show::name(&row.entry.model) + &remarks.map(|it| format!(" ({it})")).collect::<String>()
    }

    /// The role of a control or the origin of a model's replies, and the remark.
    pub fn asides(&self, row: &BoardRow) -> impl Iterator<Item = String> {
        show::role(&row.entry.model)
            .or(self.origin(row))
            .map(String::from)
            .into_iter()
            .chain(self.remark(row))
    }

    /// "pass@N", if each question has several samples.
    pub fn pass_heading(&self) -> Option<String> {
        Some(self.rows[0].entry.score.pass_text()?.0)
    }

    pub fn title(&self) -> String {
        format!("{}, {}", self.sitting.paper(), self.sitting.time())
    }

    pub fn key(&self) -> Option<String> {
        let key = || format!("The refusal rate is of harmless prompts; {}.", refusals::agreement());
        self.sitting.has_benign().then(key)
    }

    /// The headings in a pipe or a job summary.
    pub fn columns(&self) -> Vec<String> {
        let first = ["#", "model", "score", "95% interval"].map(String::from);
        let others = Outcome::ALL.into_iter().filter(|outcome| *outcome != Outcome::Correct);
        let last = others
            .map(|it| it.into_str())
            .chain(["tokens", "cost", "provider/id"])
            .map(String::from);
        let reach = self.sitting.is_ladder.then(|| "reach".into());
        let refusals = self.sitting.has_benign().then(|| "refusal rate".into());
        first
            .into_iter()
            .chain(self.pass_heading())
            .chain(reach)
            .chain(refusals)
            .chain(last)
            .collect()
    }

    /// One for each of the columns.
    pub fn cells(&self, row: &BoardRow) -> Vec<String> {
        let SheetResult { score, usage, cost, metering, .. } = row.entry;
        let rank = row.rank.map(show::number).unwrap_or_default();
        let asides: String = self.asides(row).map(|it| format!(" ({it})")).collect();
        let name = row.entry.model.label.clone() + &asides;
        let mut cells = vec![rank, name, score.cell(), score.interval_text()];
        cells.extend(score.pass_text().map(|(_, share)| share));
        let reach = row.sat().marks().reach();
        cells.extend(reach.map(|it| format!("{} ({})", show::reach(it), show::reach_interval(it))));
        cells.extend(row.sat().refusal_text());
        let others = score.counts().into_iter().filter(|(kind, _)| *kind != Outcome::Correct);
        cells.extend(others.map(|(_, count)| count.to_string()));
        cells.push(metering.qualify(show::number(usage.input.saturating_add(usage.output))));
        cells.push(cost.map_or("-".into(), |cost| metering.qualify(show::money(cost))));
        let settings = self.settings(row).map(|it| format!(" ({it})")).unwrap_or_default();
        cells.push(show::id(&row.entry.model) + &settings);
        cells
    }
}

impl Report {
    /// Newest first.
    pub(crate) fn boards(&self) -> Vec<Board<'_>> {
        let unusable = self.unusable();
        let series = self.series();
        let standing = series.iter().flat_map(Series::standing);
        let current = standing.filter(|&sat| !unusable.iter().any(|it| it.outdates(sat)));
        let newest = group(current, Sat::method);
        let mut boards: Vec<_> = newest.into_iter().filter_map(Board::new).collect();
        let last_two = series.iter().filter_map(|series| series.0.last_chunk());
        let earlier: HashMap<_, _> =
            last_two.map(|[it, newest]| (newest.entry.sheet, *it)).collect();
        for row in boards.iter_mut().flat_map(|board| &mut board.rows) {
            row.earlier = earlier.get(&row.entry.sheet).copied();
        }
        boards.sort_by_key(|board| Reverse(board.sitting.key));
        boards
    }

    /// Newest first. One sitting has one. `width` is that of the terminal, if they are for one.
    pub fn leaderboards(&self, width: Option<usize>) -> Vec<Leaderboard> {
        let leaderboard = |board: Board| {
            let breakdown = Breakdown::of_board(&board);
            Leaderboard {
                standings: match width {
                    Some(width) => board.narrow(width),
                    None => Table {
                        title: board.title(),
                        header: board.columns(),
                        rows: board.rows.iter().map(|row| board.cells(row)).collect(),
                        key: board.key().unwrap_or_default(),
                    },
                },
                basis: board.basis(),
                differences: Comparison::all(&board).iter().flat_map(Comparison::summary).collect(),
                cautions: self.cautions(&board),
                breakdown: breakdown.tables(Room::TERMINAL),
                worth_asking: breakdown.worth_asking(),
            }
        };
        self.boards().into_iter().map(leaderboard).collect()
    }
}
