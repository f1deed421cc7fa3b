//! Stand-in services on loopback, for tests and benchmarks.
