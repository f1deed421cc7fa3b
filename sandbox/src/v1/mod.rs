//! Version 1 of the sandbox: QuickJS-ng 0.16.2 and the prelude in `js/`. Frozen once released.

mod guest;
mod link;
mod pool;

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use futures::FutureExt;
use serde::Serialize;
use serde_json::Value;
use wasmtime::{Store, Trap};

use guest::Guest;
use pool::Pool;

const MEMORY_BYTES: usize = 64 << 20;
/// All the results of one run together.
const OUTPUT_BYTES: usize = 16 << 20;
/// Native frames differ between processors and compilers, so a run is tried under half of this,
/// and if it overflows, under twice this.
const NATIVE_STACK_BYTES: usize = 32 << 20;

/// Sources by relative path.
pub type Files = BTreeMap<String, String>;
/// The `u32` draws of one question's DRBG.
pub type Draws = Box<dyn FnMut() -> u32 + Send>;

/// What the prelude is asked to do. Each variant says what its results are.
#[derive(Debug, Serialize)]
#[serde(tag = "task", rename_all = "lowercase")]
pub enum Task<'a> {
    /// What the function returns for each input. Code that is not a script is imported from the
    /// file `answer.js`, whose export `__answer()` must give the function.
    Answer { function: &'a str, main: &'a Block, others: &'a [Block], inputs: Vec<&'a [Value]> },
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
pub struct Block {
    pub code: String,
    pub names: Vec<String>,
}

pub struct Job<'a> {
    pub task: &'a Task<'a>,
    pub files: &'a Arc<Files>,
    pub fuel: u64,
    /// Starts the draws from their beginning. Without it, drawing ends the run.
    pub draws: Option<&'a dyn Fn() -> Draws>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Run {
    /// JSON, as far as the run got. The code can forge it, so it is only ever compared.
    pub results: Vec<String>,
    pub stop: Option<Stop>,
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
pub struct Stop {
    cause: Cause,
    /// Only a thrown `Error` knows its line. For any other cause this is [`Run::declared`].
    pub place: Option<String>,
}

/// Each is the code's own doing.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
enum Cause {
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

impl Stop {
    /// The cause after its file and line, or after `entry` where no line is known.
    pub fn located(&self, entry: &str) -> String {
        format!("{}: {self}", self.place.as_deref().unwrap_or(entry))
    }
}

/// The machine ran out of something. It says nothing about the code.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error(
    "the JavaScript sandbox failed on this machine ({0}); free some memory, or lift any limit on address space (ulimit -v), and try again"
)]
pub struct HostError(pub String);

impl From<wasmtime::Error> for HostError {
    fn from(error: wasmtime::Error) -> Self {
        Self(format!("{error:#}"))
    }
}

type LazyPool = LazyLock<Result<Pool, HostError>>;
static USUAL: LazyPool =
    LazyLock::new(|| Ok(Pool::new(Pool::slot_per_core(), NATIVE_STACK_BYTES / 2)?));
static DEEP: LazyPool = LazyLock::new(|| Ok(Pool::new(1, NATIVE_STACK_BYTES * 2)?));

/// Runs the job in a fresh instance. It blocks, and is safe on a stack of any size.
pub fn run(job: &Job) -> Result<Run, HostError> {
    match attempt(&USUAL, job)? {
        Run { deep: true, .. } => Ok(Run { deep: true, ..attempt(&DEEP, job)? }),
        run => Ok(run),
    }
}

/// `deep` is set if the pool's native stack overflowed.
fn attempt(pool: &LazyPool, job: &Job) -> Result<Run, HostError> {
    let pool = pool.as_ref().map_err(HostError::clone)?;
    let task = serde_json::to_string(job.task).expect("a task has string keys");
    let guest = Guest::new(task, job.files.clone(), job.draws.map(|start| start()));

    let _slot = pool.wait_for_slot();
    let mut store = Store::new(pool.started.engine(), guest);
    store.limiter(|guest| guest);
    store.set_fuel(u64::MAX)?;
    // The calls are async only to run on the pool's stacks: nothing in them ever waits.
    let never_waits = "no import is async";
    let instance = pool.started.instantiate_async(&mut store).now_or_never().expect(never_waits)?;
    let init = link::init(instance, &mut store)?;
    store.set_fuel(job.fuel)?;
    let call = init.call_async(&mut store, ("", "await exam()", Some("exam:run"), false));
    let ended = call.now_or_never().expect(never_waits);

    let fuel_used = job.fuel - store.get_fuel()?;
    let Guest { results, thrown, thrown_at, entered, missing, .. } = store.into_data();
    let trap = ended.as_ref().err().and_then(|error| error.downcast_ref::<Trap>().copied());
    let cause = match (ended, trap) {
        (Ok((Ok(()),)), _) => thrown.map(Cause::Threw),
        (Ok((Err(error),)), _) if error.contains("dead lock") => Some(Cause::Unsettled),
        (Ok(_), _) => Some(Cause::Crashed),
        (_, Some(Trap::OutOfFuel)) => Some(Cause::Fuel),
        (_, Some(Trap::StackOverflow | Trap::MemoryOutOfBounds)) => Some(Cause::Stack),
        (_, Some(_)) => Some(Cause::Crashed),
        (Err(error), _) if error.is::<link::Forbidden>() => Some(Cause::Crashed),
        (Err(error), _) => Some(error.downcast::<Cause>()?),
    };
    let function = if matches!(job.task, Task::Check { .. }) { "check" } else { "generate" };
    let declared = entered.map(|place| format!("{place} (where {function} is declared)"));
    let stop = cause.map(|cause| Stop { cause, place: thrown_at.or_else(|| declared.clone()) });
    let deep = trap == Some(Trap::StackOverflow);
    Ok(Run { results, stop, fuel_used, deep, missing, declared })
}
