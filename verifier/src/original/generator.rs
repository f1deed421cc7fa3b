//! An archive's modules, made ready for the sandbox, and the runs that are made of them.

use std::collections::BTreeMap;
use std::sync::Arc;

use exam_bank::archive;
use exam_bank::draw::v1::Rng;
use exam_bank::script::{MOST_FILES, QUESTION_FUEL, SOURCE_BYTES};
use exam_format::{Digest, layout};
use exam_sandbox::v1::{self as sandbox, Draws, Job, Modules, Task};
use exam_typescript::{StripError, strip};
use quick_cache::sync::Cache;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::file::{EvidenceFile, OrFinding};
use crate::{Contradiction, Finding, Lack, VerifyError};

const ENTRIES: [&str; 2] = ["src/families.ts", "src/extract.ts"];
/// These start processes and write files, and a score needs none of them.
const NEVER_LOADED: [&str; 4] =
    ["src/bank.ts", "src/index.ts", "src/make-bank.ts", "src/sandbox.ts"];
/// No module of an archive can import a name with a colon.
const OURS: [(&str, &str); 3] = [
    ("exam:draw", include_str!("js/draw.js")),
    ("exam:mark", include_str!("js/mark.js")),
    ("src/sandbox.ts", include_str!("js/sandbox.js")),
];
/// This many share the fuel of one question of a script, which is 400 times what the published
/// archive takes for them.
const QUESTIONS_A_SHARE: usize = 20;
const REMEMBERED_ARCHIVES: usize = 8;

/// By the archive's digest.
pub struct Generators(Cache<Digest, Result<Generator, Finding>>);

#[derive(Clone)]
pub struct Generator(Arc<Modules>);

impl Generators {
    pub fn new() -> Self {
        Self(Cache::new(REMEMBERED_ARCHIVES))
    }

    pub fn open(&self, archive: &EvidenceFile) -> OrFinding<Generator> {
        self.0.get_or_insert_with(&archive.digest, || match archive::unpack(&archive.bytes) {
            Some(files) => Generator::of(&files),
            None => {
                let cause = format!("{} is not in the canonical form", layout::GENERATOR);
                Ok(Err(Contradiction::BadBank(cause).into()))
            }
        })
    }
}

pub fn fails<T>(cause: impl ToString) -> OrFinding<T> {
    Ok(Err(Lack::GeneratorFails(cause.to_string()).into()))
}

/// As the sandbox resolves a relative import.
fn resolve(importer: &str, specifier: &str) -> String {
    let mut parts = Vec::new();
    for part in importer.split('/').chain([".."]).chain(specifier.split('/')) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

impl Generator {
    /// Holds only the modules that the entries reach.
    fn of(files: &BTreeMap<&str, &[u8]>) -> OrFinding<Self> {
        let (mut modules, mut bytes) = (Modules::new(), 0);
        let mut wanted = Vec::from(ENTRIES.map(String::from));
        while let Some(name) = wanted.pop() {
            let is_allowed = name.starts_with("src/") && !NEVER_LOADED.contains(&name.as_str());
            let file = files.get(name.as_str()).filter(|_| is_allowed);
            // If it is imported after all, the sandbox says that it is not there.
            let Some(file) = file.filter(|_| !modules.contains_key(&name)) else { continue };
            bytes += file.len() as u64;
            if modules.len() == MOST_FILES || bytes > SOURCE_BYTES {
                return fails(format!(
                    "it is over {MOST_FILES} files or {} MiB",
                    SOURCE_BYTES >> 20
                ));
            }
            let Ok(source) = str::from_utf8(file) else { return fails(name + " is not UTF-8") };
            let want = |specifier: &str| {
                wanted.push(resolve(&name, specifier));
                true
            };
            match strip(source, want) {
                Ok(stripped) => modules.insert(name, stripped.code),
                Err(StripError::Source { line, cause }) => {
                    return fails(format!("{name}:{line}: {cause}"));
                }
                Err(error) => return Err(VerifyError(error.to_string())),
            };
        }
        modules.extend(OURS.map(|(name, source)| (name.into(), source.into())));
        Ok(Ok(Self(modules.into())))
    }

    /// Runs one of our modules on work for this many questions, and gives a result for each.
    pub fn run<T: DeserializeOwned>(
        &self,
        entry: &str,
        input: &Value,
        questions: usize,
        seed: Option<Digest>,
    ) -> OrFinding<Vec<T>> {
        let mut files = Modules::clone(&self.0);
        files.insert("exam:input".into(), format!("export default {input}"));
        let stream = seed.map(|seed| {
            move || -> Draws {
                let mut rng = Rng::new(&seed.0);
                Box::new(move || rng.u32())
            }
        });
        let job = Job {
            task: &Task::Generate { entry, level: 1, twice: false },
            files: &files.into(),
            fuel: QUESTION_FUEL * questions.div_ceil(QUESTIONS_A_SHARE) as u64,
            draws: stream.as_ref().map(|it| it as _),
        };
        let run = sandbox::run(&job).map_err(|error| VerifyError(error.to_string()))?;
        match (run.stop, run.missing) {
            (Some(_), Some(name)) => {
                fails(format!("it needs {name}, which is absent or is never loaded"))
            }
            (Some(stop), None) => fails(stop.located(layout::GENERATOR)),
            // The task reports a question's `cases` second, and they may be any JSON.
            (None, _) => {
                match run.results.get(1).map(|json| serde_json::from_str::<Vec<T>>(json)) {
                    Some(Ok(results)) if results.len() == questions => Ok(Ok(results)),
                    _ => fails("its functions do not return what the original tool's do"),
                }
            }
        }
    }
}
