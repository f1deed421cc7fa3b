#[cfg(test)]
mod tests;
#[rustfmt::skip]
pub mod v1;
