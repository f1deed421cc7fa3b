//! The records of the log. Members are declared in sorted order, which makes their JSON canonical.

use std::collections::BTreeMap;
use std::sync::Arc;

use exam_format::{BinderKind, BinderTerms, Digest, Outcomes, Request};
use serde::{Deserialize, Serialize, Serializer};

use crate::json::brief;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct LogEntry {
    pub event: LogEvent,
    /// The leaf hash of the entry before.
    pub prev: Digest,
    pub seq: u64,
    /// The operator's word: the later of the writer's clock and the time of the entry before.
    pub time_ms: i64,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LogEvent {
    Declared(Declared),
    Opened(Opened),
    Sealed(Sealed),
    Registered(Registered),
    Submitted(Submitted),
}

/// What each entry of a sitting repeats, so that it can be read alone.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SittingTerms {
    pub bank: Digest,
    pub k: u32,
    pub request: Digest,
    pub sitting_id: String,
}

/// A request, before A is bound.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Declared {
    #[serde(serialize_with = "sorted")]
    pub binder: BinderTerms,
    pub marking: String,
    pub name: String,
    pub panel: Arc<[DeclaredModel]>,
    pub plan: SittingTerms,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DeclaredModel {
    pub label: String,
    /// `provider/id`
    pub model: String,
}

/// A exists.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Opened {
    pub a: Digest,
    pub plan: SittingTerms,
}

/// One model's sheet is bound.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sealed {
    pub b: Digest,
    pub label: String,
    #[serde(serialize_with = "sorted_outcomes")]
    pub outcomes: Outcomes,
    pub plan: SittingTerms,
    pub sheet: Digest,
}

/// The frozen prompts of another tool's evaluation, and which run of them this is.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Suite {
    pub k: u32,
    pub name: String,
    /// The root of a tree over the prompts.
    pub prompts: Digest,
    pub run: String,
}

/// Another tool's evaluation, before it is run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Registered {
    pub models: Vec<String>,
    /// How the replies will be scored, in the registrant's words.
    pub scorer: String,
    pub suite: Suite,
}

/// One model's results in another tool's evaluation.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Submitted {
    pub answers: u32,
    /// Counted from the results, if each of them says whether it is correct.
    pub correct: Option<u32>,
    /// Only declared.
    #[serde(serialize_with = "in_utf16_order")]
    pub metrics: BTreeMap<String, String>,
    pub model: String,
    /// The root of a tree over the results.
    pub results: Digest,
    pub suite: Suite,
}

impl LogEntry {
    /// The first entry's `prev`.
    pub const NO_PREV: Digest = Digest([0; 32]);

    pub fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("entries have string keys")
    }

    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let entry: Self = serde_json::from_slice(bytes).map_err(|error| error.to_string())?;
        if entry.to_bytes() != bytes {
            return Err("it has been reformatted, or has a repeated or unknown field".into());
        }
        Ok(entry)
    }

    /// The kind of event or the binder that an entry names, if it is one that this release lacks.
    pub fn later_name(bytes: &[u8]) -> Option<String> {
        #[derive(Deserialize)]
        struct Outline {
            event: BTreeMap<String, EventOutline>,
        }
        #[derive(Deserialize)]
        struct EventOutline {
            binder: Option<BinderOutline>,
        }
        #[derive(Deserialize)]
        struct BinderOutline {
            kind: String,
        }
        let Outline { mut event } = serde_json::from_slice(bytes).ok()?;
        let (name, EventOutline { binder }) = event.pop_first().filter(|_| event.is_empty())?;
        let later = match name.as_str() {
            "declared" => Some(binder?.kind).filter(|kind| kind.parse::<BinderKind>().is_err()),
            "opened" | "sealed" | "registered" | "submitted" => None,
            _ => Some(name),
        };
        later.map(brief)
    }
}

impl Declared {
    pub fn new(name: &str, request: &Request, request_digest: Digest, k: u32) -> Self {
        let panel = request.panel.iter().map(|model| DeclaredModel {
            label: model.label.clone(),
            model: format!("{}/{}", model.provider, model.id),
        });
        Self {
            binder: request.binder.clone(),
            marking: request.marking.clone(),
            name: name.into(),
            panel: panel.collect(),
            plan: SittingTerms {
                bank: request.bank_digest,
                k,
                request: request_digest,
                sitting_id: request.sitting_id.clone(),
            },
        }
    }
}

/// Sorts the members of a flat object that is declared elsewhere in another order.
fn sorted<T: Serialize, S: Serializer>(value: &T, serializer: S) -> Result<S::Ok, S::Error> {
    serde_json::to_value(value).map_err(serde::ser::Error::custom)?.serialize(serializer)
}

/// As `sorted`, without its allocations: most entries of a long log are sheets.
fn sorted_outcomes<S: Serializer>(outcomes: &Outcomes, serializer: S) -> Result<S::Ok, S::Error> {
    let mut counts =
        exam_format::Outcome::ALL.map(|outcome| (outcome.into_str(), outcomes.count(outcome)));
    counts.sort_unstable();
    serializer.collect_map(counts)
}

/// Canonical JSON puts an emoji before a full-width letter, and UTF-8 after it.
fn in_utf16_order<S: Serializer>(
    metrics: &BTreeMap<String, String>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let mut metrics = Vec::from_iter(metrics);
    metrics.sort_by(|(a, _), (b, _)| a.encode_utf16().cmp(b.encode_utf16()));
    serializer.collect_map(metrics)
}
