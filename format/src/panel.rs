//! How a request spells a large panel. Every folder holds the whole panel, so that one folder shows
//! how many tries the operator had. A model that is set up as the one before it takes only its name.

use std::fmt;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::json;

use crate::json::{canonical, count_values};
use crate::{Model, Request, limits};

/// So many are always written whole, which keeps a usual request plain to read. Frozen.
const WHOLE_MODELS: usize = 100;

pub(crate) fn with_short_panel(request: &Request) -> Vec<u8> {
    let panel = &request.panel;
    if panel.len() <= WHOLE_MODELS || request.version == "exam.request/1" {
        return canonical(request);
    }
    let item = |(place, model): (usize, &Model)| {
        let Model { label, id, .. } = model;
        if place < WHOLE_MODELS || *model != renamed(&panel[place - 1], label.clone(), id.clone()) {
            json!(model)
        } else if *label == label_of(id) {
            json!(id)
        } else {
            json!([label, id])
        }
    };
    let mut written = json!(Request { panel: Vec::new(), ..request.clone() });
    written["panel"] = panel.iter().enumerate().map(item).collect();
    canonical(&written)
}

fn renamed(model: &Model, label: String, id: String) -> Model {
    Model { label, id, ..model.clone() }
}

fn label_of(id: &str) -> String {
    id.replace(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c), "-")
}

/// It takes a short item anywhere: `Document::parse` then holds the bytes to the one spelling.
pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Model>, D::Error> {
    let (mut panel, mut bytes, mut values) = (Vec::<Model>::new(), 0, 0);
    for item in Vec::<Item>::deserialize(from)? {
        let model = match (item, panel.last()) {
            (Item::Whole(model), _) => *model,
            (Item::Short(..), None) => return Err(Error::custom("the first model must be whole")),
            (Item::Short(label, id), Some(before)) => {
                let model = renamed(before, label, id);
                let whole = serde_json::to_vec(&model).map_err(Error::custom)?;
                (bytes, values) = (bytes + whole.len(), values + count_values(&whole));
                model
            }
        };
        if bytes > limits::REQUEST_BYTES || values > limits::REQUEST_VALUES {
            return Err(Error::custom("its panel would be too large with every model whole"));
        }
        panel.push(model);
    }
    Ok(panel)
}

enum Item {
    Whole(Box<Model>),
    /// A label and an id.
    Short(String, String),
}

// An untagged enum would lose the message that says what is wrong with a model.
impl<'de> Deserialize<'de> for Item {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(ItemVisitor)
    }
}

struct ItemVisitor;

impl<'de> Visitor<'de> for ItemVisitor {
    type Value = Item;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a model")
    }

    fn visit_map<A: MapAccess<'de>>(self, members: A) -> Result<Item, A::Error> {
        Deserialize::deserialize(MapAccessDeserializer::new(members)).map(Item::Whole)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, pair: A) -> Result<Item, A::Error> {
        let (label, id) = Deserialize::deserialize(SeqAccessDeserializer::new(pair))?;
        Ok(Item::Short(label, id))
    }

    fn visit_str<E: Error>(self, id: &str) -> Result<Item, E> {
        Ok(Item::Short(label_of(id), id.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Document, ParseError};

    fn request(version: u8, more: &str) -> String {
        let whole = Vec::from_iter((0..100).map(|number| model(&format!("m{number}"), "false")));
        format!(
            r#"{{"bankDigestB64":"{}","binder":{{"kind":"bitgraph"}},"marking":"","panel":[{},{more}],"sittingId":"","version":"exam.request/{version}"}}"#,
            crate::Digest::of(""),
            whole.join(",")
        )
    }

    fn model(id: &str, stream: &str) -> String {
        format!(
            r#"{{"api":"google","id":"{id}","label":"{id}","provider":"p","settings":{{"stream":{stream}}}}}"#
        )
    }

    fn parse(text: String) -> Result<Request, ParseError> {
        Request::parse(text.as_bytes())
    }

    #[test]
    fn a_later_model_takes_its_setup_from_the_one_before() {
        let more = format!(r#""a/b:c",["mine","d"],{},"f""#, model("e", "true"));
        let panel = parse(request(2, &more)).unwrap().panel;
        let last = panel[100..].iter().map(|it| (&*it.label, &*it.id, it.settings.stream));
        assert_eq!(
            Vec::from_iter(last),
            [("a-b-c", "a/b:c", false), ("mine", "d", false), ("e", "e", true), ("f", "f", true)]
        );
    }

    #[test]
    fn a_panel_has_one_spelling_in_each_version() {
        let (whole, early) = (model("a", "false"), model("m99", "false"));
        assert!(parse(request(1, &whole)).is_ok());
        for other in [
            request(1, r#""a""#),
            request(2, &whole),
            request(2, r#"["a","a"]"#),
            request(2, r#""a""#).replace(&early, r#""m99""#),
        ] {
            assert_eq!(parse(other), Err(ParseError::NotCanonical));
        }
    }

    #[test]
    fn short_items_cannot_multiply_a_large_model() {
        let large = model("a", &format!(r#"false,"system":"{}""#, "x".repeat(1 << 20)));
        assert!(parse(request(2, &(large.clone() + &r#","b""#.repeat(7)))).is_ok());
        let refused = parse(request(2, &(large + &r#","b""#.repeat(8)))).unwrap_err();
        assert!(refused.to_string().contains("too large with every model whole"), "{refused}");
    }
}
