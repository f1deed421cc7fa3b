//! What the log shows, and the assurance statuses.

use askama::Template;
use exam_format::text::printable;
use exam_registry::{LoggedSitting, Registry};

use crate::assurance::Assurance;
use crate::show;

const MOST_ROWS: usize = 100;

/// The log, if there is one, and what it and the folders support.
#[derive(Template)]
#[template(path = "record.html")]
pub struct Record {
    pub registry: Option<Registry>,
    pub assurance: Assurance,
}

/// The abandoned sittings and then the repeated ones, newest first, and how many more there are.
fn notable(registry: &Registry) -> (Vec<&LoggedSitting>, usize) {
    let newest = registry.sittings.iter().rev();
    let mut notable: Vec<_> = newest.filter(|it| it.is_flagged()).collect();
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
