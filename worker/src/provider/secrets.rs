//! Keeps keys and private addresses out of what is stored or shown, even if a server echoes them.

use std::sync::Arc;

use url::{Host, Url};

use super::token::Token;

const HIDDEN: &str = "[hidden]";

pub struct Secrets {
    keys: Vec<String>,
    /// Every spelling to hide, the longest first.
    all: Vec<String>,
    host: String,
    token: Option<Arc<Token>>,
}

impl Secrets {
    pub fn of<'a>(url: &Url, header_values: impl Iterator<Item = &'a String>) -> Self {
        let mut keys: Vec<String> = header_values.cloned().collect();
        keys.extend([url.username(), url.password().unwrap_or_default()].map(String::from));
        let credentials = url.query_pairs().filter(|(name, _)| name != "api-version");
        keys.extend(credentials.map(|(_, value)| value.into_owned()));
        keys.retain(|key| !could_be_an_answer(key));

        let host = url.host_str().unwrap_or_default().to_owned();
        let mut all = keys.clone();
        all.extend(keys.iter().filter(|key| key.contains('/')).map(|key| key.replace('/', "\\/")));
        all.extend(url.port().map(|port| format!("{host}:{port}")));
        all.extend((host.contains('.') && !is_loopback(url)).then(|| host.clone()));
        all.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        Self { keys, all, host, token: None }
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
        let hide = |text: String, secret: &String| {
            if text.contains(secret) { text.replace(secret, HIDDEN) } else { text }
        };
        self.tokens().iter().chain(&self.all).fold(text, hide)
    }

    /// For a library's message, in which even a plain host name can only be the address.
    pub fn hide_in_message(&self, text: String) -> String {
        self.hide(text).replace(&self.host, HIDDEN)
    }

    pub fn has_key(&self, text: &str) -> bool {
        self.keys.iter().chain(&self.tokens()).any(|key| text.contains(key))
    }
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
