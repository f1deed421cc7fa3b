//! The four steps of a public folder, which has no rows but those that are opened.

use exam_format::private::PublicSheet;
use exam_format::{BankDoc, Digest, Model, Request, layout, limits};
use exam_private::count::{Statement, Subject};
use exam_private::{Flaw, Leaves, Places, lower_bound};
use exam_proof::log::RecomputedFolder;
use exam_proof::{Binding, Verdict};
use exam_rules::{Marker, Rules};

use super::claim::Grounds;
use super::published::Published;
use crate::checklist::{CheckStep, OrListed, Passed, or_stop, passed};
use crate::extras::Extras;
use crate::file::EvidenceFile;
use crate::finding::require;
use crate::inquiry::Inquiry;
use crate::request::{DescribedBank, RequestEvidence};
use crate::sheet::{SheetIdentity, read_sheet};
use crate::{Contradiction, Finding, FolderIdentity, Lack, Unread, Verification, VerifyError};

/// The one draw whose rows can be opened.
const DRAW: &str = "draw/2";

/// What the first three steps have found, for the fourth.
pub(super) struct Sealed<'a> {
    pub request: &'a Request,
    pub request_digest: Digest,
    pub rules: &'a Rules,
    pub places: &'a Places,
    pub leaves: Passed<Leaves<'a>>,
    pub sheet: &'a PublicSheet,
    pub sheet_digest: Digest,
    pub model: &'a Model,
    pub b: &'a Binding,
}

impl Sealed<'_> {
    pub fn statement(&self, subject: Subject) -> Statement {
        let Self { request_digest, sheet_digest, .. } = *self;
        let (b_proof_hash, count) = (self.b.proof_hash, self.sheet.outcomes.correct);
        Statement { subject, request_digest, sheet_digest, b_proof_hash, count }
    }
}

type Opening = RequestEvidence<DescribedBank>;

impl Inquiry<'_> {
    /// It has a private bank, and neither the owner's rows nor their sheet.
    pub fn is_published(&self, opening: &Opening) -> bool {
        let lacks = |path| self.folder.read(path, 0) == Err(Unread::Absent);
        opening.bank.as_ref().is_ok_and(|(_, doc)| doc.private.is_some())
            && (lacks(layout::GENERATOR) && lacks(layout::WHOLE_SHEET) || !lacks(layout::LEAVES))
    }

    pub fn check_published(
        mut self,
        opening: Opening,
        marker: &Marker,
    ) -> Result<Verification, VerifyError> {
        let mut sheet = None;
        let published = self.go_through_published(&opening, marker, &mut sheet)?;
        let (checks, conclusion) = self.checklist.conclude(|| published.map(Into::into));
        let bound =
            opening.request.as_ref().ok().zip(opening.labels.ok()).filter(|_| !opening.a_fails);
        let identity = bound.map(|((_, digest), panel)| FolderIdentity {
            request_digest: *digest,
            panel,
            sheet,
        });
        let request = opening.request.ok().map(|(request, _)| request);
        let opened_ms = opening.a.ok().filter(|_| !opening.a_fails).map(|a| a.time_ms);
        let binder = request.as_ref().map(|request| request.binder.kind());
        Ok(Verification { conclusion, checks, binder, identity, request, opened_ms })
    }

    fn go_through_published(
        &mut self,
        opening: &Opening,
        marker: &Marker,
        identity: &mut Option<SheetIdentity>,
    ) -> OrListed<Published> {
        let (bank, doc) = or_stop!(passed(&opening.bank));
        let leaves_file = self.read(layout::LEAVES, limits::PRIVATE_BYTES)?;
        let leaves = self.check_leaves(&leaves_file, doc);

        self.checklist.step = CheckStep::Paper;
        let places = passed(&opening.a).and_then(|a| self.check_places(doc, bank.digest, a));

        self.checklist.step = CheckStep::B;
        let file = read_sheet(self.folder, Some(doc.k))?;
        let b = self.check_b(file.as_ref().ok(), opening.a.as_ref().ok())?;
        let (sheet, sheet_digest) = or_stop!(self.check_public_sheet(file, opening, doc.k));
        let model = or_stop!(self.check_model(&sheet.model, passed(&opening.request)));
        *identity = Some(SheetIdentity::of_public(
            &sheet,
            sheet_digest,
            Some(b.verdict == Verdict::Accept),
        ));
        let (a, b) = (or_stop!(passed(&opening.a)), or_stop!(b.binding));
        let (request, request_digest) = or_stop!(opening.request.clone());
        let logged = RecomputedFolder {
            request: &request,
            request_digest,
            k: doc.k,
            a,
            label: &model.label,
            sheet_digest,
            b_proof_hash: b.proof_hash,
            outcomes: sheet.outcomes,
        };
        let (ceiling, logged) = (self.check_ceiling(Some(&b))?, self.check_logged(&logged)?);

        self.checklist.step = CheckStep::Grade;
        or_stop!(self.checklist.uncontradicted());
        let (rules, places) = (or_stop!(opening.rules), or_stop!(passed(&places)));
        let sealed = Sealed {
            request: &request,
            request_digest,
            rules,
            places,
            leaves,
            sheet: &sheet,
            sheet_digest,
            model: &model,
            b: &b,
        };
        let (tally, proctored) = self.check_tally(&sealed)?;
        let sample = self.check_sample(&sealed, tally.as_ref(), marker)?;
        let (proctored, sample) = (or_stop!(proctored), or_stop!(sample));

        let (claimed, set) = (sheet.outcomes, doc.private.clone().expect("the bank is private"));
        let correct = match (&proctored, &sample) {
            (None, Some(it)) => lower_bound(claimed.correct, it.sampled.opened.len() as u32, 1),
            _ => claimed.correct,
        };
        let extras = Extras { ceiling, logged, price: None };
        let grounds = Grounds {
            sealed: &sealed,
            a,
            set: &set,
            correct,
            sample: sample.as_ref(),
            proctored: proctored.as_ref(),
            extras,
        };
        Ok(Ok(Published {
            claim: grounds.claim(),
            request,
            request_digest,
            sheet_digest,
            model,
            a: a.clone().into(),
            b: b.into(),
            set,
            k: doc.k,
            samples: doc.samples.unwrap_or(1),
            correct,
            claimed,
            sample: sample.map(|it| it.sampled),
            proctored,
        }))
    }

    fn check_leaves<'f>(
        &mut self,
        file: &'f Result<EvidenceFile, Finding>,
        doc: &BankDoc,
    ) -> Passed<Leaves<'f>> {
        let set = doc.private.as_ref().expect("the bank is private");
        let leaves =
            file.as_ref().map_err(Clone::clone).and_then(|it| Ok(Leaves::open(&it.bytes, set)?));
        let leaves = self.checklist.keep("private set", leaves)?;
        self.checklist
            .pass("private set", format!("{} commits to {} hidden rows", set.root, set.rows));
        Ok(leaves)
    }

    fn check_places(&mut self, doc: &BankDoc, bank_digest: Digest, a: &Binding) -> Passed<Places> {
        if doc.draw != DRAW {
            let why = format!("this release opens the rows of {DRAW} only: try a newer one");
            return Err(self.checklist.against("paper", Lack::UnknownBank(why)));
        }
        let places = Places::new(doc, bank_digest, a.nonce).map_err(Finding::from);
        let places = self.checklist.keep("paper", places)?;
        self.checklist.pass(
            "paper",
            format!("hidden: the bank fixes the row of each of its {} questions", doc.k),
        );
        Ok(places)
    }

    fn check_public_sheet(
        &mut self,
        file: Result<EvidenceFile, Finding>,
        opening: &Opening,
        k: u32,
    ) -> Passed<(PublicSheet, Digest)> {
        let sheet = file.and_then(|file| {
            let sheet: PublicSheet = file.parse()?;
            let named = sheet.a.proof_hash;
            let a = opening.a.as_ref().map_or(named, |a| a.proof_hash);
            require(a == named, || Contradiction::SheetOfOtherA { sheet: named, a })?;
            let counts =
                [sheet.marks.len() as u64, sheet.replies.len() as u64, sheet.outcomes.total()];
            require(counts == [u64::from(k); 3], || Flaw::SheetLengths.into())?;
            Ok((sheet, file.digest))
        });
        let sheet = self.checklist.keep("sheet", sheet)?;
        self.checklist.pass(
            "sheet",
            format!("commits to {k} replies, and claims {} right", sheet.0.outcomes.correct),
        );
        Ok(sheet)
    }
}
