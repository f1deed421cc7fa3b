//! A bound on what parsing will cost, from the tokens alone.
//!
//! The parser has no limits of its own. It recurses, and where TypeScript is ambiguous it tries one
//! reading and starts again, so a few hundred bytes can take it years. Every estimate here errs high.

const MOST_BRACKETS: usize = 200;
/// In tokens, since each step of the parser's recursion, and of a walk of its tree, takes one.
const MOST_DEPTH: usize = 40_000;
const BRACKET_DEPTH: usize = 8;
/// A debug build's frames are the largest. Pages that are never reached cost nothing.
const STACK_BYTES_A_TOKEN: usize = 8 << 10;
const SPARE_STACK_BYTES: usize = 1 << 20;
/// How many bytes the parser may read in all, for each byte of the source and besides.
const READS_A_BYTE: u64 = 16;
const SPARE_READS: u64 = 500_000;

const TOO_DEEP: &str = "the code is nested too deeply, or one statement is too long";
const TOO_AMBIGUOUS: &str =
    "too many readings of the code would have to be tried: put comparisons with < in parentheses";

pub struct Effort {
    current: Level,
    outer: Vec<Level>,
    reads_left: u64,
    /// The last two tokens, the latest first.
    previous: [Token; 2],
}

/// As much of a token as the estimates need.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Token {
    /// A `(` that does not follow an operand, and so may begin a list of parameters.
    Group,
    Call,
    /// `[`, `{` or `${`.
    Open,
    CloseParen,
    Close,
    Less,
    Greater,
    /// `&&` or `||`, which no type holds.
    Logical,
    Question,
    Colon,
    Comma,
    Semicolon,
    /// `else` or `while`, which may continue a statement after its `;`.
    Continuation,
    /// A word that begins a statement, where the one before may have had no `;`.
    Declaration,
    Infer,
    Extends,
    Readonly,
    /// A string, a number or a pattern.
    Literal,
    Other,
}

/// What lies directly within one pair of brackets.
#[derive(Default)]
struct Level {
    /// How often the levels outside have all of this one read again.
    rereads: u64,
    statement: Statement,
    /// Of the statements that have ended.
    deepest: usize,
}

#[derive(Default)]
struct Statement {
    tokens: usize,
    deepest_brackets: usize,
    /// Each `<` that is still open may be tried as the start of type arguments.
    angles: u64,
    has_question: bool,
    /// In `a ? (b) : c`, what follows the colon may be tried as an arrow function's type and body.
    arrows: u64,
    /// What follows `infer T extends` may be tried as a constraint.
    infers: u32,
}

impl Level {
    fn reads(&self) -> u64 {
        let Statement { angles, arrows, infers, .. } = self.statement;
        let here = (1 + 2 * angles + arrows).saturating_mul(2u64.saturating_pow(infers));
        self.rereads.saturating_add(1).saturating_mul(here)
    }

    fn depth(&self) -> usize {
        self.deepest.max(self.statement.tokens + self.statement.deepest_brackets)
    }
}

impl Effort {
    pub fn new(source_bytes: usize) -> Self {
        let reads_left = SPARE_READS + READS_A_BYTE * source_bytes as u64;
        Self {
            current: Level::default(),
            outer: Vec::new(),
            reads_left,
            previous: [Token::Other; 2],
        }
    }

    /// `bytes` includes the space before the token.
    pub fn add(&mut self, token: Token, bytes: usize) -> Result<(), &'static str> {
        let [last, before_last] = self.previous;
        self.previous = [token, last];
        let reads = self.current.reads();
        let cost = reads.saturating_mul(bytes as u64);
        self.reads_left = self.reads_left.checked_sub(cost).ok_or(TOO_AMBIGUOUS)?;
        if token == Token::Declaration || (last == Token::Semicolon && token != Token::Continuation)
        {
            self.current.deepest = self.current.depth();
            self.current.statement = Statement::default();
        }
        let statement = &mut self.current.statement;
        statement.tokens += usize::from(!matches!(token, Token::Comma | Token::Literal));
        match token {
            // A pattern is read once to see whether it is a parameter.
            Token::Open if matches!(last, Token::Group | Token::Readonly) => self.open(2 * reads),
            Token::Open | Token::Call => self.open(reads),
            // The parser remembers which groups were no parameters, so these only add up.
            Token::Group => self.open(reads + 1),
            Token::Close | Token::CloseParen => self.close(),
            Token::Less => statement.angles += 1,
            Token::Greater => statement.angles = statement.angles.saturating_sub(1),
            Token::Logical => statement.angles = 0,
            Token::Question => statement.has_question = true,
            Token::Colon if last == Token::CloseParen && statement.has_question => {
                statement.arrows += 1;
            }
            Token::Extends if before_last == Token::Infer => statement.infers += 1,
            Token::Comma if statement.angles == 0 => (statement.arrows, statement.infers) = (0, 0),
            _ => {}
        }
        let is_shallow = self.outer.len() <= MOST_BRACKETS && self.current.depth() <= MOST_DEPTH;
        is_shallow.then_some(()).ok_or(TOO_DEEP)
    }

    fn open(&mut self, reads: u64) {
        let inner = Level { rereads: reads - 1, ..Level::default() };
        self.outer.push(std::mem::replace(&mut self.current, inner));
    }

    fn close(&mut self) {
        let Some(outer) = self.outer.pop() else { return };
        let inner = std::mem::replace(&mut self.current, outer);
        let deepest = &mut self.current.statement.deepest_brackets;
        *deepest = (inner.depth() + BRACKET_DEPTH).max(*deepest);
    }

    /// The stack that parsing needs.
    pub fn stack_bytes(mut self) -> Result<usize, &'static str> {
        while !self.outer.is_empty() {
            self.close();
        }
        match self.current.depth() {
            depth @ ..=MOST_DEPTH => Ok(SPARE_STACK_BYTES + depth * STACK_BYTES_A_TOKEN),
            _ => Err(TOO_DEEP),
        }
    }
}
