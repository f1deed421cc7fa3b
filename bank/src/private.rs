//! What the bank of a private set holds beyond any other. `exam-private` makes and checks it.

use std::collections::BTreeMap;

use exam_format::private::SetTerms;
use exam_format::{BankDoc, BankEntry, Digest, Document, Source};
use exam_generators::draw::Draw;

use crate::{Bank, OpenError, archive};

impl Bank {
    /// In `generator.tar`. It salts that file's digest, and the paper's.
    pub const SECRET: &str = "private/secret";
    pub const LEAVES: &str = "private/leaves.bin";

    /// A file of `generator.tar`.
    pub fn file(&self, name: &str) -> Option<&[u8]> {
        archive::unpack(self.tar())?.remove(name)
    }

    pub fn paper_salt(&self) -> Option<Digest> {
        let salt = |_| {
            Digest::of_parts(&[
                b"exam.private/1 paper\0",
                self.file(Self::SECRET).unwrap_or_default(),
            ])
        };
        self.doc().private.as_ref().map(salt)
    }

    /// The bank that asks `rows` in place of this one's sets, and names none of their files.
    pub fn made_private(
        self,
        terms: SetTerms,
        samples: u32,
        [rows, secret, leaves]: [Vec<u8>; 3],
    ) -> Result<Self, OpenError> {
        let draw = Draw::newest();
        let file = format!("{}1.jsonl", draw.sets.directory);
        let units = draw.units.iter().chain(draw.sets.units);
        let mut files: BTreeMap<_, _> =
            units.map(|unit| (unit.file.to_owned(), unit.source.to_vec())).collect();
        files.extend([
            (file.clone(), rows),
            (Self::SECRET.into(), secret),
            (Self::LEAVES.into(), leaves),
        ]);
        let tar = archive::pack(&files);
        let k = (terms.rows - terms.left_out.len() as u32).saturating_mul(samples);
        let doc = BankDoc {
            version: draw.document.to_owned(),
            draw: draw.name.to_owned(),
            k,
            families: vec![BankEntry {
                id: "set".into(),
                source: Source::Set,
                file,
                level: 1,
                count: k,
            }],
            generator_digest: Digest::of(&tar),
            samples: Some(samples).filter(|&samples| samples > 1),
            examples: None,
            private: Some(terms),
        };
        let mut bank = Self::open(&doc.to_bytes(), &tar)?;
        bank.summaries = self.summaries;
        Ok(bank)
    }
}
