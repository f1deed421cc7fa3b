//! The exit codes that no verdict gives.

use exam_audit::Conclusion;

pub const FAILED: u8 = Conclusion::Error.exit_code();
/// Not clap's 2, which here means NO-EVIDENCE.
pub const WRONG_USAGE: u8 = 64;

/// An error in how the program was called.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UsageError(pub String);
