/// A frozen source file. A bank carries a copy, and opens only where the same one is compiled in.
#[derive(Debug)]
pub struct Unit {
    /// Its path in `generator.tar`, and under this crate's `src/`.
    pub file: &'static str,
    pub source: &'static [u8],
}
