//! What it costs to draw a question at level 1, beside reasoning-gym's nearest families.

use std::process::Command;

use exam_testkit::cli::Ran;

use crate::meter::median;
use crate::setting::peer_path;
use crate::site::{Site, candidates};
use crate::table::{Filter, Table, figure};

const QUESTIONS: u32 = 20_000;

/// Our family at level 1, the peer's, the settings that bring it nearest, and how many to draw.
const PEERS: [(&str, &str, &str, u32); 3] = [
    (
        "arith",
        "basic_arithmetic",
        "min_terms=5, max_terms=5, min_digits=6, max_digits=9, operators=('+', '-', '*')",
        5000,
    ),
    (
        "strings",
        "string_manipulation",
        "min_string_length=10, max_string_length=10, min_num_rules=4, max_num_rules=4",
        5000,
    ),
    ("logic", "zebra_puzzles", "num_people=7, num_characteristics=2", 10),
];

/// Ours is the whole of `exam bank sample`, with its start and its printing. Theirs is drawing alone.
pub fn run(filter: &Filter) {
    let wanted: Vec<_> = PEERS.into_iter().filter(|(family, ..)| filter.wants(family)).collect();
    let Some(python) = peer_path("EXAM_GYM_PYTHON", "reasoning-gym") else { return };
    let site = Site::new(candidates());
    let table = Table::new(["family", "CPU µs", "reasoning-gym", "CPU µs", "less CPU"]);
    for (family, peer, settings, count) in wanted {
        let seed = fastrand::u32(..);
        let program = format!(
            "import reasoning_gym, time\n\
             items = reasoning_gym.create_dataset('{peer}', size={count}, seed={seed}, {settings})\n\
             start = time.process_time()\n\
             list(items)\n\
             print((time.process_time() - start) * 1e6 / {count})"
        );
        let printed = Ran::of(Command::new(&python).args(["-c", &program])).exits(0).stdout;
        let theirs: f64 = printed.trim().parse().unwrap();
        let sample = format!("bank sample {family} --count {QUESTIONS} --seed {seed}");
        let ours = median((0..3).map(|_| site.time(&sample))).cpu_s * 1e6 / f64::from(QUESTIONS);
        table.row([family, &figure(ours), peer, &figure(theirs), &figure(theirs / ours)]);
    }
}
