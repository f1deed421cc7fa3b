//! Makes a bank from the families, files, counts and levels that a plan or the flags name.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use exam_format::{BankDoc, BankEntry, Digest, Document, Script, Source, limits};

use crate::bank::{Generator, SCRIPTS, id_with_level, script_units};
use crate::shares::{self, Claim};
use crate::{Bank, Family, Unit, archive, draw, families, script, set};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BankSpec {
    /// The length of the paper. Without it, the parts decide.
    pub questions: Option<u32>,
    /// The level of every part that has none of its own.
    pub level: u8,
    /// Empty for the five built-in families.
    pub parts: Vec<Part>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Part {
    pub source: PartSource,
    /// The families in a directory share its count.
    pub count: Option<u32>,
    pub level: Option<u8>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum PartSource {
    BuiltIn(String),
    /// A script, a directory of scripts, or a hand-written set.
    Path(PathBuf),
}

impl Default for BankSpec {
    fn default() -> Self {
        Self { questions: None, level: 1, parts: Vec::new() }
    }
}

impl From<PartSource> for Part {
    fn from(source: PartSource) -> Self {
        Self { source, count: None, level: None }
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

/// One family of the bank, before it has a count.
struct Member {
    /// Which of the parts it comes from, counting from 1.
    part: usize,
    id: String,
    level: u8,
    content: Content,
}

enum Content {
    BuiltIn(&'static Family),
    Script(Script),
    Set(Vec<set::v1::Row>),
}

type Files = BTreeMap<String, Vec<u8>>;

impl Bank {
    /// A bank to sit. Each script is tried once, since a fault found after A ends the sitting.
    pub fn compose(spec: &BankSpec) -> Result<Self, ComposeError> {
        let bank = Self::draft(spec)?;
        for (entry, generator) in bank.doc().families.iter().zip(&bank.generators) {
            if let Generator::Script(family) = generator {
                let file = entry.file.rsplit('/').next().unwrap_or_default();
                script::rehearse(family, file).map_err(ComposeError::Trial)?;
            }
        }
        Ok(bank)
    }

    /// The same bank with its scripts untried, for an author who is looking for a fault.
    pub fn draft(spec: &BankSpec) -> Result<Self, ComposeError> {
        let defaults = families::DEFAULT.map(|id| PartSource::BuiltIn(id.to_owned()).into());
        let parts = if spec.parts.is_empty() { &defaults[..] } else { &spec.parts };
        let (mut members, mut claims) = (Vec::new(), Vec::new());
        for (number, part) in (1..).zip(parts) {
            let level = part.level.unwrap_or(spec.level);
            if !limits::LEVELS.contains(&level) {
                return Err(ComposeError::Spec(format!(
                    "the level is {level}, and must be from 1 to 5"
                )));
            }
            let found = load(part)?;
            let among = found.len();
            for (index, (id, content)) in found.into_iter().enumerate() {
                let (rows, level) = match &content {
                    // A set has no levels.
                    Content::Set(rows) => (Some(rows.len() as u64), 1),
                    _ => (None, level),
                };
                let count = part.count.map(|count| shares::share(count.into(), among, index));
                claims.push(Claim { count, rows });
                members.push(Member { part: number, id, level, content });
            }
        }
        let counts = shares::allot(spec.questions, &claims).map_err(ComposeError::Spec)?;
        name_apart(&mut members)?;

        let mut files = Files::new();
        add_unit(&mut files, &draw::UNIT);
        let asked = members.into_iter().zip(counts).filter(|&(_, count)| count > 0);
        let families: Vec<_> =
            asked.map(|(member, count)| member.store(count, &mut files)).collect();
        if let Some(name) = files.keys().find(|name| !archive::is_valid_name(name)) {
            return Err(ComposeError::Spec(format!(
                "an archive cannot hold the name {name:?}: rename the file"
            )));
        }
        let tar = archive::pack(&files);
        let doc = BankDoc {
            version: BankDoc::VERSION.to_owned(),
            draw: draw::VERSION.to_owned(),
            k: families.iter().map(|entry| entry.count).sum(),
            families,
            generator_digest: Digest::of(&tar),
        };
        // Through the verifier's door, so that no bank is written that it would refuse.
        Self::open(&doc.to_bytes(), &tar).map_err(|error| ComposeError::Spec(error.to_string()))
    }
}

/// A part's families, each with its id.
fn load(part: &Part) -> Result<Vec<(String, Content)>, ComposeError> {
    match &part.source {
        PartSource::BuiltIn(id) => {
            let family = Family::named(id).ok_or_else(|| no_such_family(id))?;
            Ok(vec![(id.clone(), Content::BuiltIn(family))])
        }
        PartSource::Path(path) => load_path(path, part.count)
            .map_err(|fault| ComposeError::File { path: path.clone(), fault }),
    }
}

fn load_path(path: &Path, count: Option<u32>) -> Result<Vec<(String, Content)>, String> {
    if script::is_script(path) {
        let scripts = script::load(path).map_err(|error| error.to_string())?;
        return Ok(scripts
            .into_iter()
            .map(|found| (script::id(&found), Content::Script(found)))
            .collect());
    }
    let rows = set::read_file(path)?.rows;
    if let Some(count) = count.filter(|&count| count as usize > rows.len()) {
        return Err(format!("its count is {count}, and it has only {} questions", rows.len()));
    }
    let id = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    Ok(vec![(id, Content::Set(rows))])
}

fn no_such_family(id: &str) -> ComposeError {
    let ids: Vec<_> = Family::all().map(|family| family.id).collect();
    let nearest = ids.iter().find(|known| strsim::damerau_levenshtein(known, id) <= 2);
    let hint = nearest.map(|nearest| format!(" (did you mean {nearest}?)")).unwrap_or_default();
    ComposeError::Spec(format!(
        "there is no built-in family {id:?}{hint}; there are {}",
        ids.join(", ")
    ))
}

/// Gives every member an id of its own.
fn name_apart(members: &mut [Member]) -> Result<(), ComposeError> {
    // So that a set makes the same paper whatever its file is called.
    if let [Member { id, content: Content::Set(_), .. }] = members {
        *id = "set".to_owned();
    }
    let mut levels = BTreeMap::<String, Vec<u8>>::new();
    for Member { id, level, .. } in &*members {
        let seen = levels.entry(id.clone()).or_default();
        if seen.contains(level) {
            return Err(ComposeError::Spec(format!(
                "the bank has {id:?} twice at one level: name it once, or rename one of the files"
            )));
        }
        seen.push(*level);
    }
    for member in members.iter_mut().filter(|member| levels[&member.id].len() > 1) {
        member.id = id_with_level(&member.id, member.level);
    }
    Ok(())
}

fn add_unit(files: &mut Files, unit: &Unit) {
    files.insert(unit.file.to_owned(), unit.source.to_vec());
}

impl Member {
    /// Adds the member's files to the archive.
    fn store(self, count: u32, files: &mut Files) -> BankEntry {
        let part = self.part;
        let (source, file) = match self.content {
            Content::BuiltIn(family) => {
                add_unit(files, &family.unit);
                (Source::BuiltIn, family.unit.file.to_owned())
            }
            Content::Script(Script { entry, files: modules }) => {
                script_units().for_each(|unit| add_unit(files, unit));
                for (name, source) in &*modules {
                    files
                        .entry(format!("{SCRIPTS}{part}/{name}"))
                        .or_insert_with(|| source.clone().into());
                }
                (Source::Script, format!("{SCRIPTS}{part}/{entry}"))
            }
            Content::Set(rows) => {
                let file = format!("{}{part}.jsonl", set::DIRECTORY);
                add_unit(files, &set::UNIT);
                // Rows that are not asked are not published.
                files.insert(file.clone(), set::v1::write(&rows[..count as usize]));
                (Source::Set, file)
            }
        };
        BankEntry { id: self.id, source, file, level: self.level, count }
    }
}
