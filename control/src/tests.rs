use crate::{guess, solve};

const SEATING: &str = "These 3 people sit in a row: Amir, Boris, Carmen. Clues:\n\n\
    1. Amir sits somewhere between Boris and Carmen.\n\
    2. Boris sits somewhere to the right of Carmen.\n\n\
    List all 3 people, starting with seat 1 at the left end.";

const FORM: &str = "End with \"ANSWER:\"";

fn declines(prompt: &str) -> bool {
    solve(&format!("{prompt}\n\n{FORM}.")).starts_with("I can only solve")
}

#[test]
fn a_seating_is_given_only_if_it_is_the_only_one() {
    assert_eq!(solve(SEATING), "ANSWER: Carmen, Amir, Boris");
    assert!(declines(&SEATING.replace("2. Boris sits somewhere to the right of Carmen.", "")));
    assert!(declines(&SEATING.replace("to the right of Carmen", "behind Carmen")));
}

#[test]
fn other_prompts_are_declined_without_a_panic() {
    let sum = "Start with the number 5 and apply these steps.\n\n1. ";
    let row = "A row of 2 tiles reads from left to right:\n\nab\n\nPositions count from 1 at the left end.\n1. ";
    for prompt in [
        "",
        "What is the capital of Peru?",
        "These are: é, é.\n- é scored 1 point more than é.",
        "Write a JavaScript function `f` that sorts.",
        &format!("{sum}Divide it by 0 and round down to a whole number."),
        &format!("{sum}Subtract 6 from it."),
        &format!("{row}Swap the tiles at positions 0 and 9."),
        &format!("{row}Reverse the tiles at positions 2 to 0, both included."),
    ] {
        assert!(declines(prompt), "{prompt}");
    }
}

#[test]
fn a_guess_takes_the_form_that_the_last_line_asks_for() {
    let answer = |form: &str| guess(&format!("Who?\n\n{FORM}. {form}")).replace("ANSWER: ", "");
    assert!(answer("Give only the integer.").parse::<u32>().is_ok());
    assert_eq!(answer("Give the items, separated by commas.").split(", ").count(), 3);
    assert!(answer("A block that defines the function `go`.").contains("\nfunction go("));
    assert_eq!(answer("Give only your answer.").len(), 8);
    let seating = format!("{SEATING}\n\n{FORM}, separated by commas.");
    assert_eq!(guess(&seating), guess(&seating));
}

#[test]
fn a_guess_picks_evenly_among_the_options_in_any_style() {
    for (options, count) in [
        ("\nA) tin\nB) zinc\nC) lead\nD) iron", 4),
        ("\n(a) tin\n(b) zinc\n(c) lead", 3),
        ("\n- **A.** J. A. Smith\n- **B.** vitamin C.", 2),
        ("(A) tin (B) zinc (C) lead (D) iron (E) gold", 5),
        ("\nA: 1\nB: 2\nC: 3\n\nAnd now?\nA: 1\nB: 2", 2),
        ("with no list", 4),
    ] {
        let form = "Give only the letter of the right option.";
        let mut picks = vec![0_usize; count];
        for number in 0..400 * count {
            let reply = guess(&format!("Question {number}: which? {options}\n\n{FORM}. {form}"));
            picks[usize::from(reply.as_bytes()["ANSWER: ".len()] - b'A')] += 1;
        }
        assert!(picks.iter().all(|picks| picks.abs_diff(400) < 80), "{options}: {picks:?}");
    }
}
