//! Writes JSON in one fixed spelling, and reads it without building a tree: a stranger's reply
//! then takes no more memory than its own size, however it nests.

use std::borrow::Cow;
use std::fmt::{self, Write};

use serde::Deserializer as _;
use serde::de::Visitor;
use serde_json::Deserializer;
use serde_json::value::RawValue;

/// An object whose members keep the order in which they were added.
pub struct ObjectWriter(String);

impl ObjectWriter {
    pub fn new() -> Self {
        Self(String::from("{"))
    }

    /// Adds a member, unless its value is `None`.
    pub fn with(mut self, name: &str, value: impl WriteJson) -> Self {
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

pub trait WriteJson {
    fn write(&self, out: &mut String);

    fn is_present(&self) -> bool {
        true
    }
}

impl WriteJson for ObjectWriter {
    fn write(&self, out: &mut String) {
        out.push_str(&self.0);
        out.push('}');
    }
}

impl WriteJson for &str {
    /// serde_json escapes exactly what RFC 8785 does.
    fn write(&self, out: &mut String) {
        out.push_str(&serde_json::to_string(self).expect("any text is a JSON string"));
    }
}

impl WriteJson for bool {
    fn write(&self, out: &mut String) {
        let _ = write!(out, "{self}");
    }
}

impl WriteJson for u32 {
    fn write(&self, out: &mut String) {
        let _ = write!(out, "{self}");
    }
}

impl WriteJson for f64 {
    /// Adding zero turns -0 into 0, as the request's canonical JSON does.
    fn write(&self, out: &mut String) {
        let _ = write!(out, "{}", self + 0.0);
    }
}

impl<T: WriteJson> WriteJson for [T; 1] {
    fn write(&self, out: &mut String) {
        out.push('[');
        self[0].write(out);
        out.push(']');
    }
}

impl<T: WriteJson> WriteJson for Option<T> {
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
pub struct JsonSlice<'a>(Option<&'a str>);

impl<'a> JsonSlice<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        serde_json::from_str(text).ok().map(|value: &RawValue| Self::of(value.get()))
    }

    fn of(source: &'a str) -> Self {
        Self(Some(source).filter(|source| *source != "null"))
    }

    pub fn source(self) -> Option<&'a str> {
        self.0
    }

    /// The items of an array, or the names and values of an object by turns.
    fn parts(self, opening: char) -> impl Iterator<Item = Self> {
        let mut rest = self.0.and_then(|source| source.strip_prefix(opening)).unwrap_or_default();
        std::iter::from_fn(move || {
            rest = rest.trim_start_matches([' ', '\t', '\r', '\n', ',', ':']);
            let part;
            (part, rest) = rest.split_at(value_length(rest.as_bytes()));
            (!part.is_empty()).then(|| Self::of(part))
        })
    }

    /// Of a repeated member, the last.
    pub fn members<const N: usize>(self, names: [&str; N]) -> [Self; N] {
        let (mut parts, mut found) = (self.parts('{'), [Self::default(); N]);
        while let Some((name, value)) = parts.next().zip(parts.next()) {
            let name = name.text().unwrap_or_default();
            if let Some(place) = names.iter().position(|wanted| *wanted == name) {
                found[place] = value;
            }
        }
        found
    }

    pub fn member(self, name: &str) -> Self {
        self.members([name])[0]
    }

    pub fn each(self, take: impl FnMut(Self)) {
        self.parts('[').for_each(take);
    }

    pub fn first(self) -> Self {
        self.parts('[').next().unwrap_or_default()
    }

    /// Half a surrogate pair, which a cut-off reply can end in, reads as U+FFFD.
    pub fn text(self) -> Option<Cow<'a, str>> {
        let source = self.0?.strip_prefix('"')?.strip_suffix('"')?;
        if !source.contains('\\') {
            return Some(source.into());
        }
        Deserializer::from_str(self.0?).deserialize_bytes(Text).ok().map(Cow::Owned)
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

/// The length of the value that this part of valid JSON begins with, or 0 at a closing bracket.
/// A reply's text is passed over at each level that holds it, and a parser would check it each time.
fn value_length(json: &[u8]) -> usize {
    let (mut at, mut depth) = (0, 0);
    while let Some(byte) = json.get(at) {
        match byte {
            b'}' | b']' | b',' | b':' | b' ' | b'\t' | b'\r' | b'\n' if depth == 0 => break,
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth -= 1,
            b'"' => {
                let inside = &json[at + 1..];
                let escapes = |end: usize| inside[..end].iter().rev().take_while(|b| **b == b'\\');
                let mut quotes = memchr::memchr_iter(b'"', inside);
                at += 1 + quotes.find(|&end| escapes(end).count() % 2 == 0).expect("it is valid");
            }
            _ => {}
        }
        at += 1;
    }
    at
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
