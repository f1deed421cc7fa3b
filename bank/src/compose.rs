//! Makes a bank from the families, files, counts and levels that a plan or the flags name.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use exam_format::{BankDoc, BankEntry, Digest, Document, Script, Source, limits};
use exam_generators::Unit;
use exam_generators::draw::Draw;
use exam_generators::families::{self, Family, Generate};

use crate::bank::{Bank, id_with_level};
use crate::set::{KeyTest, Reading, SetFile, read_file};
use crate::shares::{self, Demand};
use crate::{archive, script};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BankSpec {
    /// The length of the paper. Without it, the parts decide.
    pub questions: Option<u32>,
    /// The level of every part that has none of its own.
    pub level: u8,
    /// Empty for the five built-in families.
    pub parts: Vec<Part>,
    /// How many times each question is asked.
    pub samples: u32,
    /// How many worked examples come before each question.
    pub examples: u32,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Part {
    pub source: PartSource,
    /// The families in a directory share its count.
    pub count: Option<u32>,
    pub level: Option<u8>,
    /// Only a set has use for this.
    pub reading: Reading,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum PartSource {
    BuiltIn(String),
    /// A script, a directory of scripts, or a hand-written set.
    Path(PathBuf),
}

impl Default for BankSpec {
    fn default() -> Self {
        Self { questions: None, level: 1, parts: Vec::new(), samples: 1, examples: 0 }
    }
}

impl From<PartSource> for Part {
    fn from(source: PartSource) -> Self {
        Self { source, count: None, level: None, reading: Reading::default() }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ComposeError {
    /// A name, count or level that makes no bank.
    #[error("{0}")]
    Spec(String),
    /// A file that cannot be read, or holds no bank.
    #[error("cannot use the bank {}: {fault}", path.display())]
    File { path: PathBuf, fault: String },
    /// A script's trial question could not be drawn, or could not be marked rightly.
    #[error("a trial question failed, so nothing was bound or asked: {0}")]
    Trial(script::ScriptError),
}
use ComposeError::Spec;

/// One family of the bank, before it has a count.
struct Candidate {
    /// Which of the parts it comes from, counting from 1.
    part: usize,
    id: String,
    level: u8,
    material: Material,
}

enum Material {
    BuiltIn(&'static Family),
    Script(Script),
    Set(SetFile),
}

type ArchiveFiles = BTreeMap<String, Vec<u8>>;

impl Bank {
    /// Nothing is marked here. `exam_authoring::compose` also tries the bank against the rules.
    pub fn compose(spec: &BankSpec) -> Result<Self, ComposeError> {
        Self::compose_with(spec, |_| true)
    }

    /// Refuses a set that has an answer which fails the test.
    pub fn compose_with(spec: &BankSpec, test: KeyTest) -> Result<Self, ComposeError> {
        let defaults = families::DEFAULT.map(|id| PartSource::BuiltIn(id.to_owned()).into());
        let parts = if spec.parts.is_empty() { &defaults[..] } else { &spec.parts };
        if spec.examples > limits::EXAMPLES {
            return Err(Spec(format!("a question has at most {} examples", limits::EXAMPLES)));
        }
        let (mut candidates, mut demands) = (Vec::new(), Vec::new());
        for (number, part) in (1..).zip(parts) {
            let level = part.level.unwrap_or(spec.level);
            if !limits::LEVELS.contains(&level) {
                return Err(Spec(format!("the level is {level}, and must be from 1 to 12")));
            }
            let found = match &part.source {
                PartSource::BuiltIn(id) => {
                    vec![(id.clone(), Material::BuiltIn(built_in(id, level)?))]
                }
                PartSource::Path(path) => load(path, part, test)
                    .map_err(|fault| ComposeError::File { path: path.clone(), fault })?,
            };
            let among = found.len();
            for (index, (id, material)) in found.into_iter().enumerate() {
                let (rows, level) = match &material {
                    // A set has no levels.
                    Material::Set(set) => (
                        Some(set.rows.len().saturating_sub(spec.examples as usize).max(1) as u64),
                        1,
                    ),
                    Material::BuiltIn(family) if !family.is_puzzle() => (None, 1),
                    _ => (None, level),
                };
                if spec.examples > 0 && matches!(material, Material::BuiltIn(it) if !it.is_puzzle())
                {
                    return Err(Spec(format!(
                        "{id} has no right answers to show: leave out --examples"
                    )));
                }
                let count = part.count.map(|count| shares::share(count.into(), among, index));
                let round = match material {
                    Material::BuiltIn(&Family {
                        generate: Generate::Prompts { round, .. },
                        ..
                    }) => spec.questions.is_none().then_some(round.into()),
                    _ => None,
                };
                demands.push(Demand { count: count.or(round), rows });
                candidates.push(Candidate { part: number, id, level, material });
            }
        }
        let counts = shares::allot(spec.questions, &demands).map_err(Spec)?;
        let (questions, most) = (counts.iter().sum::<u32>(), *limits::QUESTIONS.end());
        if questions.saturating_mul(spec.samples) > most {
            return Err(Spec(format!(
                "{} samples of {questions} questions are more than the {most} that a paper may have",
                spec.samples
            )));
        }
        name_apart(&mut candidates)?;

        let is_first = |candidate: &Candidate| matches!(candidate.material, Material::BuiltIn(family) if families::DEFAULT.contains(&family.id));
        let is_plain = spec.samples == 1 && spec.examples == 0;
        let draw = if is_plain && candidates.iter().all(is_first) {
            Draw::oldest()
        } else {
            Draw::newest()
        };
        let summaries = candidates.iter().filter_map(|candidate| match &candidate.material {
            Material::Set(set) => Some(set.summary.clone()),
            _ => None,
        });
        let (summaries, mut files) = (summaries.collect(), ArchiveFiles::new());
        draw.units.iter().for_each(|unit| add_unit(&mut files, unit));
        let asked = candidates.into_iter().zip(counts).filter(|&(_, count)| count > 0);
        let families: Vec<_> = asked
            .map(|(candidate, count)| candidate.store(count, spec, draw, &mut files))
            .collect::<Result<_, _>>()?;
        if let Some(name) = files.keys().find(|name| !archive::is_valid_name(name)) {
            return Err(Spec(format!("an archive cannot hold the name {name:?}: rename the file")));
        }
        let tar = archive::pack(&files);
        let doc = BankDoc {
            version: draw.document.to_owned(),
            draw: draw.name.to_owned(),
            k: families.iter().map(|entry| entry.count).sum(),
            families,
            generator_digest: Digest::of(&tar),
            samples: Some(spec.samples).filter(|&samples| samples > 1),
            examples: Some(spec.examples).filter(|&examples| examples > 0),
            private: None,
        };
        // Opened as a verifier opens it, so that no bank is written that it would refuse.
        let mut bank = Self::open_shared(&doc.to_bytes(), tar.into())
            .map_err(|error| Spec(error.to_string()))?;
        bank.summaries = summaries;
        Ok(bank)
    }
}

/// The families in a file or a directory, each with its id.
fn load(path: &Path, part: &Part, test: KeyTest) -> Result<Vec<(String, Material)>, String> {
    if script::is_script(path) {
        let scripts = script::load(path).map_err(|error| error.to_string())?.into_iter();
        return Ok(scripts.map(|found| (script::id(&found), Material::Script(found))).collect());
    }
    let set = read_file(path, &part.reading, test)?;
    if let Some(count) = part.count.filter(|&count| count as usize > set.rows.len()) {
        return Err(format!("its count is {count}, and it has only {} questions", set.rows.len()));
    }
    let id = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    Ok(vec![(id, Material::Set(set))])
}

/// The family of this name, which must have the level.
pub(crate) fn built_in(id: &str, level: u8) -> Result<&'static Family, ComposeError> {
    let family = Family::named(id).ok_or_else(|| {
        let ids: Vec<_> = Family::all().map(|family| family.id).collect();
        let nearest = exam_format::text::likely_meant(id, ids.iter().copied());
        let hint = nearest.map(|nearest| format!(" (did you mean {nearest}?)")).unwrap_or_default();
        Spec(format!("there is no built-in family {id:?}{hint}; there are {}", ids.join(", ")))
    })?;
    if level > family.levels && family.is_puzzle() {
        return Err(Spec(format!(
            "{id} has levels from 1 to {}, and no level {level}: `exam bank list` shows the families that go higher",
            family.levels
        )));
    }
    Ok(family)
}

/// Gives every candidate an id of its own.
fn name_apart(candidates: &mut [Candidate]) -> Result<(), ComposeError> {
    // So that a set makes the same paper whatever its file is called.
    if let [Candidate { id, material: Material::Set(_), .. }] = candidates {
        *id = "set".to_owned();
    }
    let mut levels = BTreeMap::<String, Vec<u8>>::new();
    for Candidate { id, level, .. } in &*candidates {
        let seen = levels.entry(id.clone()).or_default();
        if seen.contains(level) {
            return Err(Spec(format!(
                "the bank has {id:?} twice at one level: name it once, or rename one of the files"
            )));
        }
        seen.push(*level);
    }
    for candidate in candidates.iter_mut().filter(|candidate| levels[&candidate.id].len() > 1) {
        candidate.id = id_with_level(&candidate.id, candidate.level);
    }
    Ok(())
}

fn add_unit(files: &mut ArchiveFiles, unit: &Unit) {
    files.insert(unit.file.to_owned(), unit.source.to_vec());
}

impl Candidate {
    /// Adds the candidate's files to the archive.
    fn store(
        self,
        count: u32,
        spec: &BankSpec,
        draw: &Draw,
        files: &mut ArchiveFiles,
    ) -> Result<BankEntry, ComposeError> {
        let (part, Draw { sets, scripts, .. }) = (self.part, draw);
        let (source, file) = match self.material {
            Material::BuiltIn(family) => {
                add_unit(files, &family.unit);
                (Source::BuiltIn, family.unit.file.to_owned())
            }
            Material::Script(Script { entry, files: modules }) => {
                scripts.units.iter().for_each(|unit| add_unit(files, unit));
                let directory = scripts.directory;
                for (name, source) in &*modules {
                    let file = format!("{directory}{part}/{name}");
                    files.entry(file).or_insert_with(|| source.clone().into());
                }
                (Source::Script, format!("{directory}{part}/{entry}"))
            }
            Material::Set(set) => {
                let file = format!("{}{part}.jsonl", sets.directory);
                sets.units.iter().for_each(|unit| add_unit(files, unit));
                let stored = set.stored(count as usize, spec.examples as usize).map_err(Spec)?;
                files.insert(file.clone(), stored);
                (Source::Set, file)
            }
        };
        Ok(BankEntry { id: self.id, source, file, level: self.level, count: count * spec.samples })
    }
}
