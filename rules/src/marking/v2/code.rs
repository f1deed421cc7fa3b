//! The code of a reply, in fences or not.

use crate::marking::v1::blocks::{Program, program};
use crate::marking::v1::declared::declared;

/// A line that starts with one of these and holds a bracket or an equals sign opens code.
const DECLARING: [&str; 10] = [
    "async ",
    "class ",
    "const ",
    "export ",
    "exports.",
    "function ",
    "function*",
    "let ",
    "module.exports",
    "var ",
];
/// A line that starts with one of these goes on with code.
const CONTINUING: [&str; 9] = [" ", "\t", "}", ")", "]", "//", "/*", "*/", "return "];
/// What may follow the last line of code on that line.
const TRAILERS: [&str; 5] = ["`.", "`", "</code>", "</s>", "<|im_end|>"];

pub fn find(text: &str, function: &str) -> Option<Program> {
    let defines = |program: &Program| declared(&program.main.code).contains(&function);
    let fenced = program(text, function);
    if fenced.as_ref().is_some_and(defines) {
        return fenced;
    }
    match program(&with_fences(text, function), function) {
        Some(unfenced) if defines(&unfenced) => Some(unfenced),
        unfenced => fenced.or(unfenced),
    }
}

/// The text with a fence around each run of lines that looks like code.
fn with_fences(text: &str, function: &str) -> String {
    let signature = format!("function {function}(");
    let (mut fenced, mut is_inside) = (String::new(), false);
    // Code can end only after a blank line, or after the end of a statement.
    let mut may_end = false;
    for line in text.lines() {
        let line = if line.trim_start().starts_with("```") { "" } else { line };
        let line = TRAILERS.iter().fold(line.trim_end(), |line, trailer| {
            line.strip_suffix(trailer).filter(|code| code.ends_with(['}', ';'])).unwrap_or(line)
        });
        let declares = DECLARING.iter().any(|word| line.trim_start().starts_with(word))
            && line.contains(['(', '=', '{']);
        let continues = CONTINUING.iter().any(|start| line.starts_with(start))
            || line.is_empty()
            || line.ends_with([';', '{', '}']);
        if is_inside && may_end && !declares && !continues {
            fenced.push_str("```\n");
            is_inside = false;
        }
        let within_line = || {
            line.find(&signature)
                .filter(|&at| line.ends_with(['{', '}']) && !line[..at].contains("//"))
        };
        let opening = if declares { Some(0) } else { within_line() };
        let (prose, code) = line.split_at(opening.filter(|_| !is_inside).unwrap_or(0));
        if !is_inside && opening.is_some() {
            fenced.extend([prose, "\n```js\n"]);
            is_inside = true;
        }
        fenced.extend([code, "\n"]);
        may_end = line.is_empty() || line.ends_with([';', '}']);
    }
    fenced
}
