use std::borrow::Cow;
use std::sync::Arc;

use exam_format::{Digest, Document, Freshness, PaperDoc, PaperQuestion};

use super::{built_in, paper};
use crate::{Bank, BankSpec, Papers, Part, PartSource};

/// Each family as `id:level:count`, or the error.
fn shares(questions: Option<u32>, parts: &[Part]) -> String {
    match Bank::compose(&BankSpec {
        questions,
        level: 2,
        parts: parts.to_vec(),
        ..BankSpec::default()
    }) {
        Ok(bank) => {
            let families = bank.doc().families.iter();
            let families =
                families.map(|entry| format!("{}:{}:{}", entry.id, entry.level, entry.count));
            families.collect::<Vec<_>>().join(" ")
        }
        Err(error) => error.to_string(),
    }
}

fn counted(count: u32, part: Part) -> Part {
    Part { count: Some(count), ..part }
}

#[test]
fn any_length_is_spread_over_the_families() {
    assert_eq!(shares(None, &[]), "arith:2:4 logic:2:4 strings:2:4 spec:2:4 order:2:4");
    assert_eq!(shares(Some(1), &[]), "arith:2:1");
    assert_eq!(shares(Some(7), &[]), "arith:2:2 logic:2:2 strings:2:1 spec:2:1 order:2:1");
    assert!(shares(Some(100_000), &[]).ends_with("order:2:20000"));
    assert!(shares(Some(100_001), &[]).contains("1 to 100000 questions, not 100001"));
    assert!(shares(Some(0), &[]).contains("not 0"));
}

#[test]
fn counts_and_levels_are_kept() {
    let hard = Part { level: Some(5), ..counted(3, built_in("logic")) };
    let parts = [hard.clone(), built_in("logic"), built_in("spec")];
    assert_eq!(shares(Some(10), &parts), "logic-level5:5:3 logic-level2:2:4 spec:2:3");
    assert_eq!(shares(None, &parts[..1]), "logic:5:3");
    assert!(shares(Some(4), &parts[..1]).contains("add up to 3, and the paper is to have 4"));
    assert!(shares(Some(2), &parts).contains("add up to 3"));
    assert!(shares(None, &[hard.clone(), hard]).contains("twice"));
    assert!(shares(None, &[Part { level: Some(6), ..built_in("spec") }]).contains("from 1 to 5"));
    assert!(shares(None, &[built_in("logik")]).contains("did you mean logic?"));
    let huge = [counted(u32::MAX, built_in("arith")), counted(2, built_in("spec"))];
    assert!(shares(None, &huge).contains("not 4294967297"));
}

#[test]
fn a_set_is_asked_whole_and_in_order_unless_fewer_are_wanted() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("ours.csv");
    std::fs::write(&path, "prompt,answer\nfirst,a\nsecond,b\nthird,unasked\n").unwrap();
    let set = Part::from(PartSource::Path(path));
    let (alone, mixed) = ([set.clone()], [set.clone(), built_in("arith")]);
    assert_eq!(shares(None, &alone), "set:1:3");
    assert_eq!(shares(Some(20), &alone), "set:1:3");
    assert_eq!(shares(None, &mixed), "ours:1:3 arith:2:20");
    assert_eq!(shares(Some(10), &mixed), "ours:1:3 arith:2:7");
    assert!(
        shares(None, &[counted(4, set)]).ends_with("its count is 4, and it has only 3 questions")
    );

    let paper = paper(mixed.to_vec(), 1, 4);
    let ours = paper.questions().unwrap().into_iter().filter(|question| question.family == "ours");
    let firsts: Vec<_> =
        ours.map(|question| question.prompt.split_once("\n\nEnd your reply").unwrap().0).collect();
    assert_eq!(firsts, ["first", "second"]);
    assert!(!String::from_utf8_lossy(paper.bank().tar()).contains("unasked"));
    assert!(matches!(paper.freshness().unwrap(), (Freshness::None, Some(_))));
}

#[test]
fn scripts_mix_with_built_in_families_and_weaken_freshness() {
    let directory = tempfile::tempdir().unwrap();
    let write =
        |name: &str, source: &str| std::fs::write(directory.path().join(name), source).unwrap();
    let echo = "import { ask } from './_ask.js'; export const generate = (rng) => ask(DRAW);";
    write("_ask.js", "export const ask = (n) => ({ prompt: `Say ${n}.`, answer: n });");
    write("fresh.js", &echo.replace("DRAW", "rng.u32()"));
    write("stale.js", &echo.replace("DRAW", "rng.int(3)"));
    let part = |name: &str| Part::from(PartSource::Path(directory.path().join(name)));

    let parts = [built_in("arith"), counted(5, part(""))];
    assert_eq!(shares(Some(7), &parts), "arith:2:2 fresh:2:3 stale:2:2");
    let (freshness, reason) = paper(parts.to_vec(), 1, 7).freshness().unwrap();
    assert!(freshness == Freshness::None && reason.unwrap().starts_with("stale.js repeats"));

    let paper = paper(vec![built_in("arith"), part("fresh.js")], 1, 4);
    assert_eq!(paper.freshness().unwrap(), (Freshness::Derived, None));
    assert!(!String::from_utf8_lossy(paper.bank().tar()).contains("rng.int(3)"));
}

#[test]
fn a_question_drawn_alone_is_the_one_on_the_paper() {
    let whole = paper(vec![], 1, 300);
    let json = whole.to_json().unwrap();
    let doc = PaperDoc::parse(&json).unwrap();
    assert_eq!(exam_format::json::canonical(&doc), json);
    assert_eq!(doc.questions.iter().filter(|question| question.family == "spec").count(), 60);
    for id in [300, 1, 177] {
        let alone = paper(vec![], 1, 300);
        assert_eq!(alone.question(id), whole.question(id));
        assert_eq!(alone.question(id).unwrap().prompt, doc.questions[id as usize - 1].prompt);
    }
    assert!(whole.question(0).is_err() && whole.question(301).is_err());
    assert_eq!(whole.freshness().unwrap(), (Freshness::Proven, None));
}

#[test]
fn a_paper_is_surveyed_and_cut_as_its_file_has_it() {
    let whole = paper(vec![], 1, 300);
    let (survey, json) = (whole.survey().unwrap(), whole.to_json().unwrap());
    assert_eq!((survey.digest, survey.bytes), (Digest::of(&json), json.len() as u64));
    let (stated, mut cut) = (PaperDoc::parse(&json).unwrap().questions, Vec::new());
    PaperDoc::cut(&json[..], |piece| cut.extend(PaperQuestion::in_piece(piece))).unwrap();
    assert_eq!(cut, stated);
    assert!(stated.iter().map(|it| Digest::of(&*it.prompt)).eq(survey.prompts.iter().copied()));
}

#[test]
fn a_usual_paper_holds_its_questions_and_the_longest_holds_none() {
    let is_held = |k| matches!(paper(vec![], 1, k).question(1).unwrap(), Cow::Borrowed(_));
    assert_eq!([2_000, 100_000].map(is_held), [true, false]);
}

#[test]
fn the_cache_holds_even_the_longest_paper_by_bank_and_nonce() {
    let bank = paper(vec![], 1, 100_000).bank().clone();
    let (papers, nonce) = (Papers::new(), Digest::of("a"));
    let first = papers.get(&bank, nonce);
    assert!(Arc::ptr_eq(&first, &papers.clone().get(&bank, nonce)));
    assert_ne!(first.seed(), papers.get(&bank, Digest::of("b")).seed());
    assert_ne!(first.seed(), papers.get(paper(vec![], 2, 5).bank(), nonce).seed());
}

#[test]
fn every_vector_is_reproduced() {
    for (name, passed) in crate::vectors() {
        assert!(passed, "{name}");
    }
}
