//! The log of declared sittings, and its witness.
