//! Every command and role, on an input of the usual size and on one ten times as large.

mod banks;
mod growth;
mod reading;
mod registry;
mod sittings;

use growth::Growth;

use crate::site::{Site, candidates};
use crate::table::Filter;

/// The flag that trusts a [`site`]'s own key.
const TRUST: &str = "--trust trust.json";

pub fn run(filter: &Filter) {
    let growth = Growth::new(filter);
    sittings::rows(&growth);
    reading::rows(&growth);
    registry::rows(&growth);
    banks::rows(&growth);
    let site = site();
    for command in ["key", "selftest", "bank list", "completions bash"] {
        growth.fixed(command, || site.time(command));
    }
}

fn site() -> Site {
    let site = Site::new(candidates());
    site.cli.trust_own_key();
    site
}

/// A name or a seed that has not been used.
fn fresh() -> String {
    format!("x{:x}", fastrand::u64(..))
}
