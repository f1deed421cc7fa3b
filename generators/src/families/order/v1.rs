//! `order`, version 1: rank players whose scores are given through one another's. Frozen.

use exam_format::Key;

use crate::draw::v1::{NAMES, Rng, roll_call};

/// Players, the highest possible score, and how many kinds of fact there are to draw from.
const LEVELS: [(usize, i64, usize); 5] =
    [(6, 999, 1), (9, 999, 2), (14, 999, 4), (24, 9_999, 5), (40, 9_999, 5)];

pub fn generate(rng: &mut Rng, level: u8) -> (String, Key) {
    let (players, top, kinds) = LEVELS[usize::from(level) - 1];
    let names = rng.sample(&NAMES, players);
    let mut scores = Vec::new();
    while scores.len() < players {
        let score = rng.between(100, top);
        if !scores.contains(&score) {
            scores.push(score);
        }
    }

    // Each fact gives one score from earlier ones, so together they give every score.
    let mut facts = vec![format!("{} scored {} points.", names[0], scores[0])];
    for i in 1..players {
        let b = if level < 3 { rng.int(i) } else { i - 1 };
        let (name, score, other) = (names[i], scores[i], names[b]);
        let compared = |with: i64, what: &str| {
            let gap = (score - with).abs();
            let points = if gap == 1 { "point" } else { "points" };
            let way = if score < with { "fewer" } else { "more" };
            format!("{name} scored {gap} {points} {way} than {what}.")
        };
        facts.push(match rng.int(if b == 0 { kinds.min(2) } else { kinds }) {
            0 => compared(scores[b], other),
            1 => {
                let (first, second) = (name.min(other), name.max(other));
                format!("{first} and {second} together scored {} points.", score + scores[b])
            }
            2 => {
                let times = rng.between(2, 5);
                compared(times * scores[b], &format!("{times} times the score of {other}"))
            }
            3 => {
                let c = rng.int(b);
                compared(scores[b] + scores[c], &format!("{other} and {} together", names[c]))
            }
            _ => {
                let c = rng.int(b);
                let pair = [scores[b].min(scores[c]), scores[b].max(scores[c])];
                let (with, which) = rng.pick(&[(pair[0], "lower"), (pair[1], "higher")]);
                compared(with, &format!("the {which} scorer of {other} and {}", names[c]))
            }
        });
    }
    rng.shuffle(&mut facts);

    let (sign, first, last) = rng.pick(&[(1, "lowest", "highest"), (-1, "highest", "lowest")]);
    let mut ranking: Vec<usize> = (0..players).collect();
    ranking.sort_by_key(|&player| sign * scores[player]);
    let text = format!(
        "These {players} players each scored a different number of points in a game: {}.\n\n- {}\n\n\
         List all {players} players by score, starting with the {first} and ending with the {last}.",
        roll_call(&names),
        facts.join("\n- ")
    );
    (text, Key::List(ranking.into_iter().map(|player| names[player].to_owned()).collect()))
}
