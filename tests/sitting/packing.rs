//! `exam pack`, and every command on what it leaves.

use std::fs;
use std::process::Command;

use exam_fixtures::{read_folder, write_folder};
use exam_format::layout;
use exam_testkit::cli::TestCli;
use exam_testkit::provider::{Provider, Script};

use crate::{cli, entries, run};

const ONE: &str = "run --binder local --questions 3 --model openai/a";
const TWO: &str = "run --binder local --questions 3 --model openai/a --model openai/b";
const TRUST: &str = "--trust trust.json";

fn after(sittings: &[String]) -> (TestCli, Provider) {
    let (cli, provider) = (cli(), Provider::start(Script::default()));
    cli.trust_own_key();
    sittings.iter().for_each(|sitting| drop(run(&cli, &provider, sitting).exits(0)));
    (cli, provider)
}

#[test]
fn every_command_reads_a_pack_in_place_and_its_name_asks_nothing() {
    let (cli, provider) = after(&[format!("{TWO} --name n/1"), format!("{ONE} --name n/2")]);
    let summary = || cli.run(&format!("report n {TRUST} --format md --fail-on-drift")).exits(0);
    let loose = summary().stdout;
    cli.run("pack n/1 n/2.exam").exits(0);
    assert_eq!(entries(&cli, "n"), ["1.sitting.tar.gz", "2.sitting.tar.gz"]);
    assert_eq!(summary().stdout, loose);

    cli.run(&format!("verify n --registry {TRUST}")).exits(0).says("Of 3: 3 accepted");
    for place in ["n/1", "n/2.exam", "n/1.sitting.tar.gz"] {
        cli.run(&format!("verify {place} {TRUST}")).exits(0);
        cli.run(&format!("show {place}")).exits(0).says("Question 3");
        cli.run(&format!("report {place} {TRUST} --fail-under 0")).exits(0);
    }
    for folder in ["n/1/a.exam", "n/1.sitting.tar.gz/1/a.exam", "n/2.sitting.tar.gz/2.exam/"] {
        assert_eq!(cli.run(&format!("verify {folder} {TRUST} --json")).exits(0).json().len(), 1);
        assert!(!cli.run(&format!("show {folder}")).exits(0).stderr.contains("warning"));
        cli.run(&format!("report {folder} {TRUST} --format md")).exits(0);
    }
    cli.run(&format!("verify n/1/a.exam n/1/c.exam {TRUST}")).exits(3).says("no such folder");
    cli.run("status n/1").exits(0).says("sealed");
    let listed = &cli.run("list --json").exits(0).json()[0];
    assert_eq!((&listed["state"], &listed["packed"]), (&"sealed".into(), &true.into()));
    assert_eq!(listed["bytes"], fs::metadata(cli.path("n/1.sitting.tar.gz")).unwrap().len());

    let paid = provider.stats().paid;
    run(&cli, &provider, &format!("{TWO} --name n/1")).exits(0).says("no model is asked");
    run(&cli, &provider, "run n/2").exits(0);
    run(&cli, &provider, "run n/2 --fail-under 0").exits(4).says("nothing new to judge");
    assert_ne!(run(&cli, &provider, &format!("{ONE} --name n/1")).code, Some(0));
    assert_eq!((provider.stats().paid, entries(&cli, "n").len()), (paid, 2));

    run(&cli, &provider, &format!("{TWO} --name ci/1 --baseline n/1")).exits(0);
    run(&cli, &provider, &format!("{TWO} --name n/3 --fail-on-drift")).exits(0);
    cli.write("n/1.sitting.tar.gz", "cut short");
    run(&cli, &provider, &format!("{TWO} --name n/4 --fail-on-drift")).exits(4).says("damaged");
    fs::remove_file(cli.path("n/1.sitting.tar.gz")).unwrap();
    run(&cli, &provider, &format!("{TWO} --name n/5 --fail-on-drift")).exits(4).says("(missing)");
}

#[test]
fn tar_gives_back_all_but_the_pages_and_other_files_stay_where_they_are() {
    let (cli, provider) = after(&[format!("{TWO} --name n"), format!("{ONE} --name n/inner")]);
    cli.write("n/notes.html", "mine");
    let loose = read_folder(&cli.path("n"));
    cli.run("pack n").exits(0);
    assert_eq!(entries(&cli, "n"), ["inner.exam", "notes.html"]);
    cli.run(&format!("verify n {TRUST}")).exits(0).says("Of 3: 3 accepted");

    let mut tar = Command::new("tar");
    assert!(
        tar.args(["-xzf", "n.sitting.tar.gz"])
            .current_dir(cli.path(""))
            .status()
            .unwrap()
            .success()
    );
    let unpacked = read_folder(&cli.path("n"));
    let lost = Vec::from_iter(loose.keys().filter(|path| unpacked.get(*path) != loose.get(*path)));
    assert_eq!(lost, ["a.exam/report.html", "b.exam/report.html", "index.html"]);
    run(&cli, &provider, "export --name n").exits(0);
    assert!(cli.path("n/index.html").exists());
    cli.run("pack n").exits(0);
}

#[test]
fn nothing_is_removed_unless_the_pack_verifies() {
    let (cli, provider) = after(&[format!("{TWO} --name n")]);
    run(&cli, &provider, "paper --binder local --model openai/a --name open").exits(0);
    cli.run("pack open").exits(3).says("only a finished sitting");
    cli.run("pack unknown").exits(3).says("no sitting named");

    let sound = read_folder(&cli.path("n"));
    let spoil = || cli.write("n/b.exam/raw/q01.json", "{}");
    spoil();
    cli.run("pack n").exits(1).says("Nothing is removed");
    assert_eq!(read_folder(&cli.path("n")).len(), sound.len());
    fs::remove_dir_all(cli.path("n/b.exam")).unwrap();
    cli.run("pack n").exits(2).says("1 of the panel's 2");
    assert!(!cli.path("n.sitting.tar.gz").exists());

    // Nor does a spoiled copy, or another sitting of that name, replace a pack.
    write_folder(&cli.path("n"), &sound);
    cli.run("pack n").exits(0);
    let packed = fs::read(cli.path("n.sitting.tar.gz")).unwrap();
    write_folder(&cli.path("n"), &sound);
    spoil();
    cli.run("pack n").exits(1);
    run(&cli, &provider, &format!("{TWO} --name other")).exits(0);
    write_folder(&cli.path("n"), &read_folder(&cli.path("other")));
    cli.run("pack n").exits(3).says("another sitting");
    assert_eq!(fs::read(cli.path("n.sitting.tar.gz")).unwrap(), packed);
}

/// The pack appears whole, then the opening goes, and then the other files in any order.
#[test]
fn a_kill_after_any_step_loses_nothing_and_the_next_pack_finishes() {
    for (sitting, root, folders) in [(TWO, "n/1", 2), (ONE, "n/1.exam", 1)] {
        let (cli, provider) = after(&[format!("{sitting} --name n/1")]);
        let (loose, paid) = (read_folder(&cli.path(root)), provider.stats().paid);
        cli.run("pack n/1").exits(0);
        let mut order = Vec::from_iter(loose.keys());
        fastrand::Rng::with_seed(1).shuffle(&mut order);
        order.sort_by_key(|path| *path != layout::OPENING);
        for deleted in 0..=order.len() {
            write_folder(&cli.path(root), &loose);
            order[..deleted]
                .iter()
                .for_each(|it| fs::remove_file(cli.path(root).join(it)).unwrap());
            let accepted = format!("Of {folders}: {folders} accepted");
            cli.run(&format!("verify n --registry {TRUST}")).exits(0).says(&accepted);
            if deleted < 2 || deleted % 16 == 0 || deleted == order.len() {
                run(&cli, &provider, &format!("{sitting} --name n/1")).exits(0);
                cli.run("pack n/1").exits(0);
                assert_eq!(entries(&cli, "n"), ["1.sitting.tar.gz"], "after {deleted}");
            }
        }
        assert_eq!(provider.stats().paid, paid);
    }
}

#[test]
fn what_differs_from_the_pack_is_neither_removed_nor_passed_over() {
    let (cli, _) = after(&[format!("{TWO} --name n"), format!("{TWO} --name other")]);
    let (ours, theirs) = (read_folder(&cli.path("n")), read_folder(&cli.path("other/a.exam")));
    cli.write("n/index.html", "mine");
    cli.run("pack n").exits(0).says("n/index.html is kept");
    assert_eq!(entries(&cli, "n"), ["index.html"]);

    write_folder(&cli.path("n/a.exam"), &theirs);
    cli.write("n/b.exam/README.txt", "mine");
    cli.write("n/b.exam/report.html", "mine");
    let loose = read_folder(&cli.path("n"));
    cli.run("pack n").exits(0).says("n/a.exam is kept").says("removed: 0");
    assert_eq!(read_folder(&cli.path("n")), loose);

    write_folder(&cli.path("n"), &ours);
    fs::remove_dir_all(cli.path("n/.sitting")).unwrap();
    let verify = || cli.run(&format!("verify n {TRUST}"));
    verify().exits(0).says("Of 2: 2 accepted");
    write_folder(&cli.path("n/backup.exam"), &read_folder(&cli.path("n/a.exam")));
    verify().says("Of 3: 3 accepted");
    cli.write("n/b.exam/raw/q01.json", "{}");
    verify().exits(1);
}

#[test]
fn each_member_needs_its_own_folder_and_no_file_of_an_earlier_pack_is_lost() {
    let (cli, provider) = after(&[format!("{TWO} --name n"), format!("{TWO} --name other")]);
    cli.write("n/a.exam/notes.txt", "mine");
    let sound = read_folder(&cli.path("n"));
    let refuses_strangers = || {
        for stranger in ["n/a.exam", "other/b.exam"] {
            write_folder(&cli.path("n"), &sound);
            write_folder(&cli.path("n/b.exam"), &read_folder(&cli.path(stranger)));
            cli.run("pack n").exits(2).says("b has no accepted folder");
            fs::remove_dir_all(cli.path("n/b.exam")).unwrap();
        }
        write_folder(&cli.path("n"), &sound);
    };
    refuses_strangers();
    cli.run("pack n").exits(0);
    let packed = fs::read(cli.path("n.sitting.tar.gz")).unwrap();
    refuses_strangers();
    fs::remove_file(cli.path("n/a.exam/notes.txt")).unwrap();
    cli.run("pack n").exits(3).says("notes.txt");
    assert_eq!(fs::read(cli.path("n.sitting.tar.gz")).unwrap(), packed);

    cli.write("n.sitting.tar.gz", &packed[..packed.len() / 2]);
    cli.run("pack n").exits(3).says("damaged or cut short").says("move the pack away");
    cli.write("renamed.sitting.tar.gz", &packed);
    cli.run("pack renamed").exits(3).says("give it back its name");

    write_folder(&cli.path("n/b.exam"), &read_folder(&cli.path("n/a.exam")));
    let mut tar = Command::new("tar");
    tar.args(["-czf", "n.sitting.tar.gz", "n"]).current_dir(cli.path(""));
    assert!(tar.status().unwrap().success());
    fs::remove_dir_all(cli.path("n")).unwrap();
    run(&cli, &provider, "run n").exits(3).says("sealed for b");
}
