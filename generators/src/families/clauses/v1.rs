//! `clauses`, version 1: find values that satisfy clauses of three variables.

use crate::draw::v1::Rng;
use crate::draw::v2::Drawn;
use crate::types::v2::Key;

pub const WORK: &str = "values tried by a backtracking search";

/// There are 4.5 clauses a variable, which is about where search is hardest.
const VARIABLES: [i64; 12] = [6, 13, 24, 38, 55, 72, 90, 106, 122, 138, 154, 170];

/// Which entries of a clause the planted values satisfy, as bits. Each entry is satisfied in half
/// of these, so counting a variable's signs says nothing about its value.
const SATISFIED: [u8; 14] = [1, 1, 1, 2, 2, 2, 4, 4, 4, 3, 5, 6, 7, 7];

pub fn generate(rng: &mut Rng, level: u8) -> Drawn {
    let variables = VARIABLES[usize::from(level) - 1];
    let (planted, clauses) = loop {
        let planted: Vec<i64> = (1..=variables).map(|v| rng.pick(&[v, -v])).collect();
        let clauses: Vec<_> = (0..variables * 9 / 2).map(|_| clause(rng, &planted)).collect();
        // So that the empty list is never an answer.
        if clauses.iter().any(|clause| clause.iter().all(|&entry| entry > 0)) {
            break (planted, clauses);
        }
    };

    let lines: Vec<_> = clauses.iter().map(|[a, b, c]| format!("{a} {b} {c}")).collect();
    let text = format!(
        "Each of the variables 1 to {variables} is true or false. Each line below is a clause \
         with three entries. The entry 4 holds if variable 4 is true, and the entry -4 holds if \
         variable 4 is false.\n\n{}\n\n\
         Choose the values so that at least one entry holds in every clause. This can be done, and \
         any such choice is right. List the numbers of the variables that you make true, smallest \
         first.",
        lines.join("\n")
    );
    let key = planted.iter().filter(|&&entry| entry > 0).map(i64::to_string).collect();
    Drawn::new(text, Key::List(key)).accepting(move |items| {
        // An answer may also list false variables, with their signs.
        let entry =
            |item: &&str| item.parse().ok().filter(|e| (-variables..=variables).contains(e));
        items.iter().map(entry).collect::<Option<Vec<i64>>>().is_some_and(|given| {
            let holds = |entry: &i64| given.contains(&entry.abs()) == (*entry > 0);
            given.iter().all(holds) && clauses.iter().all(|clause| clause.iter().any(holds))
        })
    })
}

fn clause(rng: &mut Rng, planted: &[i64]) -> [i64; 3] {
    loop {
        let mut entries = [(); 3].map(|()| rng.pick(planted));
        entries.sort_by_key(|entry| entry.abs());
        if entries[0] != entries[1] && entries[1] != entries[2] {
            let satisfied = rng.pick(&SATISFIED);
            return [0, 1, 2]
                .map(|i| if satisfied >> i & 1 == 1 { entries[i] } else { -entries[i] });
        }
    }
}
