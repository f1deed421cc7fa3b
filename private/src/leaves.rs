//! Each row's three commitments, and the root that names them all.

use curve25519_dalek::Scalar;
use exam_bank::set::SetRow;
use exam_format::Digest;
use exam_format::private::SetTerms;
use exam_rules::plain_key;

use crate::commit::{Committed, derive, derive_nth, hash, salted};
use crate::flaw::{Flaw, require};
use crate::stem::{OpenedStem, stem_of, value_scalar};

/// To the stem, to the whole row, and to the key.
pub(crate) type Leaf = [[u8; 32]; 3];

/// Gives all of one row's salts. A proctor gets only the stem's.
#[derive(Clone, Copy)]
pub(crate) struct RowSeed(pub Digest);

impl RowSeed {
    pub fn new(secret: Digest, index: u32) -> Self {
        Self(derive_nth(secret, "seed", index))
    }

    pub fn stem(self, row: &SetRow) -> OpenedStem {
        OpenedStem { stem: stem_of(row), salt: derive(self.0, "stem", &[]) }
    }

    pub fn key(self, row: &SetRow) -> Committed {
        let value = plain_key(&row.key).map_or(Scalar::ZERO, |(_, value)| value_scalar(&value));
        Committed::new(value, derive(self.0, "key", &[]))
    }

    pub fn leaf(self, line: &[u8], row: &SetRow) -> Leaf {
        let whole = salted("row", derive(self.0, "row", &[]), line);
        [self.stem(row).commitment().0, whole.0, self.key(row).encoded().0]
    }
}

/// `bank/leaves.bin`, known to be what the root names.
#[derive(Clone, Copy)]
pub struct Leaves<'a>(&'a [[u8; 32]]);

impl<'a> Leaves<'a> {
    pub fn root(file: &[u8]) -> Digest {
        hash("root", file)
    }

    pub fn open(file: &'a [u8], terms: &SetTerms) -> Result<Self, Flaw> {
        let is_named =
            file.len() as u64 == 96 * u64::from(terms.rows) && Self::root(file) == terms.root;
        require(is_named, Flaw::OtherLeaves).map(|()| Self(file.as_chunks().0))
    }

    pub(crate) fn get(self, index: u32) -> Leaf {
        self.0.as_chunks().0[index as usize]
    }
}
