//! What the sandbox is asked to do, and how that ended.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;

/// Sources by relative path.
pub type Modules = BTreeMap<String, String>;
/// The `u32` draws of one question's DRBG.
pub type Draws = Box<dyn FnMut() -> u32 + Send>;

/// What the prelude is asked to do. Each variant says what its results are.
#[derive(Debug, Serialize)]
#[serde(tag = "task", rename_all = "lowercase")]
pub enum Task<'a> {
    /// What the function returns for each input. Code that is not a script is imported from the
    /// file `answer.js`, whose export `__answer()` must give the function.
    Answer {
        function: &'a str,
        main: &'a CodeBlock,
        others: &'a [CodeBlock],
        inputs: Vec<&'a [Value]>,
    },
    /// Whether the module exports `generate`.
    Inspect { entry: &'a str },
    /// For each call: `[prompt, kind, answer, function]`, the `cases` or null, and the context for
    /// `check` or null.
    Generate { entry: &'a str, level: u8, twice: bool },
    /// Whether the module's `check` accepts each trial.
    Check { entry: &'a str, prompt: &'a str, context: &'a str, trials: &'a [Value] },
}

/// A fenced block of code, and the names that it declares.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct CodeBlock {
    pub code: String,
    pub names: Vec<String>,
}

pub struct Job<'a> {
    pub task: &'a Task<'a>,
    pub files: &'a Arc<Modules>,
    pub fuel: u64,
    /// Starts the draws from their beginning. Without it, drawing ends the run.
    pub draws: Option<&'a dyn Fn() -> Draws>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Execution {
    /// JSON, as far as the run got. The code can forge it, so it is only ever compared.
    pub results: Vec<String>,
    pub stop: Option<Interruption>,
    pub fuel_used: u64,
    /// It needed more than half of the native stack.
    pub deep: bool,
    /// The last file that was imported and not found.
    pub missing: Option<String>,
    /// Where the script's function is declared, if the run got as far as calling it.
    pub declared: Option<String>,
}

/// Why the code did not finish, and where.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{cause}")]
pub struct Interruption {
    pub(super) cause: Cause,
    /// Only a thrown `Error` knows its line. For any other cause this is [`Execution::declared`].
    pub place: Option<String>,
}

/// The code is to blame for each of these, on any machine.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub(super) enum Cause {
    #[error("{0}")]
    Threw(String),
    #[error("it ran out of fuel")]
    Fuel,
    #[error("it used more than 64 MiB of memory")]
    Memory,
    #[error("it recursed too deeply")]
    Stack,
    #[error("it returned more than 16 MiB")]
    Output,
    #[error("it waits for a promise that never settles")]
    Unsettled,
    #[error("it stopped the JavaScript engine")]
    Crashed,
}

impl Interruption {
    /// The cause after its file and line, or after `entry` where no line is known.
    pub fn located(&self, entry: &str) -> String {
        format!("{}: {self}", self.place.as_deref().unwrap_or(entry))
    }
}
