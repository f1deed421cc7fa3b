//! Picks the code to run from a reply's fenced blocks.

use std::collections::{HashSet, VecDeque};

use exam_sandbox::v1::CodeBlock;

use super::declared::{declared, is_outline, position};
use super::words::{among, recants, says, words};

const JAVASCRIPT: &[&str] =
    &["cjs", "ecmascript", "es6", "javascript", "js", "jsx", "mjs", "node", "nodejs"];
/// In lower case. One of these before a block says that it is an example and not the answer.
#[rustfmt::skip]
const SETTING_ASIDE: &[&str] = &[
    "for comparison", "for contrast", "common mistake", "common pitfall", "common bug",
    "buggy version", "incorrect version", "wrong version", "not use this", "don't use this",
    "should not use:", "not do this", "don't do this", "should avoid:", "// wrong", "// incorrect",
    "not work:", "n't work:", "would fail:", "would be wrong:",
];
/// Beside one of these words, such a phrase is about other code, and the block still counts.
#[rustfmt::skip]
const OFFERING: &[&str] = &[
    "above", "avoiding", "avoids", "correct", "corrected", "final", "fix", "fixed", "fixes",
    "fixing", "previous", "replace", "right", "without",
];
/// With one of these, or a correction, a block takes the place of an earlier one.
const REPLACING: &[&str] = &["bug", "change", "final", "replace", "update", "updated"];
/// With one of these, a later block is an alternative and replaces nothing.
#[rustfmt::skip]
const OPTIONAL: &[&str] = &[
    "alternatively", "can", "could", "optionally", "prefer", "typed", "types", "typescript", "want",
];
/// Only so many of the last blocks are considered.
const MOST_BLOCKS: usize = 64;
/// Other blocks can use at most this many of the names that a block declares.
const MOST_NAMES: usize = 256;

pub struct Program {
    /// The block that defines the function and any that correct it, as the reply has them.
    pub written: String,
    /// The block that defines the function.
    pub main: CodeBlock,
    /// The other blocks that declare something, in order. One runs only if a name of its is used.
    pub others: Vec<CodeBlock>,
}

struct Fenced<'a> {
    fence: &'a str,
    /// The indentation and quotation marks before the fence.
    margin: &'a str,
    tag: &'a str,
    /// The last line of prose since the block before.
    lead: &'a str,
    code: String,
}

impl Fenced<'_> {
    fn is_javascript(&self) -> bool {
        self.tag.is_empty() || among(self.tag, JAVASCRIPT)
    }

    fn replaces(&self) -> bool {
        let corrects = recants(self.lead) || says(self.lead, REPLACING);
        corrects && !says(self.lead, OPTIONAL) && !self.is_set_aside()
    }

    /// Whether the sentence before it, or its opening comment, says that it is not the answer.
    fn is_set_aside(&self) -> bool {
        let sentence = self.lead.rsplit(". ").next().filter(|sentence| !sentence.ends_with('.'));
        let comment = self.code.lines().next().filter(|line| line.starts_with("//"));
        sentence.into_iter().chain(comment).map(str::to_ascii_lowercase).any(|text| {
            SETTING_ASIDE.iter().any(|phrase| text.contains(phrase))
                && !says(&text, OFFERING)
                && !text.starts_with("to avoid")
        })
    }

    /// The block with the highest rank is the answer. From the top: a definition in JavaScript, one
    /// under another tag, an outline or example, an export, a mention of the function, any code.
    fn rank(&self, names: &[&str], function: &str) -> Option<u8> {
        let code = &self.code;
        let Some(name) = names.iter().rfind(|name| **name == function) else {
            let signs =
                [code.contains(['(', '=']), code.contains(function), code.contains("export")];
            return (0..)
                .zip(signs)
                .filter(|(_, seen)| *seen && self.is_javascript())
                .last()
                .map(|(rank, _)| rank);
        };
        let has_body = (code.contains("function") || code.contains("=>"))
            && !is_outline(&code[position(code, name)..]);
        Some(match has_body && !self.is_set_aside() {
            true if self.is_javascript() || self.replaces() => 6,
            true => 5,
            false => 3 + u8::from(self.is_javascript()),
        })
    }
}

pub fn program(text: &str, function: &str) -> Option<Program> {
    let fenced = fenced(text);
    let blocks: Vec<_> = fenced.iter().map(|block| (block, declared(&block.code))).collect();
    let ranks = blocks.iter().map(|(block, names)| block.rank(names, function));
    let (_, chosen) = ranks.zip(0..).filter_map(|(rank, at)| Some((rank?, at))).max()?;
    let (main, declarations) = &blocks[chosen];
    let lent = |names: &[&str]| -> Vec<String> {
        let names = names.iter().filter(|name| name.is_ascii() && **name != function);
        names.take(MOST_NAMES).map(|name| (*name).to_owned()).collect()
    };

    let (mut own, mut replaced) = (lent(declarations), HashSet::new());
    let (mut written, mut others) = (main.code.clone(), Vec::new());
    for (at, (block, names)) in blocks.iter().enumerate() {
        let helpers = lent(names);
        let runs = block.is_javascript() || block.tag == main.tag;
        if at == chosen || helpers.is_empty() || !runs || at > chosen && block.is_set_aside() {
            continue;
        }
        if at > chosen && block.replaces() && !names.contains(&function) {
            let offered: HashSet<_> = helpers.iter().collect();
            let corrected = own.iter().filter(|name| offered.contains(name));
            if corrected.clone().next().is_some() {
                written.extend(["\n\n", &block.code]);
            }
            replaced.extend(corrected.cloned());
        }
        others.push(CodeBlock { code: block.code.clone(), names: helpers });
    }

    // Each helper that a later block corrects is renamed here, so that calls find the corrected one.
    let (mut code, mut from) = (String::new(), 0);
    let mut renamed: Vec<_> = declarations
        .iter()
        .filter(|name| replaced.contains(**name))
        .map(|name| position(&main.code, name))
        .collect();
    renamed.sort_unstable();
    for at in renamed {
        code.extend([&main.code[from..at], "$replaced_"]);
        from = at;
    }
    code.push_str(&main.code[from..]);
    own.retain(|name| !replaced.contains(name));
    own.push(function.to_owned());
    Some(Program { written, main: CodeBlock { code, names: own }, others })
}

/// The last blocks of the text. One that is never closed runs to the end.
fn fenced(text: &str) -> VecDeque<Fenced<'_>> {
    let mut blocks = VecDeque::<Fenced>::new();
    let (mut inside, mut lead) = (false, "");
    for line in text.lines() {
        let code = match (blocks.back().filter(|_| inside), opening(line)) {
            // A tagged fence never closes a block: the last one was left open, or wraps this one.
            (Some(block), Some((next, "")))
                if !next.tag.is_empty()
                    && starts_line(line, &next)
                    && (next.fence.len() >= block.fence.len() || !block.is_javascript()) =>
            {
                blocks.push_back(next);
                ""
            }
            (Some(block), _) => {
                let margin = line.bytes().zip(block.margin.bytes()).take_while(|(a, b)| a == b);
                &line[margin.count()..]
            }
            (None, Some((block, rest))) => {
                let own = Some(block.lead).filter(|own| words(own).next().is_some());
                blocks.push_back(Fenced { lead: own.unwrap_or(lead), ..block });
                lead = "";
                rest
            }
            (None, None) => {
                lead = Some(line.trim()).filter(|line| !line.is_empty()).unwrap_or(lead);
                continue;
            }
        };
        if blocks.len() > MOST_BLOCKS {
            blocks.pop_front();
        }
        let Some(block) = blocks.back_mut() else { continue };
        let last = before_closing(code, block.fence);
        inside = last.is_none();
        let code = last.unwrap_or(code);
        if block.code.is_empty() && (code.trim().is_empty() || code.starts_with("#!")) {
            continue;
        }
        block.code.extend([if block.code.is_empty() { "" } else { "\n" }, code]);
    }
    blocks.iter_mut().for_each(|block| block.code.truncate(block.code.trim_end().len()));
    blocks
}

fn starts_line(line: &str, block: &Fenced) -> bool {
    line[block.margin.len()..].starts_with(block.fence)
}

/// The block that this line opens, and any code that follows the fence on the same line.
fn opening(line: &str) -> Option<(Fenced<'_>, &str)> {
    let at = line.find("```").or_else(|| line.find("~~~"))?;
    let margin = &line[..line.len() - line.trim_start_matches([' ', '\t', '>']).len()];
    let mark = char::from(line.as_bytes()[at]);
    let info = line[at..].trim_start_matches(mark);
    let (fence, info) = (&line[at..line.len() - info.len()], info.trim());
    let first = words(info).next().unwrap_or("");
    let holds_code = info.contains('(') || info.contains("=>");
    let (tag, code) = match info.strip_prefix(first) {
        _ if !holds_code => (first, ""),
        Some(code) if among(first, JAVASCRIPT) && code.trim_start().starts_with('(') => (first, ""),
        Some(code) if among(first, JAVASCRIPT) => (first, code),
        _ => ("", info),
    };
    // In the middle of a sentence, as in "one ```js block", a fence is being talked about.
    let talked_about = at > margin.len() && !holds_code && info != first;
    let closed = !holds_code && info.contains(fence);
    let block = Fenced { fence, margin, tag, lead: line[..at].trim(), code: String::new() };
    (!talked_about && !closed).then_some((block, code))
}

/// The code on this line, if the line closes the block.
fn before_closing<'a>(line: &'a str, fence: &str) -> Option<&'a str> {
    // A search costs the fence's length, however short the line.
    if line.len() < fence.len() {
        return None;
    }
    if line.trim_start().starts_with(fence) {
        return Some("");
    }
    let (code, _) = line.split_once(fence)?;
    let ends_line = line.trim_end().trim_end_matches('.').ends_with(fence);
    let in_comment = code.contains("//") || code.trim() == "*";
    (ends_line && !in_comment || code.trim() == "}").then_some(code)
}
