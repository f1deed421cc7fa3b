//! Real RabbitMQ and MinIO servers on private loopback ports. Every call blocks until it is done.
//!
//! The programs come from `scripts/test-services`. A server ends when it is dropped, and also when
//! the test process is killed.

mod minio;
mod process;
mod rabbit;

pub use minio::Minio;
pub use process::{cpu_seconds, get, lasting_port, signal, wait_until};
pub use rabbit::{Rabbit, Vhost};
pub use rustix::process::Signal;

/// One of the installed programs, such as `promtool`.
pub fn program(name: &str) -> std::process::Command {
    std::process::Command::new(process::installed().join("bin").join(name))
}
