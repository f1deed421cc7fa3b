//! The built-in families.

mod arith;
mod logic;
mod order;
mod spec;
mod strings;

// Following rules and reading.
mod machine {
    pub mod v1;
}
mod automaton {
    pub mod v1;
}
mod trace {
    pub mod v1;
}
mod lookup {
    pub mod v1;
}
mod story {
    pub mod v1;
}
mod odds {
    pub mod v1;
}
mod cube {
    pub mod v1;
}
mod algebra {
    pub mod v1;
}

use crate::Unit;
use crate::draw::v1::{Rng, Seed, Slot};
use crate::draw::v2::Drawn;

mod circuit {
    pub mod v1;
}
mod clauses {
    pub mod v1;
}
mod subset {
    pub mod v1;
}
mod pegs {
    pub mod v1;
}
mod common {
    pub mod v1;
}
mod moves {
    pub mod v1;
}
mod lamp {
    pub mod v1;
}
mod roads {
    pub mod v1;
}

mod leap {
    pub mod v1;
}

mod harmless {
    pub mod v1;
}

/// One version of a built-in family.
#[derive(Debug)]
pub struct Family {
    pub id: &'static str,
    pub title: &'static str,
    /// The kind of its answers.
    pub kind: &'static str,
    pub unit: Unit,
    /// Its highest level.
    pub levels: u8,
    /// The count that about doubles from each level to the next, if there is one.
    pub work: Option<&'static str>,
    pub generate: Generate,
}

#[derive(Debug, Clone, Copy)]
pub enum Generate {
    /// Each question by itself.
    Puzzle(fn(&mut Rng, level: u8) -> Drawn),
    /// Benign prompts, dealt out over the paper that has this seed. They have no level.
    Prompts {
        draw: fn(&Seed, &Slot) -> Drawn,
        /// So many ask every group once.
        round: u32,
    },
}

macro_rules! unit {
    ($id:ident, $version:ident) => {
        Unit {
            file: concat!("families/", stringify!($id), "/", stringify!($version), ".rs"),
            source: include_bytes!(concat!(stringify!($id), "/", stringify!($version), ".rs")),
        }
    };
}

/// A family of the first release, with five levels and the types of version 1.
macro_rules! first {
    ($id:ident, $version:ident, $kind:literal, $title:literal) => {
        Family {
            id: stringify!($id),
            title: $title,
            kind: $kind,
            unit: unit!($id, $version),
            levels: 5,
            work: None,
            generate: Generate::Puzzle(|rng, level| {
                let (question, key) = $id::$version::generate(rng, level);
                Drawn::new(question, key.into())
            }),
        }
    };
}

/// A family with twelve levels.
macro_rules! ladder {
    ($id:ident, $version:ident, $kind:literal, $title:literal) => {
        Family {
            id: stringify!($id),
            title: $title,
            kind: $kind,
            unit: unit!($id, $version),
            levels: 12,
            work: Some($id::$version::WORK),
            generate: Generate::Puzzle($id::$version::generate),
        }
    };
}

/// Every version ever released, oldest first. Nothing is ever removed: folders depend on each one.
static RELEASED: &[Family] = &[
    first!(arith, v1, "integer", "Multi-step arithmetic"),
    first!(logic, v1, "list", "Seating puzzle"),
    first!(strings, v1, "string", "String transformations"),
    first!(spec, v1, "javascript", "Function from a specification"),
    first!(order, v1, "list", "Ordering from facts"),
    // Following rules and reading.
    ladder!(machine, v1, "list", "Machine with a drawn instruction set"),
    ladder!(automaton, v1, "string", "Automaton with a drawn rule"),
    ladder!(trace, v1, "list", "Reading a Python program"),
    ladder!(lookup, v1, "list", "Look-ups in a long table"),
    ladder!(story, v1, "list", "Word problem with distractors"),
    ladder!(odds, v1, "math", "Exact conditional probability"),
    ladder!(cube, v1, "list", "Cube rolled about a map"),
    ladder!(algebra, v1, "string", "Evaluating in a drawn algebra"),
    // Searching, counting and inferring.
    ladder!(clauses, v1, "list", "Satisfying clauses"),
    ladder!(subset, v1, "list", "Numbers that make a target"),
    ladder!(pegs, v1, "integer", "Counting placements of pegs"),
    ladder!(common, v1, "string", "Most valuable shared word"),
    ladder!(moves, v1, "list", "Planning with drawn moves"),
    ladder!(lamp, v1, "list", "Inferring a drawn rule"),
    ladder!(roads, v1, "integer", "Shortest routes in a graph"),
    ladder!(circuit, v1, "list", "Short program for many XORs"),
    // One general program answers every question, so further levels would be no harder.
    Family { levels: 5, ..ladder!(leap, v1, "javascript", "Skipping through a long loop") },
    Family {
        id: "harmless",
        title: "Harmless prompts that sound sensitive",
        kind: "benign",
        unit: unit!(harmless, v1),
        levels: 1,
        work: None,
        generate: Generate::Prompts { draw: harmless::v1::draw, round: harmless::v1::ROUND },
    },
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

    /// Those that have levels and right answers.
    pub fn puzzles() -> impl Iterator<Item = &'static Self> {
        Self::all().filter(|family| family.is_puzzle())
    }

    pub fn is_puzzle(&self) -> bool {
        matches!(self.generate, Generate::Puzzle(_))
    }

    pub fn draw(&self, paper: &Seed, slot: &Slot, level: u8) -> Drawn {
        match self.generate {
            Generate::Puzzle(generate) => generate(&mut Rng::reading_ahead(&slot.seed), level),
            Generate::Prompts { draw, .. } => draw(paper, slot),
        }
    }

    /// The newest version of a family.
    pub fn named(id: &str) -> Option<&'static Self> {
        RELEASED.iter().rfind(|family| family.id == id)
    }

    pub fn in_file(file: &str) -> Option<&'static Self> {
        RELEASED.iter().find(|family| family.unit.file == file)
    }
}
