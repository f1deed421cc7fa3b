//! Drawing questions: the built-in families, scripts and hand-written sets.

use exam_bank::Family;
use exam_testkit::sets;

use super::growth::{Growth, Workload};
use super::inputs::{TRUST, fresh, site};
use crate::meter::Cost;
use crate::site::{Site, sitting};

const SIMPLE: &str = "export function generate(rng, level) {
  const terms = Array.from({ length: 3 + level }, () => rng.between(100000, 999999999));
  return { prompt: `What is ${terms.join(' + ')}?`, answer: terms.reduce((sum, term) => sum + term) };
}
";

const EXAMPLES: [(&str, &str); 3] = [
    ("life.js", include_str!("../../../../examples/banks/life.js")),
    ("kakurasu.js", include_str!("../../../../examples/banks/kakurasu.js")),
    ("queens.js", include_str!("../../../../examples/banks/queens.js")),
];

pub fn rows(growth: &Growth) {
    let paper = Workload::new(500, "questions", |_| site());
    for family in Family::puzzles() {
        for level in 1..=family.levels {
            growth.row(
                &format!("bank sample, {}, level {level}", family.id),
                &paper,
                |site, count| sample(site, &format!("{} --level {level}", family.id), count),
            );
        }
    }
    scripts(growth);
    sets(growth);
}

fn scripts(growth: &Growth) {
    let input = |usual, unit| Workload::new(usual, unit, with_scripts);
    growth.row("scripts, bank sample, a simple one", &input(1_000, "questions"), |site, count| {
        sample(site, "--bank simple.js", count)
    });
    let paper = input(30, "questions");
    for (file, _) in EXAMPLES {
        for level in [1, 5] {
            growth.row(
                &format!("scripts, bank sample, {file}, level {level}"),
                &paper,
                |site, count| {
                    sample(site, &format!("--bank examples/{file} --level {level}"), count)
                },
            );
        }
    }
    growth.row(
        "scripts, bank check",
        &input(10, "samples, 3 scripts, 5 levels"),
        |site, samples| site.time(&format!("bank check examples --samples {samples}")),
    );
    growth.rows(
        ["scripts, run", "scripts, verify"],
        &input(200, "questions"),
        |site, questions| sit_and_verify(site, "examples", questions),
    );
}

fn with_scripts(_: u32) -> Site {
    let site = site();
    site.cli.write("simple.js", SIMPLE);
    for (file, source) in EXAMPLES {
        site.cli.write(&format!("examples/{file}"), source);
    }
    site
}

fn sets(growth: &Growth) {
    for format in sets::FORMATS {
        let file = format!("set.{format}");
        let long = Workload::new(10_000, "rows", |rows| with_set(format, rows));
        growth.row(&format!("sets, load, {file}"), &long, |site, _| {
            sample(site, &format!("--bank {file}"), 1)
        });
        if ["csv", "jsonl"].contains(&format) {
            growth.row(&format!("sets, bank check, {file}"), &long, |site, _| {
                site.time(&format!("bank check {file}"))
            });
            growth.row(&format!("sets, bank sample, {file}"), &long, |site, rows| {
                sample(site, &format!("--bank {file}"), rows)
            });
        }
    }
    growth.rows(
        ["sets, run", "sets, verify"],
        &Workload::new(1_000, "rows", |rows| with_set("csv", rows)),
        |site, rows| sit_and_verify(site, "set.csv", rows),
    );
}

fn with_set(format: &str, rows: u32) -> Site {
    let row = |row: u64| {
        let term = fastrand::u64(..1 << 40);
        vec![format!("What is {row} + {term}?"), "integer".into(), (row + term).to_string()]
    };
    let header = ["prompt", "kind", "answer"].map(String::from).into();
    let table = Vec::from_iter([header].into_iter().chain((0..rows.into()).map(row)));
    let site = site();
    site.cli.write(&format!("set.{format}"), sets::write(format, &table));
    site
}

fn sample(site: &Site, bank: &str, count: u32) -> Cost {
    site.time(&format!("bank sample {bank} --count {count} --seed {}", fresh()))
}

fn sit_and_verify(site: &Site, bank: &str, questions: u32) -> [Cost; 2] {
    let name = fresh();
    let run = site.time(&format!("run --bank {bank} {}", sitting(&name, 1, questions)));
    [run, site.time(&format!("verify {name}.exam {TRUST}"))]
}
