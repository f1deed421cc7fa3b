//! Only a program that is both fast and exact answers `leap`.

use exam_format::{Key, Outcome};

use super::{drawn, mark, without_each_step};

#[test]
fn running_every_round_is_right_on_the_short_loop_and_has_no_fuel_for_the_long_ones() {
    for level in 1..=5 {
        for mut question in drawn("leap", level, 3) {
            let slow = "function after(n) { return run(START, n).slice(0, -1); }\nfunction unused";
            let reply = exam_control::solve(&question.prompt).replace("function after", slow);
            // Level 1 has the cheapest rounds, and using up the fuel takes a while.
            if (level, question.id) == (1, 1) {
                assert_eq!(mark(&question, &reply), Outcome::Wrong);
            }
            let Key::Javascript { cases, .. } = &mut question.key else { panic!("not a function") };
            cases.truncate(1);
            assert_eq!(mark(&question, &reply), Outcome::Correct, "{reply}");
        }
    }
}

#[test]
fn a_fast_loop_that_drops_a_step_is_wrong() {
    for question in drawn("leap", 4, 3) {
        for prompt in without_each_step(&question.prompt) {
            assert_eq!(mark(&question, &exam_control::solve(&prompt)), Outcome::Wrong, "{prompt}");
        }
    }
}
