use exam_format::Api;
use exam_messages::Limits;
use exam_providers::{CONTROL, parse_url};
use serde::{Deserialize, Serialize};

/// An `[endpoints.NAME]` table. Under a built-in provider's name, it overrides what it sets.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Endpoint {
    pub api: Option<Api>,
    pub url: Option<String>,
    /// The name of the variable that holds the key.
    pub key_env: Option<String>,
    pub concurrency: Option<u32>,
    pub rpm: Option<u32>,
    pub tpm: Option<u32>,
}

impl Endpoint {
    pub fn limits(&self) -> Limits {
        Limits { concurrency: self.concurrency, rpm: self.rpm, tpm: self.tpm }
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
