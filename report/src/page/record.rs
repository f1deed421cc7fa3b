//! What the log shows, and the assurance statuses.

use askama::Template;
use exam_format::text::printable;
use exam_registry::{LoggedSitting, Registry};

use crate::collect::Record;
use crate::show;

const MOST_ROWS: usize = 100;

#[derive(Template)]
#[template(path = "record.html")]
pub struct RecordPart<'a> {
    pub record: &'a Record,
}

/// The abandoned sittings and then the repeated ones, newest first, and how many more there are.
fn notable(registry: &Registry) -> (Vec<&LoggedSitting>, usize) {
    let newest = registry.sittings.iter().rev();
    let mut notable: Vec<_> = newest.filter(|it| !it.is_sealed() || it.repeats > 0).collect();
    notable.sort_by_key(|sitting| sitting.is_sealed());
    let more = notable.len().saturating_sub(MOST_ROWS);
    notable.truncate(MOST_ROWS);
    (notable, more)
}

/// The labels that have no sheet, or all of them if none lacks one.
fn seats(sitting: &LoggedSitting) -> String {
    let open = sitting.seats.iter().filter(|seat| sitting.is_sealed() || seat.sheet.is_none());
    let labels = show::few(&open.map(|seat| &seat.label).collect::<Vec<_>>());
    if sitting.is_sealed() { labels } else { format!("no sheet from {labels}") }
}

fn sealed(registry: &Registry) -> usize {
    registry.sittings.iter().filter(|sitting| sitting.is_sealed()).count()
}

fn repeated(registry: &Registry) -> usize {
    registry.sittings.iter().filter(|sitting| sitting.repeats > 0).count()
}
