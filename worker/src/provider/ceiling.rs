//! A model's own limits in tokens, from its description or from the words of a rejection.

use exam_format::Api;
use exam_messages::{FailureKind, Setting, TokenCeiling};
use serde_json::Value;

use super::failure::CallFailure;

/// A smaller number is a count of the prompt's tokens, or a part of the model's name.
const LEAST_TOKENS: u32 = 256;
/// The first number after one of these is the size of the context.
const CONTEXT_PHRASES: [&str; 5] =
    ["context length", "context size", "context window", "max_model_len", "new_tokens` must be"];

pub fn of_description(api: Api, description: &Value) -> TokenCeiling {
    let first = |places: &[&str]| {
        let mut numbers = places.iter().filter_map(|place| description.pointer(place)?.as_u64());
        numbers.find_map(|number| u32::try_from(number).ok().filter(|it| *it >= LEAST_TOKENS))
    };
    TokenCeiling {
        output: first(match api {
            Api::Anthropic => &["/max_tokens"],
            Api::Google => &["/outputTokenLimit"],
            _ => &["/max_completion_tokens", "/top_provider/max_completion_tokens"],
        }),
        context: first(&[
            "/max_model_len",
            "/context_length",
            "/context_window",
            "/max_context_length",
            "/meta/n_ctx",
        ]),
        overflows_silently: false,
    }
}

/// What is `known`, with what the failure of a call with the limit `asked` adds to it.
pub fn after_failure(known: TokenCeiling, failure: &CallFailure, asked: u32) -> TokenCeiling {
    if !matches!(failure.kind, FailureKind::Setting(Setting::MaxTokens) | FailureKind::TooLarge) {
        return known;
    }
    let text = failure.server_text.to_lowercase();
    let after_phrases = CONTEXT_PHRASES.iter().filter_map(|phrase| text.split_once(phrase));
    if let Some(context) = after_phrases.flat_map(|(_, rest)| numbers(rest)).next() {
        return TokenCeiling { context: Some(context), ..known };
    }
    let output = numbers(&text).filter(|number| *number < asked).max();
    let output = output.map(|most| most - u32::from(text.contains(&format!("{most} (exclusive)"))));
    TokenCeiling { output: output.or(known.output), ..known }
}

/// Those that are words of their own, unlike the year in `gpt-4o-2024-08-06`.
fn numbers(text: &str) -> impl Iterator<Item = u32> {
    let words = text.split(|c: char| !c.is_alphanumeric() && !"-_,".contains(c));
    words.filter_map(|word| word.replace(',', "").parse().ok()).filter(|it| *it >= LEAST_TOKENS)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_rejection_names_the_ceiling_in_many_ways() {
        let output = |most| TokenCeiling { output: Some(most), ..TokenCeiling::default() };
        let context = |all| TokenCeiling { context: Some(all), ..TokenCeiling::default() };
        let cases = [
            ("max_tokens is too large: 32000; at most 16384", output(16_384)),
            ("max_tokens: 32000 > 8,192, the most for m-2024-10-22", output(8192)),
            ("the valid range of max_tokens is [1, 8192]", output(8192)),
            ("maxOutputTokens is from 1 (inclusive) to 8193 (exclusive)", output(8192)),
            ("max_tokens is 32000. The context length is 4096, and you sent 300", context(4096)),
            ("`inputs` + `max_new_tokens` must be <= 8193. Given: 32000", context(8193)),
            ("max_tokens is too large for m-2024-10-22", TokenCeiling::default()),
            ("error 5000 with the temperature", TokenCeiling::default()),
        ];
        for (message, ceiling) in cases {
            let body = json!({ "error": { "message": message } }).to_string();
            let failure = CallFailure::of_reply(400, &Default::default(), &body);
            assert_eq!(
                after_failure(TokenCeiling::default(), &failure, 32_000),
                ceiling,
                "{message}"
            );
        }
    }
}
