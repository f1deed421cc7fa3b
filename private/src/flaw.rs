use exam_format::Outcome;
use exam_format::layout::{self, BANK, LEAVES, OPENED_MARKS, SALTS, SAMPLE, SHEET, TALLY};

/// Something in a private sitting's folder that is present and wrong. An `id` is a question's.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Flaw {
    #[error("{BANK} does not describe one private set whose asked rows and samples make up k")]
    BadTerms,
    #[error("{LEAVES} is not the list of commitments that the set's root names")]
    OtherLeaves,
    #[error("the rows in generator.tar are not those that the set's root commits to")]
    OtherRows,
    #[error("{} does not have the salt that its bank gives", layout::PAPER)]
    OtherPaperSalt,
    #[error("the private set holds one question in two rows")]
    Copies,
    #[error("a commitment is no point of ristretto255")]
    NoPoint,
    #[error("{SHEET} does not have a mark, a reply and an outcome for each question")]
    SheetLengths,
    #[error("{SHEET} is not the public form of the whole sheet with the salts in {SALTS}")]
    OtherPublicSheet,
    #[error("{SAMPLE} {0}")]
    BadSample(&'static str),
    #[error("{OPENED_MARKS} does not open the mark of question {id}")]
    OtherMark { id: u32 },
    #[error("{OPENED_MARKS} does not open just the marks that the sample comes to")]
    MarkCount,
    #[error("{path} is of a question that the sample did not pick")]
    NotPicked { path: String },
    #[error("{} is not the row that the set commits to", layout::opened(*.id))]
    OtherRow { id: u32 },
    #[error("{} is not the reply that the sheet commits to", layout::raw(*.id))]
    OtherReply { id: u32 },
    #[error("{} is not the exchange that the proctor's tally commits to", layout::raw(*.id))]
    OtherReceipt { id: u32 },
    #[error("question {id} is claimed right, and its opened reply is {outcome}")]
    FalseClaim { id: u32, outcome: Outcome },
    #[error("{path} does not prove that {count} answers are right")]
    NotProved { path: &'static str, count: u32 },
    #[error("{TALLY} {0}")]
    BadTally(&'static str),
    #[error("the answer that the proctor found to question {id} does not give the sheet's mark")]
    OtherAnswer { id: u32 },
}

pub(crate) fn require(holds: bool, flaw: Flaw) -> Result<(), Flaw> {
    holds.then_some(()).ok_or(flaw)
}
