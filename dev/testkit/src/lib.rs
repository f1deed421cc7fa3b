//! Stand-in services on loopback, for tests and benchmarks.

pub mod archive;
pub mod beacon;
pub mod calendar;
pub mod cli;
pub mod enclave;
pub mod http;
pub mod planted;
pub mod proctor;
pub mod provider;
pub mod services;
pub mod sets;
pub mod tls;
