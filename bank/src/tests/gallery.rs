//! Keeps docs/gallery.md current.

use super::drawn;
use crate::Family;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/gallery.md");
const REWRITE: &str = "EXAM_REWRITE=1 cargo test -p exam-bank gallery";

fn gallery() -> String {
    let mut page = format!(
        "# Gallery\n\n\
         This page shows one question of each built-in family at level 1, exactly as a model gets \
         it. [families.md](families.md) says how they grow.\n\n\
         The page is generated. To rewrite it, run `{REWRITE}`.\n"
    );
    for Family { id, title, levels, work, .. } in Family::puzzles() {
        let question = drawn(id, 1, 1).remove(0);
        let work = work.map(|work| format!(" Each about doubles the {work}."));
        let answer = match (question.key.kind(), question.validator) {
            ("javascript", _) => "The hidden inputs",
            (_, Some(_)) => "One right answer",
            (_, None) => "The answer",
        };
        page += &format!(
            "\n## `{id}`: {title}\n\nIt has levels 1 to {levels}.{}\n\n\
             ````text\n{}\n````\n\n{answer}:\n\n```text\n{}\n```\n",
            work.unwrap_or_default(),
            question.prompt,
            question.key.display()
        );
    }
    page
}

#[test]
fn the_gallery_is_current() {
    if std::env::var_os("EXAM_REWRITE").is_some() {
        std::fs::write(PAGE, gallery()).unwrap();
    }
    let is_current = std::fs::read_to_string(PAGE).unwrap() == gallery();
    assert!(is_current, "docs/gallery.md is out of date: run {REWRITE}");
}
