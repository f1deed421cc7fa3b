//! Reads script families from disk, with the files that they import and no others.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use exam_format::Script;
pub use exam_generators::script::{
    FOLDER_FUEL, QUESTION_FUEL, ScriptError, ScriptFamily, SeenQuestions,
};
use exam_sandbox::v1::{self as sandbox, Job, Modules, Task};
use exam_typescript::StripError;

pub const MOST_FILES: usize = 256;
pub const SOURCE_BYTES: u64 = 8 << 20;
/// Leaves room for a prefix within the 100 bytes of a name in `generator.tar`.
const PATH_BYTES: usize = 80;

pub fn is_script(path: &Path) -> bool {
    path.is_dir() || is_module(path)
}

fn is_module(path: &Path) -> bool {
    ends_in(path, ["js", "mjs"]) || is_typescript(path)
}

fn is_typescript(path: &Path) -> bool {
    ends_in(path, ["ts", "mts"])
}

fn ends_in(path: &Path, endings: [&str; 2]) -> bool {
    path.extension().is_some_and(|ending| endings.iter().any(|it| ending.eq_ignore_ascii_case(it)))
}

/// Whether it is TypeScript to run: no file of declarations, and with no compiled copy beside it.
fn is_uncompiled(path: &Path) -> bool {
    let compiled = path.with_extension(if ends_in(path, ["mts"; 2]) { "mjs" } else { "js" });
    let declares = path.with_extension("").extension().is_some_and(|it| it == "d");
    path.is_file() && !declares && !compiled.exists()
}

/// What the paper calls the family: its file's name, without the ending.
pub fn id(script: &Script) -> String {
    script.entry.rsplit_once('.').map_or(&*script.entry, |(stem, _)| stem).to_owned()
}

/// The family in a file, or those directly in a directory, in order of name.
pub fn load(path: &Path) -> Result<Vec<Script>, ScriptError> {
    let is_dir =
        fs::metadata(path).map_err(|error| ScriptError::Script(unreadable(error)))?.is_dir();
    let (root, names) = if is_dir {
        (path, modules_in(path).map_err(ScriptError::Script)?)
    } else {
        (path.parent().unwrap_or(path), vec![name_of(path)])
    };
    let mut sources = Sources { root, files: Arc::default(), bytes: 0, only_types: [].into() };
    let (mut entries, mut others) = (Vec::new(), Vec::new());
    for name in names {
        // A file of the directory that is not a family counts only if a family imports it.
        let before = (sources.files.clone(), sources.bytes);
        if sources.exports_generate(&name)? {
            entries.push(name);
        } else {
            (sources.files, sources.bytes) = before;
            others.extend(Some(name).filter(|it| !(is_dir && sources.only_types.contains(it))));
        }
    }
    if let Some(stray) = others.iter().find(|name| !sources.files.contains_key(*name)) {
        let hint = if is_dir { "; if it is not a family, begin its name with _" } else { "" };
        let cause = format!("it must have `export function generate(rng, level)`{hint}");
        return Err(fault(stray, cause));
    }
    if entries.is_empty() {
        let cause = "the directory holds no family: no .js, .mjs, .ts or .mts file with code";
        return Err(ScriptError::Script(cause.into()));
    }
    Ok(entries.into_iter().map(|entry| Script { entry, files: sources.files.clone() }).collect())
}

fn modules_in(directory: &Path) -> Result<Vec<String>, String> {
    let unlisted = |error| format!("the directory cannot be read: {error}");
    let mut names = Vec::new();
    for entry in fs::read_dir(directory).map_err(unlisted)? {
        let path = entry.map_err(unlisted)?.path();
        let name = name_of(&path);
        let runs = if is_typescript(&path) { is_uncompiled(&path) } else { is_module(&path) };
        if runs && path.is_file() && !name.starts_with(['_', '.']) {
            names.push(name);
        }
    }
    names.sort();
    Ok(names)
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn unreadable(error: io::Error) -> String {
    format!("the file cannot be read: {error}")
}

/// Blames a file of the bank.
pub fn fault(file: &str, cause: impl std::fmt::Display) -> ScriptError {
    ScriptError::Script(format!("{file}: {cause}"))
}

struct Sources<'a> {
    root: &'a Path,
    files: Arc<Modules>,
    bytes: u64,
    /// The files that were left with no code once their types were erased.
    only_types: BTreeSet<String>,
}

impl Sources<'_> {
    /// Loads the module in the sandbox, adding each file that it turns out to need.
    fn exports_generate(&mut self, entry: &str) -> Result<bool, ScriptError> {
        loop {
            let task = &Task::Inspect { entry };
            let run =
                sandbox::run(&Job { task, files: &self.files, fuel: QUESTION_FUEL, draws: None })?;
            match (run.missing, run.stop) {
                (Some(name), _) if name == entry => {
                    let source = self.read(&name).map_err(|cause| fault(entry, cause))?;
                    self.add(name, source)?;
                }
                (Some(name), _) => {
                    let place = self.import_of(&name).unwrap_or_else(|| entry.to_owned());
                    let unread = |cause| fault(&place, format!("it imports {name}: {cause}"));
                    let source = self.read(&name).map_err(unread)?;
                    self.add(name, source)?;
                }
                (None, Some(mut stop)) => {
                    // The engine names the module of a bad import, and not its line.
                    let cause = stop.to_string();
                    let module =
                        cause.split("module '").nth(1).and_then(|it| it.split('\'').next());
                    stop.place = stop.place.or_else(|| self.import_of(module?));
                    return Err(ScriptError::Script(with_hint(stop.located(entry))));
                }
                (None, None) => return Ok(run.results == ["true"]),
            }
        }
    }

    /// The first file and line that end an import with this module's name.
    fn import_of(&self, module: &str) -> Option<String> {
        let name = module.rsplit('/').next()?;
        let imports = |line: &str| {
            (line.contains("import") || line.contains("from"))
                && ['"', '\''].iter().any(|quote| line.contains(&format!("{name}{quote}")))
        };
        let place = |(file, source): (&String, &String)| {
            Some(format!("{file}:{}", source.lines().position(imports)? + 1))
        };
        self.files.iter().find_map(place)
    }

    /// TypeScript is kept with its types erased, so that no verifier needs to erase them.
    fn add(&mut self, name: String, mut source: String) -> Result<(), ScriptError> {
        let path = self.root.join(&name);
        if is_typescript(&path) {
            let is_meant = |specifier: &str| is_uncompiled(&path.with_file_name(specifier));
            let stripped = exam_typescript::strip(&source, is_meant).map_err(|it| match it {
                StripError::Source { line, cause } => fault(&format!("{name}:{line}"), cause),
                StripError::Machine(_) => fault(&name, it),
            })?;
            self.only_types.extend(stripped.is_empty.then(|| name.clone()));
            source = stripped.code;
        }
        Arc::make_mut(&mut self.files).insert(name, source);
        Ok(())
    }

    fn read(&mut self, name: &str) -> Result<String, String> {
        if name.len() > PATH_BYTES || !crate::archive::is_valid_name(name) {
            return Err(format!("a path in a bank is at most {PATH_BYTES} printable bytes"));
        }
        let path = self.root.join(name);
        let has_ending = |ending: &&str| self.root.join(format!("{name}.{ending}")).is_file();
        if !path.is_file()
            && let Some(ending) = ["ts", "js", "mts", "mjs"].into_iter().find(has_ending)
        {
            return Err(format!("an import needs the file's ending: add .{ending}"));
        }
        self.bytes += fs::metadata(&path).map_err(unreadable)?.len();
        if self.bytes > SOURCE_BYTES || self.files.len() == MOST_FILES {
            let most = SOURCE_BYTES >> 20;
            return Err(format!("a bank's scripts are at most {MOST_FILES} files and {most} MiB"));
        }
        let bytes = fs::read(&path).map_err(unreadable)?;
        let (source, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
        if malformed || source.contains('\0') {
            return Err("the file is not text: save it as UTF-8".into());
        }
        // So that a checkout on Windows gives the same bank.
        Ok(source.replace("\r\n", "\n"))
    }
}

fn with_hint(message: String) -> String {
    let common_js = ["module", "exports", "require"].map(|name| format!(": {name} is not defined"));
    if common_js.iter().any(|ending| message.ends_with(ending)) {
        return message + " (a family is an ES module: use `import` and `export`)";
    }
    message
}
