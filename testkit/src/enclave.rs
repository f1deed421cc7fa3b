//! The enclave stand-in.
