//! Every reason why a folder is not accepted. A variant's message is what the user reads.

use exam_bank::DrawError;
use exam_format::layout::{self, BANK, CLOSING, PAPER, REQUEST, RUN, SHEET};
use exam_format::{Digest, Outcome, ParseError, limits};
use exam_private::Flaw;
use exam_proof::{Misorder, ProofFinding, Unverified};
use exam_rules::Rules;

use crate::damage::{Damage, hint};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Finding {
    /// The verdict is REJECT.
    #[error(transparent)]
    Contradiction(#[from] Contradiction),
    /// The verdict is NO-EVIDENCE, unless there is also a contradiction.
    #[error(transparent)]
    Lack(#[from] Lack),
}

impl From<Flaw> for Finding {
    fn from(flaw: Flaw) -> Self {
        Self::Contradiction(flaw.into())
    }
}

/// Something that is present and disagrees. An `id` is the number of a question.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Contradiction {
    #[error("{path} is larger than its limit of {limit} bytes")]
    TooLarge { path: String, limit: usize },
    #[error("{path} {cause}{}", hint(.damage))]
    Unparsable { path: String, cause: ParseError, damage: Option<Damage> },
    /// Another document gives the file's digest, and the file has another.
    #[error("{path} is not the file that {named_by} names{}", hint(.damage))]
    OtherFile {
        path: String,
        named_by: &'static str,
        named: Digest,
        found: Digest,
        damage: Option<Damage>,
    },
    /// A, B, a ceiling or the log proofs.
    #[error("{path}: {cause}{}", hint(.damage))]
    BadProof { path: &'static str, cause: ProofFinding, damage: Option<Damage> },
    #[error(transparent)]
    Order(Misorder),
    #[error("{REQUEST} has more values than the largest panel needs")]
    TooManyValues,
    #[error("{REQUEST}: the sitting id is not 16 bytes in hex")]
    BadSittingId(String),
    /// In the words of the format, or of the rules that refuse a setting.
    #[error("{REQUEST}: {0}")]
    BadPanel(String),
    #[error("{BANK} gives k = {k}, outside {:?}", limits::QUESTIONS)]
    BadK { k: u32 },
    /// In the words of the bank, whose two files cannot be parsed or disagree.
    #[error("{0}")]
    BadBank(String),
    #[error("the bank gives no paper: {0}")]
    NoPaper(DrawError),
    /// Only in the first form of the original tool's folders.
    #[error("the paper is not fused with the commitment of A's nonce")]
    NotFused,
    #[error("{path} is not the header of the block that the enclave signed")]
    OtherFloor { path: String },
    #[error("{PAPER} is drawn from the nonce {paper}, which is not A's")]
    OtherNonce { paper: Digest, a: Digest },
    #[error("{PAPER} is drawn from the bank {paper}, which is not the request's")]
    OtherBank { paper: Digest, request: Digest },
    #[error("{PAPER} gives k = {paper} in place of {expected}")]
    OtherK { paper: u32, expected: u32 },
    #[error("{PAPER} does not hold the questions 1 to {k}, each once and in order")]
    PaperNumbering { k: u32 },
    #[error("question {id} of {PAPER} is not what the bank gives for this nonce")]
    OtherQuestion { id: u32 },
    #[error("{SHEET} names another proof as A")]
    SheetOfOtherA { sheet: Digest, a: Digest },
    #[error("{SHEET} answers another paper")]
    SheetOfOtherPaper { sheet: Digest, paper: Digest },
    #[error("{SHEET} does not answer the questions 1 to {k}, each once and in order")]
    SheetNumbering { k: u32 },
    /// `model` is `provider/id`.
    #[error("the sheet's model {label} ({model}) is not on the request's panel")]
    SheetOfStranger { label: String, model: String },
    #[error("{} is the reply to question {found}", layout::raw(*.id))]
    ReplyToOtherQuestion { id: u32, found: u32 },
    #[error("{} is a reply to another paper", layout::raw(*.id))]
    ReplyToOtherPaper { id: u32, found: Digest },
    #[error("{} is the reply of {label:?}, which is not the sheet's model", layout::raw(*.id))]
    ReplyOfOtherModel { id: u32, label: String },
    #[error("{} is the reply of a model that is not on the panel", layout::raw(*.id))]
    ReplyOfStranger { id: u32, label: String },
    #[error("the request in {} is not just the paper's prompt with the declared model and settings", layout::raw(*.id))]
    OtherRequestBody { id: u32 },
    /// `what` is the kind of answer or of reply, which came with later rules than the request's.
    #[error("question {id} has a {what} that the request's marking rules lack")]
    NotInRules { id: u32, what: &'static str },
    /// Both answers are cut short.
    #[error("the sheet answers question {id} with {sheet:?}, and the reply with {reply:?}")]
    OtherAnswer { id: u32, sheet: String, reply: String },
    #[error("the sheet marks question {id} {sheet}, and its reply is {reply}")]
    OtherOutcome { id: u32, sheet: Outcome, reply: Outcome },
    #[error("the sheet gives the model's version as {}, and the replies as {}", quoted(.sheet), quoted(.replies))]
    OtherVersion { sheet: Option<String>, replies: Option<String> },
    #[error("the digest in {RUN} is not the one that the sheet names")]
    OtherProvenance { run: Digest, sheet: Digest },
    #[error("the {0} in {RUN} does not recompute")]
    NotRecomputed(RunMember),
    #[error(transparent)]
    Private(#[from] Flaw),
    #[error("the receipt in {} is not for its question, request and reply", layout::raw(*.id))]
    OtherReceipt { id: u32 },
    #[error("the receipts are not those that the proctor signed for in {CLOSING}")]
    OtherReceipts,
    #[error("the proctor got {answered} replies, and the folder gives some up and holds {found}")]
    AnswerGivenUp { answered: u32, found: u32 },
    #[error("{CLOSING} is not signed by the proctor that the request names")]
    UnsignedClosing,
    #[error("{CLOSING} is for another {0}")]
    ClosingOfOther(&'static str),
}

/// Something that is absent, unknown to this release or not trusted.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Lack {
    #[error("{path} is absent")]
    Absent { path: String },
    #[error("{path} is not a plain file within the folder; links, pipes and devices are not read")]
    NotPlain { path: String },
    #[error("{path} {cause}")]
    UnknownVersion { path: String, cause: ParseError },
    #[error("{path}: {cause}")]
    UnknownProof { path: &'static str, cause: Unverified },
    /// Nothing in the proof is wrong.
    #[error(transparent)]
    Untrusted(Unverified),
    /// A request of a later version may need them.
    #[error("{REQUEST} has more values than the largest panel needs")]
    TooManyValues,
    #[error("the request names the binder {0:?}, which this release lacks")]
    UnknownBinder(String),
    #[error("the request names the marking rules {named:?}, and this release has {:?}", Rules::newest().name())]
    UnknownRules { named: String },
    /// In the words of the bank, which this release cannot draw from.
    #[error("{0}")]
    UnknownBank(String),
    #[error("{PAPER} is too large to read without its bank and nonce")]
    PaperTooLarge,
    #[error("{SHEET} is too large to read without its bank or paper")]
    SheetTooLarge,
    #[error("{path} names the provider {provider:?}, whose replies this release cannot read")]
    UnknownProvider { path: &'static str, provider: String },
    /// In a folder of the original tool, which ran it under Node and with no limits.
    #[error("the folder's generator cannot be run here: {0}")]
    GeneratorFails(String),
    /// Only in the first form of the original tool's folders.
    #[error("the paper's proof signs no floor, so nothing shows how early its nonce was given out")]
    NoFloor,
    #[error("{} ends before the last answer that the nonce picks", layout::OPENED_MARKS)]
    UnopenedMarks,
    #[error("the request names a proctor, and {} has no receipt", layout::raw(*.id))]
    NoReceipt { id: u32 },
    #[error("the request names a proctor, and the sheet names no closing")]
    NoClosingNamed,
    #[error(
        "the proctor's key {0} is not trusted; its keeper can print a file for --trust with `exam proctor key`"
    )]
    UntrustedProctor(Digest),
}

/// What `run.json` holds that the verifier recomputes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum RunMember {
    #[strum(to_string = "dataset hash")]
    Dataset,
    #[strum(to_string = "methodology hash")]
    Methodology,
    #[strum(to_string = "transcript root")]
    Transcript,
    Score,
    #[strum(to_string = "adapter hash")]
    Adapter,
    #[strum(to_string = "judge hash")]
    Judge,
    #[strum(to_string = "system-prompt hash")]
    SystemPrompt,
    #[strum(to_string = "template hash")]
    Template,
    Digest,
}

fn quoted(version: &Option<String>) -> String {
    version.as_ref().map_or("none".into(), |version| format!("{version:?}"))
}

pub(crate) fn require(
    holds: bool,
    otherwise: impl FnOnce() -> Contradiction,
) -> Result<(), Finding> {
    if holds { Ok(()) } else { Err(otherwise().into()) }
}
