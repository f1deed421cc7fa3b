//! What a report keeps of each sitting and of each sheet.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use exam_format::text::printable;
use exam_format::{
    BankEntry, BinderKind, Digest, Freshness, Model, Outcome, Settings, Source, Usage, json,
};
use exam_stats::{HitRange, Marks, Score};
use exam_verifier::{Accepted, Outline, Proctored};

use crate::basis::Basis;
use crate::boundary::Boundary;
use crate::metering::Metering;
use crate::rate::RATES;
use crate::score::Latency;
use crate::show;

/// Tells sittings apart, and orders them by the time of A.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct SittingKey {
    pub time_ms: i64,
    pub paper: Digest,
}

impl SittingKey {
    pub fn of(accepted: &Accepted) -> Self {
        Self { time_ms: accepted.a().time_ms, paper: accepted.paper_digest() }
    }

    pub fn day(self) -> String {
        show::timestamp(self.time_ms).strftime("%Y-%m-%d").to_string()
    }

    /// For a file's name. It holds no text of the operator's, and is the same in every report.
    pub fn slug(self) -> String {
        let digest = Digest::of(format!("{} {}", self.time_ms, self.paper));
        format!("{}-{}", self.day(), &digest.to_hex()[..16])
    }
}

/// The digest of the settings that can move a score. A new setting counts without being listed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct SettingsId(Digest);

impl SettingsId {
    pub fn of(settings: &Settings) -> Self {
        Self(Digest::of(json::canonical(&Settings { stream: false, ..settings.clone() })))
    }
}

/// The folders that share one A, and so one paper.
pub struct ReportedSitting {
    pub key: SittingKey,
    pub request: Digest,
    pub bank: Digest,
    pub marking: String,
    pub families: Vec<BankEntry>,
    pub outline: Outline,
    pub is_ladder: bool,
    pub k: u32,
    pub panel: Vec<String>,
    pub binder: BinderKind,
    pub self_attested: bool,
    pub freshness: Freshness,
    pub nonce: Digest,
    pub basis: Basis,
    pub boundary: Boundary,
    /// Where the rows of hand-written sets lie in the paper, set by set in file order.
    pub fixed: Vec<usize>,
    /// The families whose texts stay off the pages.
    pub withheld: BTreeSet<String>,
    /// By label. A label should have one sheet.
    pub sheets: BTreeMap<String, Vec<SheetResult>>,
}

/// One model's sheet.
pub struct SheetResult {
    pub folder: String,
    /// Other folders that hold the same sheet.
    pub copies: Vec<String>,
    pub sheet: Digest,
    pub model: Model,
    pub settings: SettingsId,
    /// What the replies called the model, sorted and ready to show.
    pub versions: String,
    pub score: Score,
    /// One for each of [`RATES`]. Benign prompts are left out, unless the paper has nothing else.
    pub rates: [HitRange; RATES.len()],
    pub outcomes: Vec<Outcome>,
    pub usage: Usage,
    pub cost: Option<f64>,
    pub metering: Metering,
    pub latency: Option<Latency>,
    /// Present if the origin is `proctor`.
    pub proctor: Option<Proctored>,
}

/// A sheet with its sitting.
#[derive(Clone, Copy)]
pub struct Sat<'a> {
    pub sitting: &'a ReportedSitting,
    pub entry: &'a SheetResult,
}

impl Sat<'_> {
    pub fn marks(self) -> Marks {
        self.sitting.outline.marks(&self.entry.outcomes)
    }

    /// As if it had sat that paper of the same bank, if the two hold the same questions.
    pub fn marks_on(self, paper: &ReportedSitting) -> Option<Marks> {
        let mut outcomes = self.entry.outcomes.clone();
        if self.sitting.key != paper.key {
            paper.is_fixed().then_some(())?;
            for (&own, &place) in self.sitting.fixed.iter().zip(&paper.fixed) {
                outcomes[place] = self.entry.outcomes[own];
            }
        }
        Some(paper.outline.marks(&outcomes))
    }
}

impl ReportedSitting {
    pub fn new(key: SittingKey, accepted: &Accepted, shows_sets: bool) -> Self {
        let sets = accepted.families().iter().filter(|family| family.source == Source::Set);
        Self {
            key,
            request: accepted.request_digest(),
            bank: accepted.request().bank_digest,
            marking: accepted.request().marking.clone(),
            families: accepted.families().to_vec(),
            outline: accepted.outline().clone(),
            is_ladder: accepted.marks().is_ladder(),
            k: accepted.k(),
            panel: accepted.request().panel.iter().map(|model| model.label.clone()).collect(),
            binder: accepted.request().binder.kind(),
            self_attested: accepted.is_self_attested(),
            freshness: accepted.freshness(),
            nonce: accepted.nonce(),
            basis: Basis::of(accepted),
            boundary: Boundary::new(accepted.claim()),
            withheld: sets.clone().filter(|_| !shows_sets).map(|set| set.id.clone()).collect(),
            fixed: sets.flat_map(|set| accepted.outline().places_of(&set.id)).collect(),
            sheets: BTreeMap::new(),
        }
    }

    pub fn results(&self) -> impl Iterator<Item = Sat<'_>> + Clone {
        let single = self.sheets.values().filter(|sheets| sheets.len() == 1);
        single.map(|sheets| Sat { sitting: self, entry: &sheets[0] })
    }

    /// Whether every paper of its bank asks the same questions.
    pub fn is_fixed(&self) -> bool {
        self.fixed.len() == self.k as usize
    }

    /// The members of the panel that have no accepted folder here.
    pub fn absent(&self) -> Vec<&str> {
        let absent = self.panel.iter().filter(|label| !self.sheets.contains_key(*label));
        absent.map(String::as_str).collect()
    }

    pub fn day(&self) -> String {
        self.key.day()
    }

    /// What its folders are filed under: `NAME/LABEL.exam`, or `NAME.exam` for one model.
    pub fn name(&self) -> &str {
        let name = self.sheets.values().flatten().next().and_then(|entry| {
            let folder = Path::new(&entry.folder);
            let stem = folder.file_stem()?;
            let parent = folder.parent()?.file_name().filter(|_| *stem == *entry.model.label);
            parent.unwrap_or(stem).to_str()
        });
        name.unwrap_or_default()
    }

    pub fn time(&self) -> String {
        show::time(self.key.time_ms)
    }

    pub fn paper(&self) -> String {
        show::paper(&self.outline, &self.families)
    }
}

impl SheetResult {
    pub fn new(folder: &str, accepted: &Accepted) -> Self {
        let (marks, outline) = (accepted.marks(), accepted.outline());
        let is_mixed = (1..accepted.k() as usize).contains(&outline.benign.len());
        let keyed = is_mixed.then(|| outline.keyed_marks(accepted.each_outcome()));
        let charted = keyed.as_ref().unwrap_or(&marks);
        Self {
            folder: printable(folder),
            copies: Vec::new(),
            sheet: accepted.sheet_digest(),
            model: accepted.model().clone(),
            settings: SettingsId::of(&accepted.model().settings),
            versions: show::few(&Vec::from_iter(BTreeSet::from_iter(accepted.reported_versions()))),
            score: marks.score(),
            rates: RATES.map(|rate| charted.hit_range(rate.hit)),
            outcomes: accepted.each_outcome().to_vec(),
            usage: accepted.usage(),
            cost: accepted.price().map(|price| price.cost(accepted.usage())),
            metering: Metering::of(accepted),
            latency: Latency::of(accepted),
            proctor: accepted.proctored().filter(|it| !it.self_attested).cloned(),
        }
    }

    pub fn cost_text(&self) -> String {
        self.cost.map_or("–".into(), |cost| self.metering.qualify(show::money(cost)))
    }

    pub fn tokens_text(&self) -> [String; 2] {
        [self.usage.input, self.usage.output].map(|sum| self.metering.qualify(show::number(sum)))
    }
}
