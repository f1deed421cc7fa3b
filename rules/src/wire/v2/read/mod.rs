//! How a reply ended, and what it used. Its text is version 1's.

mod endings;
mod signs;
#[cfg(test)]
mod tests;

use exam_format::text::excerpt;
use exam_format::{Api, Extra, Model, Outcome, Reply, Usage};

use self::endings::Ending;
use self::signs::Signs;
use crate::mark::Mark;
use crate::marking;
use crate::reading::{End, Reading, ReplyFault};
use crate::wire::v1::{self, partial::PartialReading};

const REASON_BYTES: usize = 64;

pub fn read(model: &Model, body: &str) -> Reading {
    let mut reading = Reading::incomplete();
    let Some((_, read_part)) = v1::dialect(model.api) else { return reading };
    let mut partial =
        PartialReading { reading: &mut reading, model, refused: false, stop_reason: None };
    let mut signs = Signs::default();
    let is_whole = v1::each_part(body, |part| {
        signs.take(model.api, part, &mut partial.reading.usage);
        match read_part(&mut partial, part) {
            // The reason is judged at the end, since the usage can follow it.
            Err(ReplyFault::Halted(_)) => Ok(()),
            read => read,
        }
    });
    let is_refused = partial.refused || reading.end == End::Refused;

    let mut counted = signs.earlier_usage;
    counted += reading.usage;
    let limit = model.settings.max_tokens;
    let is_at_limit = limit.is_some_and(|limit| counted.output >= u64::from(limit));
    reading.usage = billed(model, reading.usage, &signs);

    let has_text = !reading.text.trim().is_empty();
    let has_reasoned = signs.has_reasoning || reading.usage.reasoning > 0;
    reading.has_reasoned = has_reasoned;
    let reason = excerpt(signs.reason.as_deref().unwrap_or_default(), REASON_BYTES);
    let ending = signs.reason.as_deref().map(Ending::of);
    let is_closed = signs.is_closed || is_whole == Ok(true);
    reading.end = match (is_whole, ending) {
        (Err(fault), _) => End::Failed(fault),
        (_, Some(Ending::Fault)) => End::Failed(ReplyFault::Halted(reason)),
        (_, Some(Ending::Refusal)) => End::Refused,
        (_, None) if !is_closed && reading.end != End::Refused => {
            End::Failed(ReplyFault::Incomplete)
        }
        _ if is_refused => End::Refused,
        (_, Some(Ending::Cut)) => End::Truncated,
        // llama.cpp's Responses route says `completed` even of a reply that it cut off.
        (_, Some(Ending::Finish)) if model.api != Api::OpenaiResponses || !is_at_limit => {
            End::Finished
        }
        _ if is_at_limit => End::Truncated,
        (_, Some(Ending::Pause)) => {
            End::Failed(signs.token.map_or(ReplyFault::Halted(reason), ReplyFault::Paused))
        }
        (_, Some(_)) if has_text => {
            reading.note = Some(format!("the reply ended for an unknown reason, {reason:?}"));
            End::Finished
        }
        (_, Some(_)) => End::Failed(ReplyFault::Halted(reason)),
        (_, None) if has_text || has_reasoned => End::Finished,
        (_, None) => End::Failed(ReplyFault::Incomplete),
    };
    match reading.end {
        _ if has_text || !has_reasoned => {}
        End::Truncated => reading.note = Some("it was cut off while still reasoning".into()),
        End::Finished => {
            let why = "the whole reply is reasoning, which is not marked: a server does that \
                       when its reasoning parser does not suit the model";
            reading.note = Some(why.into());
        }
        _ => {}
    }
    reading
}

/// Some hosts, such as xAI, leave reasoning out of the output and bill it all the same.
fn billed(model: &Model, mut usage: Usage, signs: &Signs) -> Usage {
    let beyond_input = signs.total_tokens.filter(|_| usage.input > 0);
    usage.output = match beyond_input.map(|total| total.saturating_sub(usage.input)) {
        Some(beyond_input) if beyond_input > usage.output => beyond_input,
        _ if usage.reasoning > usage.output => usage.output.saturating_add(usage.reasoning),
        _ => usage.output,
    };
    usage.cached = usage.cached.max(signs.cache_hits.unwrap_or(0));
    usage.cache_writes = signs.cache_writes.unwrap_or(0);
    usage += signs.earlier_usage;
    let asked_tier = model.settings.extra.as_ref().and_then(Extra::service_tier);
    let is_other = |tier: &String| !tier.to_lowercase().contains("flex");
    if asked_tier.as_deref() == Some("flex") && signs.tier.as_ref().is_some_and(is_other) {
        (usage.fallback_input, usage.fallback_output) = (usage.input, usage.output);
    }
    usage
}

/// Marks what a raw file holds in place of a body.
pub fn mark_no_body(reply: &Reply) -> Option<Mark> {
    let mut mark = marking::v1::mark_no_body(reply)?;
    if let Reply::Declined { code: Some(code), .. } = reply {
        match code.as_str() {
            "misalignment_policy_violation" | "refusal" => mark.outcome = Outcome::Refused,
            "output_limit_reached" => mark.outcome = Outcome::Truncated,
            _ => {}
        }
    }
    Some(mark)
}
