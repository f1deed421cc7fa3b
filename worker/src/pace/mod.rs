//! Keeps calls within their limits, given or found, across the whole fleet.

mod finder;
mod fleet;
mod limiter;
mod meter;
mod pacer;
mod shares;
#[cfg(test)]
mod tests;

pub use self::fleet::Fleet;
pub use self::pacer::{ModelLimiters, Pacer, Permit};
