//! A private set as its owner's folder holds it.

use std::collections::HashSet;

use exam_bank::Bank;
use exam_bank::draw::Draw;
use exam_bank::set::SetRow;
use exam_format::Digest;
use exam_format::text::excerpt;
use exam_rules::plain_key;
use rayon::prelude::*;

use crate::commit::Committed;
use crate::flaw::{Flaw, require};
use crate::leaves::{Leaves, RowSeed};
use crate::places::asked_rows;
use crate::stem::{OpenedStem, question_digest, spent_digest};

/// How many rows a refusal names.
const NAMED_ROWS: usize = 5;

pub struct OwnedSet<'a> {
    pub secret: Digest,
    /// `bank/leaves.bin`
    pub leaves_file: &'a [u8],
    leaves: Leaves<'a>,
    /// In the paper's order.
    asked: Vec<AskedRow<'a>>,
}

pub(crate) struct AskedRow<'a> {
    index: u32,
    pub line: &'a [u8],
    pub seed: RowSeed,
}

impl AskedRow<'_> {
    pub fn row(&self) -> SetRow {
        read_row(self.line).expect("opening the bank has read each row")
    }
}

impl<'a> OwnedSet<'a> {
    pub fn of(bank: &'a Bank) -> Result<Self, Flaw> {
        let (doc, file) = (bank.doc(), |name| bank.file(name).ok_or(Flaw::OtherRows));
        let (indexes, terms) = (asked_rows(doc)?, doc.private.as_ref().ok_or(Flaw::BadTerms)?);
        let secret = String::from_utf8_lossy(file(Bank::SECRET)?).trim().parse();
        let (secret, leaves_file) = (secret.map_err(|_| Flaw::OtherRows)?, file(Bank::LEAVES)?);
        let asked = indexes.into_iter().zip(lines(file(&doc.families[0].file)?));
        let asked =
            asked.map(|(index, line)| AskedRow { index, line, seed: RowSeed::new(secret, index) });
        Ok(Self {
            secret,
            leaves_file,
            leaves: Leaves::open(leaves_file, terms)?,
            asked: asked.collect(),
        })
    }

    /// That the root commits to each asked row, and that no two ask the same.
    pub fn check(&self) -> Result<(), Flaw> {
        let questions = self.asked.par_iter().map(|asked| {
            let row = asked.row();
            let is_committed = asked.seed.leaf(asked.line, &row) == self.leaves.get(asked.index);
            require(is_committed, Flaw::OtherRows).map(|()| question_digest(&row))
        });
        let questions: HashSet<_> = questions.collect::<Result<_, _>>()?;
        require(questions.len() == self.asked.len(), Flaw::Copies)
    }

    pub(crate) fn asked(&self, id: u32) -> &AskedRow<'a> {
        &self.asked[(id as usize - 1) % self.asked.len()]
    }

    pub fn spent_digest(&self, id: u32) -> Digest {
        spent_digest(&self.asked(id).row())
    }

    pub(crate) fn key(&self, id: u32) -> Committed {
        let asked = self.asked(id);
        asked.seed.key(&asked.row())
    }

    /// What a proctor is shown of the asked rows.
    pub fn stems(&self) -> Vec<OpenedStem> {
        self.asked.iter().map(|asked| asked.seed.stem(&asked.row())).collect()
    }

    /// Refuses, by name, the rows whose answers a proctor could not find without the key.
    pub fn require_plain(&self) -> Result<(), String> {
        let mut others =
            self.asked.iter().map(AskedRow::row).filter(|it| plain_key(&it.key).is_none());
        let named = others.by_ref().take(NAMED_ROWS).map(|row| {
            let name = row.tags.id.as_ref().unwrap_or(&row.text);
            format!("\n  {:?} ({})", excerpt(name, 60), row.key.kind())
        });
        let named = String::from_iter(named);
        let more = match others.count() {
            0 if named.is_empty() => return Ok(()),
            0 => String::new(),
            count => format!("\n  and {count} more"),
        };
        Err(format!(
            "an exact score needs answers with one spelling, which the proctor can find without the key, and these rows have others:{named}{more}\n\
             It takes integer, choice and json, a string with no quotes or marks around it, and a list of two or more plain words or whole numbers.\n\
             Leave out --proctor, and publish by opening a sample with `exam publish FOLDER --out DIR.exam --open M`: that works for every kind"
        ))
    }
}

pub(crate) fn lines(stored: &[u8]) -> impl Iterator<Item = &[u8]> {
    stored.split_inclusive(|&byte| byte == b'\n')
}

pub(crate) fn read_row(line: &[u8]) -> Option<SetRow> {
    let form = &Draw::named("draw/2")?.sets;
    let [row] = (form.read)(line).ok()?.try_into().ok()?;
    Some(row)
}
