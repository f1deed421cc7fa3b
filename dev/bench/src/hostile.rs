//! Small inputs that ask for much, each at two sizes. Every one must end in an error.

use exam_bank::{Bank, BankSpec};
use exam_fixtures::{Files, Local, Notary, Sitting, model, pack, read_folder};
use exam_format::{Digest, Document, layout};

use crate::site::{Site, candidates};
use crate::table::{Filter, Table, figure};

const ERROR: i32 = 3;

type Input = fn(&Site, u32) -> Files;

const INPUTS: [(&str, u32, &str, Input); 5] = [
    ("long names", 30, "names of 900 KB", |_, count| names(count, 900_000)),
    ("many names", 20_000, "names of 1,000 bytes", |_, count| names(count, 980)),
    ("zeros", 2, "replies of 60 MB", zeros),
    ("a costly script", 1, "million turns a draw", script),
    ("a long paper", 10_000, "questions of level 12", long_paper),
];

pub fn run(filter: &Filter) {
    let table = Table::new(["verify", "input", ".tar.gz, KB", "CPU s", "peak MB"]);
    for (name, usual, unit, make) in INPUTS.into_iter().filter(|(name, ..)| filter.wants(name)) {
        for size in [usual, 10 * usual] {
            let site = Site::new(candidates());
            let archive = pack(&make(&site, size));
            site.cli.write("x.tar.gz", &archive);
            let cost = site.start("verify x.tar.gz").finish_with(ERROR);
            let [kb, cpu, peak] =
                [archive.len() as f64 / 1e3, cost.cpu_s, cost.peak_mb].map(figure);
            table.row([name, &format!("{size} {unit}"), &kb, &cpu, &peak]);
        }
    }
}

fn names(count: u32, bytes: usize) -> Files {
    let name = |number| format!("{}{number}.exam/run.json", "x".repeat(bytes));
    (0..count).map(|number| (name(number), Vec::new())).collect()
}

fn zeros(_: &Site, count: u32) -> Files {
    (1..=count).map(|id| (format!("x.exam/{}", layout::raw(id)), vec![0; 60_000_000])).collect()
}

fn script(site: &Site, millions: u32) -> Files {
    let source = format!(
        "export function generate(rng) {{
           for (let i = 0; i < {millions}e6; i++);
           const n = rng.between(1, 1e9);
           return {{ prompt: `Say ${{n}}.`, kind: 'integer', answer: n }};
         }}"
    );
    site.cli.write("f.js", source);
    site.time("paper --bank f.js --model control/guess --binder local --name s --questions 5");
    read_folder(&site.cli.path("s.exam"))
}

/// Its `paper.json` is too long to be parsed, and holds nothing.
fn long_paper(_: &Site, k: u32) -> Files {
    let spec = BankSpec { questions: Some(k), ..BankSpec::default() };
    let bank = Bank::compose(&spec.at("12".parse().unwrap()).unwrap()).unwrap();
    let request = Sitting::request("long", &Local(1), &bank, vec![model("m")]).to_bytes();
    let files = [
        (layout::PROOF_A, Local(1).bind_request(Digest::of(&request))),
        (layout::REQUEST, request),
        (layout::BANK, bank.json().to_vec()),
        (layout::GENERATOR, bank.tar().to_vec()),
        (layout::PAPER, vec![b' '; 17 << 20]),
    ];
    files.map(|(path, bytes)| (path.to_owned(), bytes)).into()
}
