//! The versions of the rules. Each is a list of parts, so a new one can keep any of an older one's.

use exam_format::{Digest, Model, Question, Reply, Runner};

use crate::executions::Executions;
use crate::mark::{Mark, MarkError};
use crate::reading::Reading;
use crate::{door, marking, wire};

/// Oldest first. Nothing is ever removed: folders depend on each one.
static TABLE: &[Rules] = &[MARKING_1];

const MARKING_1: Rules = Rules {
    name: "marking/1",
    // The digests of this version's source at commit c24df80, where it was released.
    adapter_hash: "+F4VK9dyMptnzmXDd/AnS5Ee1j8hymSu/hYWkyDTTXc=",
    judge_hash: "0QSjwVBhSJgwjOehfRD07cv9iWsx5lNv4yYo6f7qwns=",
    settings: wire::v1::types::SETTINGS,
    complaint: |model| match door::model_1(model) {
        Some(model) => wire::v1::complaint(&model),
        None => Some("the marking rules do not have this API or this kind of thinking"),
    },
    request_body: |model, prompt| Some(wire::v1::request_body(&door::model_1(model)?, prompt)),
    read_reply: |model, body| Some(wire::v1::read_reply(&door::model_1(model)?, body)),
    has_kind: |question| door::question_1(question).is_some(),
    mark_no_body: |reply| door::no_body_1(reply).map(marking::v1::mark_no_body),
    mark_text: |question, text, executions| {
        let question = door::question_1(question).ok_or(MarkError::NO_SUCH_KIND)?;
        Ok(marking::v1::mark_text(&question, text, executions)?)
    },
};

/// One version. A part gives `None` for an API or a kind of reply that the version lacks.
pub struct Rules {
    name: &'static str,
    adapter_hash: &'static str,
    judge_hash: &'static str,
    /// The members that a model's `settings` may have.
    settings: &'static [&'static str],
    complaint: fn(&Model) -> Option<&'static str>,
    request_body: fn(&Model, &str) -> Option<String>,
    read_reply: fn(&Model, &str) -> Option<Reading>,
    pub(crate) has_kind: fn(&Question) -> bool,
    pub(crate) mark_no_body: fn(&Reply) -> Option<Mark>,
    pub(crate) mark_text: fn(&Question, &str, &Executions) -> Result<Mark, MarkError>,
}

impl Rules {
    /// The rules that a request names, if this release has them.
    pub fn named(name: &str) -> Option<&'static Self> {
        TABLE.iter().find(|rules| rules.name == name)
    }

    /// The rules of a new sitting.
    pub fn newest() -> &'static Self {
        &TABLE[TABLE.len() - 1]
    }

    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Refuses a setting that the request would not carry.
    pub fn validate(&self, model: &Model) -> Result<(), String> {
        let refuse = |complaint: &str| Err(format!("{}/{}: {complaint}", model.provider, model.id));
        let declared = serde_json::json!(model.settings);
        let mut names = declared.as_object().into_iter().flat_map(|members| members.keys());
        if let Some(later) = names.find(|name| !self.settings.contains(&name.as_str())) {
            return refuse(&format!("{} does not have the setting {later}", self.name));
        }
        (self.complaint)(model).map_or(Ok(()), refuse)
    }

    /// The one body that may be sent to this model for this prompt. It is empty for an API that
    /// `validate` refuses.
    pub fn request_body(&self, model: &Model, prompt: &str) -> String {
        (self.request_body)(model, prompt).unwrap_or_default()
    }

    pub fn read_reply(&self, model: &Model, body: &str) -> Reading {
        (self.read_reply)(model, body).unwrap_or_else(Reading::incomplete)
    }

    /// What `run.json` says of the program that ran a sitting.
    pub fn runner(&self, model: &Model, version: &str, commit: &str, lockfile: Digest) -> Runner {
        let digest = |hash: &str| hash.parse().expect("a test reads each hash");
        Runner {
            version: version.to_owned(),
            commit: commit.to_owned(),
            lockfile,
            adapter: digest(self.adapter_hash),
            judge: digest(self.judge_hash),
            system_prompt: Digest::of(""),
            template: Digest::of(self.request_body(model, "{prompt}")),
        }
    }
}
