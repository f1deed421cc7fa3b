//! Each API's routes, whoever serves it.

use exam_format::{Api, Model};
use url::Url;

/// The error completes a sentence about the address, and does not quote it.
pub fn parse_url(text: &str) -> Result<Url, String> {
    let text = text.trim();
    if !["http://", "https://"].iter().any(|scheme| text.to_ascii_lowercase().starts_with(scheme)) {
        return Err("must start with http:// or https://".into());
    }
    Url::parse(text).map_err(|problem| format!("is not valid: {problem}"))
}

pub fn ask_url(model: &Model, base: &Url) -> Url {
    match model.api {
        Api::Anthropic => below(base, "messages"),
        Api::OpenaiResponses => below(base, "responses"),
        Api::Google if model.settings.stream => {
            let mut url = below(base, &format!("{}:streamGenerateContent", model_path(model)));
            url.query_pairs_mut().append_pair("alt", "sse");
            url
        }
        Api::Google => below(base, &format!("{}:generateContent", model_path(model))),
        _ => below(base, "chat/completions"),
    }
}

/// Google's own lists write an id with `models/` before it.
pub fn model_path(model: &Model) -> String {
    format!("models/{}", model.id.trim_start_matches("models/"))
}

/// Segments are escaped and `..` is dropped, so a model id cannot lead out of the base.
pub fn below(base: &Url, path: &str) -> Url {
    let mut url = base.clone();
    url.path_segments_mut().expect("an http address has a path").extend(path.split('/'));
    url
}
