//! A bank as a folder holds it, checked against the generators that this release has.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::sync::Arc;

use bytes::Bytes;
use exam_format::text::excerpt;
use exam_format::{BankDoc, BankEntry, Digest, Document, ParseError, Script, Source, limits};
use exam_generators::Unit;
use exam_generators::draw::Draw;
use exam_generators::families::{self, Family};
use exam_generators::script::ScriptFamily;
use exam_sandbox::v1::Modules;

use crate::archive;
use crate::set::Summary;
use crate::stored_set::StoredSet;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum OpenError {
    /// This release cannot draw from the bank, which is no evidence against it.
    #[error("{0}")]
    Unknown(String),
    /// The files cannot be parsed, or contradict each other.
    #[error("{0}")]
    Disagrees(String),
}
use OpenError::{Disagrees, Unknown};

/// `bank.json` and `generator.tar`, ready to draw from.
pub struct Bank {
    doc: BankDoc,
    json: Vec<u8>,
    tar: Bytes,
    digest: Digest,
    pub(crate) draw: &'static Draw,
    /// One for each of the document's families.
    pub(crate) generators: Vec<Generator>,
    pub(crate) summaries: Vec<Summary>,
}

pub(crate) enum Generator {
    BuiltIn(&'static Family),
    Script(ScriptFamily),
    Set(StoredSet),
}

impl Bank {
    pub fn open(json: &[u8], tar: &[u8]) -> Result<Self, OpenError> {
        Self::open_shared(json, Bytes::copy_from_slice(tar))
    }

    /// As [`Self::open`], with no copy of the archive, which a set can make large.
    pub fn open_shared(json: &[u8], tar: Bytes) -> Result<Self, OpenError> {
        if json.len() > limits::BANK_BYTES || tar.len() > limits::GENERATOR_BYTES {
            return Err(Disagrees(format!(
                "the bank is past the limit of {} MiB for bank.json or {} MiB for generator.tar",
                limits::BANK_BYTES >> 20,
                limits::GENERATOR_BYTES >> 20
            )));
        }
        let doc = BankDoc::parse(json).map_err(|error| match error {
            ParseError::UnknownVersion { .. } => Unknown(format!("bank.json {error}")),
            _ => Disagrees(format!("bank.json {error}")),
        })?;
        let known = Draw::named(&doc.draw).filter(|draw| draw.document == doc.version);
        let levels =
            if doc.version == Draw::oldest().document { Draw::oldest() } else { Draw::newest() }
                .levels;
        check_entries(&doc, levels).map_err(Disagrees)?;
        if Digest::of(&tar) != doc.generator_digest {
            return Err(Disagrees("generator.tar is not the archive that bank.json names".into()));
        }
        let draw = known.ok_or_else(|| unknown("the draw", &doc.draw))?;
        let files = archive::unpack(&tar)
            .ok_or_else(|| Disagrees("generator.tar is not in the canonical form".into()))?;
        let mut files = Archive { draw, tar: &tar, files, modules: BTreeMap::new() };
        draw.units.iter().try_for_each(|unit| files.compare(unit))?;
        let generators = doc.families.iter().map(|entry| files.generator(entry, &doc));
        let generators = generators.collect::<Result<_, _>>()?;
        let digest = Digest::of(json);
        Ok(Self { doc, json: json.to_vec(), tar, digest, draw, generators, summaries: Vec::new() })
    }

    pub fn doc(&self) -> &BankDoc {
        &self.doc
    }

    /// `bank/bank.json`
    pub fn json(&self) -> &[u8] {
        &self.json
    }

    /// `bank/generator.tar`
    pub fn tar(&self) -> &[u8] {
        &self.tar
    }

    pub fn shared_tar(&self) -> Bytes {
        self.tar.clone()
    }

    pub fn digest(&self) -> Digest {
        self.digest
    }

    /// How each set's file was read, if the bank was composed here. No folder holds this.
    pub fn summaries(&self) -> &[Summary] {
        &self.summaries
    }

    pub fn scripts(&self) -> impl Iterator<Item = (&BankEntry, &ScriptFamily)> {
        self.doc.families.iter().zip(&self.generators).filter_map(|found| match found {
            (entry, Generator::Script(family)) => Some((entry, family)),
            _ => None,
        })
    }
}

impl std::fmt::Debug for Bank {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Bank").field(&self.doc).finish()
    }
}

fn unknown(what: &str, name: &str) -> OpenError {
    Unknown(format!("this release does not have {what} {:?}: try a newer one", excerpt(name, 100)))
}

fn check_entries(doc: &BankDoc, levels: u8) -> Result<(), String> {
    if !limits::QUESTIONS.contains(&doc.k) {
        let most = limits::QUESTIONS.end();
        return Err(format!("the bank has {} questions, and a paper has 1 to {most}", doc.k));
    }
    let total: u64 = doc.families.iter().map(|entry| u64::from(entry.count)).sum();
    if total != u64::from(doc.k) {
        return Err(format!("the families' counts add up to {total}, and k is {}", doc.k));
    }
    let is_within =
        |given: Option<u32>, range: RangeInclusive<u32>| given.is_none_or(|it| range.contains(&it));
    if !is_within(doc.samples, 2..=limits::SAMPLES)
        || !is_within(doc.examples, 1..=limits::EXAMPLES)
    {
        let most = [limits::SAMPLES, limits::EXAMPLES];
        return Err(format!(
            "a bank that has them has 2 to {} samples and 1 to {} examples",
            most[0], most[1]
        ));
    }
    let (mut ids, mut sets) = (BTreeSet::new(), BTreeSet::new());
    for BankEntry { id, source, file, level, count } in &doc.families {
        let fault =
            if id.is_empty() || id.len() > limits::LABEL_BYTES || id.contains(char::is_control) {
                "needs a short, printable name"
            } else if !ids.insert(id) || (*source == Source::Set && !sets.insert(file)) {
                "is in the bank twice"
            } else if !(1..=levels).contains(level) {
                &format!("has a level that is not from 1 to {levels}")
            } else if *count == 0 {
                "has no questions"
            } else if count % doc.samples.unwrap_or(1) != 0 {
                "has a count that its samples do not divide"
            } else {
                continue;
            };
        return Err(format!("the family {:?} {fault}", excerpt(id, 100)));
    }
    Ok(())
}

/// The id of a family that a bank has at several levels.
pub(crate) fn id_with_level(id: &str, level: u8) -> String {
    format!("{id}-level{level}")
}

/// A family's own name, without the level that its id may end in.
pub fn family_name(entry: &BankEntry) -> &str {
    let is_own = entry.source == Source::Set || entry.file.contains(&entry.id);
    let suffix = id_with_level("", entry.level);
    entry.id.strip_suffix(&suffix).filter(|_| !is_own).unwrap_or(&entry.id)
}

/// Whether it is a built-in family of benign prompts, whose wordings alone are drawn.
pub fn is_reworded(entry: &BankEntry) -> bool {
    entry.source == Source::BuiltIn
        && Family::in_file(&entry.file).is_some_and(|it| !it.is_puzzle())
}

/// A hand-written set has none, and nor have the built-in benign prompts.
pub fn level_of(entry: &BankEntry) -> Option<u8> {
    (entry.source != Source::Set && !is_reworded(entry)).then_some(entry.level)
}

struct Archive<'a> {
    draw: &'static Draw,
    tar: &'a Bytes,
    files: BTreeMap<&'a str, &'a [u8]>,
    /// By directory, since many families may share one.
    modules: BTreeMap<String, Arc<Modules>>,
}

impl<'a> Archive<'a> {
    fn get(&self, file: &str) -> Result<&'a [u8], OpenError> {
        let lacks = || Disagrees(format!("generator.tar lacks {:?}", excerpt(file, 100)));
        self.files.get(file).copied().ok_or_else(lacks)
    }

    fn compare(&self, Unit { file, source }: &Unit) -> Result<(), OpenError> {
        if self.get(file)? == *source {
            return Ok(());
        }
        Err(Unknown(format!("{file} in generator.tar is not the source that this release has")))
    }

    fn modules(&mut self, directory: String) -> Result<Arc<Modules>, OpenError> {
        if let Some(modules) = self.modules.get(&directory) {
            return Ok(modules.clone());
        }
        let mut modules = Modules::new();
        for (file, content) in self.files.range(directory.as_str()..) {
            let Some(name) = file.strip_prefix(&directory) else { break };
            let not_text = |_| Disagrees(format!("{file:?} is not UTF-8"));
            modules.insert(name.to_owned(), str::from_utf8(content).map_err(not_text)?.to_owned());
        }
        let modules = Arc::new((self.draw.scripts.prepare)(modules));
        Ok(self.modules.entry(directory).or_insert(modules).clone())
    }

    fn generator(&mut self, entry: &BankEntry, doc: &BankDoc) -> Result<Generator, OpenError> {
        let BankEntry { id, source, file, level, count } = entry;
        let content = self.get(file)?;
        let Draw { sets, scripts, .. } = self.draw;
        let (samples, examples) = (doc.samples.unwrap_or(1), doc.examples.unwrap_or(0));
        match source {
            Source::BuiltIn => {
                let is_first_draw = self.draw.name == Draw::oldest().name;
                let family = Family::in_file(file)
                    .filter(|family| !is_first_draw || families::DEFAULT.contains(&family.id))
                    .ok_or_else(|| unknown("the family", file))?;
                self.compare(&family.unit)?;
                if id != family.id && *id != id_with_level(family.id, *level) {
                    return Err(Disagrees(format!("the family {id:?} is really {}", family.id)));
                }
                if *level > family.levels {
                    let Family { id, levels, .. } = family;
                    return Err(Disagrees(format!(
                        "{id} has no level {level}, only from 1 to {levels}"
                    )));
                }
                Ok(Generator::BuiltIn(family))
            }
            Source::Set => {
                if !file.starts_with(sets.directory) {
                    return Err(unknown("the form of the set", file));
                }
                sets.units.iter().try_for_each(|unit| self.compare(unit))?;
                let fault = |fault| Disagrees(format!("the set {id:?}: {fault}"));
                let count = count / samples + examples;
                let rows = content.iter().filter(|&&byte| byte == b'\n').count();
                if rows != count as usize || !content.ends_with(b"\n") {
                    return Err(fault(format!(
                        "it does not have the {count} rows that bank.json gives it"
                    )));
                }
                StoredSet::open(sets, self.tar.slice_ref(content))
                    .map(Generator::Set)
                    .map_err(fault)
            }
            Source::Script => {
                let place =
                    file.strip_prefix(scripts.directory).and_then(|rest| rest.split_once('/'));
                let (number, name) =
                    place.ok_or_else(|| unknown("the form of the script", file))?;
                scripts.units.iter().try_for_each(|unit| self.compare(unit))?;
                let files = self.modules(format!("{}{number}/", scripts.directory))?;
                let script = Script { entry: name.to_owned(), files };
                // Examples take their fuel from the folder's too.
                let draws = doc.k + examples * doc.families.len() as u32;
                Ok(Generator::Script((scripts.family)(script, *level, draws)))
            }
        }
    }
}
