//! JSON from other tools, which need not be canonical but must have one reading.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use exam_format::text::excerpt;
use serde::de::{
    Deserialize, DeserializeOwned, Deserializer, Error, MapAccess, SeqAccess, Visitor,
};

/// The text of a file in UTF-8, or in UTF-16 as PowerShell saves it, without a byte order mark.
pub fn decode_text(file: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(file).0
}

pub(crate) fn parse<T: DeserializeOwned>(file: &[u8]) -> Result<T, String> {
    let text = decode_text(file);
    serde_json::from_str::<NoRepeats>(&text)
        .and_then(|_| serde_json::from_str(&text))
        .map_err(brief)
}

/// A parser's error can quote a whole member.
pub(crate) fn brief(error: impl fmt::Display) -> String {
    excerpt(&error.to_string(), 300)
}

/// Any value in which no object repeats a key.
struct NoRepeats;

impl<'de> Deserialize<'de> for NoRepeats {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self)
    }
}

macro_rules! accept {
    ($($method:ident($($type:ty)?)),+) => {
        $(fn $method<E>(self $(, _: $type)?) -> Result<Self, E> {
            Ok(self)
        })+
    };
}

impl<'de> Visitor<'de> for NoRepeats {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    accept!(
        visit_unit(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {
        while items.next_element::<Self>()?.is_some() {}
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(self, members: A) -> Result<Self, A::Error> {
        UniqueMembers::<Self>(BTreeMap::new()).visit_map(members).map(|_| self)
    }
}

/// An object that repeats no key. `serde_with` has one, but its error does not name the key.
pub struct UniqueMembers<V>(pub BTreeMap<String, V>);

impl<'de, V: Deserialize<'de>> Deserialize<'de> for UniqueMembers<V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(BTreeMap::new()))
    }
}

impl<'de, V: Deserialize<'de>> Visitor<'de> for UniqueMembers<V> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut members: A) -> Result<Self, A::Error> {
        while let Some((key, value)) = members.next_entry::<String, V>()? {
            if self.0.contains_key(&key) {
                return Err(A::Error::custom(format_args!("the key {key:?} is repeated")));
            }
            self.0.insert(key, value);
        }
        Ok(self)
    }
}
