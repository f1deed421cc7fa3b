//! Keeps keys and private addresses out of what is stored or shown, even if a server echoes them.

use std::sync::Arc;

use exam_format::text::{excerpt, printable};
use url::{Host, Url};

use super::token::Token;

const HIDDEN: &str = "[hidden]";
const SHOWN_BYTES: usize = 500;
/// So much of a key gives it away, even if a server masks the rest.
const TELLING_BYTES: usize = 8;
/// A shorter key is a part of too many ordinary words.
const SHORTEST_KEY: usize = 4;

pub struct Secrets {
    /// In every spelling, the longest first.
    keys: Vec<String>,
    /// Hidden only in errors, since they could be part of an answer.
    stand_in_keys: Vec<String>,
    /// With the port and without.
    addresses: Vec<String>,
    host: String,
    token: Option<Arc<Token>>,
}

impl Secrets {
    pub fn of<'a>(url: &Url, header_values: impl Iterator<Item = &'a String>) -> Self {
        let mut keys: Vec<String> = header_values.cloned().collect();
        keys.extend([url.username(), url.password().unwrap_or_default()].map(String::from));
        let credentials = url.query_pairs().filter(|(name, _)| name != "api-version");
        keys.extend(credentials.map(|(_, value)| value.into_owned()));
        let stand_in_keys = keys.extract_if(.., |key| could_be_an_answer(key)).collect();
        let escaped =
            keys.iter().filter(|key| key.contains('/')).map(|key| key.replace('/', "\\/"));
        keys.extend(escaped.collect::<Vec<_>>());
        keys.sort_by_key(|key| std::cmp::Reverse(key.len()));

        let host = url.host_str().unwrap_or_default().to_owned();
        let mut addresses = Vec::from_iter(url.port().map(|port| format!("{host}:{port}")));
        addresses.extend((host.contains('.') && !is_loopback(url)).then(|| host.clone()));
        Self { keys, stand_in_keys, addresses, host, token: None }
    }

    /// Hides each token that it gives, too.
    pub fn with_token(self, token: Option<Arc<Token>>) -> Self {
        Self { token, ..self }
    }

    fn tokens(&self) -> Vec<String> {
        let issued = self.token.iter().flat_map(|token| token.issued());
        let secret = issued.filter(|token| !could_be_an_answer(token));
        secret.flat_map(|token| [token.replace('/', "\\/"), token]).collect()
    }

    pub fn hide(&self, text: String) -> String {
        self.addresses.iter().fold(self.hide_keys(text), without)
    }

    pub fn hide_keys(&self, text: String) -> String {
        self.tokens().iter().chain(&self.keys).fold(text, without)
    }

    /// `text` is what the `body` says. An address stays if the `request` or the answer names it: then
    /// it is no echo, and hiding it could make a right answer wrong.
    pub fn hide_address(&self, body: String, request: &str, text: &str) -> String {
        self.addresses.iter().fold(body, |body, address| {
            let is_echo = body.contains(address)
                && !request.contains(address)
                && !may_answer_with(text, address);
            if is_echo { without(body, address) } else { body }
        })
    }

    /// A server's own words as one short line, or `None` if it has none.
    pub fn fit_to_show(&self, text: &str) -> Option<String> {
        let tokens = self.tokens();
        let keys = self.keys.iter().chain(&self.stand_in_keys).chain(&tokens);
        let keys = keys.filter(|key| key.len() >= SHORTEST_KEY);
        let pieces = keys.flat_map(|key| key.as_bytes().windows(key.len().min(TELLING_BYTES)));
        let is_telling = |word: &str| {
            let holds = |piece: &[u8]| word.as_bytes().windows(piece.len()).any(|it| it == piece);
            word.contains("***") || pieces.clone().any(holds)
        };
        let text = excerpt(&self.hide_in_message(text.into()), 4 * SHOWN_BYTES);
        let words = text.split_whitespace();
        let words: Vec<_> =
            words.map(|word| if is_telling(word) { HIDDEN } else { word }).collect();
        (!words.is_empty()).then(|| printable(&excerpt(&words.join(" "), SHOWN_BYTES)))
    }

    /// For a library's message, in which even a plain host name can only be the address.
    pub fn hide_in_message(&self, text: String) -> String {
        self.hide(text).replace(&self.host, HIDDEN)
    }

    pub fn has_key(&self, text: &str) -> bool {
        self.keys.iter().chain(&self.tokens()).any(|key| text.contains(key))
    }
}

fn without(text: String, secret: &String) -> String {
    if text.contains(secret) { text.replace(secret, HIDDEN) } else { text }
}

/// Without a labelled line, any part of a text can be its answer.
fn may_answer_with(text: &str, address: &str) -> bool {
    let text = text.to_lowercase();
    let Some((_, labelled)) = text.split_once("answer:") else { return text.contains(address) };
    let values = labelled.split("answer:").map(|it| it.trim_start_matches([' ', '*', '\r', '\n']));
    values.filter_map(|value| value.lines().next()).any(|value| value.contains(address))
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        _ => url.host_str() == Some("localhost"),
    }
}

/// Stand-ins for a key, such as `x`, `EMPTY` or `12345678`. Hiding one could change a score.
fn could_be_an_answer(key: &str) -> bool {
    let all = |class: fn(&u8) -> bool| key.as_bytes().iter().all(class);
    key.len() < 6 || key.len() < 12 && (all(u8::is_ascii_alphabetic) || all(u8::is_ascii_digit))
}
