//! The versions of the rules. Each is a list of parts, so a new one can keep any of an older one's.

use exam_format::private::PlainForm;
use exam_format::{Api, Digest, Model, Outcome, Question, Reply, Runner};
use exam_sandbox::SandboxFailure;

use crate::mark::{Mark, MarkError};
use crate::marker::Marker;
use crate::reading::{End, Reading};
use crate::{marking, wire};

/// Oldest first. Nothing is ever removed: folders depend on each one.
static TABLE: &[Rules] = &[MARKING_1, MARKING_2];

const MARKING_1: Rules = Rules {
    name: "marking/1",
    // The digests of this version's source at commit c24df80, where it was released.
    adapter_hash: "+F4VK9dyMptnzmXDd/AnS5Ee1j8hymSu/hYWkyDTTXc=",
    judge_hash: "0QSjwVBhSJgwjOehfRD07cv9iWsx5lNv4yYo6f7qwns=",
    settings: wire::v1::SETTINGS,
    kinds: &["integer", "string", "list", "javascript"],
    has_validators: false,
    complaint: |model| wire::v1::complaint(model).map(Into::into),
    request_body: wire::v1::request_body,
    dialect: wire::v1::dialect,
    read_reply: wire::v1::read,
    mark_no_body: marking::v1::mark_no_body,
    mark_text: marking::v1::mark_text,
    mark_cut_off: |_, _| None,
    plain_answer: |_, _, _| None,
};

const MARKING_2: Rules = Rules {
    name: "marking/2",
    // The digests of the words "marking/2 adapter" and "marking/2 judge".
    adapter_hash: "U7F8aX+GTaiduPtYVY0IXslPQ7YUbEn5DEVmqBmqJQc=",
    judge_hash: "MJCNowx8ccUB6yC+t5A0Ai3oeFAa+vZtSj25ojt/f3c=",
    kinds: &["integer", "string", "list", "javascript", "choice", "math", "text", "json", "benign"],
    settings: wire::v2::write::SETTINGS,
    complaint: wire::v2::write::complaint,
    request_body: wire::v2::write::request_body,
    has_validators: true,
    mark_text: marking::v2::mark_text,
    mark_cut_off: marking::v2::declined::mark_cut_off,
    plain_answer: marking::v2::plain::plain_answer,
    read_reply: wire::v2::read::read,
    mark_no_body: wire::v2::read::mark_no_body,
    ..MARKING_1
};

/// One version. It refuses any setting, kind of answer, API or kind of reply that its parts do not
/// name, so the live types can grow without making more of a folder valid under it.
pub struct Rules {
    name: &'static str,
    adapter_hash: &'static str,
    judge_hash: &'static str,
    settings: &'static [&'static str],
    kinds: &'static [&'static str],
    has_validators: bool,
    complaint: fn(&Model) -> Option<String>,
    request_body: fn(&Model, &str) -> String,
    dialect: fn(Api) -> Option<wire::v1::Dialect>,
    mark_no_body: fn(&Reply) -> Option<Mark>,
    read_reply: fn(&Model, &str) -> Reading,
    mark_text: fn(&Question, &str, &Marker) -> Result<Mark, SandboxFailure>,
    /// For a reply that the token limit cut off, if its start is enough.
    mark_cut_off: fn(&Question, &str) -> Option<Mark>,
    plain_answer: fn(PlainForm, &Question, &str) -> Option<String>,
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
        if (self.dialect)(model.api).is_none() {
            return refuse(&format!("{} does not have this API", self.name));
        }
        (self.complaint)(model).map_or(Ok(()), |complaint| refuse(&complaint))
    }

    /// The one body that may be sent to this model for this prompt. It is empty for an API that
    /// `validate` refuses.
    pub fn request_body(&self, model: &Model, prompt: &str) -> String {
        (self.request_body)(model, prompt)
    }

    pub fn read_reply(&self, model: &Model, body: &str) -> Reading {
        (self.read_reply)(model, body)
    }

    /// The one value that a reply gives. Of the question's key only the kind and the options are read.
    pub fn plain_answer(
        &self,
        form: PlainForm,
        question: &Question,
        model: &Model,
        reply: &Reply,
    ) -> Option<String> {
        let Reply::Body(body) = reply else { return None };
        let Reading { end: End::Finished, text, .. } = self.read_reply(model, body) else {
            return None;
        };
        (self.plain_answer)(form, question, &text)
    }

    fn require_kind(&self, question: &Question) -> Result<(), MarkError> {
        let has_kind = self.kinds.contains(&question.key.kind())
            && (self.has_validators || question.validator.is_none());
        has_kind.then_some(()).ok_or(MarkError::NotInRules("kind of answer"))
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
            system_prompt: Digest::of(model.settings.system.as_deref().unwrap_or_default()),
            template: Digest::of(self.request_body(model, "{prompt}")),
        }
    }
}

impl Marker {
    /// Blocks while code runs. The engine is loaded when the first answer needs it.
    pub fn mark(
        &self,
        rules: &Rules,
        question: &Question,
        model: &Model,
        reply: &Reply,
    ) -> Result<Mark, MarkError> {
        rules.require_kind(question)?;
        let Reply::Body(body) = reply else {
            return (rules.mark_no_body)(reply).ok_or(MarkError::NotInRules("kind of reply"));
        };
        let Reading { end, text, usage, reported_version, note, .. } =
            rules.read_reply(model, body);
        let mark = match end {
            End::Finished => self.mark_text(rules, question, &text)?,
            End::Truncated => (rules.mark_cut_off)(question, &text)
                .unwrap_or_else(|| Mark::new(Outcome::Truncated, None)),
            End::Refused => Mark::new(Outcome::Refused, None),
            End::Failed(fault) => Mark::new(Outcome::Error, Some(fault.to_string())),
        };
        let note = note.into_iter().chain(mark.note).reduce(|ours, its| format!("{ours}; {its}"));
        Ok(Mark { text, usage, reported_version, note, ..mark })
    }

    /// Marks text as if it were a finished reply's. The mark's own `text` is left empty.
    pub fn mark_text(
        &self,
        rules: &Rules,
        question: &Question,
        text: &str,
    ) -> Result<Mark, MarkError> {
        rules.require_kind(question)?;
        Ok((rules.mark_text)(question, text, self)?)
    }
}

#[cfg(test)]
mod tests {
    use exam_format::{Key, Settings};

    use super::*;

    /// Stands to today's types as `marking/1` will stand to later ones.
    #[test]
    fn a_version_refuses_what_its_parts_do_not_name() {
        let older = Rules {
            name: "marking/0",
            settings: &["stream"],
            kinds: &["integer"],
            dialect: |api| wire::v1::dialect(api).filter(|_| api != Api::Google),
            mark_no_body: |_| None,
            ..MARKING_1
        };
        let model = |api, seed| {
            let settings = Settings { seed, ..Settings::default() };
            Model { label: "m".into(), provider: "lab".into(), api, id: "m".into(), settings }
        };
        let plain = model(Api::OpenaiChat, None);
        assert_eq!(older.validate(&plain), Ok(()));
        for later in [model(Api::Google, None), model(Api::OpenaiChat, Some(1))] {
            assert!(older.validate(&later).is_err() && MARKING_1.validate(&later).is_ok());
        }

        let mark = |key, reply| {
            let question = Question::new(1, String::new(), String::new(), key);
            Marker::uncached().mark(&older, &question, &plain, &reply).unwrap_err()
        };
        let lacks = MarkError::NotInRules;
        assert_eq!(
            mark(Key::String("1".into()), Reply::Body("{}".into())),
            lacks("kind of answer")
        );
        assert_eq!(mark(Key::Integer("1".into()), Reply::TooLong), lacks("kind of reply"));
    }
}
