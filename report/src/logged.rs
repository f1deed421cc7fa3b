//! The sheets that the log records, which the folders are held against.

use std::collections::{BTreeMap, HashMap};

use exam_format::Digest;
use exam_registry::{LoggedModel, LoggedSitting};

use crate::unranked::{Subject, Unranked, UnrankedState};

pub struct LoggedSheets {
    /// In the order of the log.
    sittings: Vec<HeldSitting>,
    /// Where each request is among those.
    places: HashMap<Digest, usize>,
    since_ms: Option<i64>,
    /// A later time is false.
    latest_ms: i64,
}

struct HeldSitting {
    name: String,
    declared_ms: i64,
    /// A's time, once one of its folders has turned up.
    opened_ms: Option<i64>,
    /// By label.
    sheets: BTreeMap<String, LoggedSheet>,
}

struct LoggedSheet {
    sheet: Digest,
    correct: Option<u32>,
    /// Whose it is, until a folder turns up.
    awaited: Option<Subject>,
}

impl LoggedSheets {
    pub fn new(
        logged: &[LoggedSitting],
        since_ms: Option<i64>,
        latest_ms: i64,
        expected: impl Fn(&LoggedSitting, &LoggedModel) -> bool,
    ) -> Self {
        let own = logged.iter().filter_map(|sitting| Some((sitting.request?, sitting)));
        let held = own.enumerate().map(|(place, (request, sitting))| {
            // Its folders could not be ranked, so to move them away hides nothing.
            let is_future = sitting.declared_ms > latest_ms && !sitting.inherits_time;
            let sheets = sitting.seats.iter().filter_map(|seat| {
                let is_awaited = !is_future && expected(sitting, seat);
                let awaited = is_awaited.then(|| Subject::of_logged(sitting, seat));
                let sheet = LoggedSheet { sheet: seat.sheet?, correct: seat.correct, awaited };
                Some((seat.label.clone(), sheet))
            });
            let (name, declared_ms) = (sitting.name.clone(), sitting.declared_ms);
            (
                (request, place),
                HeldSitting { name, declared_ms, opened_ms: None, sheets: sheets.collect() },
            )
        });
        let (places, sittings) = held.unzip();
        Self { sittings, places, since_ms, latest_ms }
    }

    fn sitting(&self, request: Digest) -> Option<&HeldSitting> {
        Some(&self.sittings[*self.places.get(&request)?])
    }

    /// `None` if the log does not have this sitting.
    pub fn name_of(&self, request: Digest) -> Option<&str> {
        Some(&self.sitting(request)?.name)
    }

    pub fn has_name(&self, name: &str) -> bool {
        self.sittings.iter().any(|sitting| sitting.name == name)
    }

    pub fn note_found(&mut self, request: Digest, label: &str, opened_ms: Option<i64>) {
        let Some(&place) = self.places.get(&request) else { return };
        let sitting = &mut self.sittings[place];
        sitting.opened_ms = sitting.opened_ms.or(opened_ms);
        if let Some(logged) = sitting.sheets.get_mut(label) {
            logged.awaited = None;
        }
    }

    /// The sheet is given by its request, its label and its digest.
    pub fn contradiction(
        &self,
        (request, label, sheet): (Digest, &str, Digest),
        [correct, k]: [u32; 2],
    ) -> Option<String> {
        let logged = self.sitting(request)?.sheets.get(label)?;
        let theirs = logged.correct.unwrap_or(correct);
        ((logged.sheet, theirs) != (sheet, correct)).then(|| {
            format!("this is not the sheet that the log records: it scores {correct}/{k}, and the log has {theirs}/{k}")
        })
    }

    /// Time in a log never runs backwards, so one false date is on every later entry too. Such a
    /// sitting takes the time of its A, or else the moment after the sitting before it.
    pub fn missing(&self) -> Vec<Unranked> {
        let (mut missing, mut last_ms) = (Vec::new(), 0);
        for sitting in &self.sittings {
            let mut times = [Some(sitting.declared_ms), sitting.opened_ms].into_iter().flatten();
            last_ms = times.find(|time| *time <= self.latest_ms).unwrap_or(last_ms + 1);
            for logged in sitting.sheets.values().filter(|_| Some(last_ms) >= self.since_ms) {
                let Some(subject) = logged.awaited.clone() else { continue };
                let reason = format!(
                    "the log has a sheet of {}, and no folder here holds it",
                    subject.label
                );
                let subject = Subject { time_ms: Some(last_ms), ..subject };
                missing.push(Unranked::new(
                    &sitting.name,
                    UnrankedState::Missing,
                    &reason,
                    subject,
                ));
            }
        }
        missing
    }
}
