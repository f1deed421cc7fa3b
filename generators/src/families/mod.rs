//! The built-in families.

mod arith;
mod logic;
mod order;
mod spec;
mod strings;

use live::Key;

use crate::Unit;
use crate::draw::v1::Rng;

/// One version of a built-in family.
#[derive(Debug)]
pub struct Family {
    pub id: &'static str,
    pub title: &'static str,
    /// The kind of its answers.
    pub kind: &'static str,
    pub unit: Unit,
    /// Gives the question, without its answer-format line, and the right answer.
    pub generate: fn(&mut Rng, level: u8) -> (String, Key),
}

macro_rules! family {
    ($id:ident, $version:ident, $kind:literal, $title:literal) => {
        Family {
            id: stringify!($id),
            title: $title,
            kind: $kind,
            unit: Unit {
                file: concat!("families/", stringify!($id), "/", stringify!($version), ".rs"),
                source: include_bytes!(concat!(stringify!($id), "/", stringify!($version), ".rs")),
            },
            generate: |rng, level| {
                let (question, key) = $id::$version::generate(rng, level);
                (question, key.into())
            },
        }
    };
}

/// Every version ever released, oldest first. Nothing is ever removed: folders depend on each one.
static RELEASED: &[Family] = &[
    family!(arith, v1, "integer", "Multi-step arithmetic"),
    family!(logic, v1, "list", "Seating puzzle"),
    family!(strings, v1, "string", "String transformations"),
    family!(spec, v1, "javascript", "Function from a specification"),
    family!(order, v1, "list", "Ordering from facts"),
];

/// The families of a bank that names none.
pub const DEFAULT: [&str; 5] = ["arith", "logic", "strings", "spec", "order"];

impl Family {
    /// The newest version of each family.
    pub fn all() -> impl Iterator<Item = &'static Self> {
        RELEASED.iter().filter(|family| {
            Self::named(family.id).is_some_and(|newest| newest.unit.file == family.unit.file)
        })
    }

    /// The newest version of a family.
    pub fn named(id: &str) -> Option<&'static Self> {
        RELEASED.iter().rfind(|family| family.id == id)
    }

    pub fn in_file(file: &str) -> Option<&'static Self> {
        RELEASED.iter().find(|family| family.unit.file == file)
    }
}
