//! A board that fits the width of a terminal.

use crate::board::{Board, BoardRow};
use crate::score::ScoreText;
use crate::series::group;
use crate::show;
use crate::table::Table;

/// The columns that give way to a narrow terminal, in this order.
const SPARE: [&str; 8] = [
    "tokens",
    "wrong",
    "reach interval",
    "cost",
    "unanswered",
    "truncated",
    "refused",
    "95% interval",
];
/// A space on each side of a cell.
const PADDING: usize = 2;

impl Board<'_> {
    /// The standings without the columns that hold nothing or do not fit. The settings are in its key.
    pub fn narrow(&self, width: usize) -> Table {
        let rows: Vec<_> = self.rows.iter().map(|row| self.narrow_cells(row)).collect();
        let column =
            |at: usize| (&rows[0][at].0, Vec::from_iter(rows.iter().map(|row| &row[at].1)));
        let mut columns: Vec<_> = (0..rows[0].len()).map(column).collect();
        columns
            .retain(|(_, cells)| cells.iter().any(|cell| !["", "0", "-"].contains(&cell.as_str())));
        for spare in SPARE {
            let widths = columns.iter().map(|(heading, cells)| {
                cells.iter().chain([heading]).map(|it| it.chars().count()).fold(0, usize::max)
            });
            if widths.map(|it| it + PADDING).sum::<usize>() > width {
                columns.retain(|(heading, _)| *heading != spare);
            }
        }
        let row = |at: usize| columns.iter().map(|(_, cells)| cells[at].clone()).collect();
        let title = Some(self.title()).filter(|title| title.chars().count() <= width);
        Table {
            title: title.unwrap_or_else(|| self.sitting.paper()),
            header: columns.iter().map(|(heading, _)| heading.to_string()).collect(),
            rows: (0..rows.len()).map(row).collect(),
            key: Vec::from_iter(self.settings_sentence().into_iter().chain(self.key())).join(" "),
        }
    }

    /// Each cell with its heading. The rows of a board have the same headings.
    fn narrow_cells(&self, row: &BoardRow) -> Vec<(String, String)> {
        let (model, score) = (&row.entry.model, row.entry.score);
        let name = match show::is_spelled(model) {
            true => show::id(model),
            false => format!("{} ({})", model.label, show::id(model)),
        };
        let asides: String = self.asides(row).map(|it| format!(" ({it})")).collect();
        let share = score.possible().map_or_else(|| score.percent(), show::range);
        let reach = row.sat().marks().reach();
        let mut cells = Vec::new();
        for (heading, cell) in self.columns().into_iter().zip(self.cells(row)) {
            match (heading.as_str(), reach) {
                ("model", _) => cells.push((heading, name.clone() + &asides)),
                ("score", _) => {
                    cells.push((
                        heading,
                        format!("{}/{} {share}", score.outcomes.correct, score.k()),
                    ));
                }
                ("reach", Some(reach)) => cells.extend([
                    (heading, show::reach(reach)),
                    ("reach interval".into(), show::reach_interval(reach)),
                ]),
                ("provider/id", _) => {}
                _ => cells.push((heading, cell)),
            }
        }
        cells
    }

    /// Each set of settings is said once.
    fn settings_sentence(&self) -> Option<String> {
        let rows = self.rows.iter().filter(|row| self.settings(row).is_some());
        let alike = group(rows, |row| self.settings(row));
        let is_shared =
            |rows: &[_]| rows.len() == self.rows.iter().filter(|it| it.rank.is_some()).count();
        let each = alike.iter().filter_map(|rows| {
            let names = Vec::from_iter(rows.iter().map(|row| match self.remark(row) {
                Some(remark) => format!("{} ({remark})", row.entry.model.label),
                None => row.entry.model.label.clone(),
            }));
            let settings = self.settings(rows[0])?;
            Some(if is_shared(rows) {
                settings
            } else {
                format!("{settings} for {}", names.join(", "))
            })
        });
        Some(format!("Settings: {}.", each.reduce(|all, next| all + "; " + &next)?))
    }
}
