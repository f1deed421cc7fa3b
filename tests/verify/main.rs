//! `exam verify` and `exam selftest`, on copies of the fixtures.

mod bucket;
mod many;
mod one;
mod original;
mod record;

use std::path::Path;

use exam_fixtures::{Files, read_folder, write_folder};
use exam_testkit::cli::TestCli;

fn fixture(name: &str) -> Files {
    let mut files =
        read_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("fixtures/{name}.exam")));
    files.retain(|path, _| exam_verifier::limit_of(path).is_some());
    files
}

/// With `trust.json`, and each fixture at the path that is given for it.
fn cli(folders: &[(&str, &str)]) -> TestCli {
    let cli = TestCli::new(env!("CARGO_BIN_EXE_exam"));
    cli.write("trust.json", include_bytes!("../../fixtures/trust.json"));
    for (path, name) in folders {
        write_folder(&cli.path(path), &fixture(name));
    }
    cli
}

#[test]
fn selftest_passes_with_no_file_at_hand() {
    let ran =
        TestCli::new(env!("CARGO_BIN_EXE_exam")).run("selftest").exits(0).says("tests passed");
    for words in
        ["vectors", "proofs", "sandbox", "forged-answers-proof", "REJECT order", "ACCEPT 4/5"]
    {
        assert!(ran.stdout.contains(words), "{words}");
    }
}
