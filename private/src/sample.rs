//! Which answers a nonce picks, and what must have been fixed before it.

use exam_format::private::{OpenedMarks, PublicSheet, SampleRequest, SampledSheet};
use exam_format::{BinderTerms, Digest, Request};

use crate::commit::{Committed, salted};
use crate::flaw::{Flaw, require};

/// A tenth of the rows, from 30 to 100, but never more than a fifth of them, nor less than one.
pub fn default_open(rows: u32) -> u32 {
    rows.div_ceil(10).clamp(30, 100).min(rows / 5).max(1)
}

/// The order has no label in it, so the models of a panel open the same rows wherever they can.
pub(crate) fn ranking(nonce: Digest, k: u32) -> Vec<u32> {
    let mut ids = Vec::from_iter(1..=k);
    ids.sort_by_cached_key(|id| salted("sample", nonce, &id.to_be_bytes()));
    ids
}

/// The first questions in the nonce's order that are claimed right.
#[derive(Debug, PartialEq, Eq)]
pub struct Picks {
    pub ids: Vec<u32>,
    /// Whether the opened marks go as far as the last pick.
    pub are_all: bool,
}

impl Picks {
    pub fn new(
        sheet: &PublicSheet,
        nonce: Digest,
        open: u32,
        marks: &OpenedMarks,
    ) -> Result<Self, Flaw> {
        let (due, k) = (open.min(sheet.outcomes.correct) as usize, sheet.marks.len());
        require(marks.salts.len() <= k, Flaw::MarkCount)?;
        let mut ids = Vec::new();
        for (id, &salt) in ranking(nonce, k as u32).into_iter().zip(&marks.salts) {
            require(ids.len() < due, Flaw::MarkCount)?;
            let holds =
                |mark| Committed::mark(mark, salt).encoded() == sheet.marks[id as usize - 1];
            match holds(true) {
                true => ids.push(id),
                false => require(holds(false), Flaw::OtherMark { id })?,
            }
        }
        Ok(Self { are_all: ids.len() == due, ids })
    }
}

/// One nonce must be one try, from the sitting's own binder, after this very sheet.
pub fn check_sample(
    sample: &SampleRequest,
    (request, request_digest): (&Request, Digest),
    sheet: &SampledSheet,
    k: u32,
) -> Result<(), Flaw> {
    let is_same_binder = match (&sample.binder, &request.binder) {
        (BinderTerms::Beacon { chain_hash, .. }, BinderTerms::Beacon { chain_hash: named, .. }) => {
            chain_hash == named
        }
        (ours, named) => ours == named,
    };
    let mut panel = request.panel.iter();
    let is_in_order = sample.sheets.iter().all(|it| panel.any(|model| model.label == it.label));
    [
        (sample.request_digest == request_digest, "is for another sitting"),
        (is_same_binder, "names another binder than the sitting's"),
        ((1..=k).contains(&sample.open), "opens no answer, or more than there are questions"),
        (is_in_order, "does not list models of the panel, each once and in its order"),
        (sample.sheets.contains(sheet), "does not list this sheet"),
    ]
    .into_iter()
    .try_for_each(|(holds, fault)| require(holds, Flaw::BadSample(fault)))
}
