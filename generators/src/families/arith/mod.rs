#[rustfmt::skip]
pub mod v1;
