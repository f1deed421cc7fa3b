//! The proctor: makes each call of a sitting once, with the worker's own provider code, and signs
//! what happened.
//!
//! `server` takes the messages of callers who have one of the `tokens`. `sittings` opens and closes
//! a sitting, and `asking` takes a question through the steps in `slots`. Each step is one change
//! to the `ledger`, and is on disk before anything follows from it.

mod accounts;
mod asking;
mod candidates;
mod connections;
mod ledger;
mod metrics;
mod proctor;
mod refusal;
mod server;
mod sittings;
mod slots;
mod state;
mod tallying;
mod tls;
mod tokens;
mod trials;

pub use proctor::{Limits, Proctor};
pub use state::State;
pub use tls::tls_acceptor;
pub use tokens::{Token, Tokens};

fn now_ms() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}
