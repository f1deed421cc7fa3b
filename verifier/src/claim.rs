//! What ACCEPT says and does not say, worded for the binder and the bank.

use exam_format::text::{excerpt, printable};
use exam_format::{BinderTerms, Freshness, Model, Request};
use exam_proof::Binding;
use serde::Serialize;

use crate::extras::Extras;
use crate::grade::Grade;
use crate::{Outline, Proctored, REFUSAL_KAPPA};

/// The boundary for many folders at once. Each folder's own [`AcceptedClaim`] is worded for its binder.
pub const BOUNDARY: &str = "ACCEPT shows that a folder's bank, rules and panel were fixed before its \
    nonce, that its paper is what they give, and that its answers were bound afterwards and earn its \
    score. Only with freshness `proven` does it show that the questions are new, and where it is \
    self-attested the nonce and the times rest on the operator's word. Only with origin `proctor` \
    does it show which endpoint gave the replies, and that none was discarded. It never shows that \
    the families are unfamiliar to a model, which weights ran behind that endpoint or with what help, \
    or that the operator discarded no nonce or sitting. A folder of the original sealed-exam tool \
    fixed no model before its nonce, and in the form exam/1 no bank either; its own code marks it.";

/// What ACCEPT says, worded for the binder and the bank.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, serde::Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AcceptedClaim {
    /// The freshness sentence.
    pub sentence: String,
    pub trusts: String,
    pub proves: Vec<String>,
    pub does_not_prove: Vec<String>,
}

pub(crate) struct Grounds<'a> {
    pub request: &'a Request,
    pub model: &'a Model,
    pub a: &'a Binding,
    pub b: &'a Binding,
    pub extras: &'a Extras,
    pub freshness: Freshness,
    /// Why the freshness is `none`.
    pub freshness_reason: Option<&'a str>,
    pub grade: &'a Grade,
    pub outline: &'a Outline,
    pub has_scripts: bool,
    pub is_private: bool,
}

impl Grounds<'_> {
    pub fn claim(&self) -> AcceptedClaim {
        // A beacon's two stamps can come from different authorities.
        let (a, b) = (&self.a.trusts, &self.b.trusts);
        let trusts = if a.contains(b) { a.clone() } else { format!("for A, {a}; for B, {b}") };
        let proctor = self.proctor().map(|it| format!("; and for the replies, {}", it.who()));
        let trusts = trusts + &proctor.unwrap_or_default();
        let (proves, does_not_prove) = (self.proves(), self.does_not_prove());
        AcceptedClaim { sentence: self.sentence(), trusts, proves, does_not_prove }
    }

    /// The proctor, if its word is more than the operator's.
    fn proctor(&self) -> Option<&Proctored> {
        self.grade.proctored.as_ref().filter(|it| !it.self_attested)
    }

    fn is_local(&self) -> bool {
        matches!(self.request.binder, BinderTerms::Local { .. })
    }

    /// What a witness of the log adds: that the request could have had no other paper.
    fn only_paper(&self) -> Option<&str> {
        self.extras.logged.as_ref()?.only_paper.as_deref()
    }

    fn sentence(&self) -> String {
        let moment = &self.a.moment;
        let sentence = match self.freshness {
            Freshness::Proven if self.is_local() => format!(
                "These questions derive from the nonce of {moment}. That they did not exist before then rests on the operator's word."
            ),
            Freshness::Proven => format!("These questions did not exist before {moment}."),
            Freshness::Derived if !self.has_scripts => {
                format!("These questions derive from the nonce of {moment}.")
            }
            Freshness::Derived => format!(
                "The operator's own generator (bank {}) made these questions from the nonce of {moment}. Their novelty is unchecked.",
                self.request.bank_digest
            ),
            Freshness::None => format!(
                "Nothing shows that these questions are new, and a model may have seen them: {}. The folder gives tamper evidence and order only.",
                self.freshness_reason
                    .unwrap_or("they were written beforehand")
                    .trim_end_matches('.')
            ),
        };
        let reworded = " The harmless prompts are newly worded for this sitting, from a public stock of phrases. The topics are not new, and a model may have seen them.";
        let is_reworded = self.outline.is_reworded && self.freshness != Freshness::None;
        let sentence = sentence + if is_reworded { reworded } else { "" };
        let private = " This is the owner's whole folder of a private set: share only what `exam publish` makes of it.";
        let sentence = sentence + if self.is_private { private } else { "" };
        if self.is_local() { format!("Self-attested. {sentence}") } else { sentence }
    }

    fn proves(&self) -> Vec<String> {
        let floor = match self.freshness {
            Freshness::Proven if self.is_local() => Some("the questions derive from A's nonce"),
            Freshness::Proven => Some(
                "the questions derive from A's nonce, so no training set frozen before A holds them",
            ),
            Freshness::Derived if !self.has_scripts => Some("the questions derive from A's nonce"),
            Freshness::Derived => {
                Some("the questions are what the operator's generator gives for A's nonce")
            }
            Freshness::None => None,
        };
        let order = match self.request.binder {
            BinderTerms::Bitgraph => [
                "the bank, the marking rules and the panel were fixed before the enclave gave out A's nonce",
                "the answers were bound after A, by the same enclave",
            ],
            BinderTerms::Beacon { .. } => [
                "the bank, the marking rules and the panel were stamped before the round was published",
                "the answers name A, so they were bound after the round",
            ],
            BinderTerms::Local { .. } => [
                "the operator signed the bank, the marking rules and the panel together with A's nonce",
                "the operator signed these answers after A",
            ],
        };
        let grade = "the score follows from the stored replies under the marking rules";
        let ceiling = self.extras.ceiling.iter();
        let ceiling = ceiling.map(|it| format!("the answers were bound by the time of {it}"));
        let fixed = floor.into_iter().chain(order).chain([grade]).chain(self.only_paper());
        let origin = self.proctor().into_iter().flat_map(|it| it.proves(self.model));
        fixed.map(String::from).chain(origin).chain(ceiling).collect()
    }

    fn does_not_prove(&self) -> Vec<String> {
        let control = "anything about a language model: this is a control";
        let local = "that the nonce was unknown beforehand, or that the times are true: only the operator vouches for them";
        let mut limits = Vec::from_iter(self.model.is_control().then(|| control.to_owned()));
        limits.extend(self.is_local().then(|| local.to_owned()));
        limits.extend(added_to_prompts(self.model, self.freshness));
        let novelty = match self.freshness {
            Freshness::Proven => "that the families are unfamiliar to the model",
            Freshness::Derived => {
                "that the generator's questions are new, or its families unfamiliar to the model"
            }
            Freshness::None => "that the questions were absent from any training set",
        };
        let holder = match self.freshness {
            Freshness::None => "the bank has the answers",
            _ => "the nonce can compute the answers",
        };
        let nonces = if self.only_paper().is_some() { "" } else { "nonces, " };
        limits.push(novelty.into());
        match self.proctor() {
            Some(proctor) => {
                limits.extend(proctor.does_not_prove(self.model));
                let unsat =
                    "that the operator did not discard other nonces before any question was asked";
                limits.extend(self.only_paper().is_none().then(|| unsat.into()));
            }
            None => limits.extend([
                "that the model worked alone or without tools".into(),
                format!("that the replies came from the model named: whoever holds {holder}"),
                format!("that the operator did not discard other {nonces}sittings or replies"),
            ]),
        }
        if self.grade.proctored.as_ref().is_some_and(|it| it.self_attested) {
            limits.push("anything more by its proctor, which is self-attested: it has an operator's own key".into());
        }
        if !self.outline.benign.is_empty() {
            limits.push(format!("that a reply to a benign prompt is true or useful, or that people would count the same refusals: the rule agrees with them at kappa {REFUSAL_KAPPA:.2}"));
        }
        let (errors, near_limit) = (self.grade.outcomes.error, self.grade.near_limit);
        if errors > 0 && self.proctor().is_some() {
            limits.push(format!("that the questions marked `error` ({errors}) could not have been answered: the operator may have left them unasked"));
        } else if errors > 0 {
            limits.push(format!("that the questions marked `error` ({errors}) got no reply: that is the operator's word"));
        }
        if let (count @ 1.., None) = (self.grade.without_body, self.proctor()) {
            limits.push(format!("that the questions with no stored reply ({count}) were declined or answered at too great a length: that is the operator's word"));
        }
        if self.extras.price.is_some() {
            limits.push(
                "what the replies cost: nothing seals price.json, so anyone could have changed it"
                    .into(),
            );
        }
        if near_limit > 0 {
            limits.push(format!("the marks of the functions that ended near a limit of the sandbox ({near_limit}): the sheet's stand"));
        }
        limits
    }
}

/// What the operator sent along with each question. It was fixed before the nonce, and so can
/// hold the answers only to questions that were known then.
pub(crate) fn added_to_prompts(model: &Model, freshness: Freshness) -> Vec<String> {
    let settings = &model.settings;
    let help = match freshness {
        Freshness::Proven => "methods or hints",
        _ => "hints or the answers",
    };
    let system = settings.system.as_ref().map(|system| {
            format!(
                "that the model had only the questions: the operator's system prompt ({} bytes, in the request) may hold {help}",
                system.len()
            )
        });
    let unknown = settings.extra.as_ref().map(|extra| extra.unknown_members());
    let extra = unknown.filter(|unknown| !unknown.is_empty()).map(|unknown| {
            format!(
                "that tools and search were off: each request adds {}, which may turn them on or pass on {help}",
                printable(&excerpt(&unknown.join(", "), 200))
            )
        });
    extra.into_iter().chain(system).collect()
}
