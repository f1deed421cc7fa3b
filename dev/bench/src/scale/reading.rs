//! The commands that read sealed folders.

use std::process::Command;

use super::growth::{Growth, Workload};
use super::inputs::{TRUST, fresh, site};
use crate::meter::time;
use crate::site::{Site, sitting};

const FORMATS: [&str; 5] = ["html", "markdown", "csv", "jsonl", "inspect"];

pub fn rows(growth: &Growth) {
    let folder = Workload::new(1_000, "questions", |questions| after([sitting("s", 1, questions)]));
    let verify = |site: &Site, place: &str| site.time(&format!("verify {place} {TRUST}"));
    growth.row("verify, one folder", &folder, |site, _| verify(site, "s.exam"));
    growth.row("proof --artifact", &folder, |site, _| {
        let files = "s.exam/answers/proof.json --artifact s.exam/answers/answers.json";
        site.time(&format!("proof {files} {TRUST}"))
    });
    let report = |site: &Site, place: &str, format: &str| {
        site.time(&format!("report {place} --format {format} --out {} {TRUST}", fresh()))
    };
    growth.row("report, html, one folder", &folder, |site, _| report(site, "s.exam", "html"));

    let panel =
        Workload::new(5, "models, 200 questions", |models| after([sitting("all/s", models, 200)]));
    growth.row("verify, a panel", &panel, |site, _| verify(site, "all"));
    for format in FORMATS {
        growth.row(&format!("report, {format}, a panel"), &panel, |site, _| {
            report(site, "all", format)
        });
    }

    let tree = Workload::new(20, "sittings, 3 models, 20 questions", |nights| {
        after((0..nights).map(|night| sitting(&format!("all/{night}"), 3, 20)))
    });
    growth.row("verify, a tree", &tree, |site, _| verify(site, "all"));
    growth.row("verify --registry --out, a tree", &tree, |site, _| {
        verify(site, &format!("all --out {} --registry", fresh()))
    });
    growth.row("verify, a .tar.gz", &tree, |site, _| {
        if !site.cli.path("all.tar.gz").exists() {
            time(
                Command::new("tar")
                    .args(["-czf", "all.tar.gz", "all"])
                    .current_dir(site.cli.path("")),
            );
        }
        verify(site, "all.tar.gz")
    });
    for format in FORMATS {
        growth.row(&format!("report, {format}, a tree"), &tree, |site, _| {
            report(site, "all", format)
        });
    }
    growth.row("report, html --all-questions, a tree", &tree, |site, _| {
        report(site, "all", "html --all-questions")
    });
    growth.row("registry assurance", &tree, |site, _| {
        site.time(&format!("registry assurance {TRUST}"))
    });
    growth.row("registry attach", &tree, |site, nights| {
        let witness = fresh();
        site.time(&format!("witness . --state {witness}"));
        let folders: String = (0..nights).map(|night| format!(" all/{night}/m0.exam")).collect();
        site.time(&format!("registry attach --witness {witness} {folders}"))
    });
    growth.steady("status, in a full store", &tree, |site, _| site.time("status all/0"));
    growth.steady("run, in a full store", &tree, |site, _| {
        site.time(&format!("run {}", sitting(&fresh(), 3, 20)))
    });
}

fn after(sittings: impl IntoIterator<Item = String>) -> Site {
    let site = site();
    for flags in sittings {
        site.time(&format!("run {flags}"));
    }
    site
}
