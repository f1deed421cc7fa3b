use std::collections::HashSet;

use exam_bank::{Bank, BankSpec, PartSource};
use exam_format::private::{Salts, SetTerms, TallySalts};
use exam_format::{Answer, Api, Digest, Document, Key, Model, Outcome, Reply, Sheet, SheetModel};
use exam_rules::Rules;

use crate::*;

const ROWS: [&str; 2] = ["What is 2 + 2?,4", "What is 3 + 4?,7"];

fn ordinary(name: &str, text: &str) -> Bank {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join(name);
    std::fs::write(&path, text).unwrap();
    let mut part = exam_bank::Part::from(PartSource::Path(path));
    part.reading.shuffle = name.ends_with(".jsonl").then_some(true);
    Bank::compose(&BankSpec { parts: vec![part], ..BankSpec::default() }).unwrap()
}

fn csv(name: &str, rows: &[&str]) -> Bank {
    ordinary(name, &format!("question,answer\n{}\n", rows.join("\n")))
}

fn private(bank: Bank, spent: &[Digest], change: impl FnOnce(&mut Hiding)) -> Bank {
    let secret = secret_of(Digest([1; 32]), content_digest(&bank).unwrap());
    let spent = &HashSet::from_iter(spent.iter().copied());
    let mut hiding =
        Hiding { secret, questions: None, samples: 1, spent, keeps_spent: false, bound: None };
    change(&mut hiding);
    make_private(bank, &hiding).unwrap().0
}

fn terms(bank: &Bank) -> SetTerms {
    bank.doc().private.clone().unwrap()
}

#[test]
fn the_spec_has_the_vectors_from_a_file_to_its_root() {
    let bank = private(csv("a.csv", &ROWS), &[], |_| ());
    let set = OwnedSet::of(&bank).unwrap();
    let lines = [1, 2].map(|id| String::from_utf8_lossy(set.asked(id).line).trim().to_owned());
    let digests = [set.secret, terms(&bank).root].map(Digest::to_hex);
    super::require_in_spec(set.leaves_file.chunks(32).map(hex::encode).chain(digests).chain(lines));
}

#[test]
fn the_root_depends_on_the_rows_and_the_secret_alone() {
    let first = private(csv("a.csv", &ROWS), &[], |_| ());
    let (root, spent) = (terms(&first).root, [OwnedSet::of(&first).unwrap().spent_digest(1)]);
    let again = private(csv("b.csv", &[ROWS[1], ROWS[0], ROWS[1]]), &[], |_| ());
    assert_eq!(again.json(), first.json());
    let later = private(csv("a.csv", &ROWS), &spent, |it| it.samples = 3);
    assert_eq!(
        (terms(&later), later.doc().k),
        (SetTerms { root, rows: 2, left_out: vec![0], reused: 0 }, 3)
    );
    let kept = private(csv("a.csv", &ROWS), &spent, |it| it.keeps_spent = true);
    assert_eq!(terms(&kept), SetTerms { root, rows: 2, left_out: vec![], reused: 1 });
    let edited = private(csv("a.csv", &[ROWS[0], "What is 3 + 4?,8"]), &[], |_| ());
    let rekeyed = private(csv("a.csv", &ROWS), &[], |it| it.secret = Digest([2; 32]));
    assert!(terms(&edited).root != root && terms(&rekeyed).root != root);
}

#[test]
fn terms_that_do_not_add_up_are_refused() {
    let bank = private(csv("a.csv", &ROWS), &[], |it| it.questions = Some(1));
    for (rows, left_out) in
        [(2, vec![]), (2, vec![2]), (3, vec![1, 1]), (0, vec![]), (u32::MAX, vec![1])]
    {
        let mut doc = bank.doc().clone();
        doc.private = Some(SetTerms { rows, left_out, ..terms(&bank) });
        assert_eq!(Places::new(&doc, bank.digest(), bank.digest()).err(), Some(Flaw::BadTerms));
    }
}

#[test]
fn a_proctor_finds_shuffled_options_and_a_refusal_equals_no_key() {
    let row = |n| {
        format!(r#"{{"question":"Row {n}?","choices":["a{n}","b{n}","c{n}","d{n}"],"answer":"C"}}"#)
    };
    let rows = ordinary("a.jsonl", &Vec::from_iter((0..9).map(row)).join("\n"));
    let bank = std::sync::Arc::new(private(rows, &[], |it| it.samples = 2));
    let (set, nonce, salt) = (OwnedSet::of(&bank).unwrap(), Digest([3; 32]), Digest([4; 32]));
    let (paper, leaves) = (
        exam_bank::Paper::new(bank.clone(), nonce),
        Leaves::open(set.leaves_file, &terms(&bank)).unwrap(),
    );
    let places = || Places::new(bank.doc(), bank.digest(), nonce).unwrap();
    let reader = Reader::new(places(), leaves, set.stems()).unwrap();
    let model = Model {
        label: "m".into(),
        provider: "p".into(),
        api: Api::OpenaiChat,
        id: "m".into(),
        settings: Default::default(),
    };
    let outcome = |id: u32| {
        [Outcome::Correct, Outcome::Wrong, Outcome::Unanswered, Outcome::Error][id as usize % 4]
    };
    let mut rights = HashSet::new();
    let (values, answers): (_, Vec<_>) = (1..=18)
        .map(|id| {
            let question = paper.question(id).unwrap();
            assert_eq!(reader.question(id).prompt, question.prompt);
            let Key::Choice { right, .. } = question.key else { panic!() };
            rights.insert(right);
            let text = match outcome(id) {
                Outcome::Unanswered => "Hmm.".into(),
                outcome => format!(
                    "ANSWER: {}",
                    Key::letter(usize::from(right + u8::from(outcome == Outcome::Wrong)) % 4)
                ),
            };
            let body = format!(
                r#"{{"choices":[{{"message":{{"content":"{text}"}},"finish_reason":"stop"}}]}}"#
            );
            let reply = Some(Reply::Body(body)).filter(|_| outcome(id) != Outcome::Error);
            reader.commit((Rules::newest(), &model), id, reply.as_ref(), salt)
        })
        .unzip();
    assert!(rights.len() > 1, "the options are shuffled");

    let marked = (1..=18).map(|id| Answer {
        answer: String::new(),
        id,
        outcome: outcome(id),
        raw_digest: nonce,
    });
    let sheet = Sheet {
        version: Sheet::version_for(None),
        closing_digest: None,
        a: exam_format::SheetA { proof_hash: nonce },
        answers: marked.collect(),
        model: SheetModel::new(&model, None),
        paper_digest: nonce,
        provenance_digest: nonce,
    };
    let salts = Salts { version: Salts::VERSION.into(), sheet: nonce, tally: None };
    let owned = OwnedSheet { sheet: &sheet, digest: nonce, salts: &salts };
    let differences = owned.differences(&set, &TallySalts { salt, values }).unwrap();
    let points = Vec::from_iter(differences.iter().map(Committed::point));
    assert_eq!(tallied_differences(&places(), leaves, &answers).unwrap(), points);

    let mut hinted = set.stems();
    hinted[0].stem.text += " It is C.";
    assert!(Reader::new(places(), leaves, hinted).is_err());
}
