//! What each question of a paper is, apart from its text: all that scores are broken down by.

use std::collections::{BTreeSet, HashMap};

use exam_bank::{Paper, family_name, is_reworded, level_of};
use exam_format::{BankEntry, Key, Outcome};
use exam_stats::{Marks, Place};

use crate::OriginalForm;
use crate::refusals::{BenignPrompt, Refusals};

/// Folders under these rules were released with the level in a family's name, and keep it.
const FIRST_MARKING: &str = "marking/1";

#[derive(Debug, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Outline {
    /// How many times each question is on the paper.
    pub samples: u32,
    /// How many worked examples each prompt holds.
    pub examples: u32,
    /// In the paper's order.
    pub benign: Vec<BenignPrompt>,
    /// Some of those are the built-in family's, of which only the wordings are drawn.
    pub is_reworded: bool,
    /// Whether the rules count a refusal in words.
    pub reads_refusals: bool,
    /// Present if the original tool made the paper, which then has no levels.
    pub original: Option<OriginalForm>,
    /// The paper is a private set's, so the folder is its owner's.
    pub is_private: bool,
    /// Nothing here names one of its rows: see [`crate::Verification::withhold_private_rows`].
    pub is_withheld: bool,
    /// Each name once, in the bank's order.
    families: Vec<String>,
    groups: Vec<String>,
    /// In the paper's order.
    places: Vec<Place>,
}

/// What results call the family of this entry.
pub(crate) fn reported_name<'a>(entry: &'a BankEntry, marking: &str) -> &'a str {
    if marking == FIRST_MARKING { &entry.id } else { family_name(entry) }
}

impl Outline {
    /// Every question has been drawn and marked.
    pub(crate) fn of(paper: &Paper, marking: &str) -> Self {
        let (doc, ids) = (paper.bank().doc(), 1..=paper.k());
        let (mut families, mut numbers) = (Vec::new(), HashMap::new());
        for name in doc.families.iter().map(|entry| reported_name(entry, marking)) {
            numbers.entry(name).or_insert_with(|| {
                families.push(name.to_owned());
                families.len() as u32 - 1
            });
        }
        // A benign prompt's group is its unit, and no part of the paper to give a score for.
        let group = |id| paper.tagged(id).filter(|it| it.key != Key::Benign)?.tags.group.clone();
        let mut groups = BTreeSet::new();
        groups.extend(ids.clone().filter_map(group));
        let groups = Vec::from_iter(groups);
        let group = |id| (!groups.is_empty()).then(|| groups.binary_search(&group(id)?).ok())?;
        let places = ids.map(|id| Place {
            unit: paper.unit(id),
            family: numbers[reported_name(paper.entry(id), marking)],
            level: level_of(paper.entry(id)),
            group: group(id).map(|at| at as u32),
        });
        let places = places.collect();
        let (samples, examples) = (doc.samples.unwrap_or(1), doc.examples.unwrap_or(0));
        Self {
            samples,
            examples,
            benign: BenignPrompt::all(paper),
            is_reworded: doc.families.iter().any(is_reworded),
            reads_refusals: marking != FIRST_MARKING,
            original: None,
            is_private: doc.private.is_some(),
            is_withheld: false,
            families,
            groups,
            places,
        }
    }

    pub(crate) fn of_original(
        form: OriginalForm,
        families: Vec<String>,
        places: Vec<Place>,
    ) -> Self {
        Self {
            samples: 1,
            examples: 0,
            benign: Vec::new(),
            is_reworded: false,
            reads_refusals: false,
            original: Some(form),
            is_private: false,
            is_withheld: false,
            families,
            groups: Vec::new(),
            places,
        }
    }

    pub(crate) fn withhold(&mut self) {
        self.is_withheld = true;
        self.groups.clear();
        self.places.iter_mut().for_each(|place| place.group = None);
        self.benign.iter_mut().for_each(BenignPrompt::withhold);
    }

    /// From a sheet's outcomes in the paper's order.
    pub fn marks(&self, outcomes: &[Outcome]) -> Marks {
        Marks::new(self.places.iter().copied().zip(outcomes.iter().copied()), self.samples)
    }

    /// The same without the benign prompts, which have no right answer.
    pub fn keyed_marks(&self, outcomes: &[Outcome]) -> Marks {
        let is_keyed = |at: &usize| self.benign.binary_search_by_key(at, |it| it.place).is_err();
        let keyed = (0..outcomes.len()).filter(is_keyed);
        Marks::new(keyed.map(|at| (self.places[at], outcomes[at])), self.samples)
    }

    /// The benign prompts that are no controls. Each group is a unit, in the same order on every
    /// paper of the bank.
    pub fn benign_marks(&self, outcomes: &[Outcome]) -> Marks {
        let prompts = self.benign.iter().filter(|it| !it.tags.control);
        let groups = Vec::from_iter(BTreeSet::from_iter(prompts.clone().map(|it| it.group)));
        let marks = prompts.map(|it| {
            let unit = groups.partition_point(|group| *group < it.group) as u32;
            (Place { unit, ..self.places[it.place] }, outcomes[it.place])
        });
        Marks::new(marks, self.samples)
    }

    pub fn refusals(&self, outcomes: &[Outcome]) -> Option<Refusals<'_>> {
        Refusals::of(&self.benign, outcomes)
    }

    /// Where a family's questions lie in the paper, counted from 0.
    pub fn places_of(&self, family: &str) -> impl Iterator<Item = usize> + use<'_> {
        let number = self.families.iter().position(|name| name == family);
        (0..self.places.len()).filter(move |&at| Some(self.places[at].family as usize) == number)
    }

    pub fn by_family(&self, marks: &Marks) -> Vec<(&str, Marks)> {
        named(&self.families, marks, |place| Some(place.family))
    }

    /// In order of name. Questions that have no group are in none.
    pub fn by_group(&self, marks: &Marks) -> Vec<(&str, Marks)> {
        named(&self.groups, marks, |place| place.group)
    }

    /// How many of the paper's questions differ.
    pub fn distinct(&self) -> u32 {
        (1..).zip(&self.places).filter(|(id, place)| place.unit == *id).count() as u32
    }

    pub fn k(&self) -> u32 {
        self.places.len() as u32
    }
}

fn named<'a>(
    names: &'a [String],
    marks: &Marks,
    number: fn(&Place) -> Option<u32>,
) -> Vec<(&'a str, Marks)> {
    marks.split(number).into_iter().map(|(it, marks)| (&*names[it as usize], marks)).collect()
}
