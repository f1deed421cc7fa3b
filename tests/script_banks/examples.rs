//! The families in examples/banks, each against an independent reading of its prompt.

use super::*;

#[test]
fn the_examples_pass_their_check() {
    let reports = exam_authoring::check_script(EXAMPLES.as_ref(), &[1, 2, 3, 4, 5], 10).unwrap();
    assert_eq!(reports.len(), 15);
    for report in reports {
        assert!(report.passed() && report.warnings.is_empty(), "{report}");
    }
}

fn examples(file: &str, level: u8) -> impl Iterator<Item = Question> {
    let family = family(&Path::new(EXAMPLES).join(file), level, 20);
    (0..20).map(move |seed| family.draw(1, "example", [seed; 32]).unwrap().0)
}

/// The numbers after these words, up to the end of their sentence or line.
fn numbers_after(prompt: &str, words: &str) -> Vec<usize> {
    let list = prompt.split_once(words).unwrap().1.split(['.', '\n']).next().unwrap();
    list.split([',', ' ']).filter_map(|word| word.parse().ok()).collect()
}

fn grid(prompt: &str) -> Vec<Vec<u8>> {
    prompt.split("\n\n").nth(1).unwrap().lines().map(Into::into).collect()
}

#[test]
fn life_follows_from_its_prompt() {
    for question in examples("life.js", 1).chain(examples("life.js", 5)) {
        let prompt = &question.prompt;
        let born = numbers_after(prompt, "comes alive if its number of live neighbours is one of");
        let stays = numbers_after(prompt, "stays alive if its number of live neighbours is one of");
        let mut cells = grid(prompt);
        let n = cells.len();
        for _ in 0..numbers_after(prompt, "the grid after")[0] {
            let old = cells.clone();
            for (y, x) in (0..n * n).map(|at| (at / n, at % n)) {
                let alive =
                    |at: usize| old[(y + n + at / 3 - 1) % n][(x + n + at % 3 - 1) % n] == b'1';
                let neighbours = (0..9).filter(|&at| at != 4 && alive(at)).count();
                cells[y][x] =
                    b'0' + u8::from(if alive(4) { &stays } else { &born }.contains(&neighbours));
            }
        }
        assert_eq!(question.key.display().into_bytes(), cells.join(&b", "[..]));
    }
}

#[test]
fn kakurasu_has_exactly_the_shading_that_its_prompt_allows() {
    for question in examples("kakurasu.js", 1).chain(examples("kakurasu.js", 3)) {
        let prompt = &question.prompt;
        let [across, down, row_totals, column_totals] = [
            "weights, from the left:",
            "weights, from the top:",
            "totals, from the top:",
            "totals, from the left:",
        ]
        .map(|words| numbers_after(prompt, words));
        let n = across.len();
        let mut shadings = vec![Vec::new()];
        for &total in &row_totals {
            let fits =
                |row: &usize| (0..n).map(|x| across[x] * (row >> x & 1)).sum::<usize>() == total;
            let rows: Vec<_> = (0..1 << n).filter(fits).collect();
            shadings = rows
                .iter()
                .flat_map(|&row| shadings.iter().map(move |above| [&above[..], &[row]].concat()))
                .collect();
        }
        shadings.retain(|rows| {
            (0..n).all(|x| {
                (0..n).map(|y| down[y] * (rows[y] >> x & 1)).sum::<usize>() == column_totals[x]
            })
        });
        for given in prompt.lines().filter(|line| line.starts_with("The cell in")) {
            let [y, x] = numbers_after(given, "row")[..] else { panic!("{given}") };
            shadings
                .retain(|rows| (rows[y - 1] >> (x - 1) & 1 == 0) == given.contains("not shaded"));
        }
        let written = |rows: &Vec<usize>| {
            Key::List(
                rows.iter()
                    .map(|row| (0..n).map(|x| (row >> x & 1).to_string()).collect())
                    .collect(),
            )
        };
        assert_eq!(shadings.iter().map(written).collect::<Vec<_>>(), [question.key]);
    }
}

#[test]
fn queens_accepts_exactly_the_placings_that_keep_the_rules() {
    // The four ways to place six queens, a diagonal, and five queens alone.
    let placings: [&[usize]; 6] = [
        &[2, 4, 6, 1, 3, 5],
        &[3, 6, 2, 5, 1, 4],
        &[4, 1, 5, 2, 6, 3],
        &[5, 3, 1, 6, 4, 2],
        &[1, 2, 3, 4, 5, 6],
        &[2, 4, 6, 1, 3],
    ];
    let mut accepted = 0;
    for question in examples("queens.js", 1) {
        let board = grid(&question.prompt);
        for (at, placing) in placings.into_iter().enumerate() {
            let right =
                at < 4 && placing.iter().zip(&board).all(|(column, row)| row[column - 1] == b'.');
            let reply = format!("ANSWER: {}", Value::from(placing));
            assert_eq!(
                outcome(&question, &reply) == Outcome::Correct,
                right,
                "{reply}\n{}",
                question.prompt
            );
            accepted += u32::from(right);
        }
    }
    assert!(accepted > 20, "some board has more than one answer");
}
