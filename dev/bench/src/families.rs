//! What it costs to draw and mark a built-in family's question, beside reasoning-gym's nearest.

use std::process::Command;
use std::sync::Arc;

use cpu_time::ProcessTime;
use exam_bank::{Bank, BankSpec, Family, Paper, PartSource};
use exam_format::{Digest, Key, Outcome};
use exam_rules::{Marker, Rules};
use exam_testkit::cli::Ran;

use crate::setting::peer_path;
use crate::table::{Filter, Table, figure};

/// Our family at level 1, the peer's, and the settings that bring it nearest. It has no family
/// that asks for code. Its `codeio` is left out, since that runs programs which write files.
#[rustfmt::skip]
const PEERS: [(&str, &str, &str); 18] = [
    ("arith", "basic_arithmetic", "min_terms=5, max_terms=5, min_digits=6, max_digits=9, operators=('+', '-', '*')"),
    ("strings", "string_manipulation", "min_string_length=10, max_string_length=10, min_num_rules=4, max_num_rules=4"),
    ("logic", "zebra_puzzles", "num_people=7, num_characteristics=2"),
    ("machine", "ab", ""),
    ("automaton", "game_of_life", "grid_size_x=4, grid_size_y=4, filled_cells=6, simulation_steps=8"),
    ("trace", "bf", ""),
    ("lookup", "needle_haystack", ""),
    ("story", "gsm_symbolic", ""),
    ("odds", "coin_flip", ""),
    ("cube", "color_cube_rotation", "min_rotations=16, max_rotations=16"),
    ("algebra", "bitwise_arithmetic", "difficulty=4"),
    ("clauses", "knights_knaves", "n_people=6"),
    ("subset", "countdown", "min_numbers=6, max_numbers=6"),
    ("pegs", "n_queens", ""),
    ("common", "palindrome_partitioning", "min_string_len=9, max_string_len=9"),
    ("moves", "rubiks_cube", "min_scramble_steps=3, max_scramble_steps=3"),
    ("lamp", "acre", ""),
    ("roads", "shortest_path", "max_rows=5, max_cols=5"),
];

pub fn run(filter: &Filter) {
    let families: Vec<_> = Family::puzzles().filter(|family| filter.wants(family.id)).collect();
    if families.is_empty() {
        return;
    }
    // The first function that is marked loads the engine.
    cost("spec", 1, 1);
    by_level(&families);
    beside_peers(&families);
}

/// In CPU µs. The first two are means.
#[derive(Default)]
struct Cost {
    draw: f64,
    mark: f64,
    slowest_draw: f64,
}

fn cost(id: &str, level: u8, count: u32) -> Cost {
    let parts = vec![PartSource::BuiltIn(id.into()).into()];
    let bank =
        Bank::compose(&BankSpec { questions: Some(count), level, parts, ..BankSpec::default() })
            .unwrap();
    let paper = Paper::new(Arc::new(bank), Digest::of(fastrand::u64(..).to_le_bytes()));
    let micros = |start: ProcessTime| start.elapsed().as_secs_f64() * 1e6;
    let mut cost = Cost::default();
    for number in 1..=count {
        let start = ProcessTime::now();
        let question = paper.question(number).unwrap();
        let draw = micros(start);
        cost.draw += draw / f64::from(count);
        cost.slowest_draw = cost.slowest_draw.max(draw);

        let reply = match &question.key {
            Key::Javascript { .. } => exam_control::solve(&question.prompt),
            key => format!("ANSWER: {}", key.display()),
        };
        let start = ProcessTime::now();
        let mark = Marker::uncached().mark_text(Rules::newest(), &question, &reply).unwrap();
        cost.mark += micros(start) / f64::from(count);
        assert_eq!(mark.outcome, Outcome::Correct);
    }
    cost
}

fn by_level(families: &[&Family]) {
    const FIRST: &str = "CPU µs to draw and mark";
    const LAST: &str = "slowest draw";
    let header = [FIRST, "level 1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11", "12", LAST];
    let table = Table::new(header);
    let row = |name: &str, levels: [Option<f64>; 12], slowest: Option<f64>| {
        let figures = levels.into_iter().chain([slowest]).map(|cell| cell.map(figure));
        let cells: Vec<_> = [Some(name.to_owned())].into_iter().chain(figures).collect();
        table.row(std::array::from_fn(|at| cells[at].as_deref().unwrap_or_default()));
    };
    let mut rows = Vec::new();
    for family in families {
        let (mut levels, mut slowest) = ([None; 12], 0.0_f64);
        for (at, level) in (1..=family.levels).enumerate() {
            let cost = cost(family.id, level, if level <= 5 { 500 } else { 50 });
            levels[at] = Some(cost.draw + cost.mark);
            slowest = slowest.max(cost.slowest_draw);
        }
        row(family.id, levels, Some(slowest));
        rows.push(levels);
    }
    let means = |rows: &[[Option<f64>; 12]]| {
        std::array::from_fn(|at| {
            let costs: Vec<_> = rows.iter().filter_map(|levels| levels[at]).collect();
            (!costs.is_empty()).then(|| costs.iter().sum::<f64>() / costs.len() as f64)
        })
    };
    row("mean of all", means(&rows), None);
    rows.retain(|levels| levels[11].is_some());
    row("mean of those with twelve levels", means(&rows), None);
}

/// Both sides are timed on drawing alone.
fn beside_peers(families: &[&Family]) {
    let Some(python) = peer_path("EXAM_GYM_PYTHON", "reasoning-gym") else { return };
    let table = Table::new(["family", "CPU µs", "reasoning-gym", "CPU µs", "less CPU"]);
    let mut times = Vec::new();
    for (id, peer, settings) in PEERS {
        if families.iter().any(|family| family.id == id) {
            let program = format!(
                "import reasoning_gym, time\n\
                 items = reasoning_gym.create_dataset('{peer}', size=5000, seed={}, {settings})\n\
                 items[0]\n\
                 start, count = time.process_time(), 0\n\
                 while count < 4999 and time.process_time() - start < 2: count += 1; items[count]\n\
                 print('', (time.process_time() - start) * 1e6 / count)",
                fastrand::u32(..1 << 30)
            );
            let printed = Ran::of(Command::new(&python).args(["-c", &program])).exits(0).stdout;
            // Some of its families print as they draw.
            let theirs: f64 = printed.split_whitespace().last().unwrap().parse().unwrap();
            let ours = cost(id, 1, 2_000).draw;
            table.row([id, &figure(ours), peer, &figure(theirs), &figure(theirs / ours)]);
            times.push([ours, theirs]);
        }
    }
    let summary = |name, [ours, theirs]: [f64; 2]| {
        table.row([name, &figure(ours), "", &figure(theirs), &figure(theirs / ours)]);
    };
    let mean = |side: usize, of: fn(f64) -> f64| {
        times.iter().map(|pair| of(pair[side])).sum::<f64>() / times.len() as f64
    };
    if !times.is_empty() {
        summary("mean", [0, 1].map(|side| mean(side, f64::from)));
        summary("geometric mean", [0, 1].map(|side| mean(side, f64::ln).exp()));
    }
}
