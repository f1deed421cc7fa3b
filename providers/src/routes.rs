//! Each API's routes, whoever serves it.

use exam_format::{Api, Model};
use url::{Host, Url};

use crate::provider::{FromVariables, Variables};

/// The error completes a sentence about the address, and does not quote it.
pub fn parse_url(text: &str) -> Result<Url, String> {
    let text = text.trim();
    if !["http://", "https://"].iter().any(|scheme| text.to_ascii_lowercase().starts_with(scheme)) {
        return Err("must start with http:// or https://".into());
    }
    Url::parse(text).map_err(|problem| format!("is not valid: {problem}"))
}

/// Whether only this machine or its own network can have the address.
pub fn is_private(url: &Url) -> bool {
    let endings = [".localhost", ".local", ".internal", ".lan", ".svc"];
    match url.host() {
        Some(Host::Ipv4(ip)) => ip.is_loopback() || ip.is_private() || ip.is_unspecified(),
        Some(Host::Ipv6(ip)) => ip.is_loopback() || ip.is_unique_local(),
        Some(Host::Domain(name)) => {
            !name.contains('.') || endings.iter().any(|ending| name.ends_with(ending))
        }
        None => false,
    }
}

pub fn has_version(path: &str) -> bool {
    ["/v1", "/v1beta", "/v1beta1", "/v1alpha"].iter().any(|version| path.ends_with(version))
}

pub fn missing_version(api: Api, path: &str) -> &'static str {
    match api {
        _ if has_version(path) => "",
        Api::Google => "/v1beta",
        _ if api == Api::Anthropic || path.is_empty() => "/v1",
        _ => "",
    }
}

/// A region or a project, from the first of the variables that is set. It becomes part of an address,
/// so anything but a plain name counts as missing.
pub fn name_in(
    variables: Variables,
    names: &[&'static str],
    default: Option<&str>,
) -> FromVariables {
    let is_plain = |value: &str| value.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    match names.iter().find_map(|&name| Some((name, variables(name)?))) {
        Some((_, value)) if is_plain(&value) => Ok(value),
        Some((name, _)) => Err(name),
        None => default.map(String::from).ok_or(names[0]),
    }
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
