//! The owner's folder: its rows are the root's, and B covers its ordinary sheet through the public one.

use exam_bank::Bank;
use exam_format::private::{PublicSheet, Salts, SetTerms};
use exam_format::{Digest, Sheet, layout, limits};
use exam_private::{Flaw, OwnedSet, OwnedSheet};

use crate::Finding;
use crate::file::{EvidenceFile, OrFinding};
use crate::inquiry::Inquiry;

impl Inquiry<'_> {
    pub fn check_private_rows(&mut self, bank: &Bank) {
        let Some(SetTerms { root, rows, .. }) = bank.doc().private else { return };
        let checked = OwnedSet::of(bank).and_then(|set| set.check()).map_err(Finding::from);
        let detail = format!("the rows asked are among the {rows} that {root} commits to");
        self.checklist.record("private set", checked.map(|()| detail));
    }

    /// The ordinary sheet, under the digest of the public one.
    pub fn read_whole_sheet(&self, public: EvidenceFile, k: u32) -> OrFinding<(Sheet, Digest)> {
        let whole = self.read(layout::WHOLE_SHEET, limits::sheet_bytes(k))?;
        let salts = self.read(layout::SALTS, limits::PRIVATE_BYTES)?;
        let tally = self.read(layout::TALLY, limits::PRIVATE_BYTES)?;
        Ok(public.parse().and_then(|stated: PublicSheet| {
            let (whole, salts) = (whole?, salts?.parse::<Salts>()?);
            let sheet: Sheet = whole.parse()?;
            let owned = OwnedSheet { sheet: &sheet, digest: whole.digest, salts: &salts };
            if sheet.answers.len() != k as usize || owned.public(stated.tally_digest) != stated {
                return Err(Flaw::OtherPublicSheet.into());
            }
            if let Some(named) = stated.tally_digest {
                tally?.must_be(named, "the sheet")?;
            }
            Ok((sheet, public.digest))
        }))
    }
}
