//! Tries a bank against the marking rules, so that its author learns of faults before paying,
//! and marks replies against one with no sitting.

mod matching;
mod replies;
mod script;
mod set;

use exam_bank::{Bank, BankSpec, ComposeError};
pub use matching::Questions;
pub use replies::{MarkedReply, mark_replies};
pub use script::{ScriptReport, check_script};
pub use set::{SetReport, check_set};

/// A bank to sit. Each script is tried once, since a fault found after A ends the sitting.
pub fn compose(spec: &BankSpec) -> Result<Bank, ComposeError> {
    let bank = draft(spec)?;
    for (entry, family) in bank.scripts() {
        let file = entry.file.rsplit('/').next().unwrap_or_default();
        script::rehearse(family, file).map_err(ComposeError::Trial)?;
    }
    Ok(bank)
}

/// The same bank with its scripts untried, for an author who is looking for a fault.
pub fn draft(spec: &BankSpec) -> Result<Bank, ComposeError> {
    Bank::compose_with(spec, set::can_be_marked_right)
}
