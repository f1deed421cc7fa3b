//! Every decision between the paper and the seals, as a pure step from an event to actions.

mod attendance;
mod budget;
mod io;
mod member;
mod step;
mod tally;
#[cfg(test)]
mod tests;
mod workers;

pub use self::attendance::{Attendance, INSPECT_EVERY};
pub use self::budget::Budget;
pub use self::io::*;
pub use self::member::is_excusable;
pub use self::step::Machine;
