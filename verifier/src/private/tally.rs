//! The exact score: the proctor's tally, and the proof that so many of its answers equal the keys.

use exam_format::private::Tally;
use exam_format::{ProctorTerms, layout, limits};
use exam_private::count::Subject;
use exam_private::{Flaw, tallied_differences};

use super::steps::Sealed;
use crate::checklist::{OrListed, Passed, or_stop};
use crate::finding::require;
use crate::inquiry::Inquiry;
use crate::{Finding, Proctored, VerifyError};

impl Inquiry<'_> {
    /// Gives neither for a sheet that names no tally. One that is signed and not trusted still serves
    /// to find contradictions.
    pub(super) fn check_tally(
        &mut self,
        sealed: &Sealed,
    ) -> Result<(Option<Tally>, Passed<Option<Proctored>>), VerifyError> {
        let Some(named) = sealed.sheet.tally_digest else { return Ok((None, Ok(None))) };
        let tally = self.read(layout::TALLY, limits::PRIVATE_BYTES)?.and_then(|file| {
            file.must_be(named, "the sheet")?;
            let tally = file.parse()?;
            sealed.check_tally(&tally).map(|terms| (tally, terms))
        });
        let (tally, terms) = match self.checklist.keep("tally", tally) {
            Ok(tally) => tally,
            Err(listed) => return Ok((None, Err(listed))),
        };
        let counts = [tally.calls, tally.lost, tally.earlier];
        let proctored = self.trust_in("tally", sealed.request, sealed.model, terms, counts);
        let proved = self.check_score(sealed, &tally)?;
        Ok((Some(tally), proved.and(proctored).map(Some)))
    }

    fn check_score(&mut self, sealed: &Sealed, tally: &Tally) -> OrListed<()> {
        let (leaves, path) = (or_stop!(sealed.leaves), layout::SCORE_PROOF);
        let (statement, count) = (sealed.statement(Subject::Score), sealed.sheet.outcomes.correct);
        let proved = self.read(path, limits::PRIVATE_BYTES)?.and_then(|proof| {
            let differences = tallied_differences(sealed.places, leaves, &tally.answers)?;
            require(statement.is_proved(differences, &proof.bytes), || {
                Flaw::NotProved { path, count }.into()
            })
        });
        or_stop!(self.checklist.keep("score", proved));
        self.checklist.pass(
            "score",
            format!("exactly {count} of the proctor's answers equal the committed keys"),
        );
        Ok(Ok(()))
    }
}

impl<'a> Sealed<'a> {
    fn check_tally(&self, tally: &Tally) -> Result<&'a ProctorTerms, Finding> {
        let terms = self
            .request
            .proctor_of(self.model)
            .ok_or(Flaw::BadTally("is for a model that has no proctor"))?;
        let (k, outcomes) = (self.places.k(), self.sheet.outcomes);
        let is_signed = exam_proof::proctor::is_tally_signed_by(tally, terms.public_key);
        for (holds, fault) in [
            (is_signed, "is not signed by the proctor that the request names"),
            (tally.request_digest == self.request_digest, "is for another request"),
            (tally.a_proof_hash == self.sheet.a.proof_hash, "is for another A"),
            (tally.label == self.model.label, "is for another model"),
            (
                [tally.answers.len(), tally.receipts.len()] == [k as usize; 2],
                "is for another number of questions",
            ),
            (tally.answered == k - outcomes.error, "has another number of replies than the sheet"),
        ] {
            require(holds, || Flaw::BadTally(fault).into())?;
        }
        Ok(terms)
    }
}
