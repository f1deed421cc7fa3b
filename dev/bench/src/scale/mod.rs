//! Every command and role, on an input of the usual size and on one ten times as large.

mod banks;
mod growth;
mod inputs;
mod reading;
mod registry;
mod sittings;

use growth::Growth;

use crate::table::Filter;

pub fn run(filter: &Filter) {
    let growth = Growth::new(filter);
    sittings::rows(&growth);
    reading::rows(&growth);
    registry::rows(&growth);
    banks::rows(&growth);
    let site = inputs::site();
    for command in ["key", "selftest", "bank list", "completions bash"] {
        growth.fixed(command, || site.time(command));
    }
}
