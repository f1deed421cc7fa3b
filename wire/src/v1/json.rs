//! Writes JSON in one fixed spelling, and reads it without building a tree: a stranger's reply
//! then takes no more memory than its own size, however it nests.

use std::borrow::Cow;
use std::fmt::{self, Write};

use serde::Deserializer as _;
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde_json::Deserializer;
use serde_json::value::RawValue;

/// An object whose members keep the order in which they were added.
pub struct Object(String);

impl Object {
    pub fn new() -> Self {
        Self(String::from("{"))
    }

    /// Adds a member, unless its value is `None`.
    pub fn with(mut self, name: &str, value: impl Value) -> Self {
        if value.is_present() {
            if self.0.len() > 1 {
                self.0.push(',');
            }
            name.write(&mut self.0);
            self.0.push(':');
            value.write(&mut self.0);
        }
        self
    }

    pub fn unless_empty(self) -> Option<Self> {
        (self.0.len() > 1).then_some(self)
    }

    pub fn finish(self) -> String {
        self.0 + "}"
    }
}

pub trait Value {
    fn write(&self, out: &mut String);

    fn is_present(&self) -> bool {
        true
    }
}

impl Value for Object {
    fn write(&self, out: &mut String) {
        out.push_str(&self.0);
        out.push('}');
    }
}

impl Value for &str {
    /// serde_json escapes exactly what RFC 8785 does.
    fn write(&self, out: &mut String) {
        out.push_str(&serde_json::to_string(self).expect("any text is a JSON string"));
    }
}

impl Value for bool {
    fn write(&self, out: &mut String) {
        let _ = write!(out, "{self}");
    }
}

impl Value for u32 {
    fn write(&self, out: &mut String) {
        let _ = write!(out, "{self}");
    }
}

impl Value for f64 {
    /// Adding zero turns -0 into 0, as the request's canonical JSON does.
    fn write(&self, out: &mut String) {
        let _ = write!(out, "{}", self + 0.0);
    }
}

impl<T: Value> Value for [T; 1] {
    fn write(&self, out: &mut String) {
        out.push('[');
        self[0].write(out);
        out.push(']');
    }
}

impl<T: Value> Value for Option<T> {
    fn write(&self, out: &mut String) {
        if let Some(value) = self {
            value.write(out);
        }
    }

    fn is_present(&self) -> bool {
        self.is_some()
    }
}

/// A value within valid JSON. One that is missing, null or of another type reads as absent.
#[derive(Clone, Copy, Default)]
pub struct Json<'a>(Option<&'a str>);

impl<'a> Json<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        serde_json::from_str(text).ok().map(Self::of)
    }

    fn of(value: &'a RawValue) -> Self {
        Self(Some(value.get()).filter(|source| *source != "null"))
    }

    pub fn source(self) -> Option<&'a str> {
        self.0
    }

    fn reader(self, first: char) -> Option<Deserializer<serde_json::de::StrRead<'a>>> {
        self.0.filter(|source| source.starts_with(first)).map(Deserializer::from_str)
    }

    /// Of a repeated member, the last.
    pub fn members<const N: usize>(self, names: [&str; N]) -> [Self; N] {
        let found = self.reader('{').and_then(|mut it| it.deserialize_map(Members(names)).ok());
        found.unwrap_or([Self::default(); N])
    }

    pub fn member(self, name: &str) -> Self {
        self.members([name])[0]
    }

    pub fn each(self, take: impl FnMut(Self)) {
        if let Some(mut reader) = self.reader('[') {
            let _ = reader.deserialize_seq(Items(take));
        }
    }

    pub fn first(self) -> Self {
        let mut first = None;
        self.each(|item| first = first.or(Some(item)));
        first.unwrap_or_default()
    }

    /// Half a surrogate pair, which a cut-off reply can end in, reads as U+FFFD.
    pub fn text(self) -> Option<Cow<'a, str>> {
        let source = self.0?.strip_prefix('"')?.strip_suffix('"')?;
        if !source.contains('\\') {
            return Some(source.into());
        }
        self.reader('"')?.deserialize_bytes(Text).ok().map(Cow::Owned)
    }

    /// A text that is not empty.
    pub fn word(self) -> Option<String> {
        self.text().filter(|text| !text.is_empty()).map(Cow::into_owned)
    }

    pub fn is(self, word: &str) -> bool {
        self.text().is_some_and(|text| text == word)
    }

    /// A number that is written in digits alone and fits 64 bits.
    pub fn count(self) -> Option<u64> {
        self.0?.parse().ok()
    }
}

struct Members<'n, const N: usize>([&'n str; N]);

impl<'a, const N: usize> Visitor<'a> for Members<'_, N> {
    type Value = [Json<'a>; N];

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<Self::Value, M::Error> {
        let mut found = [Json::default(); N];
        while let Some((name, value)) = map.next_entry()? {
            let name = Json::of(name).text().unwrap_or_default();
            if let Some(place) = self.0.iter().position(|wanted| *wanted == name) {
                found[place] = Json::of(value);
            }
        }
        Ok(found)
    }
}

struct Items<F>(F);

impl<'a, F: FnMut(Json<'a>)> Visitor<'a> for Items<F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array")
    }

    fn visit_seq<S: SeqAccess<'a>>(mut self, mut items: S) -> Result<(), S::Error> {
        while let Some(item) = items.next_element()? {
            self.0(Json::of(item));
        }
        Ok(())
    }
}

struct Text;

impl Visitor<'_> for Text {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    /// The bytes are UTF-8 but for lone surrogates, each of which is three bytes from 0xED.
    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        if let Ok(text) = str::from_utf8(bytes) {
            return Ok(text.to_owned());
        }
        let mut text = String::with_capacity(bytes.len());
        for chunk in bytes.utf8_chunks() {
            text.push_str(chunk.valid());
            if chunk.invalid().starts_with(&[0xED]) {
                text.push(char::REPLACEMENT_CHARACTER);
            }
        }
        Ok(text)
    }
}
