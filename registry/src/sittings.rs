//! What became of each registration.

use std::collections::{HashMap, HashSet};

use exam_format::layout::FOLDER_SUFFIX;
use exam_format::{BinderKind, Digest};
use exam_proof::log::{Declared, LogEntry, LogEvent, Opened, Registered, Sealed};
use serde::Serialize;

use crate::rules::IndexKey;

/// A bank that a model sits again after this long is a scheduled sitting, and no second try.
const RETRY_MS: i64 = 12 * 3_600_000;

/// Which of a store's logs, counted from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
pub struct LogNumber(pub u32);

/// A sitting, or one run of another tool's evaluation.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct LoggedSitting {
    pub name: String,
    /// The log that declares it, and at which entry.
    pub log: LogNumber,
    pub entry: u64,
    /// The operator's word.
    pub declared_ms: i64,
    /// That time is the one of the entry before, as when an earlier writer's clock was ahead.
    #[serde(skip)]
    pub inherits_time: bool,
    /// That of the attempt that was bound, or else of the last. Another tool's run has none.
    pub request: Option<Digest>,
    pub binder: Option<BinderKind>,
    /// The digest of the bank, or of another tool's prompts.
    pub suite: Digest,
    pub k: u32,
    /// A beacon's request is declared again if its stamp came too late.
    pub attempts: u32,
    pub state: LoggedState,
    /// The earlier sittings of the same name, or the recent ones of this suite by one of these models.
    pub repeats: u32,
    pub seats: Vec<LoggedModel>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct LoggedModel {
    pub label: String,
    pub model: String,
    /// The digest of the sealed sheet, or of another tool's results.
    pub sheet: Option<Digest>,
    /// As the log has it: only verifying the folder recomputes it.
    pub correct: Option<u32>,
    #[serde(skip)]
    pub errors: u32,
    pub entry: Option<u64>,
}

/// A log cannot tell a sitting that was abandoned from one that is still running.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub enum LoggedState {
    #[strum(to_string = "abandoned or running (only declared)")]
    Declared,
    /// A exists, so the operator could see the paper.
    #[strum(to_string = "abandoned or running (paper drawn)")]
    Opened,
    #[strum(to_string = "abandoned or running (partly sealed)")]
    PartlySealed,
    #[strum(to_string = "sealed")]
    Sealed,
}

impl LoggedSitting {
    pub fn is_sealed(&self) -> bool {
        self.state == LoggedState::Sealed
    }

    /// Unsealed or repeated.
    pub fn is_flagged(&self) -> bool {
        !self.is_sealed() || self.repeats > 0
    }
}

impl LoggedModel {
    /// Its path in the store, if it sat on a panel.
    pub fn folder_in(&self, sitting: &LoggedSitting) -> String {
        format!("{}/{}{FOLDER_SUFFIX}", sitting.name, self.label)
    }

    pub fn is_control(&self) -> bool {
        self.model.starts_with("control/")
    }
}

/// Gathers the entries of a store's logs. A sitting that two keys worked on counts once.
#[derive(Default)]
pub(crate) struct SittingCollector {
    all: Vec<LoggedSitting>,
    /// By the key of its A, or of another tool's run within one log.
    places: HashMap<(Option<LogNumber>, IndexKey), usize>,
    seats: HashMap<(usize, String), usize>,
    /// The log and the time of the last entry.
    last: Option<(LogNumber, i64)>,
}

impl SittingCollector {
    pub fn add(&mut self, log: LogNumber, LogEntry { event, seq, time_ms, .. }: LogEntry) {
        let id = match &event {
            LogEvent::Declared(Declared { plan, .. })
            | LogEvent::Opened(Opened { plan, .. })
            | LogEvent::Sealed(Sealed { plan, .. }) => (None, IndexKey::a(plan)),
            LogEvent::Registered(it) => (Some(log), IndexKey::run(&it.suite)),
            LogEvent::Submitted(it) => (Some(log), IndexKey::run(&it.suite)),
        };
        let inherits_time = self.last.replace((log, time_ms)) == Some((log, time_ms));
        let new = |name, suite, k| LoggedSitting {
            name,
            log,
            entry: seq,
            declared_ms: time_ms,
            inherits_time,
            request: None,
            binder: None,
            suite,
            k,
            attempts: 1,
            state: LoggedState::Declared,
            repeats: 0,
            seats: Vec::new(),
        };
        match (event, self.places.get(&id).copied()) {
            (LogEvent::Declared(Declared { name, binder, panel, plan, .. }), None) => {
                let (request, binder) = (Some(plan.request), Some(binder.kind()));
                let sitting = LoggedSitting { request, binder, ..new(name, plan.bank, plan.k) };
                self.begin(id, sitting, panel.iter().map(|member| (&member.label, &member.model)));
            }
            (LogEvent::Registered(Registered { models, suite, .. }), None) => {
                let sitting = new(format!("{}#{}", suite.name, suite.run), suite.prompts, suite.k);
                self.begin(id, sitting, models.iter().zip(&models));
            }
            (LogEvent::Declared(Declared { plan, .. }), Some(place)) => {
                let sitting = &mut self.all[place];
                sitting.attempts += u32::from(sitting.log == log);
                if sitting.state == LoggedState::Declared {
                    sitting.request = Some(plan.request);
                }
            }
            (LogEvent::Opened(opened), Some(place))
                if self.all[place].state == LoggedState::Declared =>
            {
                (self.all[place].request, self.all[place].state) =
                    (Some(opened.plan.request), LoggedState::Opened);
            }
            (LogEvent::Sealed(it), Some(place)) => self.seal(
                place,
                it.label,
                it.sheet,
                (Some(it.outcomes.correct), it.outcomes.error),
                seq,
            ),
            (LogEvent::Submitted(it), Some(place)) => {
                self.seal(place, it.model, it.results, (it.correct, 0), seq)
            }
            _ => {}
        }
    }

    fn begin<'a>(
        &mut self,
        id: (Option<LogNumber>, IndexKey),
        mut sitting: LoggedSitting,
        panel: impl Iterator<Item = (&'a String, &'a String)>,
    ) {
        let place = self.all.len();
        for (label, model) in panel {
            self.seats.insert((place, label.clone()), sitting.seats.len());
            let (label, model) = (label.clone(), model.clone());
            sitting.seats.push(LoggedModel { label, model, ..LoggedModel::default() });
        }
        self.places.insert(id, place);
        self.all.push(sitting);
    }

    fn seal(
        &mut self,
        place: usize,
        label: String,
        sheet: Digest,
        counts: (Option<u32>, u32),
        seq: u64,
    ) {
        if let Some(seat) = self.seats.remove(&(place, label)) {
            let sitting = &mut self.all[place];
            let seat = &mut sitting.seats[seat];
            (seat.sheet, seat.entry) = (Some(sheet), Some(seq));
            (seat.correct, seat.errors) = counts;
            sitting.state = LoggedState::PartlySealed;
        }
    }

    /// In the order in which they were declared.
    pub fn finish(mut self) -> Vec<LoggedSitting> {
        self.all.sort_by_key(|sitting| sitting.declared_ms);
        let mut tries = HashMap::<(Option<Digest>, String), Vec<i64>>::new();
        for sitting in &mut self.all {
            if sitting.seats.iter().all(|seat| seat.sheet.is_some()) {
                sitting.state = LoggedState::Sealed;
            }
            // A control beside a new model does not make its sitting a repeat.
            let only_controls = sitting.seats.iter().all(LoggedModel::is_control);
            let seats = sitting.seats.iter().filter(|seat| only_controls || !seat.is_control());
            let tried = seats.map(|seat| (Some(sitting.suite), seat.model.clone()));
            for key in tried.chain([(None, sitting.name.clone())]).collect::<HashSet<_>>() {
                let is_lasting = key.0.is_none() || sitting.request.is_none();
                let earlier = tries.entry(key).or_default();
                let is_old = |time: &i64| {
                    !is_lasting && sitting.declared_ms.saturating_sub(*time) > RETRY_MS
                };
                let recent = earlier.len() - earlier.partition_point(is_old);
                sitting.repeats = sitting.repeats.max(recent as u32);
                earlier.push(sitting.declared_ms);
            }
        }
        self.all
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn none_of_sixty_ordinary_nights_is_a_repeat_and_a_second_try_in_one_night_is() {
        let at = |hour: i64| LoggedSitting {
            name: hour.to_string(),
            log: LogNumber(1),
            entry: 0,
            declared_ms: hour * 3_600_000,
            inherits_time: false,
            request: Some(Digest::of("request")),
            binder: None,
            suite: Digest::of("bank"),
            k: 1,
            attempts: 1,
            state: LoggedState::Declared,
            repeats: 0,
            seats: vec![LoggedModel::default()],
        };
        // A scheduler starts each job up to four hours late.
        let nights = (0..60).map(|night| 24 * night + night * 7 % 5);
        let all = nights.chain([49 + 4]).map(at).collect();
        let sittings = SittingCollector { all, ..SittingCollector::default() }.finish();
        let repeats = sittings.iter().filter(|it| it.repeats > 0);
        assert_eq!(Vec::from_iter(repeats.map(|it| (&*it.name, it.repeats))), [("53", 1)]);
    }
}
