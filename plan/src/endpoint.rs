use std::collections::BTreeMap;
use std::path::PathBuf;

use exam_format::Api;
use exam_messages::Limits;
use exam_providers::{CONTROL, parse_url};
use serde::{Deserialize, Serialize};

/// These say how a request is framed and where it goes.
const FIXED_HEADERS: [&str; 5] =
    ["host", "content-length", "content-type", "transfer-encoding", "connection"];

/// An `[endpoints.NAME]` table. Under a built-in provider's name, it overrides what it sets.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Endpoint {
    pub api: Option<Api>,
    pub url: Option<String>,
    /// The name of the variable that holds the key.
    pub key_env: Option<String>,
    /// Prints a short-lived token. It is split into words as by a shell, and run without one.
    pub token_command: Option<String>,
    /// Holds a short-lived token that another program keeps fresh.
    pub token_file: Option<PathBuf>,
    /// Each header's name, and the variable that holds its value.
    #[serde(default)]
    pub headers_env: BTreeMap<String, String>,
    pub concurrency: Option<u32>,
    pub rpm: Option<u32>,
    pub tpm: Option<u32>,
}

impl Endpoint {
    pub fn limits(&self) -> Limits {
        Limits { concurrency: self.concurrency, rpm: self.rpm, tpm: self.tpm }
    }

    pub fn has_credential(&self) -> bool {
        self.credentials() > 0
    }

    fn credentials(&self) -> usize {
        let given =
            [self.key_env.is_some(), self.token_command.is_some(), self.token_file.is_some()];
        given.into_iter().filter(|&is_given| is_given).count()
    }

    /// The error completes a sentence, and never quotes a value, which could be a misplaced key.
    pub fn validate(&self, name: &str) -> Result<(), String> {
        if name == CONTROL || self.api == Some(Api::Control) {
            return Err("cannot be a control, as controls call no server".into());
        }
        match &self.url {
            Some(url) => {
                drop(parse_url(url).map_err(|problem| format!("has a url that {problem}"))?)
            }
            None if exam_providers::built_in(name).is_none() => return Err("needs a url".into()),
            None => {}
        }
        if self.key_env.as_deref().is_some_and(|name| !is_variable_name(name)) {
            return Err(
                "must give in key_env the name of a variable, such as LAB_KEY, and not the key"
                    .into(),
            );
        }
        if self.credentials() > 1 {
            return Err("may have only one of key_env, token_command and token_file".into());
        }
        let has_token = self.token_command.is_some() || self.token_file.is_some();
        if has_token && self.headers_env.keys().any(|it| it.eq_ignore_ascii_case("authorization")) {
            return Err("cannot have both a token and the header authorization".into());
        }
        let has_program = |command| shlex::split(command).is_some_and(|words| !words.is_empty());
        if !self.token_command.as_deref().is_none_or(has_program) {
            return Err("has a token_command that is empty or has an unclosed quote".into());
        }
        for (header, variable) in &self.headers_env {
            let is_plain = |c: u8| c.is_ascii_alphanumeric() || b"-_.".contains(&c);
            if !(1..=128).contains(&header.len()) || !header.bytes().all(is_plain) {
                return Err("has a name in headers_env that no header may have".into());
            }
            if FIXED_HEADERS.contains(&&*header.to_ascii_lowercase()) {
                return Err(format!("cannot set the header {header}"));
            }
            if !is_variable_name(variable) {
                return Err(format!(
                    "must give for the header {header} the name of a variable, such as TEAM_ID, and not the value"
                ));
            }
        }
        if [self.concurrency, self.rpm, self.tpm].contains(&Some(0)) {
            return Err("has a limit of 0: leave a limit out to set none".into());
        }
        Ok(())
    }
}

/// Messages show the name, so what looks like a key is refused: long, with both cases and a digit.
fn is_variable_name(name: &str) -> bool {
    let has = |class: fn(&u8) -> bool| name.as_bytes().iter().any(class);
    let random = name.len() >= 24 && has(u8::is_ascii_lowercase) && has(u8::is_ascii_digit);
    !name.is_empty() && !random && name.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'_')
}
