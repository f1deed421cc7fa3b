//! The host's side of one instance: its files, its draws, its limits and what it reports.

use std::sync::Arc;

use exam_format::text::excerpt;
use wasmtime::component::{Component, Linker};
use wasmtime::{ResourceLimiter, StoreContextMut};

use super::job::{Cause, Draws, Modules};
use super::link::{self, Forbidden, ModuleLoader};

const MEMORY_BYTES: usize = 64 << 20;
/// All the results of one run together.
const OUTPUT_BYTES: usize = 16 << 20;
/// What keeping a result costs the host beyond its text.
const RESULT_OVERHEAD: usize = 64;

#[derive(Default)]
pub struct Guest {
    task: Option<String>,
    files: Arc<Modules>,
    draws: Option<Draws>,
    output: usize,
    pub results: Vec<String>,
    pub thrown: Option<String>,
    pub thrown_at: Option<String>,
    pub entered: Option<String>,
    pub missing: Option<String>,
}

impl Guest {
    pub fn new(task: String, files: Arc<Modules>, draws: Option<Draws>) -> Self {
        Self { task: Some(task), files, draws, ..Self::default() }
    }

    /// Whether this is `file:line` for one of the files.
    fn holds(&self, place: &str) -> bool {
        let known = |(file, line): (&str, &str)| {
            self.files.contains_key(file) && line.parse::<u32>().is_ok()
        };
        place.rsplit_once(':').is_some_and(known)
    }
}

/// The engine's own imports, and those of `world.wit`.
pub fn linker(component: &Component) -> wasmtime::Result<Linker<Guest>> {
    type Cx<'a> = StoreContextMut<'a, Guest>;
    let mut linker = link::linker(component)?;
    let mut host = linker.allow_shadowing(true).instance("exam:sandbox/host")?;
    host.func_wrap("task", |mut cx: Cx, ()| Ok((cx.data_mut().task.take().ok_or(Forbidden)?,)))?;
    host.func_wrap("report", |mut cx: Cx, (json,): (String,)| {
        let guest = cx.data_mut();
        guest.output += json.len() + RESULT_OVERHEAD;
        if guest.output > OUTPUT_BYTES {
            return Err(Cause::Output.into());
        }
        guest.results.push(json);
        Ok(())
    })?;
    host.func_wrap("fail", |mut cx: Cx, (message, stack): (String, String)| {
        let guest = cx.data_mut();
        guest.thrown = Some(excerpt(&message, 500));
        guest.thrown_at = places(&stack).find(|place| guest.holds(place)).map(str::to_owned);
        Ok(())
    })?;
    host.func_wrap("enter", |mut cx: Cx, (place,): (String,)| {
        cx.data_mut().entered = cx.data().holds(&place).then_some(place);
        Ok(())
    })?;
    host.func_wrap("draw", |mut cx: Cx, ()| {
        Ok((cx.data_mut().draws.as_mut().ok_or(Forbidden)?(),))
    })?;
    Ok(linker)
}

impl ModuleLoader for Guest {
    fn resolve(&mut self, referrer: &str, specifier: &str) -> Result<String, String> {
        if referrer.starts_with("exam:") {
            return Ok(specifier.to_owned());
        }
        if !specifier.starts_with("./") && !specifier.starts_with("../") {
            // Node's modules exist only as the stand-ins that the caller lists among the files.
            let name = format!("node:{}", specifier.trim_start_matches("node:"));
            let refusal = || "only files beside the script can be imported, as ./name.js".into();
            return self.files.contains_key(&name).then_some(name).ok_or_else(refusal);
        }
        let mut path: Vec<_> = referrer.split('/').collect();
        path.pop();
        for part in specifier.split('/') {
            match part {
                "" | "." => {}
                ".." => drop(path.pop().ok_or("the file lies outside the bank's directory")?),
                // Windows reads these as a way out of the directory.
                _ if part.contains(['\\', ':']) => return Err("write the path with /".into()),
                _ => path.push(part),
            }
        }
        Ok(path.join("/"))
    }

    fn load(&mut self, path: &str) -> Result<String, String> {
        match self.files.get(path) {
            Some(json) if path.ends_with(".json") => Ok(format!("export default {json}")),
            Some(source) => Ok(source.clone()),
            None => {
                self.missing = Some(path.to_owned());
                Err("there is no such file among the script's static imports".into())
            }
        }
    }
}

/// `file:line` of each frame, the innermost first.
fn places(stack: &str) -> impl Iterator<Item = &str> {
    stack.lines().take(32).filter_map(|frame| {
        let frame = frame.trim().strip_prefix("at ")?;
        let named = frame.strip_suffix(')').and_then(|frame| frame.split_once(" ("));
        let (place, _column) = named.map_or(frame, |(_, place)| place).rsplit_once(':')?;
        Some(place)
    })
}

impl ResourceLimiter for Guest {
    /// Traps, where a refusal would let the code catch the error and go on.
    fn memory_growing(&mut self, _: usize, to: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        if to > MEMORY_BYTES + link::STACK_BYTES as usize {
            return Err(Cause::Memory.into());
        }
        Ok(true)
    }

    /// Growth within the limit failed, which is the machine's fault and not the code's.
    fn memory_grow_failed(&mut self, error: wasmtime::Error) -> wasmtime::Result<()> {
        Err(error)
    }

    fn table_growing(&mut self, _: usize, _: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        Ok(true)
    }
}
