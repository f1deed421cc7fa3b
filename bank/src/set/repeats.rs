//! Rows that ask the same thing and want different answers.

use std::collections::{HashMap, HashSet};

use exam_format::Key;
use exam_generators::set::SetRow;

use super::layout::Layout;
use super::names::{is_remark, plain};
use super::table::Table;

/// Large published sets have a few such slips, but not one in so many rows.
const ROWS_TO_A_SLIP: usize = 100;

/// Refuses them, since a part of their question is most likely missing. A rare slip is a warning.
pub fn check(table: &Table, layout: &Layout, rows: &[SetRow]) -> Result<Option<String>, String> {
    let mut firsts = HashMap::with_capacity(rows.len());
    let mut clashes = table.rows().zip(rows).filter_map(|(row, SetRow { text, key, .. })| {
        let options = if let Key::Choice { options, .. } = key { &options[..] } else { &[] };
        let (first, its_key) = *firsts.entry((text, options)).or_insert((row, key));
        (!agree(key, its_key)).then_some((first, row))
    });
    let Some((first, row)) = clashes.next() else { return Ok(None) };
    let count = 1 + clashes.count();
    let fault =
        row.blame(format!("it repeats the question of {} with another answer", first.place()));
    let differs = |&column: &usize| {
        !is_remark(&plain(&table.names[column]))
            && first.get(column).map(|it| it.source) != row.get(column).map(|it| it.source)
    };
    let telling = table.listed(layout.unused.iter().copied().filter(differs));
    let is_rare = count * ROWS_TO_A_SLIP <= rows.len();
    match telling.is_empty() {
        true if is_rare => {
            Ok(Some(format!("{fault}, so no model can get both right (rows like it: {count})")))
        }
        true => Err(format!(
            "{fault}: mend one of them, or add what tells them apart with --column context=NAME"
        )),
        false => Err(format!(
            "{fault}. They differ in {telling}, which no model would see: say --column context={}{}",
            telling.replace(", ", ","),
            if is_rare { ", or --column ignore=NAME" } else { "" }
        )),
    }
}

/// Whether one reply could be right for both.
fn agree(key: &Key, other: &Key) -> bool {
    match (key, other) {
        _ if key == other => true,
        (Key::Text(ours), Key::Text(others)) => {
            !HashSet::<&String>::from_iter(ours).is_disjoint(&others.iter().collect())
        }
        (Key::Javascript { .. }, Key::Javascript { .. }) => true,
        _ => false,
    }
}
