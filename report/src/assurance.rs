//! What the evidence at hand supports, dimension by dimension. There is no overall badge.

use std::collections::{HashMap, HashSet};

use exam_format::{Digest, Freshness, Outcomes};
use exam_registry::{BOUNDARY, LogNumber, LoggedModel, LoggedSitting, Registry};
use exam_verifier::{Verdict, Verification};
use serde::Serialize;

use self::AssuranceStatus::{Fail, Open, Partial, Pass};

/// At this many questions a 95% interval is within about ten points of the score.
const ENOUGH_QUESTIONS: u32 = 100;

/// Weakest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum AssuranceStatus {
    Fail,
    /// Nothing is on record.
    Open,
    Partial,
    Pass,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Assurance {
    pub version: &'static str,
    pub dimensions: Vec<Dimension>,
    #[serde(rename = "ceiling")]
    pub limit: ClaimLimit,
}

impl Assurance {
    /// Only a failure of integrity, the first dimension, is a contradiction.
    pub fn verdict(&self) -> Verdict {
        if self.dimensions[0].status == Fail { Verdict::Reject } else { Verdict::Accept }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Dimension {
    pub id: String,
    pub name: &'static str,
    pub status: AssuranceStatus,
    pub evidence: String,
    pub limitation: &'static str,
}

/// The most that may be claimed, as set by the weakest dimensions.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ClaimLimit {
    pub status: AssuranceStatus,
    pub set_by: Vec<&'static str>,
    pub may_claim: Vec<&'static str>,
    pub may_not_claim: Vec<&'static str>,
}

/// What is kept of each verified folder.
#[derive(Debug, Clone, Default)]
pub struct Evidence {
    /// By request and label, so that a copy of a folder counts once.
    accepted: HashMap<(Digest, String), AssessedFolder>,
    rejected: usize,
    /// NO-EVIDENCE, or not readable.
    unverified: usize,
    /// Accepted folders whose model has another accepted sheet for the same request.
    rivals: usize,
}

#[derive(Debug, Clone)]
struct AssessedFolder {
    sheet: Digest,
    /// The id of a control.
    control: Option<String>,
    k: u32,
    outcomes: Outcomes,
    freshness: Freshness,
    self_attested: bool,
    /// It is the original tool's, which binds no panel.
    is_original: bool,
}

/// A status, and the evidence for it.
type Rating = (AssuranceStatus, String);

impl Evidence {
    pub fn add(&mut self, result: &Result<Verification, String>) {
        match result.as_ref().map(|verified| (verified.accepted(), verified.verdict())) {
            Ok((Some(it), _)) => {
                let folder = AssessedFolder {
                    sheet: it.sheet_digest(),
                    control: it.model().is_control().then(|| it.model().id.clone()),
                    k: it.k(),
                    outcomes: it.outcomes(),
                    freshness: it.freshness(),
                    self_attested: it.is_self_attested(),
                    is_original: it.original().is_some(),
                };
                self.note(it.request_digest(), &it.model().label, folder);
            }
            Ok(_) if let Some(it) = result.as_ref().ok().and_then(Verification::published) => {
                let folder = AssessedFolder {
                    sheet: it.sheet_digest,
                    control: it.model.is_control().then(|| it.model.id.clone()),
                    k: it.k,
                    outcomes: it.claimed,
                    freshness: Freshness::None,
                    is_original: false,
                    self_attested: it.is_self_attested(),
                };
                self.note(it.request_digest, &it.model.label, folder);
            }
            Ok((None, Verdict::Reject)) => self.rejected += 1,
            _ => self.unverified += 1,
        }
    }

    fn note(&mut self, request: Digest, label: &str, folder: AssessedFolder) {
        let sheet = folder.sheet;
        let other = self.accepted.insert((request, label.into()), folder);
        self.rivals += usize::from(other.is_some_and(|other| other.sheet != sheet));
    }

    pub fn assess(&self, registry: Option<&Registry>) -> Assurance {
        let case = Assessment::new(self, registry);
        let findings = [
            case.integrity(),
            case.precommitment(),
            case.freshness(),
            case.recomputability(),
            case.reproducibility(),
            case.design(),
            case.validation(),
            case.replication(),
        ];
        let dimension = |((name, _, limitation), (status, evidence)): (Words, Rating)| Dimension {
            id: name.replace(' ', "_"),
            name,
            status,
            evidence,
            limitation,
        };
        let dimensions: Vec<_> = DIMENSIONS.into_iter().zip(findings).map(dimension).collect();
        Assurance { version: "exam.assurance/1", limit: claim_limit(&dimensions), dimensions }
    }
}

/// A dimension's name, what a pass lets one claim, and what even a pass does not show.
type Words = (&'static str, &'static str, &'static str);

const DIMENSIONS: [Words; 8] = [
    ("integrity", "The record of sittings has not been altered since a witness saw it.", BOUNDARY),
    (
        "prompt precommitment",
        "The bank, rules and panel were fixed before the questions existed.",
        "For another tool's evaluation, only the operator says that the run came after its registration.",
    ),
    (
        "freshness",
        "No training set frozen before a sitting holds its questions.",
        "The families of questions may still be familiar to a model.",
    ),
    (
        "response recomputability",
        "Every score in the log recomputes from published replies.",
        "Only a proctor shows which endpoint gave the replies, and nothing shows that the model worked alone.",
    ),
    (
        "pipeline reproducibility",
        "Anyone can draw each paper again and mark it to the same outcomes.",
        "Asking the model again may give other replies.",
    ),
    (
        "statistical design",
        "The scores rest on enough questions, beside controls, with no try left out.",
        "A declared design does not stop a reader from choosing among many comparisons.",
    ),
    (
        "construct validation",
        "The scores measure a capability beyond these questions.",
        "Controls show at most that a paper can be solved and cannot be guessed. A study of what the scores mean is outside this evidence.",
    ),
    (
        "independent replication",
        "Others have obtained the same results.",
        "Two keys need not be two parties, and a witness repeats no measurement.",
    ),
];

fn claim_limit(dimensions: &[Dimension]) -> ClaimLimit {
    let status = dimensions.iter().map(|it| it.status).min().unwrap_or(Open);
    let set_by = dimensions.iter().filter(|it| it.status == status).map(|it| it.name).collect();
    // Every other dimension is computed from the record, so a broken record supports none.
    let sound = dimensions[0].status != Fail;
    let claims = |allowed: bool| {
        let pairs = dimensions.iter().zip(DIMENSIONS);
        let chosen = pairs.filter(|(it, _)| (sound && it.status == Pass) == allowed);
        chosen.map(|(_, (_, claim, _))| claim).collect()
    };
    ClaimLimit { status, set_by, may_claim: claims(true), may_not_claim: claims(false) }
}

/// The status of a dimension, given how many things speak to it.
fn status(failed: bool, on_record: usize, passed: bool) -> AssuranceStatus {
    match (failed, on_record, passed) {
        (true, ..) => Fail,
        (_, 0, _) => Open,
        (.., true) => Pass,
        _ => Partial,
    }
}

/// The folders, laid beside the log.
struct Assessment<'a> {
    evidence: &'a Evidence,
    registry: Option<&'a Registry>,
    sittings: &'a [LoggedSitting],
    folders: usize,
    /// Sheets and results in the log.
    sealed: usize,
    /// Those with an accepted folder that agrees.
    matched: Vec<(&'a LoggedSitting, &'a LoggedModel)>,
    contradicted: usize,
}

impl<'a> Assessment<'a> {
    fn new(evidence: &'a Evidence, registry: Option<&'a Registry>) -> Self {
        let sittings = registry.map_or(&[][..], |registry| &registry.sittings);
        let (mut sealed, mut matched, mut contradicted) = (0, Vec::new(), evidence.rivals);
        for sitting in sittings {
            for seat in sitting.seats.iter().filter(|seat| seat.sheet.is_some()) {
                sealed += 1;
                let key = sitting.request.map(|request| (request, seat.label.clone()));
                let Some(it) = key.and_then(|key| evidence.accepted.get(&key)) else { continue };
                let logged = (seat.sheet, seat.correct, sitting.k);
                if logged == (Some(it.sheet), Some(it.outcomes.correct), it.k) {
                    matched.push((sitting, seat));
                } else {
                    contradicted += 1;
                }
            }
        }
        let folders = evidence.accepted.len();
        Self { evidence, registry, sittings, folders, sealed, matched, contradicted }
    }

    fn count(&self, wanted: impl Fn(&AssessedFolder) -> bool) -> usize {
        self.evidence.accepted.values().filter(|folder| wanted(folder)).count()
    }

    fn integrity(&self) -> Rating {
        let logs = self.registry.map_or(&[][..], |registry| &registry.logs);
        let entries: u64 = logs.iter().map(|log| log.entries).sum();
        let breaks: usize = logs.iter().map(|log| log.problems.len()).sum();
        let trusted = logs.iter().filter(|log| log.trusted).count();
        let witnessed: u64 =
            logs.iter().filter_map(|log| log.witnessed.iter().map(|it| it.size).max()).sum();
        let (rejected, contradicted) = (self.evidence.rejected, self.contradicted);
        let whole =
            trusted == logs.len() && witnessed == entries && self.matched.len() == self.folders;
        let evidence = format!(
            "Logs: {}, under a trusted key: {trusted}. Entries: {entries}, cosigned by a trusted witness: {witnessed}. Breaks: {breaks}. Folders rejected: {rejected}, at odds with the log or each other: {contradicted}, accepted but not in the log: {}.",
            logs.len(),
            self.folders.saturating_sub(self.matched.len())
        );
        (status(breaks + rejected + contradicted > 0, entries as usize, whole), evidence)
    }

    fn precommitment(&self) -> Rating {
        let attested = self.count(|folder| !folder.self_attested && !folder.is_original);
        let others = self.sittings.iter().filter(|sitting| sitting.request.is_none()).count();
        let passed = attested == self.folders && self.matched.len() == self.folders && others == 0;
        let evidence = format!(
            "Accepted folders: {}, with a request bound by someone other than the operator: {attested}, declared in the log: {}. Other tools' evaluations with frozen prompts: {others}.",
            self.folders,
            self.matched.len()
        );
        (status(false, self.folders + others, passed), evidence)
    }

    fn freshness(&self) -> Rating {
        let [none, derived, proven] = [Freshness::None, Freshness::Derived, Freshness::Proven]
            .map(|freshness| self.count(|folder| folder.freshness == freshness));
        let own_word = self.count(|folder| folder.self_attested);
        let unseen = self.sealed - self.matched.len();
        let evidence = format!(
            "Folders with freshness proven: {proven}, derived: {derived}, none: {none}. Self-attested: {own_word}. Results in the log with no accepted folder: {unseen}."
        );
        (status(none > 0, self.folders, derived + own_word + unseen == 0), evidence)
    }

    fn recomputability(&self) -> Rating {
        let (rejected, matched) = (self.evidence.rejected, self.matched.len());
        let passed = self.sealed > 0 && matched == self.sealed;
        let evidence = format!(
            "Results in the log: {}, recomputed from an accepted folder: {matched}. Folders accepted: {}, rejected: {rejected}.",
            self.sealed, self.folders
        );
        (status(rejected + self.contradicted > 0, self.folders, passed), evidence)
    }

    fn reproducibility(&self) -> Rating {
        let Evidence { rejected, unverified, .. } = *self.evidence;
        let with_errors = self.count(|folder| folder.outcomes.error > 0);
        let evidence = format!(
            "Folders drawn and marked again by this release: {}, with errors that rest on the operator's word: {with_errors}. Rejected: {rejected}. Not verifiable: {unverified}.",
            self.folders
        );
        (status(rejected > 0, self.folders, unverified + with_errors == 0), evidence)
    }

    fn design(&self) -> Rating {
        let count = |wanted: fn(&LoggedSitting) -> bool| {
            self.sittings.iter().filter(|it| wanted(it)).count()
        };
        let small = count(|sitting| sitting.k < ENOUGH_QUESTIONS);
        let uncontrolled = count(|sitting| !sitting.seats.iter().any(LoggedModel::is_control));
        let (unsealed, repeated) = (count(|it| !it.is_sealed()), count(|it| it.repeats > 0));
        // Repeats do no harm so long as every one of them is at hand.
        let unlogged = self.folders.saturating_sub(self.matched.len());
        let passed =
            small + uncontrolled + unsealed + unlogged == 0 && self.matched.len() == self.sealed;
        let evidence = format!(
            "Sittings with a declared denominator: {}, under {ENOUGH_QUESTIONS} questions: {small}, with no control: {uncontrolled}, abandoned or running: {unsealed}, repeats: {repeated}. Results with no accepted folder: {}. Folders not in the log: {unlogged}.",
            self.sittings.len(),
            self.sealed - self.matched.len()
        );
        (status(false, self.sittings.len(), passed), evidence)
    }

    fn validation(&self) -> Rating {
        // The controls know only the built-in families.
        let is = |folder: &AssessedFolder, id| {
            folder.control.as_deref() == Some(id) && folder.freshness == Freshness::Proven
        };
        let (solvers, guessers) =
            (self.count(|it| is(it, "solver")), self.count(|it| is(it, "guess")));
        let unsolved = self.count(|it| is(it, "solver") && it.outcomes.wrong > 0);
        let guessed = self.count(|it| {
            is(it, "guess") && it.k >= ENOUGH_QUESTIONS && it.outcomes.correct > it.k / 2
        });
        let evidence = format!(
            "No study of what the scores measure is on record. Folders of the solver control: {solvers}, with a wrong answer: {unsolved}. Of the guessing control: {guessers}, over half right on a long paper: {guessed}."
        );
        (if unsolved + guessed > 0 { Fail } else { Open }, evidence)
    }

    fn replication(&self) -> Rating {
        let trusted = |log| self.registry.is_some_and(|it| it.log(log).trusted);
        let mut keys = HashMap::<_, HashSet<LogNumber>>::new();
        for (sitting, seat) in
            self.matched.iter().filter(|(it, seat)| trusted(it.log) && !seat.is_control())
        {
            keys.entry((sitting.suite, &seat.model)).or_default().insert(sitting.log);
        }
        let again = keys.values().filter(|logs| logs.len() > 1).count();
        let evidence = format!(
            "Pairs of a model and a bank with accepted folders under two or more trusted keys: {again}."
        );
        (if again > 0 { Partial } else { Open }, evidence)
    }
}
