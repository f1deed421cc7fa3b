//! Version 1 of the sandbox: QuickJS-ng 0.16.2 and the prelude in `js/`.
//! This code may be mended and wasmtime upgraded, as long as no job's results change.

mod guest;
mod job;
mod link;
mod pool;

use std::sync::LazyLock;

use futures::FutureExt;
use guest::Guest;
use job::Cause;
pub use job::{CodeBlock, Draws, Execution, Interruption, Job, Modules, Task};
use pool::Pool;
use wasmtime::{Store, Trap};

use crate::{Allowance, SandboxFailure};

/// Native frames differ between processors and compilers, so a run is tried under half of this,
/// and if it overflows, under twice this.
const NATIVE_STACK_BYTES: usize = 32 << 20;

type LazyPool = LazyLock<Result<Pool, SandboxFailure>>;
static USUAL: LazyPool =
    LazyLock::new(|| Ok(Pool::new(Pool::slot_per_core(), NATIVE_STACK_BYTES / 2)?));
static DEEP: LazyPool = LazyLock::new(|| Ok(Pool::new(1, NATIVE_STACK_BYTES * 2)?));

/// Runs the job in a fresh instance. It blocks, and is safe on a stack of any size.
pub fn run(job: &Job) -> Result<Execution, SandboxFailure> {
    match attempt(&USUAL, job)? {
        Execution { deep: true, .. } => Ok(Execution { deep: true, ..attempt(&DEEP, job)? }),
        run => Ok(run),
    }
}

/// `deep` is set if the pool's native stack overflowed.
fn attempt(pool: &LazyPool, job: &Job) -> Result<Execution, SandboxFailure> {
    let pool = pool.as_ref().map_err(SandboxFailure::clone)?;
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
    let allowance = Allowance::current();
    let fuel = allowance.as_ref().map_or(job.fuel, |it| it.left().min(job.fuel));
    store.set_fuel(fuel)?;
    let call = init.call_async(&mut store, ("", "await exam()", Some("exam:run"), false));
    let ended = call.now_or_never().expect(never_waits);

    let fuel_used = fuel - store.get_fuel()?;
    let Guest { results, thrown, thrown_at, entered, missing, .. } = store.into_data();
    let trap = ended.as_ref().err().and_then(|error| error.downcast_ref::<Trap>().copied());
    if let Some(allowance) = allowance {
        let was_cut = fuel < job.fuel && trap == Some(Trap::OutOfFuel);
        allowance.charge(fuel_used, was_cut);
        if was_cut {
            return Err(SandboxFailure("its allowance of fuel is spent".into()));
        }
    }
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
    let stop =
        cause.map(|cause| Interruption { cause, place: thrown_at.or_else(|| declared.clone()) });
    let deep = trap == Some(Trap::StackOverflow);
    Ok(Execution { results, stop, fuel_used, deep, missing, declared })
}
