//! Checks the chain of a Palimpsest eval registry by that format's own rules.

mod rules;

use std::io::{self, BufRead, Read as _};

use exam_format::Digest;
use exam_proof::Verdict;

use self::rules::ChainRules;
use crate::exact_json::ExactJson;
use crate::{ChainDefect, Problem};

const ZERO: &str = "0000000000000000000000000000000000000000000000000000000000000000";
/// The most that Palimpsest's witness reads of a whole chain.
const LINE_BYTES: u64 = 64 << 20;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PalimpsestChain {
    pub entries: u64,
    pub head: String,
    pub root: String,
    pub problems: Vec<Problem>,
}

impl PalimpsestChain {
    pub fn verdict(&self) -> Verdict {
        if self.problems.is_empty() { Verdict::Accept } else { Verdict::Reject }
    }
}

pub fn verify(mut file: impl BufRead) -> io::Result<PalimpsestChain> {
    if file.fill_buf()?.starts_with(br#"{"before":["#) {
        return Err(io::Error::other("it is one file of a log: give its exam-registry directory"));
    }
    let mut rules = ChainRules::default();
    let mut hashes = Vec::new();
    let mut buffer = Vec::new();
    while file.by_ref().take(LINE_BYTES).read_until(b'\n', &mut buffer)? > 0 {
        if buffer.len() as u64 == LINE_BYTES {
            return Err(io::Error::other(format!("a line is longer than {LINE_BYTES} bytes")));
        }
        if buffer.pop_if(|byte| *byte == b'\n').is_none() {
            rules.problems.push(Problem::of_log(ChainDefect::CutShort));
        }
        buffer.pop_if(|byte| *byte == b'\r');
        for line in buffer.split(|byte| *byte == b'\r') {
            let prev = hashes.last().map_or(ZERO, String::as_str);
            hashes.push(check(&mut rules, hashes.len() as u64, prev, line));
        }
        buffer.clear();
    }
    if hashes.is_empty() {
        rules.problems.push(Problem::of_log(ChainDefect::Empty));
    }
    let (entries, head) = (hashes.len() as u64, hashes.last().map_or(ZERO, String::as_str).into());
    Ok(PalimpsestChain { entries, head, root: root(hashes), problems: rules.problems })
}

/// Gives the entry's stored hash, from which the chain goes on.
fn check(rules: &mut ChainRules, seq: u64, prev: &str, line: &[u8]) -> String {
    rules.seq = seq;
    let text = str::from_utf8(line).map_err(|_| "it is not UTF-8".to_owned());
    let mut entry = match text.and_then(ExactJson::parse) {
        Ok(ExactJson::Object(entry)) => entry,
        other => {
            let problem = match other {
                _ if line.starts_with("\u{feff}".as_bytes()) => {
                    "the format allows no byte order mark".into()
                }
                Ok(_) => "it is not an object".into(),
                Err(problem) => problem,
            };
            rules.require(false, ChainDefect::NotAnObject(problem));
            return ZERO.into();
        }
    };
    let stored =
        entry.remove("entry_hash").and_then(|it| it.text().map(str::to_owned)).unwrap_or_default();
    let found = entry.get("seq").and_then(ExactJson::integer);
    // One lost line is one break, and not one more for each line after it.
    let expected = rules.shift.saturating_add(seq.into());
    rules.require(found == Some(expected), ChainDefect::OtherSeq { expected, found });
    rules.shift = found.map_or(rules.shift, |found| found.saturating_sub(seq.into()));
    let linked = entry.get("prev_hash").and_then(ExactJson::text) == Some(prev);
    rules.require(linked, ChainDefect::Unlinked);
    rules.entry(&entry);
    let computed = Digest::of(ExactJson::Object(entry).to_string()).to_hex();
    rules.require(computed == stored, ChainDefect::OtherHash);
    stored
}

/// Palimpsest's tree hashes hex text and repeats an odd node, so a root alone does not fix a size.
fn root(mut level: Vec<String>) -> String {
    while level.len() > 1 {
        let parent = |pair: &[String]| {
            Digest::of_parts(&[pair[0].as_bytes(), pair[pair.len() - 1].as_bytes()]).to_hex()
        };
        level = level.chunks(2).map(parent).collect();
    }
    level.pop().unwrap_or_else(|| ZERO.into())
}
