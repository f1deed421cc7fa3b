//! Talking to a provider: where it is, one call to it, and what its errors mean.

mod ceiling;
mod check;
mod client;
mod continuation;
mod endpoints;
mod failure;
mod hints;
mod http;
mod proctor;
pub mod protocol;
mod route;
mod secrets;
mod spool;
mod token;
mod unheeded;

pub use client::{Answered, ModelClient};
pub use endpoints::Endpoints;
pub use failure::CallFailure;
pub use hints::Allowance;
#[cfg(test)]
pub use hints::RateAllowance;
pub use http::Connections;
pub use proctor::ProctorClient;

#[cfg(test)]
mod tests;
