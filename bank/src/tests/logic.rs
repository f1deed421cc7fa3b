use exam_format::Key;

use super::{built_in, paper, without_each_step};

/// The control answers only if it finds exactly one seating, so it is a second opinion on that.
#[test]
fn every_clue_is_needed() {
    for (level, count) in [(1, 100), (2, 50), (3, 20), (4, 5), (5, 2)] {
        for question in paper(vec![built_in("logic")], level, count).questions().unwrap() {
            for prompt in without_each_step(&question.prompt) {
                assert!(!exam_control::solve(&prompt).contains("ANSWER"), "{prompt}");
            }
        }
    }
}

#[test]
fn the_order_of_two_names_does_not_tell_their_seats() {
    let (mut in_order, mut all) = (0, 0);
    for question in paper(vec![built_in("logic")], 3, 300).questions().unwrap() {
        let Key::List(seating) = &question.key else { panic!("a seating is a list") };
        let seat = |word: &str| seating.iter().position(|name| name == word.trim_end_matches('.'));
        for words in question.prompt.split([' ', '\n']).collect::<Vec<_>>().windows(3) {
            if let (Some(a), "and", Some(b)) = (seat(words[0]), words[1], seat(words[2])) {
                (in_order, all) = (in_order + u32::from(a < b), all + 1);
            }
        }
    }
    assert!(all > 1000 && (45..=55).contains(&(100 * in_order / all)), "{in_order} of {all}");
}
