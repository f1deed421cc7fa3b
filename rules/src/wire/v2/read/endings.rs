//! What each stop reason means. One list serves all APIs, since gateways pass on their hosts' words.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Finish,
    Cut,
    Refusal,
    /// The provider's own, which says nothing of the model.
    Fault,
    /// The provider stopped short of the limit, and can go on.
    Pause,
    Unknown,
}

#[rustfmt::skip]
const REASONS: &[(Ending, &[&str])] = &[
    (Ending::Finish, &[
        "complete", "completed", "end", "end_turn", "eos", "eos_token", "function_call", "stop",
        "stop_sequence", "tool_calls", "tool_use",
    ]),
    (Ending::Cut, &[
        "incomplete", "length", "max_output_tokens", "max_tokens", "model_context_window_exceeded",
        "model_length", "repetition",
    ]),
    (Ending::Refusal, &[
        "blocklist", "content_filter", "content_filtered", "escalation", "guardrail_intervened",
        "language", "model_armor", "prohibited_content", "recitation", "refusal", "safety",
        "sensitive", "spii",
    ]),
    (Ending::Fault, &[
        "finish_reason_unspecified", "in_progress", "insufficient_system_resource",
        "missing_thought_signature", "other", "pause_turn", "pup_limited_disabled", "queued",
        "too_many_tool_calls", "unexpected_tool_call",
    ]),
    (Ending::Pause, &["continuation"]),
];

/// Any other reason that holds one of these is a fault.
const FAULT_WORDS: [&str; 8] =
    ["abort", "cancel", "error", "fail", "malformed", "overload", "timeout", "unavailable"];

impl Ending {
    pub fn of(reason: &str) -> Self {
        let reason = reason.to_ascii_lowercase();
        match REASONS.iter().find(|(_, reasons)| reasons.contains(&reason.as_str())) {
            Some((ending, _)) => *ending,
            None if FAULT_WORDS.iter().any(|word| reason.contains(word)) => Self::Fault,
            None => Self::Unknown,
        }
    }
}
