//! What a Palimpsest entry must say, given those before it.

use std::collections::{HashMap, HashSet};

use crate::exact_json::{ExactJson, ExactObject};
use crate::{ChainDefect, Problem};

const EVERY: &[&str] = &["seq", "prev_hash", "ts", "kind", "probe_set_hash", "suite"];
const REGISTRATION: &[&str] = &["n_probes", "note"];
const RUN: &[&str] = &["model", "responses_hash", "metrics"];
const RECEIPT: &[&str] =
    &["commitment", "receipt_schema", RECEIPT_HASH, EVALUATION, MODEL_HASH, PROTOCOL_HASH];
const RECEIPT_REGISTRATION: &[&str] = &["preregistration_issued_at"];
const RECEIPT_RUN: &[&str] =
    &["run_id", RESULT_HASH, ARTIFACT_HASH, "run_started_at", "run_completed_at"];

const RECEIPT_HASH: &str = "preregistration_receipt_sha256";
const EVALUATION: &str = "evaluation_id";
const MODEL_HASH: &str = "model_artifact_sha256";
const PROTOCOL_HASH: &str = "evaluation_protocol_sha256";
const RESULT_HASH: &str = "result_receipt_sha256";
const ARTIFACT_HASH: &str = "result_artifact_sha256";

const COMMITMENT: &str = "exact_canonical_receipt_v1";
const RECEIPT_SUITE: &str = "myquant-digest-evaluation-v1";

#[derive(Default)]
pub struct ChainRules {
    pub problems: Vec<Problem>,
    /// Of the entry being checked.
    pub seq: u64,
    /// How far the last `seq` was from its line's number.
    pub shift: i128,
    latest: Option<i64>,
    /// The suite and the count of each registered set of probes.
    registered: HashMap<String, (String, Option<i128>)>,
    receipts: HashMap<String, ExactObject>,
    /// The kind of entry, a field, and a value that it may have only once.
    used: HashSet<[String; 3]>,
}

impl ChainRules {
    pub fn require(&mut self, holds: bool, otherwise: ChainDefect) {
        if !holds {
            self.problems.push(Problem::at(self.seq, otherwise));
        }
    }

    fn well_formed(&mut self, holds: bool, field: &'static str) {
        self.require(holds, ChainDefect::BadField(field));
    }

    fn says(&mut self, entry: &ExactObject, field: &'static str, expected: &str) {
        self.well_formed(text(entry, field) == expected, field);
    }

    pub fn entry(&mut self, entry: &ExactObject) {
        let time = time(entry, "ts");
        self.well_formed(time.is_some(), "ts");
        self.require(time.is_none() || time >= self.latest, ChainDefect::TimeBackwards);
        self.latest = time.or(self.latest);

        let receipt = text(entry, "commitment") == COMMITMENT;
        let suite = text(entry, "suite");
        self.well_formed(!suite.trim().is_empty() && receipt == (suite == RECEIPT_SUITE), "suite");
        match (text(entry, "kind"), receipt) {
            ("preregistration", true) => self.receipt_registration(entry),
            ("preregistration", false) => self.registration(entry, &[]),
            ("run", true) => self.receipt_run(entry),
            ("run", false) => self.run(entry, &[]),
            _ => self.well_formed(false, "kind"),
        }
    }

    fn shape(&mut self, entry: &ExactObject, fields: Vec<&'static str>) {
        for key in entry.keys() {
            self.require(fields.contains(&key.as_str()), ChainDefect::UnknownField(key.clone()));
        }
        for field in fields {
            self.require(entry.contains_key(field), ChainDefect::MissingField(field));
            if ["_hash", "_sha256", "_id"].iter().any(|suffix| field.ends_with(suffix)) {
                let digest = text(entry, field);
                let is_digest = digest.len() == 64
                    && digest.bytes().all(|it| matches!(it, b'0'..=b'9' | b'a'..=b'f'));
                self.require(is_digest, ChainDefect::BadDigest(field));
            }
        }
    }

    fn registration(&mut self, entry: &ExactObject, more_fields: &[&'static str]) {
        self.shape(entry, [EVERY, REGISTRATION, more_fields].concat());
        let (suite, count) =
            (text(entry, "suite"), entry.get("n_probes").and_then(ExactJson::integer));
        self.well_formed(count > Some(0), "n_probes");
        self.well_formed(entry.get("note").and_then(ExactJson::text).is_some(), "note");
        let earlier =
            self.registered.insert(text(entry, "probe_set_hash").into(), (suite.into(), count));
        let same = earlier.is_none_or(|(earlier, _)| earlier == suite);
        self.require(same, ChainDefect::MovedProbes);
    }

    fn run(&mut self, entry: &ExactObject, more_fields: &[&'static str]) {
        self.shape(entry, [EVERY, RUN, more_fields].concat());
        self.well_formed(!text(entry, "model").trim().is_empty(), "model");
        let metrics = match entry.get("metrics") {
            Some(ExactJson::Object(metrics)) => Some(metrics),
            _ => None,
        };
        self.well_formed(metrics.is_some(), "metrics");
        let Some((suite, planned)) = self.registered.get(text(entry, "probe_set_hash")).cloned()
        else {
            return self.require(false, ChainDefect::NoRegistration);
        };
        self.require(suite == text(entry, "suite"), ChainDefect::ChangedSuite);

        let Some(metrics) = metrics else { return };
        let given = |field: &str| {
            metrics.get(field).filter(|it| **it != ExactJson::Null).map(ExactJson::integer)
        };
        let same = given("n_planned_arms").is_none_or(|count| count.is_some() && count == planned);
        self.require(same, ChainDefect::ChangedDenominator);
        let completed = given(if metrics.contains_key("n_arms") { "n_arms" } else { "n_probes" });
        let within = completed.is_none_or(|count| count >= Some(0) && count <= planned);
        self.require(within, ChainDefect::BadCount);
    }

    fn receipt_registration(&mut self, entry: &ExactObject) {
        self.registration(entry, &[RECEIPT, RECEIPT_REGISTRATION].concat());
        self.says(entry, "receipt_schema", "palimpsest.myquant-eval-preregistration.v1");
        self.says(entry, "note", "");
        let issued = time(entry, "preregistration_issued_at");
        self.require(issued.is_some() && issued <= time(entry, "ts"), ChainDefect::IssuedLate);
        self.unique(entry, &[RECEIPT_HASH, EVALUATION]);
        self.receipts.entry(text(entry, RECEIPT_HASH).into()).or_insert_with(|| entry.clone());
    }

    fn receipt_run(&mut self, entry: &ExactObject) {
        self.run(entry, &[RECEIPT, RECEIPT_RUN].concat());
        self.says(entry, "receipt_schema", "palimpsest.myquant-eval-run.v1");
        let no_metrics = ExactJson::Object(ExactObject::new());
        self.well_formed(entry.get("metrics") == Some(&no_metrics), "metrics");
        self.well_formed(entry.get("responses_hash") == entry.get(RESULT_HASH), "responses_hash");
        self.says(entry, "model", &format!("sha256:{}", text(entry, MODEL_HASH)));
        self.unique(entry, &[EVALUATION, "run_id", RESULT_HASH, ARTIFACT_HASH]);

        let Some(receipt) = self.receipts.get(text(entry, RECEIPT_HASH)).cloned() else {
            return self.require(false, ChainDefect::NoReceipt);
        };
        for field in ["probe_set_hash", "suite", EVALUATION, MODEL_HASH, PROTOCOL_HASH] {
            let same = entry.get(field) == receipt.get(field);
            self.require(same, ChainDefect::NotTheReceipts(field));
        }
        let (started, completed) = (time(entry, "run_started_at"), time(entry, "run_completed_at"));
        let ordered =
            time(&receipt, "ts") < started && started < completed && completed <= time(entry, "ts");
        self.require(ordered, ChainDefect::RanOutside);
    }

    fn unique(&mut self, entry: &ExactObject, fields: &[&'static str]) {
        for &field in fields {
            let key = [text(entry, "kind"), field, text(entry, field)].map(str::to_owned);
            let new = self.used.insert(key);
            self.require(new, ChainDefect::Reused(field));
        }
    }
}

/// Empty unless the field is a string.
fn text<'a>(entry: &'a ExactObject, field: &str) -> &'a str {
    entry.get(field).and_then(ExactJson::text).unwrap_or_default()
}

/// In microseconds. A time zone's name in brackets is not ISO 8601.
fn time(entry: &ExactObject, field: &str) -> Option<i64> {
    let text = Some(text(entry, field)).filter(|text| !text.contains('['))?;
    text.parse::<jiff::Timestamp>().ok().map(jiff::Timestamp::as_microsecond)
}
