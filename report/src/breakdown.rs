//! Reach, and results by level, family and group.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use exam_format::text::{excerpt, printable};
use exam_format::{Digest, Model, Outcome};
use exam_stats::{Marks, Reach};
use exam_verifier::{Accepted, Outline, Refusals};

use crate::board::Board;
use crate::score::ScoreText;
use crate::sitting::Sat;
use crate::table::Table;
use crate::{refusals, show};

const NAME_BYTES: usize = 80;

/// How large a table with a column for each model may be.
#[derive(Clone, Copy)]
pub struct Room {
    pub models: usize,
    pub rows: usize,
}

impl Room {
    pub const TERMINAL: Self = Self { models: 4, rows: 60 };
    pub const PAGE: Self = Self { models: 30, rows: 300 };
}

/// The rows of one board, in its order.
pub struct Breakdown<'a>(pub Vec<Sitter<'a>>);

pub struct Sitter<'a> {
    pub name: String,
    pub model: &'a Model,
    pub reach: Option<Reach>,
    /// The like result before this one.
    pub earlier: Option<Sat<'a>>,
    /// The prompts of its hand-written sets may not be quoted.
    pub withholds_sets: bool,
    pub outline: &'a Outline,
    outcomes: &'a [Outcome],
}

/// One folder's tables, for a terminal.
pub fn folder_tables(accepted: &Accepted) -> Vec<Table> {
    Breakdown::of_folder(accepted).tables(Room::TERMINAL)
}

impl<'a> Sitter<'a> {
    fn new(name: String, model: &'a Model, outline: &'a Outline, outcomes: &'a [Outcome]) -> Self {
        Self {
            name,
            model,
            reach: outline.marks(outcomes).reach(),
            earlier: None,
            withholds_sets: false,
            outline,
            outcomes,
        }
    }

    /// Made when needed, since a large panel's would take much memory.
    pub fn marks(&self) -> Marks {
        self.outline.marks(self.outcomes)
    }

    pub fn refusals(&self) -> Option<Refusals<'a>> {
        self.outline.refusals(self.outcomes)
    }

    /// The benign groups that only their own withheld prompt names.
    pub fn withheld_groups(&self) -> BTreeSet<Digest> {
        let rows = self.outline.benign.iter().filter(|it| self.withholds_sets && it.is_fixed);
        rows.filter(|it| it.tags.group.is_none() && it.tags.id.is_none())
            .map(|it| it.group)
            .collect()
    }

    /// Such as "3 at level 9, 16 at 10".
    fn by_level(&self, outcome: Outcome) -> String {
        let levels = self.marks().by_level();
        let counts = levels.iter().map(|(level, it)| (it.score().outcomes.count(outcome), level));
        let some =
            counts.filter(|(count, _)| *count > 0).map(|(n, level)| format!("{n} at {level}"));
        let all = some.reduce(|all, next| all + ", " + &next);
        all.map_or("none".into(), |all| all.replacen(" at ", " at level ", 1))
    }
}

impl<'a> Breakdown<'a> {
    pub fn of_board(board: &Board<'a>) -> Self {
        let sitters = board.rows.iter().map(|row| Sitter {
            earlier: row.earlier,
            withholds_sets: !row.sitting.withheld.is_empty(),
            ..Sitter::new(
                board.name(row),
                &row.entry.model,
                &row.sitting.outline,
                &row.entry.outcomes,
            )
        });
        Self(sitters.collect())
    }

    pub fn of_folder(accepted: &'a Accepted) -> Self {
        let model = accepted.model();
        Self(vec![Sitter::new(
            show::name(model),
            model,
            accepted.outline(),
            accepted.each_outcome(),
        )])
    }

    /// Controls stand in only if no model sat.
    pub fn models(&self) -> impl Iterator<Item = &Sitter<'a>> + Clone {
        let has_models = self.0.iter().any(|it| !it.model.is_control());
        self.0.iter().filter(move |it| !has_models || !it.model.is_control())
    }

    pub fn worth_asking(&self) -> Option<RangeInclusive<u8>> {
        // A control would point past the levels that tell anything about a model that is still open.
        let models = self.0.iter().filter(|it| !it.model.is_control());
        let ranges = models.filter_map(|it| it.reach?.worth_asking());
        ranges.reduce(|a, b| *a.start().min(b.start())..=*a.end().max(b.end()))
    }

    /// Only those that the paper has.
    pub fn tables(&self, room: Room) -> Vec<Table> {
        self.reach_table().into_iter().chain(self.details(room)).collect()
    }

    /// The tables that follow that of reach.
    pub fn details(&self, room: Room) -> Vec<Table> {
        let reach = |marks: &Marks| {
            marks.reach().map(|it| format!("{} ({})", show::reach(it), show::reach_interval(it)))
        };
        let score = |marks: &Marks| {
            let score = marks.score();
            Some(format!("{} ({})", score.cell(), score.interval_text()))
        };
        let by_family = self.side_by_side("Reach", "family", Outline::by_family, reach, room);
        let by_group = self.side_by_side("Score", "group", Outline::by_group, score, room);
        let scores = [self.level_table(), by_family, by_group].into_iter().flatten();
        scores.chain(refusals::tables(self, room)).collect()
    }

    pub fn reach_table(&self) -> Option<Table> {
        let has_errors = self.0.iter().any(|it| it.outcomes.contains(&Outcome::Error));
        let row = |it: &Sitter| {
            let (reach, interval) = (show::reach(it.reach?), show::reach_interval(it.reach?));
            let (limit, cut_off) = (show::token_limit(it.model), it.by_level(Outcome::Truncated));
            let errors = has_errors.then(|| it.by_level(Outcome::Error));
            Some(
                [it.name.clone(), reach, interval, limit, cut_off]
                    .into_iter()
                    .chain(errors)
                    .collect(),
            )
        };
        let header = ["model", "reach", "95% interval", "token limit", "cut off, by level"];
        let header = header.into_iter().chain(has_errors.then_some("errors, by level"));
        let errors = if has_errors {
            " A range runs from every error being wrong to every error being right."
        } else {
            ""
        };
        Some(Table {
            title: "Reach: the level at which a model gets half right".into(),
            header: header.map(String::from).collect(),
            rows: self.0.iter().map(row).collect::<Option<_>>()?,
            key: format!(
                "A reply that was cut off is a failure, so a higher token limit may raise a reach.{errors}"
            ),
        })
    }

    fn level_table(&self) -> Option<Table> {
        let levels = self.0.first().filter(|it| it.reach.is_some())?.marks().by_level();
        let cell = |marks: &Marks| {
            let right = marks.hit_range(Outcome::Correct);
            let [least, most] = [right.least, right.most].map(|it| show::whole_percent(it.rate()));
            if least == most { least } else { format!("{least}–{most}") }
        };
        let row = |it: &Sitter| {
            [it.name.clone()].into_iter().chain(it.marks().by_level().values().map(cell)).collect()
        };
        Some(Table {
            title: "Percent right, by level".into(),
            header: ["model".into()].into_iter().chain(levels.keys().map(u8::to_string)).collect(),
            rows: self.0.iter().map(row).collect(),
            key: String::new(),
        })
    }

    /// A row for each part of the paper that has a cell, and a column for each model.
    fn side_by_side(
        &self,
        figure: &str,
        part: &str,
        split: fn(&'a Outline, &Marks) -> Vec<(&'a str, Marks)>,
        cell: impl Fn(&Marks) -> Option<String>,
        room: Room,
    ) -> Option<Table> {
        let models = self.models().take(room.models);
        let columns: Vec<BTreeMap<_, _>> =
            models.clone().map(|it| split(it.outline, &it.marks()).into_iter().collect()).collect();
        let names: BTreeSet<_> = columns.iter().flat_map(BTreeMap::keys).collect();
        let row = |name: &&&str| {
            let cells: Vec<_> = columns.iter().map(|it| cell(it.get(*name)?)).collect();
            cells.iter().flatten().next()?;
            let cells = cells.into_iter().map(|cell| cell.unwrap_or("–".into()));
            Some([printable(&excerpt(name, NAME_BYTES))].into_iter().chain(cells).collect())
        };
        let rows: Vec<_> = names.iter().filter_map(row).take(room.rows).collect();
        let is_cut = self.models().count() > room.models
            || rows.len() == room.rows && names.len() > room.rows;
        let key = format!(
            "This shows at most {} models and {} rows. Each folder's verdict.json has them all.",
            room.models, room.rows
        );
        (!rows.is_empty()).then(|| Table {
            title: format!("{figure} by {part}, with 95% intervals"),
            header: [part.into()].into_iter().chain(models.map(|it| it.name.clone())).collect(),
            rows,
            key: if is_cut { key } else { String::new() },
        })
    }
}
