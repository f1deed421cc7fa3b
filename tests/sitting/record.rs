//! The record of verified folders. An edit that keeps a file's size and time shows who relies on it.

use std::fs::{self, File};

use exam_fixtures::{read_folder, write_folder};
use exam_format::{Digest, layout};
use exam_testkit::cli::{Ran, TestCli};
use exam_testkit::provider::{Provider, Script};

use crate::{cli, run};

const RAW: &str = "n/1/a.exam/raw/q01.json";
const REPORT: &str = "report n --trust trust.json --format md";

struct Nights(TestCli, Provider);

impl Nights {
    fn after_one() -> Self {
        let nights = Self(cli(), Provider::start(Script::default()));
        nights.0.trust_own_key();
        nights.sit("--name n/1").exits(0);
        nights
    }

    fn sit(&self, flags: &str) -> Ran {
        let panel = "--model openai/a --model openai/b";
        run(&self.0, &self.1, &format!("run --binder local --questions 5 {panel} {flags}"))
    }

    fn gated(&self, flags: &str) -> Ran {
        self.sit(&format!("--name n/x{} --fail-on-drift {flags}", fastrand::u64(..)))
    }

    /// Doing it again undoes it.
    fn edit_unseen(&self, path: &str) {
        let path = self.0.path(path);
        let time = path.metadata().unwrap().modified().unwrap();
        let mut bytes = fs::read(&path).unwrap();
        bytes[3] ^= 1;
        fs::write(&path, bytes).unwrap();
        File::open(path).unwrap().set_modified(time).unwrap();
    }
}

#[test]
fn gates_and_reports_rely_on_it_until_a_listing_differs_and_verify_never_does() {
    let nights = Nights::after_one();
    let cli = &nights.0;
    nights.edit_unseen(RAW);
    nights.gated("").exits(0);
    cli.run(REPORT).exits(0);
    cli.run("verify n --trust trust.json").exits(1);
    cli.run(&format!("{REPORT},csv")).exits(1);
    cli.run(&format!("{REPORT} --afresh")).exits(1);
    // What was found out is not forgotten.
    cli.run(REPORT).exits(1);
    nights.edit_unseen(RAW);
    cli.run(REPORT).exits(0);

    let sheet = "n/1/b.exam/answers/answers.json";
    nights.edit_unseen(sheet);
    nights.gated("").exits(4).says("n/1/b.exam (REJECT)");
    nights.edit_unseen(sheet);
    cli.write(RAW, cli.read(RAW).replacen("id", "di", 1));
    nights.gated("").exits(4).says("(REJECT)");
    cli.run(REPORT).exits(1);
}

#[test]
fn it_is_of_no_use_under_another_key_or_trust_or_once_it_is_edited() {
    let nights = Nights::after_one();
    let cli = &nights.0;
    nights.edit_unseen(RAW);
    let (directory, key) = (cli.path(layout::VERIFIED_DIR), cli.read("../home/local.key"));
    let record = read_folder(&directory);
    let (path, sealed) = record.first_key_value().unwrap();
    for at in [0, sealed.len() / 2, sealed.len() - 1] {
        let mut forged = sealed.clone();
        forged[at] ^= 1;
        fs::write(directory.join(path), forged).unwrap();
        cli.run(REPORT).exits(1);
    }
    write_folder(&directory, &record);

    cli.use_key(Digest::of("another machine"));
    cli.write("more.json", cli.run("key").exits(0).stdout);
    cli.run(REPORT).exits(1);
    fs::remove_file(cli.path("../home/local.key")).unwrap();
    cli.run(REPORT).exits(1);
    assert!(!cli.path("../home/local.key").exists());
    cli.write("../home/local.key", key);
    cli.run(&format!("{REPORT} --trust more.json")).exits(1);
    cli.run(&format!("{REPORT} --trust trust.json")).exits(0);
}

#[test]
fn a_report_is_the_same_with_it_and_without() {
    let nights = Nights::after_one();
    for night in 2..=12 {
        nights.sit(&format!("--name n/{night}")).exits(0);
    }
    let site = |out: &str, flag: &str| {
        nights.0.run(&format!("{REPORT},html --out {out} {flag}")).exits(0);
        read_folder(&nights.0.path(out))
    };
    let afresh = site("a", "--afresh");
    nights.edit_unseen(RAW);
    assert!(site("b", "") == afresh);
}

#[test]
fn since_reads_only_the_date_of_what_it_leaves_out() {
    let (cli, notary) = (cli(), exam_fixtures::Local(1));
    let (bank, panel) = (exam_fixtures::bank(3), vec![exam_fixtures::model("m")]);
    let old = exam_fixtures::Sitting::open("old", &notary, &bank, panel).folder(&notary, 0);
    write_folder(&cli.path("n/old.exam"), &old);
    // A name that is too long is an error for whoever reads on.
    let dated =
        [layout::REQUEST, layout::PROOF_A].map(|path| (format!("p.exam/{path}"), &old[path]));
    let long = ("x".repeat(2_000), &Vec::new());
    cli.write(
        "n/p.sitting.tar.gz",
        exam_fixtures::pack(dated.iter().chain([&long]).map(|(a, b)| (a, *b))),
    );
    cli.run("run --binder local --model control/solver --name n/new").exits(0);
    let report = format!("report n --format md --trust {}", cli.trust_own_key());
    cli.run(&report).exits(3).says("n/old.exam");
    cli.run(&format!("{report} --since 2027-01-02")).exits(0);
    cli.run(&format!("{report} --since 9000-01-01")).exits(3).says("leaves no sitting");
}
