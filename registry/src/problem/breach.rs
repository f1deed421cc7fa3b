use super::kind::Break;

/// A rule that an entry breaks, given the entries before it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Breach {
    #[error("a declaration with no questions or no models")]
    NoQuestions,
    #[error("a registration with no prompts or no models")]
    NoPrompts,
    #[error("a second declaration of one request")]
    SecondDeclaration,
    #[error("a second A for one registration")]
    SecondA,
    #[error("a second sheet from one model for one registration")]
    SecondSheet,
    #[error("a second registration of one run of a suite")]
    SecondRegistration,
    #[error("a second result from one model for one registration")]
    SecondResult,
    #[error("an A with no earlier registration")]
    UndeclaredA,
    #[error("a result with no earlier registration of its model")]
    UndeclaredModel,
    #[error("a sheet with no earlier A")]
    SheetWithoutA,
    #[error("a changed suite or denominator")]
    ChangedTerms,
    #[error("a sitting declared again with a changed suite, denominator or panel")]
    ChangedSitting,
    #[error(
        "a changed suite or denominator: a suite keeps its prompts, and prompts keep their suite's name"
    )]
    ChangedPrompts,
    #[error("more answers than were planned")]
    TooManyAnswers { answers: u64, k: u32 },
    #[error("fewer outcomes than questions")]
    TooFewOutcomes { outcomes: u64, k: u32 },
    #[error("more correct answers than answers")]
    TooManyCorrect { correct: u32, answers: u32 },
}

impl Breach {
    pub fn kind(&self) -> Break {
        use Breach::*;
        match self {
            NoQuestions | NoPrompts => Break::Malformed,
            SecondDeclaration | SecondA | SecondSheet | SecondRegistration | SecondResult => {
                Break::Second
            }
            UndeclaredA | UndeclaredModel | SheetWithoutA => Break::Unregistered,
            ChangedTerms | ChangedSitting | ChangedPrompts => Break::ChangedSuite,
            TooManyAnswers { .. } | TooFewOutcomes { .. } | TooManyCorrect { .. } => {
                Break::WrongCount
            }
        }
    }
}
