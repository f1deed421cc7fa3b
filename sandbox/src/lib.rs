//! JavaScript in wasmtime, for marking and for script banks: a fresh instance for each job, fuel in
//! place of a clock, a cap on memory, and no I/O.
//!
//! What code can see decides marks and papers, so each caller names the version that it needs.

mod allowance;
mod failure;
pub mod v1;

pub use allowance::Allowance;
pub use failure::SandboxFailure;
