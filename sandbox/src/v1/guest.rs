//! The host's side of one instance: its files, its draws, its limits and what it reports.

use std::sync::Arc;

use wasmtime::ResourceLimiter;

use super::job::{Cause, Draws, Modules};
use super::link::{self, Forbidden, Host};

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

impl Host for Guest {
    fn task(&mut self) -> wasmtime::Result<String> {
        Ok(self.task.take().ok_or(Forbidden)?)
    }

    fn report(&mut self, json: String) -> wasmtime::Result<()> {
        self.output += json.len() + RESULT_OVERHEAD;
        if self.output > OUTPUT_BYTES {
            return Err(Cause::Output.into());
        }
        self.results.push(json);
        Ok(())
    }

    fn fail(&mut self, message: String, stack: String) -> wasmtime::Result<()> {
        self.thrown = Some(exam_format::text::excerpt(&message, 500));
        self.thrown_at = places(&stack).find(|place| self.holds(place)).map(str::to_owned);
        Ok(())
    }

    fn enter(&mut self, place: String) {
        self.entered = self.holds(&place).then_some(place);
    }

    fn draw(&mut self) -> wasmtime::Result<u32> {
        Ok(self.draws.as_mut().ok_or(Forbidden)?())
    }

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
