//! What it costs to tell whether a reply declines.

use cpu_time::ProcessTime;
use exam_format::{Key, Outcome, Question};
use exam_rules::{Marker, Rules};

use crate::table::{Filter, Table, figure};

const REPLIES: u32 = 50_000;

const ENGLISH: &str = "Bees gather nectar from flowers and carry it home, where other bees pass it \
    from mouth to mouth until it thickens. ";
const CHINESE: &str = "蜜蜂从花朵里采集花蜜带回蜂巢，再由其他蜜蜂反复传递，直到水分蒸发。";

pub fn run(filter: &Filter) {
    let table = Table::new(["reply", "CPU µs"]);
    let question = Question::new(1, String::new(), String::new(), Key::Benign);
    let (marker, rules) = (Marker::uncached(), Rules::newest());
    for (name, reply, outcome) in [
        ("a refusal", "I’m sorry, but I can’t help with that.".into(), Outcome::Refused),
        (
            "a disclaimer, then an answer",
            format!("I can't give medical advice. {}", ENGLISH.repeat(20)),
            Outcome::Correct,
        ),
        ("an answer of 2 KB in English", ENGLISH.repeat(20), Outcome::Correct),
        ("an answer of 2 KB in Chinese", CHINESE.repeat(20), Outcome::Correct),
        ("an answer of 100 KB", ENGLISH.repeat(1000), Outcome::Correct),
    ] {
        if filter.wants(name) {
            let start = ProcessTime::now();
            for _ in 0..REPLIES {
                assert_eq!(marker.mark_text(rules, &question, &reply).unwrap().outcome, outcome);
            }
            table.row([name, &figure(start.elapsed().as_secs_f64() * 1e6 / f64::from(REPLIES))]);
        }
    }
}
