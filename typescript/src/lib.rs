//! Turns a TypeScript module into JavaScript by writing spaces over its types, so that every line
//! and column stays where it was. The source may be a stranger's.

mod blanks;
mod effort;
mod erase;
mod mask;
mod modules;
#[cfg(test)]
mod tests;

use std::thread;

use oxc_allocator::Allocator;
use oxc_parser::Parser;
use oxc_span::{SourceType, Span};

use crate::blanks::Blanks;
use crate::erase::Eraser;

pub const SOURCE_BYTES: usize = 512 << 10;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum StripError {
    #[error("line {line}: {cause}")]
    Source { line: usize, cause: String },
    /// It says nothing about the source.
    #[error("no thread could be started to read TypeScript: {0}")]
    Machine(String),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Stripped {
    pub code: String,
    /// It had only types, so it does nothing.
    pub is_empty: bool,
}

/// What is wrong, and at which byte.
struct Fault(usize, String);

/// `is_typescript` is asked about each relative import that remains, spelled as `./x.ts`. If it
/// agrees, an import of `./x.js` becomes one of `./x.ts`.
pub fn strip(
    source: &str,
    mut is_typescript: impl FnMut(&str) -> bool,
) -> Result<Stripped, StripError> {
    let located = |Fault(at, cause)| {
        let line = 1 + source.bytes().take(at).filter(|&byte| byte == b'\n').count();
        StripError::Source { line, cause }
    };
    if source.len() > SOURCE_BYTES {
        let cause = format!("a TypeScript file is at most {} KiB", SOURCE_BYTES >> 10);
        return Err(located(Fault(SOURCE_BYTES, cause)));
    }
    let (masked, stack_bytes) = mask::mask(source).map_err(located)?;
    let erased = thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(stack_bytes);
        let thread = thread.spawn_scoped(scope, || erase(source, &masked));
        thread.map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    });
    let erased = erased.map_err(|error| StripError::Machine(error.to_string()))?;
    let (mut blanks, imports) = erased.map_err(located)?;
    for quoted in imports {
        let specifier = quoted.shrink(1).source_text(source);
        let endings = [(".js", ".ts"), (".ts", ".ts"), (".mjs", ".mts"), (".mts", ".mts")];
        let respell = |(from, to)| Some(specifier.strip_suffix(from)?.to_owned() + to);
        let respelled = endings.into_iter().find_map(respell);
        if respelled.is_some_and(|it| it.starts_with('.') && is_typescript(&it)) {
            blanks.put(quoted.end - 3, b't');
        }
    }
    Ok(blanks.finish())
}

/// Also gives the quoted specifier of each import that remains.
fn erase<'s>(source: &str, masked: &'s str) -> Result<(Blanks<'s>, Vec<Span>), Fault> {
    let allocator = Allocator::default();
    let parsed = Parser::new(&allocator, masked, SourceType::ts().with_module(true)).parse();
    let faults = parsed.diagnostics.errors().map(|error| {
        // An earlier label only points at where the construct began.
        let at = error.labels.iter().map(|label| label.offset() as usize).max();
        Fault(at.unwrap_or(source.len()), error.message.to_string())
    });
    match faults.min_by_key(|Fault(at, _)| *at) {
        Some(first) => Err(first),
        None => Eraser::new(Blanks::new(source, masked)).erase(&parsed.program),
    }
}
