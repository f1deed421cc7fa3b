//! The commands and plans that the README, the docs and examples/ show.

use std::path::{Path, PathBuf};

use exam_testkit::cli::Ran;

use crate::desk;

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn files(directory: &str, extension: &str) -> Vec<PathBuf> {
    let paths =
        std::fs::read_dir(repository(directory)).unwrap().map(|entry| entry.unwrap().path());
    let paths: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|found| found == extension)).collect();
    assert!(!paths.is_empty());
    paths
}

fn blocks(page: &Path, language: &str) -> Vec<String> {
    let text = std::fs::read_to_string(page).unwrap();
    let blocks = text.split("```").skip(1).step_by(2);
    blocks
        .filter_map(|block| Some(block.strip_prefix(language)?.strip_prefix('\n')?.to_owned()))
        .collect()
}

fn pages() -> Vec<PathBuf> {
    [files("docs", "md"), vec![repository("README.md")]].concat()
}

#[test]
fn the_first_command_of_the_readme_sits_both_controls() {
    let first = blocks(&repository("README.md"), "sh").remove(0);
    let arguments = first.lines().next().unwrap().strip_prefix("cargo run --release -- ").unwrap();
    desk().run(arguments).exits(0).says("control-solver").says("control-guess").says("ACCEPT");
}

#[test]
fn every_documented_command_parses() {
    let (desk, mut seen) = (desk(), 0);
    for page in pages() {
        for line in blocks(&page, "sh").concat().replace("\\\n", " ").lines() {
            let words =
                shlex::split(&line.replace("$JOB_COMPLETION_INDEX", "0")).unwrap_or_default();
            let words = words.iter().skip_while(|word| word.contains('='));
            let words: Vec<_> = words
                .take_while(|word| ![">", ">>", "|", "&", "&&", "||"].contains(&word.as_str()))
                .collect();
            if words.first().is_some_and(|word| *word == "exam") {
                // Arguments are read in order, so help is reached only if all before it are known.
                let ran = Ran::of(desk.command("").args(&words[1..]).arg("--help"));
                assert_eq!(ran.code, Some(0), "{}: {line}\n{}", page.display(), ran.stderr);
                seen += 1;
            }
        }
    }
    assert!(seen > 10);
}

#[test]
fn every_documented_plan_parses() {
    let plans: Vec<_> = pages().iter().flat_map(|page| blocks(page, "toml")).collect();
    assert!(!plans.is_empty());
    for plan in plans {
        plan.parse::<exam_coordinator::plan::Plan>()
            .unwrap_or_else(|problem| panic!("{problem}\n{plan}"));
    }
}

#[test]
fn every_example_plan_describes_a_sitting() {
    let desk = desk();
    for plan in files("examples", "toml") {
        Ran::of(desk.command("run --dry-run").arg(plan)).exits(0).says("Nothing was bound");
    }
}
