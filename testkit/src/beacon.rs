//! The beacon stand-in.
