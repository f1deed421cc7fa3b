//! What ACCEPT says of each form, which is less than it says of this tool's own folders.

use exam_format::text::{excerpt, printable};
use exam_format::{BankEntry, BinderTerms, Freshness, Request, Settings, Source, layout};
use exam_proof::{Binding, Ceiling};

use super::OriginalForm::{Fused, Requested};
use super::bank::Bank;
use super::floor::Floor;
use super::grade::Marks;
use super::paper::Paper;
use super::{GradedOriginal, OriginalForm};
use crate::{AcceptedClaim, Outline};

/// Stands where a version of this tool's rules would, so that no board mixes the two.
const MARKING: &str = "sealed-exam";

pub struct Grounds {
    pub form: OriginalForm,
    pub bank: Bank,
    pub a: Binding,
    pub b: Binding,
    pub floor: Option<Floor>,
    pub ceiling: Option<Ceiling>,
}

impl Grounds {
    pub fn graded(self, paper: Paper, Marks { model, grade, places }: Marks) -> GradedOriginal {
        let ids = self.bank.doc.ids();
        let mut counts = vec![0; ids.len()];
        places.iter().for_each(|place| counts[place.family as usize] += 1);
        let entry = |(id, count): (&String, u32)| {
            let (id, file) = (id.clone(), "src/families.ts".into());
            BankEntry { id, source: Source::Script, file, level: 1, count }
        };
        GradedOriginal {
            claim: self.claim(&model.settings),
            freshness: self.freshness(),
            request: Request {
                version: self.form.to_string(),
                sitting_id: self.a.proof_hash.to_hex()[..32].into(),
                bank_digest: self.bank.doc.digest,
                marking: MARKING.into(),
                binder: BinderTerms::Bitgraph,
                panel: vec![model],
                proctor: None,
            },
            paper_digest: paper.digest,
            families: ids.iter().zip(counts).map(entry).collect(),
            outline: Outline::of_original(self.form, ids, places),
            a: self.a,
            b: self.b,
            grade,
        }
    }

    /// An archive that nothing fixed before the nonce can be written to give any paper for it.
    fn freshness(&self) -> Freshness {
        match self.form {
            _ if self.bank.doc.has_published_archive() => Freshness::Proven,
            Requested => Freshness::Derived,
            Fused => Freshness::None,
        }
    }

    fn claim(&self, settings: &Settings) -> AcceptedClaim {
        let (a, b) = (&self.a.trusts, &self.b.trusts);
        AcceptedClaim {
            sentence: self.sentence(),
            trusts: if a == b { a.clone() } else { format!("for A, {a}; for B, {b}") },
            proves: self.proves(),
            does_not_prove: self.does_not_prove(settings),
        }
    }

    fn sentence(&self) -> String {
        let (moment, archive) = (&self.a.moment, self.bank.doc.archive_digest);
        let freshness = match (self.form, self.freshness()) {
            (Requested, Freshness::Proven) => {
                format!("This paper could not be known before {moment}.")
            }
            (Requested, _) => format!(
                "An unknown generator ({archive}) made these questions from the nonce of {moment}. Their novelty is unchecked."
            ),
            (Fused, Freshness::Proven) => format!(
                "This paper could not be known before the enclave gave out its nonce, which was {}before {moment}.",
                self.floor
                    .as_ref()
                    .map(|it| format!("after {} and ", it.described(self.a.time_ms)))
                    .unwrap_or_default()
            ),
            (Fused, _) => format!(
                "Nothing shows that these questions are new: their generator ({archive}) is not the published one, and may have been written after the nonce was seen."
            ),
        };
        format!(
            "{freshness} The score is by sealed-exam's marking rules, as the folder's own {} has them, and not by this tool's.",
            layout::GENERATOR
        )
    }

    fn proves(&self) -> Vec<String> {
        let (opening, closing) = match self.form {
            Requested => (
                "the bank, with its marking rules, was named before the enclave gave out A's nonce",
                "the answers were bound after A, by the same enclave",
            ),
            Fused => (
                "A binds the paper, fused with a commitment to a nonce that the enclave gave out earlier",
                "the answers were bound after the paper, by the same enclave",
            ),
        };
        let paper = match self.freshness() {
            Freshness::Proven => {
                "the published generator gives these questions for that nonce, so nobody knew earlier which would be asked"
            }
            _ => "the folder's generator gives these questions for that nonce",
        };
        let grade = "each stored request holds its prompt, each reply gives the sheet's answer, and the generator's checks give the score";
        let ceiling =
            self.ceiling.iter().map(|it| format!("the answers were bound by the time of {it}"));
        [opening, paper, closing, grade].into_iter().map(String::from).chain(ceiling).collect()
    }

    fn does_not_prove(&self, settings: &Settings) -> Vec<String> {
        let is_fused = self.form == Fused;
        let is_fresh = self.freshness() == Freshness::Proven;
        let members = settings.extra.as_ref().map(|it| it.unknown_members().join(", "));
        let limits = [
            Some(match self.form {
                Fused => "that the bank, the model or its settings were chosen before the nonce was seen: exam/1 fixed none of them",
                Requested => "that the model or its settings were chosen before the paper was seen: exam/2 fixed only the bank",
            }),
            (is_fused && !self.bank.doc.is_published()).then_some(
                "that the paper was not picked among many: this is not the published bank.json, and each edit to that gives another paper",
            ),
            (is_fused && is_fresh).then_some("that the block is one of that chain's: compare its hash with the chain"),
            is_fresh.then_some(
                "that each question is new: the family spec has only about 150,000 prompts, few enough to list and train on",
            ),
            (!is_fresh).then_some("that the questions are new, or that the generator's checks are fair"),
            settings.system.as_ref().is_some_and(|it| !it.is_empty()).then_some(
                "that the model had only the questions: its system prompt is not the original tool's, and may hold the answers",
            ),
            Some("that the families are unfamiliar to the model"),
            Some("that the model worked alone or without tools"),
            Some("that the replies came from the model named: whoever holds the nonce can compute the answers"),
            Some("that the operator did not discard other nonces, sittings or replies"),
        ];
        let extra = members.filter(|it| !it.is_empty()).map(|it| {
            let members = printable(&excerpt(&it, 200));
            format!("that tools and search were off: each request adds {members}, which may turn them on or pass on the answers")
        });
        limits.into_iter().flatten().map(String::from).chain(extra).collect()
    }
}
