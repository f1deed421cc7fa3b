//! `common`, version 1: find the most valuable sequence that three rows of letters share.

use crate::draw::v1::Rng;
use crate::draw::v2::Drawn;
use crate::types::v2::Key;

pub const WORK: &str = "triples of positions in the rows";

const LENGTHS: [usize; 12] = [9, 13, 18, 26, 36, 50, 68, 88, 112, 141, 178, 224];

const LETTERS: [char; 4] = ['k', 'm', 's', 'w'];

/// Indices into the letters.
type Rows = [Vec<usize>; 3];

/// How a greedy method rates a letter, from its value and how far it moves along each row.
type Rate = fn(i16, [usize; 3]) -> usize;

/// From level 3, none of these finds a best word.
const GREEDY: [Rate; 3] = [
    |_, [a, b, c]| 1000 - (a + b + c),
    |_, [a, b, c]| 1000 - a.max(b).max(c),
    |value, [a, b, c]| 1000 * value as usize / (a + b + c),
];

pub fn generate(rng: &mut Rng, level: u8) -> Drawn {
    let length = LENGTHS[usize::from(level) - 1];
    // Unequal values leave few ties, so a narrow search seldom meets a best answer by luck.
    let values = rng.sample(&[4, 5, 6, 7, 8, 9], LETTERS.len());
    let (rows, best) = loop {
        let rows: Rows = [(); 3].map(|()| (0..length).map(|_| rng.int(LETTERS.len())).collect());
        let best = best(&rows, &values);
        let beats = |rate: &Rate| {
            let greedy =
                walk(&rows, |l, from, to| rate(values[l], [0, 1, 2].map(|r| to[r] - from[r])));
            worth(&best, &values) > worth(&greedy, &values)
        };
        if !best.is_empty() && (level < 3 || GREEDY.iter().all(beats)) {
            break (rows, best);
        }
    };

    let spell =
        |row: &[usize], gap| Vec::from_iter(row.iter().map(|&l| LETTERS[l].to_string())).join(gap);
    let prices: Vec<_> = LETTERS.iter().zip(&values).map(|(l, v)| format!("{l} = {v}")).collect();
    let text = format!(
        "Three rows have {length} letters each:\n\n{}\n\n\
         A word is shared if each of the three rows can be turned into it by deleting letters, \
         with the rest kept in order. It need not mean anything. Its value is the sum of its \
         letters' values, which are: {}.\n\n\
         Find a shared word of the highest possible value. Any such word is right. Write it with \
         no spaces.",
        rows.each_ref().map(|row| spell(row, " ")).join("\n"),
        prices.join(", ")
    );
    Drawn::new(text, Key::String(spell(&best, ""))).accepting(move |items| {
        let letters = items.iter().flat_map(|item| item.chars()).filter(|&c| c != ' ');
        let word: Option<Vec<_>> = letters.map(|c| LETTERS.iter().position(|&l| l == c)).collect();
        word.is_some_and(|word| {
            let is_in = |row: &Vec<usize>| {
                let mut rest = row.iter();
                word.iter().all(|letter| rest.any(|other| other == letter))
            };
            rows.iter().all(is_in) && worth(&word, &values) == worth(&best, &values)
        })
    })
}

fn worth(word: &[usize], values: &[i16]) -> i16 {
    word.iter().map(|&letter| values[letter]).sum()
}

/// Spells a word by always taking the letter that is rated highest, and the last of equals.
/// `rate` gets a letter, the positions before it and those after it.
fn walk(rows: &Rows, rate: impl Fn(usize, [usize; 3], [usize; 3]) -> usize) -> Vec<usize> {
    let (mut word, mut at) = (Vec::new(), [0; 3]);
    loop {
        let options = (0..LETTERS.len()).filter_map(|letter| {
            let past =
                |r: usize| Some(at[r] + 1 + rows[r][at[r]..].iter().position(|&l| l == letter)?);
            Some((letter, [past(0)?, past(1)?, past(2)?]))
        });
        let Some((letter, next)) = options.max_by_key(|&(l, next)| rate(l, at, next)) else {
            return word;
        };
        word.push(letter);
        at = next;
    }
}

fn best(rows: &Rows, values: &[i16]) -> Vec<usize> {
    let [a, b, c] = rows;
    let side = a.len() + 1;
    let line = |i: usize, j: usize| (i * side + j) * side;
    // The highest value that the rows share from positions i, j and k on.
    let mut table = vec![0_i16; side * side * side];
    for i in (0..a.len()).rev() {
        for j in (0..b.len()).rev() {
            let (here, later) = table[line(i, j)..].split_at_mut(side);
            let [right, below, both] = [0, side - 1, side].map(|n| &later[n * side..][..side]);
            for (cell, (&right, &below)) in here.iter_mut().zip(right.iter().zip(below)) {
                *cell = right.max(below);
            }
            if a[i] == b[j] {
                let mut taken = 0;
                for k in (0..c.len()).rev() {
                    taken = if c[k] == a[i] { values[a[i]] + both[k + 1] } else { taken };
                    here[k] = here[k].max(taken);
                }
            }
        }
    }
    walk(rows, |letter, _, [i, j, k]| (values[letter] + table[line(i, j) + k]) as usize)
}
