//! JavaScript in wasmtime.
