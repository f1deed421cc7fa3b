//! JSON as Python's `json` module reads and writes it: integers keep every digit, and a float
//! stays a float. A repeated key is refused.

use std::collections::BTreeMap;
use std::fmt;

use exam_proof::UniqueMembers;
use serde::de;
use serde_json::value::RawValue;

/// Each level is scanned once more, so this also bounds the time.
const DEPTH: usize = 64;

pub type ExactObject = BTreeMap<String, ExactJson>;

#[derive(Debug, Clone, PartialEq)]
pub enum ExactJson {
    Null,
    Bool(bool),
    Integer(String),
    Float(f64),
    Text(String),
    Array(Vec<ExactJson>),
    Object(ExactObject),
}

impl ExactJson {
    pub fn parse(text: &str) -> Result<Self, String> {
        let parsed = serde_json::from_str(text).and_then(|raw| Self::from_raw(raw, 0));
        parsed.map_err(|error| error.to_string())
    }

    fn from_raw(raw: &RawValue, depth: usize) -> serde_json::Result<Self> {
        let text = raw.get();
        let inner = |raw| Self::from_raw(raw, depth + 1);
        if depth > DEPTH {
            return Err(de::Error::custom(format_args!("it nests more than {DEPTH} levels deep")));
        }
        Ok(match text.as_bytes()[0] {
            b'n' => Self::Null,
            b't' | b'f' => Self::Bool(text == "true"),
            b'"' => Self::Text(serde_json::from_str(text)?),
            b'[' => {
                let items: Vec<&RawValue> = serde_json::from_str(text)?;
                Self::Array(items.into_iter().map(inner).collect::<Result<_, _>>()?)
            }
            b'{' => {
                let members = serde_json::from_str::<UniqueMembers<_>>(text)?.0.into_iter();
                let members = members.map(|(key, raw)| inner(raw).map(|it| (key, it)));
                Self::Object(members.collect::<Result<_, _>>()?)
            }
            _ if text.contains(['.', 'e', 'E']) => Self::Float(serde_json::from_str(text)?),
            _ => Self::Integer(if text == "-0" { "0" } else { text }.into()),
        })
    }

    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// Integers beyond 128 bits count as none.
    pub fn integer(&self) -> Option<i128> {
        if let Self::Integer(digits) = self { digits.parse().ok() } else { None }
    }
}

/// With sorted keys and no white space.
impl fmt::Display for ExactJson {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quoted = |text: &str| serde_json::to_string(text).map_err(|_| fmt::Error);
        let comma = |place| if place == 0 { "" } else { "," };
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(value) => write!(f, "{value}"),
            Self::Integer(digits) => f.write_str(digits),
            Self::Float(value) => f.write_str(&python_float(*value)),
            Self::Text(text) => f.write_str(&quoted(text)?),
            Self::Array(items) => {
                f.write_str("[")?;
                for (place, item) in items.iter().enumerate() {
                    write!(f, "{}{item}", comma(place))?;
                }
                f.write_str("]")
            }
            Self::Object(members) => {
                f.write_str("{")?;
                for (place, (key, value)) in members.iter().enumerate() {
                    write!(f, "{}{}:{value}", comma(place), quoted(key)?)?;
                }
                f.write_str("}")
            }
        }
    }
}

/// serde_json picks the same digits as Python, which Rust's own printer does not on a tie. It
/// differs in keeping 0.00001 plain, and in the form of the exponent.
fn python_float(value: f64) -> String {
    let text = serde_json::Value::from(value.abs()).to_string();
    let sign = if value.is_sign_negative() { "-" } else { "" };
    if let Some((mantissa, exponent)) = text.split_once('e') {
        let exponent: i32 = exponent.parse().expect("serde_json writes a whole exponent");
        return format!("{sign}{mantissa}e{exponent:+03}");
    }
    match text.strip_prefix("0.0000").map(|digits| digits.split_at(1)) {
        Some((only, "")) => format!("{sign}{only}e-05"),
        Some((first, rest)) => format!("{sign}{first}.{rest}e-05"),
        None => format!("{sign}{text}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_written_as_python_writes_them() {
        let read = "[40, 40.0, -0, -0.0, 2E3, 9e15, 1e16, 0.0002, 0.00002, -0.000025, 3e-6, 18446744073709551617, 562949953421312.25]";
        let written = "[40,40.0,0,-0.0,2000.0,9000000000000000.0,1e+16,0.0002,2e-05,-2.5e-05,3e-06,18446744073709551617,562949953421312.2]";
        assert_eq!(ExactJson::parse(read).unwrap().to_string(), written);
    }

    #[test]
    fn what_has_no_one_meaning_is_refused() {
        let deep = format!("{}{}", "[".repeat(10_000), "]".repeat(10_000));
        for text in [r#"{"a":{"b":1,"b":1}}"#, "NaN", "[1e999]", r#""\ud800""#, "\u{feff}1", &deep]
        {
            assert!(ExactJson::parse(text).is_err(), "{text:.40}");
        }
    }
}
