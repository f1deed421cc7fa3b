//! Finds folders in trees, stores and archives, and verifies them on all cores.
