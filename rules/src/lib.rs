//! Each version of the rules: requests, replies and marking.

mod marking;
mod table;
mod wire;

pub use marking::{CHECK_FAILED, HostError, Mark, Marker, fences};
pub use table::Rules;
pub use wire::{End, Fault, Reading};
