//! Picks the code to run from a reply's fenced blocks.

use std::collections::VecDeque;

use exam_sandbox::Block;

use super::declared::declared;
use super::words::{among, words};

const JAVASCRIPT: &[&str] =
    &["cjs", "ecmascript", "es6", "javascript", "js", "jsx", "mjs", "node", "nodejs"];
/// Only so many of the last blocks are considered.
const MOST_BLOCKS: usize = 64;
/// A block lends only so many names to the others.
const MOST_NAMES: usize = 256;

pub struct Program {
    /// The last block that defines the function.
    pub main: Block,
    /// The other blocks that declare something, in order. One runs only if a name of its is used.
    pub others: Vec<Block>,
}

struct Fenced<'a> {
    fence: &'a str,
    /// The indentation and quotation marks before the fence.
    margin: &'a str,
    tag: &'a str,
    code: String,
}

impl Fenced<'_> {
    fn is_javascript(&self) -> bool {
        self.tag.is_empty() || among(self.tag, JAVASCRIPT)
    }
}

pub fn program(text: &str, function: &str) -> Option<Program> {
    let mut blocks: Vec<_> = fenced(text)
        .into_iter()
        .map(|block| {
            let mut names = declared(&block.code);
            let defines = names.contains(&function);
            names.retain(|name| name.is_ascii() && *name != function);
            let mut names: Vec<_> = names.into_iter().take(MOST_NAMES).map(str::to_owned).collect();
            names.extend(defines.then(|| function.to_owned()));
            (block.is_javascript(), defines, Block { code: block.code, names })
        })
        .collect();

    // Failing a plain definition: one under another tag, an anonymous export, a mention, any code.
    let rank = |(javascript, defines, block): &(bool, bool, Block)| match (javascript, defines) {
        (true, true) => Some(4),
        (false, true) => Some(3),
        (true, false) if block.code.contains("export") => Some(2),
        (true, false) if block.code.contains(function) => Some(1),
        (true, false) => block.code.contains(['(', '=']).then_some(0),
        (false, false) => None,
    };
    let (_, at) =
        blocks.iter().enumerate().filter_map(|(at, block)| Some((rank(block)?, at))).max()?;
    let (_, defines, mut main) = blocks.remove(at);
    main.names.extend((!defines).then(|| function.to_owned()));

    let others =
        blocks.into_iter().filter(|(javascript, ..)| *javascript).map(|(.., mut block)| {
            block.names.retain(|name| name != function);
            block
        });
    Some(Program { main, others: others.filter(|block| !block.names.is_empty()).collect() })
}

/// The last blocks of the text. One that is never closed runs to the end.
fn fenced(text: &str) -> VecDeque<Fenced<'_>> {
    let mut blocks = VecDeque::<Fenced>::new();
    let mut inside = false;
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
                blocks.push_back(block);
                rest
            }
            (None, None) => continue,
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
    (!talked_about && !closed).then_some((Fenced { fence, margin, tag, code: String::new() }, code))
}

/// The code on this line, if the line closes the block.
fn before_closing<'a>(line: &'a str, fence: &str) -> Option<&'a str> {
    if line.trim_start().starts_with(fence) {
        return Some("");
    }
    let (code, _) = line.split_once(fence)?;
    let ends_line = line.trim_end().trim_end_matches('.').ends_with(fence);
    (ends_line && !code.contains("//") || code.trim() == "}").then_some(code)
}
