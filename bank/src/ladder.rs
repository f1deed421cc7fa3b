//! Spreads one paper evenly over a range of levels and over families.

use std::fmt;
use std::ops::RangeInclusive;
use std::path::Path;
use std::str::FromStr;

use exam_format::{BankEntry, limits};
use exam_generators::draw::Draw;
use exam_generators::families::Family;

use crate::compose::{BankSpec, ComposeError, Part, PartSource, built_in};
use crate::{level_of, script, shares};

/// In place of a family's name, every built-in family that has one of the levels.
const ALL: &str = "all";
/// A ladder of no given length asks at least this many at each level, as many of each family.
const QUESTIONS_A_LEVEL: usize = 10;
const HIGHEST: u8 = *limits::LEVELS.end();

/// One level, or all those from `low` to `high`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Levels {
    low: u8,
    high: u8,
}

impl Levels {
    /// From the lowest to the highest that these families have. A hand-written set has none.
    pub fn spanning(families: &[BankEntry]) -> Option<Self> {
        let levels = families.iter().filter_map(level_of);
        Some(Self { low: levels.clone().min()?, high: levels.max()? })
    }

    pub fn is_range(self) -> bool {
        self.low < self.high
    }

    pub fn each(self) -> RangeInclusive<u8> {
        self.low..=self.high
    }

    /// Even shares. What is left over is spaced out from end to end, so that a short paper spans the range.
    fn shares(self, questions: usize) -> Vec<usize> {
        let levels = self.each().len();
        let (mut shares, left) = (vec![questions / levels; levels], questions % levels);
        (0..left).for_each(|extra| shares[extra * (levels - 1) / (left - 1).max(1)] += 1);
        shares
    }
}

impl Default for Levels {
    fn default() -> Self {
        1.into()
    }
}

impl From<u8> for Levels {
    fn from(level: u8) -> Self {
        Self { low: level, high: level }
    }
}

impl FromStr for Levels {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let level = |text: &str| text.trim().parse().ok().filter(|it| limits::LEVELS.contains(it));
        let (low, high) = text.split_once('-').unwrap_or((text, text));
        match (level(low), level(high)) {
            (Some(low), Some(high)) if low <= high => Ok(Self { low, high }),
            (Some(low), Some(high)) => Err(format!("write the lower level first: {high}-{low}")),
            _ => Err(format!("expected a level from 1 to {HIGHEST}, or a range such as \"3-8\"")),
        }
    }
}

impl fmt::Display for Levels {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_range() { write!(f, "{}-{}", self.low, self.high) } else { self.low.fmt(f) }
    }
}

/// One built-in family or one script, with its highest level.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Climber {
    source: PartSource,
    top: u8,
}

impl BankSpec {
    /// The same paper at `levels` in place of its own `level`. Over a range, each part becomes one
    /// for every family and level. A part with a level of its own keeps it, and a set has none.
    pub fn at(self, levels: Levels) -> Result<Self, ComposeError> {
        let mut named = self.parts;
        if named.is_empty() && (levels.is_range() || levels.high > Draw::oldest().levels) {
            named.extend(families_with(HIGHEST).map(|climber| Part::from(climber.source)));
        }
        let (mut parts, mut uncounted, mut tallest) = (Vec::new(), Vec::new(), None::<Climber>);
        for part in named {
            let own = part.level.map_or(levels, Levels::from);
            let climbers = match &part.source {
                PartSource::BuiltIn(id) if id == ALL => families_with(own.low).collect(),
                PartSource::BuiltIn(id) if own.is_range() && built_in(id, own.low)?.is_puzzle() => {
                    vec![built_in(id, own.low)?.into()]
                }
                PartSource::Path(path) if own.is_range() && script::is_script(path) => {
                    scripts_in(path)?
                }
                _ => {
                    parts.push(part);
                    continue;
                }
            };
            if own.is_range() {
                tallest = climbers.iter().cloned().chain(tallest).max_by_key(|it| it.top);
            }
            match part.count {
                Some(count) => parts.extend(deal(count as usize, &climbers, own)),
                None if own.is_range() => uncounted.extend(climbers),
                None => parts.extend(
                    climbers.into_iter().map(|it| Part { source: it.source, ..part.clone() }),
                ),
            }
        }
        // A level that no family has would be missing from the paper.
        if let Some(Climber { source: PartSource::BuiltIn(id), .. }) = tallest {
            built_in(&id, levels.high)?;
        }
        if !uncounted.is_empty() {
            // The order in which families are named must not make another ladder.
            uncounted.sort();
            uncounted.dedup();
            let length = length(self.questions, &parts, uncounted.len(), levels);
            parts.extend(deal(length, &uncounted, levels));
        }
        Ok(Self { level: levels.low, parts, ..self })
    }
}

impl From<&Family> for Climber {
    fn from(family: &Family) -> Self {
        Self { source: PartSource::BuiltIn(family.id.into()), top: family.levels }
    }
}

fn families_with(level: u8) -> impl Iterator<Item = Climber> {
    Family::puzzles().filter(move |family| family.levels >= level).map(Climber::from)
}

fn scripts_in(path: &Path) -> Result<Vec<Climber>, ComposeError> {
    let scripts = script::load(path)
        .map_err(|error| ComposeError::File { path: path.into(), fault: error.to_string() })?;
    let file = |entry| if path.is_dir() { path.join(entry) } else { path.into() };
    let sources = scripts.into_iter().map(|script| PartSource::Path(file(script.entry)));
    Ok(sources.map(|source| Climber { source, top: HIGHEST }).collect())
}

/// How many questions the families without a count share, beside the `others`.
fn length(questions: Option<u32>, others: &[Part], families: usize, levels: Levels) -> usize {
    let Some(questions) = questions else {
        return QUESTIONS_A_LEVEL.next_multiple_of(families) * levels.each().len();
    };
    let rest = others.iter().filter_map(|part| part.count).fold(questions, u32::saturating_sub);
    let open = others.iter().filter(|part| part.count.is_none()).count();
    rest as usize - rest as usize * open / (open + families)
}

/// Each level gets its share, which the families that have it divide. What is left over goes to
/// those that have had the fewest, so that they take turns.
fn deal(questions: usize, climbers: &[Climber], levels: Levels) -> Vec<Part> {
    let top = climbers.iter().map(|climber| climber.top).max().unwrap_or(levels.high);
    let levels = Levels { high: levels.high.min(top), ..levels };
    let mut dealt = vec![Vec::new(); climbers.len()];
    for (level, share) in levels.each().zip(levels.shares(questions)) {
        let mut turns: Vec<_> =
            (0..climbers.len()).filter(|&it| climbers[it].top >= level).collect();
        turns.sort_by_key(|&it| dealt[it].iter().map(|&(_, count)| count).sum::<u32>());
        for (turn, &climber) in turns.iter().enumerate().take(share) {
            let count = shares::share(share as u64, turns.len(), turn);
            dealt[climber].push((level, count as u32));
        }
    }
    let parts = climbers.iter().zip(dealt).flat_map(|(climber, cells)| {
        cells.into_iter().map(|(level, count)| Part {
            count: Some(count),
            level: Some(level),
            ..climber.source.clone().into()
        })
    });
    parts.collect()
}
