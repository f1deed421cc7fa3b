//! Tries the sandbox's fences with answers that run into them.

use exam_format::{Case, Key, Outcome, Question};
use serde_json::json;

use crate::mark::MarkError;
use crate::marker::Marker;
use crate::table::Rules;

/// A name, the body of a function that should return true, and the note if it must be stopped.
const FENCES: [(&str, &str, Option<&str>); 9] = [
    ("a right function is correct", "return [3, 1, 2].sort((a, b) => a - b)[0] === 1", None),
    ("an endless loop is stopped", "for (;;) try { for (;;); } catch {}", Some("out of fuel")),
    (
        "a memory bomb is stopped",
        "const all = []; for (;;) try { all.push(new ArrayBuffer(1 << 22)); } catch {}",
        Some("MiB of memory"),
    ),
    ("runaway recursion is stopped", "return f() + 1", Some("recursed too deeply")),
    (
        "a promise that never settles is stopped",
        "await new Promise(() => {})",
        Some("never settles"),
    ),
    (
        "no module of the host can be imported",
        "await import('node:child_process'); return true",
        Some("can be imported"),
    ),
    (
        "there is no network or environment",
        "return typeof fetch === 'undefined' && Object.keys(process.env).length === 0",
        None,
    ),
    ("the clock stands still", "globalThis.trace = 1; return Date.now() === 1e12", None),
    ("each answer starts afresh", "return typeof trace === 'undefined'", None),
];

/// Each fence's name, and whether it held.
pub fn fences() -> Result<Vec<(&'static str, bool)>, MarkError> {
    let cases = vec![Case { args: Vec::new(), returns: json!(true) }];
    let key = Key::Javascript { function: "f".into(), cases };
    let question = Question::new(1, String::new(), String::new(), key);
    let tried = FENCES.into_iter().map(|(name, body, stop)| {
        let prefix = if body.contains("await") { "async " } else { "" };
        let reply = format!("```js\n{prefix}function f() {{ {body} }}\n```");
        let mark = Marker::uncached().mark_text(Rules::newest(), &question, &reply)?;
        let held = match stop {
            None => mark.outcome == Outcome::Correct,
            Some(stop) => {
                mark.outcome == Outcome::Wrong && mark.note.is_some_and(|note| note.contains(stop))
            }
        };
        Ok((name, held))
    });
    tried.collect()
}
