//! `generator.tar`: a ustar archive that has one spelling for a given set of files.
//!
//! Its bytes are evidence, so no library's choices may enter them, and reading takes nothing that
//! writing would not give: every tar program then sees the same files.

use std::collections::BTreeMap;

const BLOCK: usize = 512;
pub const NAME_BYTES: usize = 100;

/// The names must be valid.
pub fn pack(files: &BTreeMap<String, Vec<u8>>) -> Vec<u8> {
    let mut tar = Vec::new();
    for (name, content) in files {
        tar.extend(header(name, content.len()));
        tar.extend(content);
        tar.resize(tar.len().next_multiple_of(BLOCK), 0);
    }
    tar.resize(tar.len() + 2 * BLOCK, 0);
    tar
}

/// The files by name, or `None` if `pack` would not have written these bytes.
pub fn unpack(mut tar: &[u8]) -> Option<BTreeMap<&str, &[u8]>> {
    let mut files = BTreeMap::new();
    while tar != [0; 2 * BLOCK] {
        let (head, rest) = tar.split_at_checked(BLOCK)?;
        let name = str::from_utf8(&head[..NAME_BYTES]).ok()?.trim_end_matches('\0');
        let size = usize::from_str_radix(str::from_utf8(&head[124..135]).ok()?, 8).ok()?;
        let (padded, rest) = rest.split_at_checked(size.checked_next_multiple_of(BLOCK)?)?;
        let (content, padding) = padded.split_at(size);
        let in_order = files.last_key_value().is_none_or(|(&last, _)| last < name);
        let exact = head == header(name, size) && padding.iter().all(|&byte| byte == 0);
        if !(in_order && exact && is_valid_name(name)) {
            return None;
        }
        files.insert(name, content);
        tar = rest;
    }
    Some(files)
}

/// A relative path that fits a header and stays inside the directory that it is unpacked in.
pub fn is_valid_name(name: &str) -> bool {
    name.len() <= NAME_BYTES
        && !name.contains(|c: char| c.is_control() || c == '\\')
        && name.split('/').all(|part| !matches!(part, "" | "." | ".."))
}

fn header(name: &str, size: usize) -> [u8; BLOCK] {
    let mut header = [0; BLOCK];
    // Mode, owner, group, size, time, a blank checksum, and the type of a regular file.
    let fields = format!("0000644\0{0:07}\0{0:07}\0{size:011o}\0{0:011}\0{1:8}0", 0, "");
    header[..name.len()].copy_from_slice(name.as_bytes());
    header[NAME_BYTES..][..fields.len()].copy_from_slice(fields.as_bytes());
    header[257..265].copy_from_slice(b"ustar\x0000");
    let checksum: u32 = header.iter().map(|&byte| u32::from(byte)).sum();
    header[148..156].copy_from_slice(format!("{checksum:06o}\0 ").as_bytes());
    header
}
