//! A question with its reply, for a terminal.

use std::io;

use exam_verifier::{Accepted, Marked};

use crate::show;
use crate::text::readable;

/// Every line of a text is indented, so that none can pass for a heading. It needs a folder that
/// was verified with its texts.
pub fn transcript(accepted: &Accepted, question: &Marked) -> io::Result<String> {
    let (name, origin) = (show::name(accepted.model()), show::origin(question));
    let mut shown = format!("Question {} ({origin}), {name}: {}\n", question.id, question.outcome);
    let Some(texts) = question.texts()? else { return Ok(shown) };
    let parts = [
        ("Prompt", &*texts.prompt),
        ("Reply", &texts.reply),
        ("Its answer", &question.answer),
        ("Right answer", &texts.expected),
        ("Note", texts.note.as_deref().unwrap_or_default()),
    ];
    for (heading, text) in parts.into_iter().filter(|(_, text)| !text.is_empty()) {
        let text = readable(text.trim_end());
        let gap = if text.contains('\n') { "\n    " } else { " " };
        shown += &format!("  {heading}:{gap}{}\n", text.replace('\n', "\n    "));
    }
    Ok(shown)
}
