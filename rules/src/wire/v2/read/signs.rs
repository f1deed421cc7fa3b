//! What a reply's parts show beyond what version 1 reads from them.

use exam_format::{Api, Usage};

use super::endings::Ending;
use crate::wire::v1::chat::read_usage;
use crate::wire::v1::json::JsonSlice;

/// Gateways pass it on under this name.
const ANTHROPIC_WRITES: &str = "cache_creation_input_tokens";

#[derive(Default)]
pub struct Signs {
    /// The last stop reason, or the first that is a fault.
    pub reason: Option<String>,
    /// An event has come that only a stream's end has.
    pub is_closed: bool,
    pub has_reasoning: bool,
    pub total_tokens: Option<u64>,
    pub cache_hits: Option<u64>,
    pub cache_writes: Option<u64>,
    /// The service tier that served the call.
    pub tier: Option<String>,
    /// What makes the provider go on after a pause.
    pub token: Option<String>,
    /// Of the exchanges before the last pause. Each is counted and billed by itself.
    pub earlier_usage: Usage,
}

impl Signs {
    /// Comes before version 1 reads the same part into `usage`.
    pub fn take(&mut self, api: Api, part: JsonSlice, usage: &mut Usage) {
        let reason = match api {
            Api::Anthropic => self.anthropic(part),
            Api::OpenaiResponses => self.responses(part, usage),
            Api::Google => self.google(part, usage),
            _ => self.chat(part, usage),
        };
        if let Some(reason) = reason.word()
            && self.ending() != Some(Ending::Fault)
        {
            self.reason = Some(reason);
        }
    }

    fn ending(&self) -> Option<Ending> {
        self.reason.as_deref().map(Ending::of)
    }

    fn anthropic<'a>(&mut self, part: JsonSlice<'a>) -> JsonSlice<'a> {
        let [kind, content, block, delta, reason, counts, message] = part.members([
            "type",
            "content",
            "content_block",
            "delta",
            "stop_reason",
            "usage",
            "message",
        ]);
        for counts in [counts, message.member("usage")] {
            self.cache_writes = self.cache_writes.max(counts.member(ANTHROPIC_WRITES).count());
        }
        self.is_closed |= kind.is("message_stop");
        let mut look = |block: JsonSlice| self.has_reasoning |= block.member("type").is("thinking");
        look(block);
        content.each(look);
        if kind.is("message_delta") { delta.member("stop_reason") } else { reason }
    }

    fn chat<'a>(&mut self, part: JsonSlice<'a>, usage: &mut Usage) -> JsonSlice<'a> {
        let [choices, counts, tier] = part.members(["choices", "usage", "service_tier"]);
        self.served_at(tier);
        let choice = choices.first();
        let [message, delta, reason] = choice.members(["message", "delta", "finish_reason"]);
        let is_only_usage = choice.source().is_none() && counts.source().is_some();
        self.is_closed |= is_only_usage || message.source().is_some() && delta.source().is_none();
        let thoughts = [message, delta].map(|it| it.members(["reasoning", "reasoning_content"]));
        self.has_reasoning =
            self.has_reasoning || thoughts.as_flattened().iter().any(|it| it.word().is_some());
        self.count(counts, ["prompt_tokens", "completion_tokens"], usage);
        reason
    }

    fn responses<'a>(&mut self, part: JsonSlice<'a>, usage: &mut Usage) -> JsonSlice<'a> {
        let [kind, response] = part.members(["type", "response"]);
        let response = match kind.text().as_deref() {
            None => part,
            Some("response.completed" | "response.incomplete" | "response.failed") => response,
            Some(_) => JsonSlice::default(),
        };
        let [status, output, counts, tier] =
            response.members(["status", "output", "usage", "service_tier"]);
        self.served_at(tier);
        output.each(|item| self.has_reasoning |= item.member("type").is("reasoning"));
        self.count(counts, ["input_tokens", "output_tokens"], usage);
        status
    }

    fn google<'a>(&mut self, part: JsonSlice<'a>, usage: &mut Usage) -> JsonSlice<'a> {
        let [candidates, counts] = part.members(["candidates", "usageMetadata"]);
        let candidate = candidates.first();
        if candidate.source().is_some() && self.ending() == Some(Ending::Pause) {
            self.earlier_usage += std::mem::take(usage);
            (self.reason, self.token, self.total_tokens) = Default::default();
        }
        let [content, reason, token] =
            candidate.members(["content", "finishReason", "continuationToken"]);
        let is_thought = |piece: JsonSlice| piece.member("thought").source() == Some("true");
        content.member("parts").each(|piece| self.has_reasoning |= is_thought(piece));
        self.token = token.word().or(self.token.take());
        if counts.source().is_some() {
            self.total_tokens = counts.member("totalTokenCount").count();
            self.served_at(counts.member("serviceTier"));
        }
        reason
    }

    fn served_at(&mut self, tier: JsonSlice) {
        self.tier = tier.word().or(self.tier.take());
    }

    /// Version 1 stops at an error before it reads these, and they are billed all the same.
    fn count(&mut self, counts: JsonSlice, [input, output]: [&str; 2], usage: &mut Usage) {
        if counts.source().is_some() {
            *usage = read_usage(counts, input, output);
            let [total, hits, writes, details] = counts.members([
                "total_tokens",
                "prompt_cache_hit_tokens",
                ANTHROPIC_WRITES,
                &format!("{input}_details"),
            ]);
            (self.total_tokens, self.cache_hits) = (total.count(), hits.count());
            self.cache_writes = writes.count().max(details.member("cache_write_tokens").count());
        }
    }
}
