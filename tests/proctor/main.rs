//! Sittings through a proctor in another process, with TLS to it and from it.

mod access;
mod cheats;
mod failures;
mod hall;
mod private;
mod sittings;
