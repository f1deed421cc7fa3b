//! `moves`, version 1: turn one row of tiles into another, with moves that are drawn too.

use crate::draw::v1::Rng;
use crate::draw::v2::Drawn;
use crate::types::v2::Key;

pub const WORK: &str = "rows met in a search from both ends";

/// Tiles, and moves in the planted plan. There are far more rows than plans, so few plans work.
#[rustfmt::skip]
const LEVELS: [(usize, usize); 12] = [
    (7, 2), (8, 4), (8, 5), (9, 6), (10, 8), (11, 9),
    (11, 10), (12, 11), (12, 12), (13, 13), (13, 14), (14, 15),
];

const NAMES: [char; 4] = ['P', 'Q', 'R', 'S'];

pub fn generate(rng: &mut Rng, level: u8) -> Drawn {
    let (tiles, length) = LEVELS[usize::from(level) - 1];
    let start: Vec<_> = (0..tiles).collect();
    let (moves, plan, goal) = loop {
        let moves = NAMES.map(|_| rng.sample(&start, tiles));
        let plan: Vec<_> = (0..length).map(|_| rng.int(NAMES.len())).collect();
        let goal = play(&start, &moves, &plan);
        if goal != start {
            break (moves, plan, goal);
        }
    };

    let spell = |row: &[usize]| {
        Vec::from_iter(row.iter().map(|&tile| char::from(b'a' + tile as u8).to_string())).join(" ")
    };
    let rule = |(name, after): (&char, &Vec<usize>)| {
        format!("{name} turns {} into {}", spell(&start), spell(after))
    };
    let text = format!(
        "A row of {tiles} tiles can be rearranged by four moves. A move goes by position alone: \
         whatever the tiles are, it rearranges them as it does here.\n\n{}\n\n\
         Start: {}\nGoal: {}\n\n\
         Turn the start into the goal in at most {length} moves. A move may be used many times. \
         This can be done, and any such plan is right. List the moves' letters, first move first.",
        Vec::from_iter(NAMES.iter().zip(&moves).map(rule)).join("\n"),
        spell(&start),
        spell(&goal)
    );
    let key = plan.iter().map(|&step| NAMES[step].to_string()).collect();
    Drawn::new(text, Key::List(key)).accepting(move |items| {
        let letters = items.iter().flat_map(|item| item.chars()).filter(|&c| c != ' ');
        let step = |c: char| NAMES.iter().position(|name| name.eq_ignore_ascii_case(&c));
        let plan: Option<Vec<_>> = letters.map(step).collect();
        plan.is_some_and(|plan| plan.len() <= length && play(&start, &moves, &plan) == goal)
    })
}

fn play(start: &[usize], moves: &[Vec<usize>], plan: &[usize]) -> Vec<usize> {
    let after = |row: Vec<_>, &step: &usize| moves[step].iter().map(|&from| row[from]).collect();
    plan.iter().fold(start.to_vec(), after)
}
