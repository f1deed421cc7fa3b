//! The sources that travel in `generator.tar`. Each `v1.rs` under `draw`, `families`, `script` and
//! `set` keeps its bytes for ever, and the `mod.rs` beside it offers it in the live types.

// The frozen files import from `exam_format` and `exam_sandbox`, whose types grow and are renamed.
// Within this crate both names mean the crate itself, and so the version 1 items imported below.
extern crate exam_format as live;
extern crate exam_sandbox as sandbox;
extern crate self as exam_format;
extern crate self as exam_sandbox;

use live::Digest;
use sandbox::SandboxFailure as HostError;
use sandbox::v1::{Draws, Execution as Run, Job, Modules, Task, run};
use types::v1::{Case, Checker, Key, Question, Script};

pub mod draw;
pub mod families;
pub mod script;
pub mod set;
#[cfg(test)]
mod tests;
mod types;
mod unit;

pub use unit::Unit;
