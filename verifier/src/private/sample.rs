//! The opened sample: N, the count of claims, and each picked reply marked again.

use std::collections::{HashMap, HashSet};

use exam_format::private::{OpenedRow, SampleRequest, SampledSheet, Tally};
use exam_format::text::excerpt;
use exam_format::{Digest, Outcome, Raw, Receipt, layout, limits};
use exam_private::count::Subject;
use exam_private::{Flaw, Leaves, Picks, opens_receipt, opens_reply, point, question_digest};
use exam_proof::Binding;
use exam_rules::Marker;

use super::published::{OpenedQuestion, Sampled};
use super::steps::Sealed;
use crate::checklist::{OrListed, or_stop};
use crate::finding::require;
use crate::inquiry::Inquiry;
use crate::reply::{ReplyStop, two_ends};
use crate::{Contradiction, Detail, Finding, Lack, Texts, VerifyError};

/// With these a page stays under 10 MB.
const SHOWN_QUESTIONS: usize = 300;
const SHOWN_BYTES: usize = 8 << 10;

pub(super) struct CheckedSample {
    pub sampled: Sampled,
    pub n: Binding,
    /// How many marks stand under the near-limit rule.
    pub near_limit: u32,
}

struct Opened {
    question: OpenedQuestion,
    asks: Digest,
    is_near_limit: bool,
}

impl Inquiry<'_> {
    /// An exact score needs no sample, and may have one.
    pub(super) fn check_sample(
        &mut self,
        sealed: &Sealed,
        tally: Option<&Tally>,
        marker: &Marker,
    ) -> OrListed<Option<CheckedSample>> {
        let file = match self.read(layout::SAMPLE, limits::REQUEST_BYTES)? {
            Err(absent @ Finding::Lack(Lack::Absent { .. }))
                if sealed.sheet.tally_digest.is_some() =>
            {
                let parts = [layout::PROOF_N, layout::CLAIMED_PROOF, layout::OPENED_MARKS];
                let has_part = self.first_present(parts.map(String::from))?.is_some()
                    || self.first_unpicked(sealed, &[])?.is_some();
                if !has_part {
                    return Ok(Ok(None));
                }
                return Ok(Err(self.checklist.against("sample", absent)));
            }
            file => file,
        };
        self.check_claimed(sealed)?;
        let file = or_stop!(self.checklist.keep("sample", file));
        let sample = file.parse().and_then(|sample: SampleRequest| {
            let sheet = SampledSheet {
                label: sealed.model.label.clone(),
                b_proof_hash: sealed.b.proof_hash,
            };
            let request = (sealed.request, sealed.request_digest);
            exam_private::check_sample(&sample, request, &sheet, sealed.places.k())?;
            Ok(sample)
        });
        let sample = or_stop!(self.checklist.keep("sample", sample));
        let checker = self.checker;
        let examine = |proof: &[u8]| checker.examine_nonce(&sample.binder, file.digest, proof);
        let n = self.check_proof("proof N", layout::PROOF_N, Some(&file), examine)?.binding;
        let n = or_stop!(n);

        let picks = self.read(layout::OPENED_MARKS, limits::PRIVATE_BYTES)?;
        let picks =
            picks.and_then(|it| Ok(Picks::new(sealed.sheet, n.nonce, sample.open, &it.parse()?)?));
        let picks = or_stop!(self.checklist.keep("picks", picks));
        if picks.are_all {
            let (count, claimed) = (picks.ids.len(), sealed.sheet.outcomes.correct);
            self.checklist.pass(
                "picks",
                format!("N picks {count} of the {claimed} answers that are claimed right"),
            );
        } else {
            self.checklist.against("picks", Lack::UnopenedMarks);
        }
        let opened = self.check_picks(sealed, &picks.ids, tally, marker)?;
        if picks.are_all
            && let Some(path) = self.first_unpicked(sealed, &picks.ids)?
        {
            self.checklist.against("other openings", Flaw::NotPicked { path });
        }
        let opened = or_stop!(opened);
        let near_limit = opened.iter().filter(|it| it.is_near_limit).count() as u32;
        let sampled =
            Sampled { nonce: n.nonce, opened: opened.into_iter().map(|it| it.question).collect() };
        Ok(Ok(Some(CheckedSample { sampled, n, near_limit })))
    }

    /// A reader would take such a file for one that was checked.
    fn first_unpicked(
        &mut self,
        sealed: &Sealed,
        picks: &[u32],
    ) -> Result<Option<String>, VerifyError> {
        if !self.folder.is_listed() {
            let why =
                "the server lists no files, so any in opened/ or raw/ but the picks' is unchecked";
            self.checklist.unchecked("other openings", why);
            return Ok(None);
        }
        let picks: HashSet<_> = picks.iter().collect();
        let others = (1..=sealed.places.k()).filter(|id| !picks.contains(id));
        self.first_present(others.flat_map(|id| [layout::opened(id), layout::raw(id)]))
    }

    fn first_present(
        &self,
        paths: impl IntoIterator<Item = String>,
    ) -> Result<Option<String>, VerifyError> {
        for path in paths {
            if !matches!(self.read(&path, 0)?, Err(Finding::Lack(Lack::Absent { .. }))) {
                return Ok(Some(path));
            }
        }
        Ok(None)
    }

    fn check_claimed(&mut self, sealed: &Sealed) -> Result<(), VerifyError> {
        let (path, count) = (layout::CLAIMED_PROOF, sealed.sheet.outcomes.correct);
        let proved = self.read(path, limits::PRIVATE_BYTES)?.and_then(|proof| {
            let marks = sealed.sheet.marks.iter().map(point).collect::<Result<_, _>>()?;
            let is_proved = sealed.statement(Subject::Claimed).is_proved(marks, &proof.bytes);
            require(is_proved, || Flaw::NotProved { path, count }.into())?;
            Ok(format!("exactly {count} of the sheet's hidden marks claim a right answer"))
        });
        self.checklist.record("claims", proved);
        Ok(())
    }

    /// It goes past an opening that is absent, since one that is wrong outranks it.
    fn check_picks(
        &mut self,
        sealed: &Sealed,
        ids: &[u32],
        tally: Option<&Tally>,
        marker: &Marker,
    ) -> OrListed<Vec<Opened>> {
        let leaves = or_stop!(sealed.leaves);
        let (mut opened, mut indexes, mut lacks) = (Vec::new(), HashMap::new(), None);
        for &id in ids {
            let shows = self.detail == Detail::Transcripts
                || self.detail == Detail::Texts && opened.len() < SHOWN_QUESTIONS;
            match self.open_pick(sealed, (id, leaves), tally, marker, shows) {
                Ok(it)
                    if *indexes.entry(it.asks).or_insert(it.question.index)
                        != it.question.index =>
                {
                    return Ok(Err(self.checklist.against("openings", Flaw::Copies)));
                }
                Ok(it) => opened.push(it),
                Err(ReplyStop::Host(error)) => return Err(error),
                Err(ReplyStop::Found(lack @ Finding::Lack(_))) => {
                    lacks.get_or_insert((lack, 0)).1 += 1
                }
                Err(ReplyStop::Found(wrong)) => {
                    return Ok(Err(self.checklist.against("openings", wrong)));
                }
            }
        }
        if let Some((lack, count)) = lacks {
            return Ok(Err(self.checklist.against_many("openings", lack, count)));
        }
        self.checklist.pass(
            "openings",
            format!(
                "all {} rows and replies are as committed, and are marked right again",
                ids.len()
            ),
        );
        Ok(Ok(opened))
    }

    fn open_pick(
        &self,
        sealed: &Sealed,
        (id, leaves): (u32, Leaves),
        tally: Option<&Tally>,
        marker: &Marker,
        shows: bool,
    ) -> Result<Opened, ReplyStop> {
        let Sealed { places, rules, model, .. } = *sealed;
        let opening: OpenedRow =
            self.read(&layout::opened(id), limits::GENERATOR_BYTES)??.parse()?;
        let row = places.open(id, &opening, leaves).map_err(Finding::from)?;
        let file = self.read(&layout::raw(id), limits::RAW_BYTES)??;
        require(opens_reply(sealed.sheet, id, &opening, file.digest), || {
            Flaw::OtherReply { id }.into()
        })?;
        let (raw, question) = (file.parse::<Raw>()?, places.question(id, &row));
        require(raw.id == id, || Contradiction::ReplyToOtherQuestion { id, found: raw.id })?;
        require(raw.label == model.label, || Contradiction::ReplyOfOtherModel {
            id,
            label: raw.label.clone(),
        })?;
        let is_plain = raw.request == rules.request_body(model, &question.prompt);
        require(is_plain, || Contradiction::OtherRequestBody { id })?;
        let receipt = raw.receipt.as_ref().filter(|it| it.is_for(id, &raw.request, &raw.reply));
        let is_proctors = match tally {
            Some(tally) => {
                receipt.is_some() && opens_receipt(tally, id, &opening, Receipt::leaf(receipt))
            }
            None => sealed.sheet.tally_digest.is_some() || opening.receipt_salt.is_none(),
        };
        require(is_proctors, || Flaw::OtherReceipt { id }.into())?;

        let mark = self
            .work
            .marking
            .pay_for(|| marker.mark(rules, &question, model, &raw.reply))
            .map_err(|it| ReplyStop::of(id, it))?;
        let (outcome, is_near_limit) = (mark.outcome, mark.near_limit);
        require(outcome == Outcome::Correct || is_near_limit, || {
            Flaw::FalseClaim { id, outcome }.into()
        })?;
        let most = if self.detail == Detail::Transcripts { usize::MAX } else { SHOWN_BYTES };
        let texts = shows.then(|| Texts {
            prompt: two_ends(question.prompt, most),
            expected: excerpt(&question.key.expected(), most),
            reply: two_ends(mark.text, most),
            note: None,
        });
        let (row_id, group) = (question.tags.id, question.tags.group);
        let question = OpenedQuestion { id, index: places.index(id), row_id, group, texts };
        Ok(Opened { question, asks: question_digest(&row), is_near_limit })
    }
}
