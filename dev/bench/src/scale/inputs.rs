//! What the jobs start from.

use crate::site::{Site, candidates};

/// The flag that trusts a [`site`]'s own key.
pub const TRUST: &str = "--trust trust.json";

pub fn site() -> Site {
    let site = Site::new(candidates());
    site.cli.trust_own_key();
    site
}

/// A name or a seed that has not been used.
pub fn fresh() -> String {
    format!("x{:x}", fastrand::u64(..))
}
