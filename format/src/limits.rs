//! Limits that belong to the format.

use std::ops::RangeInclusive;

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

// Frozen: any change to these takes a new version of the document.

/// How many bytes of each answer an `exam.sheet/1` of `k` questions repeats. The verifier cuts at
/// the same place and compares, so a larger value would reject stored sheets.
pub fn answer_bytes(k: u32) -> usize {
    (32 * MIB / k.max(1) as usize).min(16 * KIB)
}

// The rest may grow and never shrink.

/// A draw or a family may have fewer.
pub const LEVELS: RangeInclusive<u8> = 1..=12;
pub const QUESTIONS: RangeInclusive<u32> = 1..=100_000;
pub const SAMPLES: u32 = 1_000;
pub const EXAMPLES: u32 = 50;
pub const PANEL: usize = 10_000;
pub const LABEL_BYTES: usize = 120;
pub const PROMPT_BYTES: usize = MIB;

pub const SYSTEM_BYTES: usize = 64 * KIB;
pub const STOP_SEQUENCES: usize = 16;
pub const STOP_BYTES: usize = 128;
pub const EXTRA_BYTES: usize = 16 * KIB;
pub const EXTRA_DEPTH: usize = 16;

pub const REQUEST_BYTES: usize = 8 * MIB;
/// As [`crate::json::count_values`] counts. But for `stop` and `extra`, a model takes at most 16.
pub const REQUEST_VALUES: usize = 16 * PANEL;
pub const BANK_BYTES: usize = MIB;
pub const GENERATOR_BYTES: usize = 64 * MIB;
pub const PAPER_BYTES: usize = 1024 * MIB;
/// A proof, a ceiling, log proofs, `run.json` or `price.json`.
pub const SMALL_FILE_BYTES: usize = MIB;
/// Streams spend about 300 bytes on a token, so this holds the longest reply that providers give.
pub const RAW_BYTES: usize = 64 * MIB;

/// A file of a private sitting that spends up to 192 bytes on each question or row.
pub const PRIVATE_BYTES: usize = 20 * MIB;

pub fn sheet_bytes(k: u32) -> usize {
    // The model's reported name comes whole from one raw file, which spends no fewer bytes on it.
    // JSON spends six bytes on a control character.
    64 * KIB + RAW_BYTES + k as usize * (256 + 6 * answer_bytes(k))
}
