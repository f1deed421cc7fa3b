//! Why many of a model's replies had no answer to mark.

use std::cmp::Reverse;

use exam_format::Outcome;
use exam_format::text::{excerpt, printable};
use exam_verifier::Accepted;

use crate::series::group;
use crate::show;

/// One reply in this many is enough to move a score.
const MANY: usize = 10;
const QUOTED_BYTES: usize = 160;

/// For each way in which many replies ended, the cause and one of them, as printable lines. It needs
/// a folder that was verified with its texts. Unless it `quotes`, they hold no reply and no note.
pub fn why_unmarked(accepted: &Accepted, quotes: bool) -> Vec<String> {
    let outcomes = [Outcome::Unanswered, Outcome::Truncated].into_iter();
    outcomes.filter_map(|outcome| explain(accepted, outcome, quotes)).flatten().collect()
}

fn explain(accepted: &Accepted, outcome: Outcome, quotes: bool) -> Option<[String; 2]> {
    let (model, k) = (accepted.model(), accepted.k());
    let count = accepted.outcomes().count(outcome) as usize;
    if model.is_control() || count * MANY < k as usize {
        return None;
    }
    let ended = accepted.questions().iter().filter(|question| question.outcome == outcome);
    // On a long paper only the first have their texts.
    let noted = Vec::from_iter(ended.filter_map(|it| Some((it, it.texts().ok()??.note.clone()))));
    let commonest =
        group(&noted, |it| &it.1).into_iter().min_by_key(|alike| Reverse(alike.len()))?;
    let cause = match (outcome, model.settings.max_tokens) {
        (Outcome::Truncated, Some(limit)) => format!(
            "cut off before the end. The token limit is {}; a new sitting can raise it with --max-tokens",
            show::number(limit)
        ),
        (Outcome::Truncated, None) => {
            "cut off at the server's own token limit; a new sitting can set one with --max-tokens"
                .into()
        }
        _ => "no answer was found in the form that the prompt asks for".into(),
    };
    let ((shown, note), alike) = (commonest[0], commonest.len());
    let which =
        if noted.len() < count { format!("the first {}", noted.len()) } else { "them".into() };
    let note = note
        .as_ref()
        .filter(|_| quotes)
        .map(|it| format!(". For {alike} of {which}: {}", excerpt(it, QUOTED_BYTES)));
    let texts = shown.texts().ok()??;
    let reply = texts.reply.trim_end();
    let quote = match reply.ceil_char_boundary(reply.len().saturating_sub(QUOTED_BYTES)) {
        _ if !quotes => "is private: `exam show` has it".into(),
        _ if reply.is_empty() => "has no text".into(),
        0 => format!("is \"{reply}\""),
        start => format!("ends \"…{}\"", &reply[start..]),
    };
    let lines = [
        format!(
            "{}: {count} of {k} replies are {outcome}: {cause}{}",
            model.label,
            note.unwrap_or_default()
        ),
        format!("  The reply to question {} {quote}", shown.id),
    ];
    Some(lines.map(|line| printable(&line)))
}
