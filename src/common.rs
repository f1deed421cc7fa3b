//! Arguments and printing that several commands share.

use std::fmt::Display;
use std::io::Write;
use std::path::PathBuf;

use anyhow::Context;
use exam_bank::Papers;
use exam_format::text::printable;
use exam_grader::Marker;
use exam_proof::{Checker, Trust};
use exam_transport::Store;
use exam_verifier::Verifier;

#[derive(clap::Args)]
pub struct TrustArgs {
    /// Also trust the keys, roots and enclave images in this file (repeatable)
    #[arg(long = "trust", value_name = "FILE")]
    pub files: Vec<PathBuf>,
}

impl TrustArgs {
    pub fn load(&self) -> anyhow::Result<Trust> {
        let mut trust = Trust::built_in();
        for path in &self.files {
            let context = || format!("cannot use the trust file {}", path.display());
            trust.add(&std::fs::read(path).with_context(context)?).with_context(context)?;
        }
        Ok(trust)
    }

    pub fn verifier(&self) -> anyhow::Result<Verifier> {
        Ok(Verifier::new(Checker::new(self.load()?), Papers::new(), Marker::new()))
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

/// Prints a result, as it is, on standard output. A reader that has gone, as `head` does, is no
/// reason to stop: the exit code still matters.
pub fn print(text: impl Display) {
    let _ = writeln!(std::io::stdout().lock(), "{text}");
}

/// Prints progress or a problem on standard error, with escape codes spelled out.
pub fn note(text: impl Display) {
    let mut stderr = std::io::stderr().lock();
    for line in text.to_string().lines() {
        let _ = writeln!(stderr, "{}", printable(line));
    }
}

/// Prints rows in aligned columns on standard output, with escape codes spelled out.
pub fn print_table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) {
    let mut table = comfy_table::Table::new();
    table.load_style(comfy_table::presets::NOTHING).set_header(header);
    for row in rows {
        table.add_row(row.iter().map(|cell| printable(cell)));
    }
    print(table.trim_fmt());
}
