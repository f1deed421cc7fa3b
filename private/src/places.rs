//! Which row each question is, from `bank.json` and A alone.

use exam_bank::draw::v1::{Seed, paper_seed, slots};
use exam_bank::draw::v2;
use exam_bank::set::SetRow;
use exam_format::private::{OpenedRow, SetTerms};
use exam_format::{BankDoc, BankEntry, Digest, Question, Source, limits};

use crate::flaw::{Flaw, require};
use crate::leaves::{Leaves, RowSeed};
use crate::set::read_row;

pub struct Places {
    /// The index of each asked row, in the paper's order.
    pub(crate) asked: Vec<u32>,
    seeds: Vec<Seed>,
    k: u32,
}

impl Places {
    pub fn new(doc: &BankDoc, bank_digest: Digest, nonce: Digest) -> Result<Self, Flaw> {
        let asked = asked_rows(doc)?;
        let slots = slots(&paper_seed(&nonce.0, &bank_digest.0), &[asked.len() as u32]);
        Ok(Self { asked, seeds: slots.iter().map(|slot| slot.seed).collect(), k: doc.k })
    }

    pub fn k(&self) -> u32 {
        self.k
    }

    /// Its place among the asked rows. Each sample is the whole paper again.
    pub(crate) fn ordinal(&self, id: u32) -> usize {
        (id as usize - 1) % self.asked.len()
    }

    /// Its row's index in the set.
    pub fn index(&self, id: u32) -> u32 {
        self.asked[self.ordinal(id)]
    }

    /// As the whole bank would draw it.
    pub fn question(&self, id: u32, row: &SetRow) -> Question {
        let v2::Drawn { text, key, tags, .. } = row.draw(&self.seeds[self.ordinal(id)]);
        let prompt = v2::prompt(&text, &key).expect("a set's kinds are the draw's");
        Question { tags, ..Question::new(id, "set".into(), prompt, key) }
    }

    /// The row of a question, if the opening gives all three of its commitments.
    pub fn open(&self, id: u32, opened: &OpenedRow, leaves: Leaves) -> Result<SetRow, Flaw> {
        let (line, seed) = (opened.row.as_bytes(), RowSeed(opened.seed));
        let is_committed = |row: &SetRow| seed.leaf(line, row) == leaves.get(self.index(id));
        read_row(line).filter(is_committed).ok_or(Flaw::OtherRow { id })
    }
}

pub(crate) fn asked_rows(doc: &BankDoc) -> Result<Vec<u32>, Flaw> {
    let SetTerms { rows, left_out, reused, .. } = doc.private.as_ref().ok_or(Flaw::BadTerms)?;
    let is_one_set = matches!(
        &doc.families[..],
        [BankEntry { id, source: Source::Set, count, .. }] if id == "set" && *count == doc.k
    );
    let is_listed = left_out.is_sorted_by(|a, b| a < b) && left_out.last() < Some(rows);
    let is_within = [rows, &doc.k].into_iter().all(|count| limits::QUESTIONS.contains(count));
    require(is_one_set && is_listed && is_within && doc.examples.is_none(), Flaw::BadTerms)?;
    let asked = Vec::from_iter((0..*rows).filter(|index| left_out.binary_search(index).is_err()));
    let k = asked.len() as u64 * u64::from(doc.samples.unwrap_or(1));
    require(k == u64::from(doc.k) && *reused as usize <= asked.len(), Flaw::BadTerms)
        .map(|()| asked)
}
