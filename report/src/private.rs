//! Published folders of private sets. They stand in tables of their own, with no rank, interval or
//! drift: those need each question's mark, and a lower bound is no score to compare.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use exam_format::text::printable;
use exam_format::{Digest, json};
use exam_verifier::{AcceptedClaim, Published};

use crate::show;
use crate::table::Table;

/// By request and label.
#[derive(Default)]
pub struct PrivateResults(BTreeMap<(Digest, String), PrivateResult>);

pub struct PrivateResult {
    pub folder: String,
    /// Without the texts of its opened questions.
    pub shown: Published,
    /// Each sheet and sample that this model has for the one A. The lowest score stands for them.
    tries: BTreeSet<(Digest, Option<Digest>)>,
    opened_rows: BTreeSet<u32>,
}

impl PrivateResults {
    pub fn add(&mut self, folder: &str, published: &Published) {
        let mut shown = published.clone();
        shown.sample.iter_mut().flat_map(|it| &mut it.opened).for_each(|it| it.texts = None);
        let mut result = PrivateResult {
            folder: printable(folder),
            tries: [(
                shown.sheet_digest,
                shown.sample.as_ref().filter(|_| !shown.is_exact()).map(|it| it.nonce),
            )]
            .into(),
            opened_rows: shown.opened().iter().map(|it| it.index).collect(),
            shown,
        };
        let key = (published.request_digest, published.model.label.clone());
        if let Some(mut other) = self.0.remove(&key) {
            if (other.shown.correct, &other.folder) < (result.shown.correct, &result.folder) {
                std::mem::swap(&mut other, &mut result);
            }
            result.tries.append(&mut other.tries);
            result.opened_rows.append(&mut other.opened_rows);
        }
        self.0.insert(key, result);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn all(&self) -> impl Iterator<Item = &PrivateResult> + Clone {
        self.0.values()
    }

    /// Each model's newest result on each set. Controls count only where no model sat.
    pub fn newest(&self) -> Vec<&PrivateResult> {
        let has_models = self.all().any(|it| !it.shown.model.is_control());
        let mut all =
            Vec::from_iter(self.all().filter(|it| !has_models || !it.shown.model.is_control()));
        all.sort_by_key(|it| it.shown.a.time_ms);
        let by_model = all.into_iter().map(|it| ((it.shown.set.root, &it.shown.model.label), it));
        BTreeMap::from_iter(by_model).into_values().collect()
    }

    /// One table for the sittings that asked the same rows of one set, under the same rules.
    pub fn tables(&self) -> Vec<Table> {
        let mut alike = BTreeMap::<_, Vec<_>>::new();
        for result in self.all() {
            let Published { set, k, request, .. } = &result.shown;
            let rows = Digest::of(json::canonical(&set.left_out));
            alike
                .entry((set.root, set.left_out.len(), rows, *k, &request.marking))
                .or_default()
                .push(result);
        }
        alike.into_values().map(|results| self.table(results)).collect()
    }

    fn table(&self, mut results: Vec<&PrivateResult>) -> Table {
        results.sort_by_key(|it| (Reverse(it.shown.a.time_ms), &it.shown.model.label));
        let newest = &results[0].shown;
        let (set, asked) = (&newest.set, newest.k / newest.samples);
        let earlier = self
            .all()
            .filter(|it| it.shown.set.root == set.root && it.shown.a.time_ms < newest.a.time_ms);
        let opened = BTreeSet::from_iter(earlier.flat_map(|it| &it.opened_rows));
        let spent = opened.iter().filter(|index| set.left_out.binary_search(index).is_ok()).count();
        let mut key = String::from(
            "\"At least\" is the lower bound at 95% from an opened sample, and the claimed score is the owner's word. A private set has no freshness, and its results are not ranked.",
        );
        if let count @ 1.. = set.left_out.len() {
            key += &format!(
                " The owner left out {count} rows, and earlier folders here opened {spent} of those."
            );
        }
        if let count @ 1.. = opened.len() - spent {
            key += &format!(
                " The newest sitting asked {count} rows that earlier folders here had opened."
            );
        }
        let samples = if newest.samples > 1 {
            format!(", {} times each", newest.samples)
        } else {
            String::new()
        };
        let header =
            ["model", "score", "claimed", "shown by", "opened", "origin", "sitting", "settings"];
        Table {
            title: format!("Private set {}: {asked} of its {} rows{samples}", set.root, set.rows),
            header: header.map(Into::into).into(),
            rows: results.into_iter().map(PrivateResult::cells).collect(),
            key,
        }
    }

    /// The newest claim for each way, binder and origin, with the folder that it is worded for.
    pub fn claims(&self) -> Vec<(&str, &AcceptedClaim)> {
        let mut all = Vec::from_iter(self.all());
        all.sort_by_key(|it| it.shown.a.time_ms);
        let worded = all.into_iter().map(|PrivateResult { folder, shown, .. }| {
            let wording = (
                shown.is_exact(),
                shown.request.binder.kind().into_str(),
                shown.origin().into_str(),
            );
            (wording, (folder.as_str(), &shown.claim))
        });
        BTreeMap::from_iter(worded).into_values().collect()
    }
}

impl PrivateResult {
    fn cells(&self) -> Vec<String> {
        let it = &self.shown;
        let mut way = if it.is_exact() { "proof" } else { "sample" }.to_owned();
        if self.tries.len() > 1 {
            way += &format!(", the lowest of {} that the owner drew", self.tries.len());
        }
        let caution = if it.is_self_attested() { " (self-attested)" } else { "" };
        vec![
            show::name(&it.model),
            it.score_text(),
            format!("{}/{}", it.claimed.correct, it.k),
            way + caution,
            it.opened().len().to_string(),
            it.origin().into_str().into(),
            show::time(it.a.time_ms),
            show::settings(&it.model),
        ]
    }
}
