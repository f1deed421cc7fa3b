//! JavaScript in wasmtime, for the grader and for script banks: a fresh instance for each job,
//! fuel in place of a clock, a cap on memory, and no I/O.

#[rustfmt::skip]
mod v1;

pub use v1::{Block, Draws, Files, HostError, Job, Run, Stop, Task, run};

/// The source of version 1, which is part of the marking rules.
pub const SOURCE: [&[u8]; 13] = [
    include_bytes!("v1/guest.rs"),
    include_bytes!("v1/js/answer.js"),
    include_bytes!("v1/js/collate.js"),
    include_bytes!("v1/js/encode.js"),
    include_bytes!("v1/js/main.js"),
    include_bytes!("v1/js/node.js"),
    include_bytes!("v1/js/rng.js"),
    include_bytes!("v1/js/script.js"),
    include_bytes!("v1/js/sort.js"),
    include_bytes!("v1/link.rs"),
    include_bytes!("v1/mod.rs"),
    include_bytes!("v1/pool.rs"),
    include_bytes!("v1/world.wit"),
];
