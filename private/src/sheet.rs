//! The public form of a sheet, and the owner's ways to open it.

use curve25519_dalek::Scalar;
use exam_format::private::{OpenedMarks, OpenedRow, PublicSheet, Salts, TallySalts};
use exam_format::{Answer, Digest, Document, Outcome, Sheet, SheetModel, layout};
use rayon::prelude::*;

use crate::commit::{Committed, derive, derive_nth, salted};
use crate::count::Statement;
use crate::flaw::{Flaw, require};
use crate::sample::ranking;
use crate::set::OwnedSet;
use crate::tally::{answer, receipt_salt};

/// The ordinary sheet with its salts.
pub struct OwnedSheet<'a> {
    pub sheet: &'a Sheet,
    pub digest: Digest,
    pub salts: &'a Salts,
}

impl OwnedSheet<'_> {
    pub fn public(&self, tally_digest: Option<Digest>) -> PublicSheet {
        let Sheet { a, answers, model, .. } = self.sheet;
        let reply = |it: &Answer| salted("reply", self.salt("reply", it.id), &it.raw_digest.0);
        PublicSheet {
            version: PublicSheet::VERSION.into(),
            a: a.clone(),
            model: SheetModel { reported_version: None, ..model.clone() },
            outcomes: answers.iter().map(|answer| answer.outcome).collect(),
            marks: self.marks().par_iter().map(Committed::encoded).collect(),
            replies: answers.iter().map(reply).collect(),
            whole: salted("sheet", derive(self.salts.sheet, "sheet", &[]), &self.digest.0),
            tally_digest,
        }
    }

    fn salt(&self, label: &str, id: u32) -> Digest {
        derive_nth(self.salts.sheet, label, id)
    }

    fn is_right(&self, id: u32) -> bool {
        self.sheet.answers[id as usize - 1].outcome == Outcome::Correct
    }

    fn ids(&self) -> std::ops::RangeInclusive<u32> {
        1..=self.sheet.answers.len() as u32
    }

    fn marks(&self) -> Vec<Committed> {
        self.ids().map(|id| Committed::mark(self.is_right(id), self.salt("mark", id))).collect()
    }

    /// The picks, and the files that open them but for their raw files. `claimed` is about this sheet.
    pub fn open(
        &self,
        set: &OwnedSet,
        claimed: Statement,
        nonce: Digest,
        open: u32,
    ) -> (Vec<u32>, Vec<(String, Vec<u8>)>) {
        let ranking = ranking(nonce, *self.ids().end());
        let picks = ranking.iter().copied().filter(|&id| self.is_right(id)).take(open as usize);
        let picks = Vec::from_iter(picks);
        let end = ranking.iter().position(|id| picks.last() == Some(id)).map_or(0, |last| last + 1);
        let salts = ranking[..end].iter().map(|&id| self.salt("mark", id)).collect();
        let marks = OpenedMarks { version: OpenedMarks::VERSION.into(), salts };
        let mut files = vec![
            (layout::OPENED_MARKS.into(), marks.to_bytes()),
            (layout::CLAIMED_PROOF.into(), claimed.prove(&self.marks())),
        ];
        files.extend(
            picks.iter().map(|&id| (layout::opened(id), self.open_row(set, id).to_bytes())),
        );
        (picks, files)
    }

    fn open_row(&self, set: &OwnedSet, id: u32) -> OpenedRow {
        let asked = set.asked(id);
        OpenedRow {
            version: OpenedRow::VERSION.into(),
            row: String::from_utf8_lossy(asked.line).into(),
            seed: asked.seed.0,
            reply_salt: self.salt("reply", id),
            receipt_salt: self.salts.tally.as_ref().map(|it| receipt_salt(it.salt, id)),
        }
    }

    /// Each key less the proctor's answer, which is 0 just where the sheet has `correct`.
    pub fn differences(&self, set: &OwnedSet, tally: &TallySalts) -> Result<Vec<Committed>, Flaw> {
        let difference = |id: u32| {
            let value = tally.values.get(id as usize - 1).ok_or(Flaw::OtherAnswer { id })?;
            let difference =
                set.key(id) - answer(Scalar::from_bytes_mod_order(value.0), tally.salt, id);
            require(difference.is_zero() == self.is_right(id), Flaw::OtherAnswer { id })?;
            Ok(difference)
        };
        self.ids().map(difference).collect()
    }
}

pub fn opens_reply(sheet: &PublicSheet, id: u32, opened: &OpenedRow, raw_digest: Digest) -> bool {
    sheet.replies[id as usize - 1] == salted("reply", opened.reply_salt, &raw_digest.0)
}
