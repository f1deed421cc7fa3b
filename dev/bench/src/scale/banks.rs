//! Drawing questions: the built-in families, scripts and hand-written sets.

use exam_bank::Family;
use serde_json::json;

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
    for family in Family::all() {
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
    let long = Workload::new(10_000, "rows", with_sets);
    for file in ["set.csv", "set.jsonl"] {
        growth.row(&format!("sets, bank check, {file}"), &long, |site, _| {
            site.time(&format!("bank check {file}"))
        });
        growth.row(&format!("sets, bank sample, {file}"), &long, |site, rows| {
            sample(site, &format!("--bank {file}"), rows)
        });
    }
    growth.rows(
        ["sets, run", "sets, verify"],
        &Workload::new(1_000, "rows", with_sets),
        |site, rows| sit_and_verify(site, "set.csv", rows),
    );
}

fn with_sets(rows: u32) -> Site {
    let (mut csv, mut jsonl) = (String::from("prompt,kind,answer\n"), String::new());
    for row in 0..u64::from(rows) {
        let term = fastrand::u64(..1 << 40);
        let (prompt, answer) = (format!("What is {row} + {term}?"), row + term);
        csv += &format!("{prompt},integer,{answer}\n");
        jsonl += &format!("{}\n", json!({ "prompt": prompt, "kind": "integer", "answer": answer }));
    }
    let site = site();
    site.cli.write("set.csv", csv);
    site.cli.write("set.jsonl", jsonl);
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
