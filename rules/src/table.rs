//! The versions of the rules. Each is a list of parts, so a new one can keep any of an older one's.

use std::sync::Arc;

use exam_format::{Digest, Model, Question, Reply, Runner};
use exam_sandbox::{HostError, Job, Run};

use crate::marking::{self, Mark};
use crate::wire::{self, Reading};

/// Oldest first.
static TABLE: [Rules; 1] = [Rules {
    name: "marking/1",
    adapter_hash: "+F4VK9dyMptnzmXDd/AnS5Ee1j8hymSu/hYWkyDTTXc=",
    judge_hash: "0QSjwVBhSJgwjOehfRD07cv9iWsx5lNv4yYo6f7qwns=",
    validate: wire::validate,
    request_body: wire::request_body,
    read_reply: wire::read_reply,
    mark: marking::v1::mark,
    mark_text: marking::v1::mark_text,
}];

type RunCode<'a> = &'a dyn Fn(&Job) -> Result<Arc<Run>, HostError>;

pub struct Rules {
    name: &'static str,
    adapter_hash: &'static str,
    judge_hash: &'static str,
    validate: fn(&Model) -> Result<(), String>,
    request_body: fn(&Model, &str) -> String,
    read_reply: fn(&Model, &str) -> Reading,
    pub(crate) mark: fn(&Question, &Model, &Reply, RunCode) -> Result<Mark, HostError>,
    pub(crate) mark_text: fn(&Question, &str, RunCode) -> Result<Mark, HostError>,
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
        (self.validate)(model)
    }

    /// The one body that may be sent to this model for this prompt.
    pub fn request_body(&self, model: &Model, prompt: &str) -> String {
        (self.request_body)(model, prompt)
    }

    pub fn read_reply(&self, model: &Model, body: &str) -> Reading {
        (self.read_reply)(model, body)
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
