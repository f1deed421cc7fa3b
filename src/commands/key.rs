//! `exam key`

use exam_binder::{LocalKey, default_home};

use crate::common;

pub const EXAMPLES: &str = "\
Examples:
  exam key > trust.json
  exam verify NAME.exam --trust trust.json

The output holds public keys only. The private key stays in local.key, in $EXAM_HOME (default ~/.exam).";

pub fn run() -> anyhow::Result<u8> {
    let key = LocalKey::load_or_create(default_home())?;
    common::print(String::from_utf8(key.trust_file())?.trim_end());
    Ok(0)
}
