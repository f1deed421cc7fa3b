//! Like with like: one model's results on one bank, under one set of rules and settings.

use std::collections::{BTreeMap, BTreeSet};

use exam_format::{Digest, Model};

use crate::collect::Report;
use crate::show;
use crate::sitting::{Sat, SettingsId};

/// Oldest first, and never empty.
pub struct Series<'a>(pub Vec<Sat<'a>>);

pub struct VersionChange<'a> {
    /// Its place in the series.
    pub at: usize,
    pub from: &'a str,
    pub to: Sat<'a>,
}

/// What the paper and its marking are made from. The bank's digest fixes k and the levels.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Method<'a> {
    pub bank: Digest,
    pub marking: &'a str,
}

/// What the results of one series share.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct SeriesId<'a> {
    method: Method<'a>,
    provider: &'a str,
    model: &'a str,
    api: u8,
    settings: SettingsId,
}

impl<'a> Sat<'a> {
    pub fn method(self) -> Method<'a> {
        Method { bank: self.sitting.bank, marking: &self.sitting.marking }
    }

    pub fn series_id(self) -> SeriesId<'a> {
        let Model { provider, id, api, .. } = &self.entry.model;
        let (method, settings) = (self.method(), self.entry.settings);
        SeriesId { method, provider, model: id, api: *api as u8, settings }
    }
}

impl<'a> Series<'a> {
    pub fn newest(&self) -> Sat<'a> {
        self.0[self.0.len() - 1]
    }

    /// The results whose reported version is not that of the last result to report one.
    pub fn version_changes(&self) -> Vec<VersionChange<'a>> {
        let named = self.0.iter().enumerate().filter(|(_, sat)| !sat.entry.versions.is_empty());
        let pairs = named.clone().zip(named.skip(1));
        let changed = pairs.filter(|((_, old), (_, new))| old.entry.versions != new.entry.versions);
        changed
            .map(|((_, old), (at, &to))| VersionChange { at, from: &old.entry.versions, to })
            .collect()
    }

    /// What a board shows: the newest, and the newest attested and proctored ones too, which the
    /// operator's own word cannot displace.
    pub fn standing(&self) -> impl Iterator<Item = Sat<'a>> + use<'a> {
        let attested = self.0.iter().rposition(|sat| !sat.sitting.self_attested);
        let proctored = self.0.iter().rposition(|sat| sat.entry.proctor.is_some());
        let places = attested.into_iter().chain(proctored).chain([self.0.len() - 1]);
        Vec::from_iter(BTreeSet::from_iter(places).into_iter().map(|at| self.0[at])).into_iter()
    }

    /// For each sitting, whether errors took a twentieth of the paper more than was usual until then.
    /// An outage never becomes usual, or one that lasts would seem to have ended.
    pub fn outages(&self) -> Vec<bool> {
        let mut earlier = Vec::new();
        let is_outage = |sat: &Sat| {
            let (errors, k) = (sat.entry.score.outcomes.error, sat.sitting.k);
            let usual = earlier.get(earlier.len().saturating_sub(1) / 2).copied().unwrap_or(errors);
            let is_outage = errors == k || errors > usual + k / 20;
            if !is_outage {
                earlier.insert(earlier.partition_point(|&it| it <= errors), errors);
            }
            is_outage
        };
        self.0.iter().map(is_outage).collect()
    }

    /// The sittings that a test counts now. A control cannot drift. An outage that is over is left
    /// out, or its errors would blur every later comparison.
    pub fn tested(&self) -> Vec<Sat<'a>> {
        let outages = self.outages();
        let lasting = outages.iter().rposition(|outage| !outage).unwrap_or(0);
        let counts =
            |place: &usize| !self.model().is_control() && (*place >= lasting || !outages[*place]);
        (0..self.0.len()).filter(counts).map(|place| self.0[place]).collect()
    }

    /// Whether it has enough sittings for a test of drift.
    pub fn is_tested(&self) -> bool {
        self.tested().len() > 1
    }

    pub fn model(&self) -> &'a Model {
        &self.newest().entry.model
    }
}

impl Report {
    pub(crate) fn series(&self) -> Vec<Series<'_>> {
        let mut alike = group(self.results(), Sat::series_id);
        // A model's series are listed in the order of their settings as shown, not of a digest.
        alike.sort_by_cached_key(|results| {
            let SeriesId { method, provider, model, api, .. } = results[0].series_id();
            (method, provider, model, api, show::settings(&results[0].entry.model))
        });
        // A label is only a name, unless it is all that tells two sheets of one sitting apart.
        let split = alike.into_iter().flat_map(|results| {
            let twins = results.windows(2).any(|pair| pair[0].sitting.key == pair[1].sitting.key);
            group(results, |sat| twins.then_some(&sat.entry.model.label))
        });
        split.map(Series).collect()
    }
}

/// The items that share a key, in the order of the keys.
pub fn group<T: Copy, K: Ord>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(T) -> K,
) -> Vec<Vec<T>> {
    let mut groups = BTreeMap::<K, Vec<T>>::new();
    for item in items {
        groups.entry(key(item)).or_default().push(item);
    }
    groups.into_values().collect()
}
