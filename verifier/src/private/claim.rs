//! What ACCEPT says of a public folder, worded for the way its score is shown and for the binder.

use exam_format::private::SetTerms;
use exam_format::{BinderKind, Freshness, Outcomes};
use exam_private::lower_bound;
use exam_proof::Binding;

use super::sample::CheckedSample;
use super::steps::Sealed;
use crate::claim::added_to_prompts;
use crate::extras::Extras;
use crate::{AcceptedClaim, Proctored, counts};

/// A script makes as many in minutes.
const MANY_TRIES: u32 = 1_000;

pub(super) struct Grounds<'a> {
    pub sealed: &'a Sealed<'a>,
    pub a: &'a Binding,
    pub set: &'a SetTerms,
    pub correct: u32,
    pub sample: Option<&'a CheckedSample>,
    pub proctored: Option<&'a Proctored>,
    pub extras: Extras,
}

impl Grounds<'_> {
    pub fn claim(&self) -> AcceptedClaim {
        let bindings = [self.a, self.sealed.b].into_iter().chain(self.sample.map(|it| &it.n));
        let mut trusts: Vec<String> = Vec::new();
        for binding in bindings {
            if !trusts.iter().any(|known| known.contains(&binding.trusts)) {
                trusts.push(binding.trusts.clone());
            }
        }
        trusts.extend(self.proctor().map(|it| format!("for the answers, {}", it.who())));
        let caution = if self.binder() == BinderKind::Local { "Self-attested. " } else { "" };
        let sentence = format!(
            "{caution}This is a score on the private set {}, whose owner wrote it beforehand. It has no freshness, and the provider saw every prompt.",
            self.set.root
        );
        AcceptedClaim {
            sentence,
            trusts: trusts.join("; and "),
            proves: self.proves(),
            does_not_prove: self.does_not_prove(),
        }
    }

    fn binder(&self) -> BinderKind {
        self.sealed.request.binder.kind()
    }

    /// The proctor, if its word is more than the owner's.
    fn proctor(&self) -> Option<&Proctored> {
        self.proctored.filter(|it| !it.self_attested)
    }

    fn opened(&self) -> u32 {
        self.sample.map_or(0, |it| it.sampled.opened.len() as u32)
    }

    fn proves(&self) -> Vec<String> {
        let (k, claimed, correct) =
            (self.sealed.places.k(), self.sealed.sheet.outcomes.correct, self.correct);
        let mut proves = vec![
            format!(
                "the set's {} rows with their keys, the marking rules and the panel were bound as A",
                self.set.rows
            ),
            format!(
                "the owner bound {k} hidden replies after A, and claimed {claimed} of them right"
            ),
        ];
        proves.extend(self.sample.map(|_| {
            format!("a nonce that came after the sheet and the sample's size picked {} of those, and each was marked right again", self.opened())
        }));
        proves.push(match self.proctored {
            Some(_) => format!("exactly {correct} of the answers that the proctor found, without a key, equal the keys bound as A"),
            None => format!("at least {correct} of the replies are right by the committed keys, at 95% confidence if the owner drew one sample"),
        });
        proves.extend(self.proctor().into_iter().flat_map(|it| it.proves(self.sealed.model)));
        proves.extend(
            self.extras
                .ceiling
                .iter()
                .map(|it| format!("the answers were bound by the time of {it}")),
        );
        proves
    }

    fn does_not_prove(&self) -> Vec<String> {
        let (Sealed { model, sheet, request, .. }, set) = (self.sealed, self.set);
        let control = "anything about a language model: this is a control";
        let mut limits = Vec::from_iter(model.is_control().then(|| control.to_owned()));
        match self.proctor() {
            Some(proctor) => limits.extend(proctor.does_not_prove(model)),
            None => limits.push("that the replies came from the model named, or that none was discarded: the owner holds the keys, and can write right replies".into()),
        }
        if self.proctored.is_none() {
            limits.push(self.trying_again());
            limits.push(
                "that the score is not higher: the owner could have left right answers unclaimed"
                    .into(),
            );
        }
        if request.proctor_of(model).is_some() && self.proctor().is_none() {
            limits.push(match self.proctored {
                Some(_) => "anything more by its proctor, which is self-attested: it has an operator's own key".into(),
                None => "anything by the proctor that the request names: the sheet has no tally of its".into(),
            });
        }
        limits.push(match self.opened() {
            0 => "that the questions are sensible or their keys right: no row was opened, so nobody has checked them".into(),
            _ => "that the rows which were not opened are sensible or rightly keyed: nobody has checked them".into(),
        });
        limits.push("that the questions are new or hard: the owner may have tried them elsewhere or under another root, chosen rows and keys to suit a model, or given them to the provider".into());
        if let count @ 1.. = set.left_out.len() {
            limits.push(format!(
                "why {count} of the {} rows were left out: the owner chose them",
                set.rows
            ));
        }
        if let count @ 1.. = set.reused {
            limits.push(format!("that every question was secret: by the owner's word, {count} had been published before"));
        }
        limits.extend(added_to_prompts(model, Freshness::None));
        let others = Outcomes { correct: 0, ..sheet.outcomes };
        if others.total() > 0 {
            limits.push(format!(
                "how the other questions ended: the owner's word is {}",
                counts(sheet.outcomes)
            ));
        }
        if let Some(CheckedSample { near_limit: count @ 1.., .. }) = self.sample {
            limits.push(format!("the marks of the functions that ended near a limit of the sandbox ({count}): the sheet's stand"));
        }
        if self.binder() == BinderKind::Local {
            limits.push("that the times are true: only the owner vouches for them".into());
        }
        limits.push("that these proofs have no flaw: no cryptographer has reviewed them".into());
        limits
    }

    fn trying_again(&self) -> String {
        let how = match self.binder() {
            BinderKind::Local => {
                return "that the sample was random: with the local binder the owner chooses the nonce, and by trying again can hide any number of false claims outside the sample".into();
            }
            BinderKind::Bitgraph => "each new nonce from the enclave costs one call",
            BinderKind::Beacon => "many requests can be stamped, even for one round",
        };
        let after_many = lower_bound(self.sealed.sheet.outcomes.correct, self.opened(), MANY_TRIES);
        format!(
            "that the owner drew only one sample: they cannot predict a nonce, but {how}, with any size of sample, and this folder would not show it. Trying again, or under other labels, gains a false bound 5% a try; after {MANY_TRIES} tries the bound would be {after_many}"
        )
    }
}
