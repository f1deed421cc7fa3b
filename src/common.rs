//! Arguments, files and printing that several commands share.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, anyhow};
use exam_bank::Papers;
use exam_format::text::printable;
use exam_proof::{ProofChecker, Trust};
use exam_report::Table;
use exam_rules::Marker;
use exam_transport::Store;
use exam_verifier::Verifier;
use serde::Serialize;

#[derive(clap::Args)]
pub struct TrustArgs {
    /// Also trust the keys, roots and enclave images in this file (repeatable)
    #[arg(long = "trust", value_name = "FILE")]
    files: Vec<PathBuf>,
}

impl TrustArgs {
    /// Call this or `verifier` once only: a file may be a pipe, as in `--trust <(exam key)`.
    pub fn load(&self) -> anyhow::Result<Trust> {
        let mut trust = Trust::built_in();
        for path in &self.files {
            let context = || format!("cannot use the trust file {}", path.display());
            let file = std::fs::read(path).map_err(|error| {
                anyhow!("{}: {error}. The operator makes one with `exam key > FILE`", context())
            })?;
            trust.add(&file).with_context(context)?;
        }
        Ok(trust)
    }

    pub fn names_keys(&self) -> bool {
        !self.files.is_empty()
    }

    pub fn verifier(&self) -> anyhow::Result<Verifier> {
        Ok(verifier(self.load()?))
    }
}

pub fn verifier(trust: Trust) -> Verifier {
    Verifier::new(ProofChecker::new(trust), Papers::new(), Marker::new())
}

#[derive(clap::Args)]
pub struct BoundArgs {
    /// Lift the limits on an archive's contents and on the work for one folder
    #[arg(long)]
    unbounded: bool,
}

impl BoundArgs {
    pub fn apply(&self, verifier: Verifier) -> Verifier {
        if self.unbounded { verifier.unbounded() } else { verifier }
    }
}

#[derive(clap::Args)]
pub struct StoreArgs {
    /// Where sittings are kept: a directory, or an s3://, gs:// or az:// address
    #[arg(
        long = "store",
        env = "EXAM_STORE",
        hide_env_values = true,
        default_value = ".",
        value_name = "DIR|URL"
    )]
    pub place: String,
}

impl StoreArgs {
    pub fn open(&self) -> anyhow::Result<Store> {
        Ok(Store::open(&self.place)?)
    }
}

/// The first `most` bytes of a file that the user named.
pub fn read_at_most(path: &Path, most: u64) -> anyhow::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(most).read_to_end(&mut bytes))
        .with_context(|| format!("cannot read {}", path.display()))?;
    Ok(bytes)
}

/// A new file under `--out`, so that a link left in its place is not written through.
pub fn create_output(path: &Path) -> anyhow::Result<File> {
    let create = || {
        path.parent().map(std::fs::create_dir_all).transpose()?;
        let _ = std::fs::remove_file(path);
        File::create_new(path)
    };
    create().with_context(|| format!("cannot write {}; choose another --out", path.display()))
}

/// Prints a result, as it is, on standard output. A reader that has gone, as `head` does, is no
/// reason to stop: the exit code still matters.
pub fn print(text: impl Display) {
    let _ = writeln!(io::stdout().lock(), "{text}");
}

/// Prints each line on standard output, with escape codes and line breaks within it spelled out.
pub fn print_lines(lines: impl IntoIterator<Item = impl AsRef<str>>) {
    let lines: Vec<_> = lines.into_iter().map(|line| printable(line.as_ref())).collect();
    print(lines.join("\n"));
}

/// Prints a result as one line of JSON, or else as `print_lines` does.
pub fn show(as_json: bool, object: impl Serialize, lines: impl IntoIterator<Item = String>) {
    if as_json { print_json(object) } else { print_lines(lines) }
}

pub fn print_json(object: impl Serialize) {
    let _ = write_json_line(BufWriter::new(io::stdout().lock()), object);
}

/// The line is never held whole, since a long paper's verdict runs to many megabytes.
pub fn write_json_line(mut out: impl Write, object: impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut out, &object)?;
    writeln!(out)
}

/// Whether standard error is read as a JSON log, which a plain line would break.
pub static LOGS_JSON: AtomicBool = AtomicBool::new(false);

/// Prints progress or a problem on standard error, with escape codes spelled out.
pub fn note(text: impl Display) {
    if LOGS_JSON.load(Ordering::Relaxed) {
        let text = Vec::from_iter(text.to_string().lines().map(printable)).join("\n");
        return match text.split_once(": ") {
            Some(("error", cause)) => tracing::error!("{cause}"),
            Some(("warning", cause)) => tracing::warn!("{cause}"),
            _ => tracing::info!("{text}"),
        };
    }
    let mut stderr = io::stderr().lock();
    for line in text.to_string().lines() {
        let _ = writeln!(stderr, "{}", printable(line));
    }
}

/// Whether a note may quote a private set. Anything but a terminal is taken for a log, unless the
/// user has asked for a preview.
pub fn notes_may_quote(is_preview: bool) -> bool {
    !LOGS_JSON.load(Ordering::Relaxed) && (is_preview || io::stderr().is_terminal())
}

/// That of the terminal on standard output, or what `COLUMNS` says. `None` for a pipe.
pub fn terminal_width() -> Option<u16> {
    let told = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
    let measured = || Some(terminal_size::terminal_size_of(io::stdout())?.0.0);
    told.filter(|&columns| columns > 0).or_else(measured)
}

/// Prints rows in aligned columns on standard output, with escape codes spelled out.
pub fn print_table(header: &[impl AsRef<str>], rows: impl IntoIterator<Item = Vec<String>>) {
    print(lay_out(header, rows));
}

/// On a terminal that is too narrow, cells wrap within their columns.
pub fn lay_out(header: &[impl AsRef<str>], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = comfy_table::Table::new();
    if let Some(width) = terminal_width() {
        table.set_width(width).set_content_arrangement(comfy_table::ContentArrangement::Dynamic);
    }
    let header = header.iter().map(|name| printable(name.as_ref()));
    table.load_style(comfy_table::presets::NOTHING).set_header(header);
    for row in rows {
        table.add_row(row.iter().map(|cell| printable(cell)));
    }
    table.trim_fmt()
}

/// Prints an empty line, and the table between its title and its key.
pub fn print_titled(Table { title, header, rows, key }: Table) {
    print_lines(["", &title]);
    print_table(&header, rows);
    if !key.is_empty() {
        print_lines([key]);
    }
}
