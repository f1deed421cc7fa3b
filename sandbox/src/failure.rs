/// The machine ran out of something. It says nothing about the code.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error(
    "the JavaScript sandbox failed on this machine ({0}); free some memory, or lift any limit on address space (ulimit -v), and try again"
)]
pub struct SandboxFailure(pub String);

impl From<wasmtime::Error> for SandboxFailure {
    fn from(error: wasmtime::Error) -> Self {
        Self(format!("{error:#}"))
    }
}
