//! Each API's request and reply bodies.

#[cfg(test)]
mod tests;
pub mod v1;
pub mod v2;
