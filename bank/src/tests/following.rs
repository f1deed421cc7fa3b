//! Short cuts fail on the families that test following rules and reading. Each short cut is the
//! solver's answer to an easier question, which is made by editing the prompt.

use super::{built_in, paper};

/// At most 2 in 100 are right at each of the levels 3 to 6. Higher ones only add steps.
fn fails(family: &str, easier: impl Fn(&str) -> String) {
    for level in 3..=6 {
        let paper = paper(vec![built_in(family)], level, 300);
        let right = paper.questions().unwrap().into_iter().filter(|question| {
            let reply = exam_control::solve(&easier(&question.prompt));
            reply.strip_prefix("ANSWER: ").expect(&question.prompt) == question.key.display()
        });
        let right = right.count();
        assert!(right <= 6, "{family}, level {level}: {right} of 300");
    }
}

/// The prompt with the number after the last of these words changed.
fn renumbered(prompt: &str, words: &str, change: impl Fn(usize) -> usize) -> String {
    let (before, after) = prompt.rsplit_once(words).expect(words);
    let (number, after) = after.split_at(after.find(|c: char| !c.is_ascii_digit()).unwrap());
    format!("{before}{words}{:01$}{after}", change(number.parse().unwrap()), number.len())
}

#[test]
fn stopping_halfway_as_if_the_state_had_settled_fails() {
    for (family, words) in [
        ("machine", "when it has run "),
        ("automaton", "hold after "),
        ("trace", "x = f(a, "),
        ("lookup", "and makes "),
        ("story", "after packing on day "),
        ("cube", "the score after "),
    ] {
        fails(family, |prompt| renumbered(prompt, words, |steps| steps / 2));
    }
}

/// If a wrong start were forgotten, the last few steps from any state would give the answer.
#[test]
fn a_slip_at_the_start_is_not_forgotten() {
    for (family, words) in [
        ("machine", "start as "),
        ("automaton", "to the last:\n\n"),
        ("trace", "a = ["),
        ("cube", "starts in row "),
    ] {
        fails(family, |prompt| renumbered(prompt, words, |number| number % 6 + 1));
    }
    fails("lookup", |prompt| prompt.replace(" on its meter and", "1 on its meter and"));
    fails("story", |prompt| prompt.replace("starts day 1 with ", "starts day 1 with 1"));
    fails("algebra", |prompt| renumbered(prompt, ", ", |word| word ^ 1));
}

#[test]
fn a_machine_cannot_be_run_as_a_straight_line() {
    fails("machine", |prompt| renumbered(prompt, "is now at least ", |_| 100));
}

#[test]
fn a_program_cannot_be_read_without_its_branches() {
    fails("trace", |prompt| {
        let lines: Vec<_> = prompt.split('\n').collect();
        let line =
            |at: usize| lines[if lines.get(at + 1) == Some(&"    else:") { at + 2 } else { at }];
        (0..lines.len()).map(line).collect::<Vec<_>>().join("\n")
    });
}

#[test]
fn a_table_cannot_be_read_without_its_corrections() {
    fails("lookup", |prompt| prompt.replace("The toll of ", "Ignore that the toll of "));
}

#[test]
fn a_story_cannot_be_solved_by_taking_each_day_to_be_like_the_first() {
    fails("story", |prompt| renumbered(prompt, "after packing on day ", |_| 1));
}

#[test]
fn a_chance_cannot_be_found_from_the_nearest_turns_alone() {
    fails("odds", |prompt| {
        let midway = prompt.rsplit_once("just after turn ").unwrap().1.split_once('?').unwrap().0;
        renumbered(prompt, "square after turn ", |_| midway.parse::<usize>().unwrap() + 1)
    });
}

#[test]
fn a_cube_cannot_be_rolled_without_its_map() {
    fails("cube", |prompt| {
        let first = prompt.split_once("Tile a:").unwrap().1.lines().next().unwrap();
        format!("{prompt}\nTile b:{first}\nTile c:{first}\nTile d:{first}")
    });
}

#[test]
fn an_algebra_cannot_be_evaluated_without_its_tables() {
    fails("algebra", |prompt| {
        let plain = |line: &str| match line.split_once(" and the table ") {
            Some((sums, rest)) => {
                format!("{sums} and the table 0 1 2 3 4 5 6 7 8 9{}", &rest[19..])
            }
            None => line.to_owned(),
        };
        prompt.split_inclusive('\n').map(plain).collect()
    });
}
