//! Innocent causes of a changed file.

/// What a checkout or an editor did to a file. The file is still rejected.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Damage {
    #[error("it is a Git LFS pointer: run `git lfs pull`")]
    LfsPointer,
    #[error("an editor has added a byte-order mark: get the original bytes")]
    ByteOrderMark,
    #[error(
        "its line ends were rewritten, as a checkout or an editor does: get the original bytes, and keep them with `* -text` in .gitattributes"
    )]
    LineEnds,
}

impl Damage {
    /// The cause, if undoing it gives bytes that are right.
    pub(crate) fn of(file: &[u8], is_right: impl Fn(&[u8]) -> bool) -> Option<Self> {
        let unmarked = file.strip_prefix("\u{feff}".as_bytes());
        let bytes = unmarked.unwrap_or(file);
        if bytes.starts_with(b"version https://git-lfs") {
            return Some(Self::LfsPointer);
        }
        if unmarked.is_some_and(&is_right) {
            return Some(Self::ByteOrderMark);
        }
        // No file of evidence ends with a line end.
        let mut unix = bytes.trim_ascii_end().to_vec();
        let mut next = bytes.iter().skip(1);
        unix.retain(|byte| (*byte, next.next()) != (b'\r', Some(&b'\n')));
        (unix.len() < bytes.len() && is_right(&unix)).then_some(Self::LineEnds)
    }
}

/// Worded to follow a sentence.
pub(crate) fn hint(damage: &Option<Damage>) -> String {
    damage.map(|damage| format!("; {damage}")).unwrap_or_default()
}
