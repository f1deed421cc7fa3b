//! `scripts/compare-rules` builds this against commit c24df80. It answers each line of its input,
//! a case, with a line of what the release makes of it: `null` if the release panics.

mod observe;

use exam_format::{Key, Model, Question, Reply};
use exam_grader::{Mark, Marker};
use exam_wire::{read_reply, request_body, validate};

fn question(key: Key) -> Question {
    Question { id: 1, family: "test".into(), prompt: String::new(), key, checker: None }
}

fn mark(question: &Question, model: &Model, reply: &Reply) -> Mark {
    Marker::uncached().mark(question, model, reply).unwrap()
}

fn mark_text(question: &Question, text: &str) -> Mark {
    Marker::uncached().mark_text(question, text).unwrap()
}

fn main() {
    std::panic::set_hook(Box::new(|_| {}));
    for line in std::io::stdin().lines() {
        let case = serde_json::from_str(&line.unwrap()).unwrap();
        println!("{}", std::panic::catch_unwind(|| observe::observe(&case)).unwrap_or_default());
    }
}
