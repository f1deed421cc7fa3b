//! Sittings through a proctor in another process, with TLS to it and from it.

mod access;
mod bills;
mod cheats;
mod failures;
mod hall;
mod packing;
mod private;
mod sittings;
