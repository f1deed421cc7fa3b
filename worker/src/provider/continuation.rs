//! A reply that the provider gives in several exchanges, as Gemini does past its cap on one call.

use serde_json::json;

/// The same request, with the token that makes the provider go on.
pub fn request(first: &str, token: &str) -> String {
    let members = first.strip_suffix('}').unwrap_or(first);
    format!("{members},\"continuationToken\":{}}}", json!(token))
}

/// The bodies as one stream, in which a plain body is one event.
pub fn join(earlier: &str, later: &str) -> String {
    let as_events = |body: &str| {
        let body = body.trim_start_matches('\u{feff}').trim();
        match body.starts_with('{') {
            true => format!("data: {}\n\n", body.replace(['\r', '\n'], " ")),
            false => format!("{body}\n\n"),
        }
    };
    as_events(earlier) + &as_events(later)
}
