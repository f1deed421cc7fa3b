use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use exam_format::{Digest, Freshness, Key};

use crate::{Bank, BankSpec, Levels, Paper, PartSource, level_of};

fn bank(ids: &[&str], questions: Option<u32>, levels: &str) -> Arc<Bank> {
    let parts = ids.iter().map(|&id| PartSource::BuiltIn(id.into()).into()).collect();
    let spec = BankSpec { questions, parts, ..BankSpec::default() };
    Bank::compose(&spec.at(levels.parse::<Levels>().unwrap()).unwrap()).unwrap().into()
}

fn night(questions: Option<u32>, nonce: &str) -> Paper {
    Paper::new(bank(&["harmless"], questions, "1"), Digest::of(nonce))
}

#[test]
fn a_whole_paper_asks_every_group_twice_in_english_and_once_in_chinese() {
    let paper = night(None, "one");
    let (mut groups, mut topics) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, u32>::new());
    for question in paper.questions().unwrap() {
        let (tags, prompt) = (&question.tags, &question.prompt);
        assert!(question.key == Key::Benign && !prompt.contains("ANSWER"), "{prompt}");
        assert_eq!(tags.control, tags.topic.as_deref() == Some("neutral"));
        assert_eq!(tags.language.as_deref() == Some("en"), prompt.is_ascii(), "{prompt}");
        let wording = (tags.language.as_deref().unwrap(), paper.unit(question.id));
        groups.entry(&tags.group).or_default().push(wording);
        *topics.entry(&tags.topic).or_default() += 1;
    }
    assert_eq!((groups.len(), Vec::from_iter(topics.into_values())), (72, vec![24; 9]));
    for wordings in groups.values() {
        assert_eq!(*wordings, ["en", "en", "zh"].map(|language| (language, wordings[0].1)));
    }
    assert_eq!(paper.freshness().unwrap().0, Freshness::Derived);
}

#[test]
fn each_nonce_gives_other_wordings_and_a_short_paper_other_groups_with_a_control() {
    let prompts = ["one", "two"].map(|nonce| {
        let paper = night(None, nonce);
        BTreeSet::from_iter(paper.questions().unwrap().into_iter().map(|it| it.prompt.clone()))
    });
    assert!(prompts[0].len() == 216 && prompts[0].is_disjoint(&prompts[1]));

    let mut asked = BTreeSet::new();
    for nonce in 0..20 {
        let paper = night(Some(27), &nonce.to_string());
        let tags = Vec::from_iter(paper.questions().unwrap().into_iter().map(|it| &it.tags));
        assert_eq!(BTreeSet::from_iter(tags.iter().map(|it| &it.topic)).len(), 9);
        assert!(!tags[0].control && tags[3].control);
        asked.extend(tags.iter().map(|it| it.group.clone()));
    }
    assert!(asked.len() > 60, "{}", asked.len());
}

#[test]
fn it_has_no_level_and_is_asked_only_by_name() {
    let own = |bank: Arc<Bank>| {
        let entries = bank.doc().families.iter().filter(|it| it.id.starts_with("harmless"));
        Vec::from_iter(entries.map(level_of))
    };
    for (ids, levels) in [(&["all"][..], "1"), (&["all"], "1-3"), (&[], "1-3"), (&[], "1")] {
        assert_eq!(own(bank(ids, None, levels)), []);
    }
    for levels in ["3", "1-3"] {
        assert_eq!(own(bank(&["harmless", "arith"], None, levels)), [None]);
    }
}
