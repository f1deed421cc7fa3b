//! Which sheets the name of a baseline stands for.

use std::path::Path;

use exam_audit::as_if_loose;
use exam_format::layout::FOLDER_SUFFIX;
use exam_registry::{LoggedModel, LoggedSitting};

use super::Baseline;
use crate::collect::Report;
use crate::gates::GateFailure;
use crate::sitting::Sat;

/// How the name fits a sheet, the closest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    Label,
    /// It is the whole name of the sheet's sitting, or the whole path.
    Whole,
    Ending,
}

/// A sheet that the name may stand for.
struct Candidate<'a, S> {
    label: &'a str,
    folder: String,
    /// What the log calls its sitting.
    logged_name: Option<&'a str>,
    /// Tells its sitting from the others.
    sitting: S,
}

impl Baseline {
    fn path(&self) -> &str {
        let path = self.name.trim_start_matches("./").trim_end_matches('/');
        path.strip_suffix(FOLDER_SUFFIX).unwrap_or(path)
    }

    fn fit(&self, label: &str, folder: &str, logged_name: Option<&str>) -> Option<Fit> {
        let loose = as_if_loose(folder);
        let folder = loose.trim_start_matches("./");
        let folder = Path::new(folder.strip_suffix(FOLDER_SUFFIX).unwrap_or(folder));
        let paths = [Some(folder), folder.parent()];
        let (mut paths, name) = (paths.into_iter().flatten(), Path::new(self.path()));
        if label == self.name {
            Some(Fit::Label)
        } else if paths.clone().chain(logged_name.map(Path::new)).any(|path| path == name) {
            Some(Fit::Whole)
        } else {
            paths.any(|path| path.ends_with(name)).then_some(Fit::Ending)
        }
    }

    /// Whether the name may stand for this sheet, if it fits no other more closely.
    pub fn may_name(&self, label: &str, folder: &str) -> bool {
        self.fit(label, folder, None).is_some()
    }

    /// The places of the candidates that fit most closely. Only a label may span sittings.
    fn choose<S: PartialEq>(
        &self,
        candidates: &[Candidate<S>],
        is_logged_name: bool,
    ) -> Result<(Option<Fit>, Vec<usize>), GateFailure> {
        let fit = |it: &Candidate<S>| self.fit(it.label, &it.folder, it.logged_name);
        // No other sitting stands in for one of that very name which is gone or left out.
        let closest = candidates
            .iter()
            .filter_map(fit)
            .min()
            .filter(|&it| it < Fit::Ending || !is_logged_name);
        let is_chosen = |&place: &usize| closest.is_some() && fit(&candidates[place]) == closest;
        let places: Vec<_> = (0..candidates.len()).filter(is_chosen).collect();
        let mut sittings: Vec<_> = places.iter().map(|&place| &candidates[place]).collect();
        sittings.dedup_by(|a, b| a.sitting == b.sitting);
        if sittings.len() > 1 && closest != Some(Fit::Label) {
            let folders = sittings.iter().map(|it| it.folder.clone()).collect();
            return Err(GateFailure::AmbiguousBaseline { baseline: self.name.clone(), folders });
        }
        Ok((closest, places))
    }

    /// Oldest first.
    pub(super) fn named<'a>(
        &self,
        history: &'a Report,
    ) -> Result<(Option<Fit>, Vec<Sat<'a>>), GateFailure> {
        let (all, log) = (Vec::from_iter(history.results()), history.logged.as_ref());
        let candidates = all.iter().map(|Sat { sitting, entry }| Candidate {
            label: &entry.model.label,
            folder: entry.folder.clone(),
            logged_name: log.and_then(|it| it.name_of(sitting.request)),
            sitting: sitting.key,
        });
        let is_logged_name = log.is_some_and(|it| it.has_name(self.path()));
        let (fit, places) = self.choose(&Vec::from_iter(candidates), is_logged_name)?;
        Ok((fit, places.into_iter().map(|place| all[place]).collect()))
    }

    /// Whether the name stands for any of these sheets, before a sitting is paid for. `locate` gives
    /// the path of a folder of the store.
    pub fn is_among<'a>(
        &self,
        sheets: impl Iterator<Item = (&'a LoggedSitting, &'a LoggedModel)>,
        locate: impl Fn(&str) -> String,
    ) -> Result<bool, GateFailure> {
        let candidates = sheets.map(|(sitting, seat)| Candidate {
            label: &seat.label,
            folder: locate(&seat.folder_in(sitting)),
            logged_name: Some(&sitting.name),
            sitting: &sitting.name,
        });
        Ok(self.choose(&Vec::from_iter(candidates), false)?.0.is_some())
    }
}
