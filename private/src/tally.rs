//! The proctor's part: it finds each answer without a key, and commits to it.

use std::collections::HashSet;

use curve25519_dalek::{RistrettoPoint, Scalar};
use exam_bank::set::SetRow;
use exam_format::private::{OpenedRow, PlainForm, Stem, Tally};
use exam_format::{Digest, Key, Model, Question, Reply};
use exam_rules::Rules;

use crate::commit::{Committed, derive_nth, point, salted, scalar};
use crate::flaw::Flaw;
use crate::leaves::Leaves;
use crate::places::Places;
use crate::stem::{OpenedStem, digest_of, keyless, value_scalar};

/// The questions of a private paper, without their keys.
pub struct Reader {
    places: Places,
    stems: Vec<(Stem, PlainForm)>,
}

impl Reader {
    /// Nobody else will see the questions, so each is held to the root here.
    pub fn new(
        places: Places,
        leaves: Leaves,
        stems: Vec<OpenedStem>,
    ) -> Result<Self, &'static str> {
        if stems.len() != places.asked.len() {
            return Err("there must be one stem for each row that is asked");
        }
        let mut seen = HashSet::new();
        let check = |(opened, &index): (OpenedStem, &u32)| match opened.stem.form {
            _ if opened.commitment().0 != leaves.get(index)[0] => {
                Err("a stem is not the one that the set's root commits to")
            }
            _ if !seen.insert(digest_of(&opened.stem.text, &opened.stem.options)) => {
                Err("the set holds one question in two rows")
            }
            Some(form) if is_sound(&opened.stem, form) => Ok((opened.stem, form)),
            _ => Err("a row's answer cannot be found without its key"),
        };
        let stems = stems.into_iter().zip(&places.asked).map(check).collect::<Result<_, _>>()?;
        Ok(Self { places, stems })
    }

    /// Its key is a stand-in.
    pub fn question(&self, id: u32) -> Question {
        let (stem, form) = &self.stems[self.places.ordinal(id)];
        self.places.question(id, &keyless(stem, *form))
    }

    /// The scalar of a reply's answer, and the commitment to it. `salt` is the proctor's secret
    /// until it closes the sitting.
    pub fn commit(
        &self,
        (rules, model): (&Rules, &Model),
        id: u32,
        reply: Option<&Reply>,
        salt: Digest,
    ) -> (Digest, Digest) {
        let value = reply.and_then(|reply| self.value(rules, model, id, reply));
        // With one scalar for "no answer", the owner could make that a key and score every refusal.
        let none = || scalar("none", &derive_nth(salt, "none", id).0);
        let value = value.map_or_else(none, |value| value_scalar(&value));
        (Digest(value.to_bytes()), answer(value, salt, id).encoded())
    }

    fn value(&self, rules: &Rules, model: &Model, id: u32, reply: &Reply) -> Option<String> {
        let (stem, form) = &self.stems[self.places.ordinal(id)];
        let value = rules.plain_answer(*form, &self.question(id), model, reply)?;
        if !stem.shuffle {
            return Some(value);
        }
        // The key is an option's place before shuffling, so shuffle the places themselves.
        let options = (0..stem.options.len()).map(|place| place.to_string()).collect();
        let row = SetRow { key: Key::Choice { options, right: 0 }, ..keyless(stem, *form) };
        let Key::Choice { options, .. } = self.places.question(id, &row).key else { return None };
        options.into_iter().nth(value.parse().ok()?)
    }
}

/// Options that no prompt shows would let copies of one question pass for many.
fn is_sound(stem: &Stem, form: PlainForm) -> bool {
    keyless(stem, form).check().is_ok() && (form == PlainForm::Choice || stem.options.is_empty())
}

pub(crate) fn answer(value: Scalar, salt: Digest, id: u32) -> Committed {
    Committed::new(value, derive_nth(salt, "answer", id))
}

pub(crate) fn receipt_salt(salt: Digest, id: u32) -> Digest {
    derive_nth(salt, "receipt", id)
}

/// `leaf` is the question's in the closing's tree.
pub fn receipt_commitment(salt: Digest, id: u32, leaf: Digest) -> Digest {
    salted("receipt", receipt_salt(salt, id), &leaf.0)
}

pub fn opens_receipt(tally: &Tally, id: u32, opened: &OpenedRow, leaf: Digest) -> bool {
    let commitment = opened.receipt_salt.map(|salt| salted("receipt", salt, &leaf.0));
    commitment.as_ref() == Some(&tally.receipts[id as usize - 1])
}

/// Each key less the proctor's answer, as a stranger works them out.
pub fn tallied_differences(
    places: &Places,
    leaves: Leaves,
    answers: &[Digest],
) -> Result<Vec<RistrettoPoint>, Flaw> {
    let difference =
        |(id, answer)| Ok(point(&Digest(leaves.get(places.index(id))[2]))? - point(answer)?);
    (1..).zip(answers).map(difference).collect()
}
