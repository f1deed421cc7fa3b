//! Papers and sheets that are too long to hold, and so are scanned.

use std::sync::Arc;

use exam_bank::{Bank, BankSpec, PartSource};
use exam_format::{Digest, Outcome, layout};
use exam_verifier::{Damage, Folder, PAGE_QUESTIONS, Scanner, Unread};

use crate::*;

/// A set whose rows have these prompts and answers.
fn sitting(rows: impl Iterator<Item = (String, String)>) -> Sitting {
    let file = tempfile::Builder::new().suffix(".csv").tempfile().unwrap();
    let rows =
        String::from_iter(rows.map(|(prompt, answer)| format!("{prompt},{answer},string\n")));
    std::fs::write(&file, format!("prompt,answer,kind\n{rows}")).unwrap();
    let parts = vec![PartSource::Path(file.path().into()).into()];
    let bank = Bank::compose(&BankSpec { parts, ..BankSpec::default() }).unwrap();
    Sitting::open("long", &OPERATOR, &Arc::new(bank), vec![model("first")])
}

/// Sealed with what `reply` says to each question.
fn folder(sitting: &Sitting, reply: impl Fn(u32) -> String) -> Files {
    let model = model("first");
    let raws = Vec::from_iter((1..=sitting.k).map(|id| sitting.raw(&model, id, &reply(id))));
    let answers = raws.iter().map(|raw| sitting.answer(&model, raw)).collect();
    let reported_version = Some(model.id.clone());
    sitting.seal(&OPERATOR, exam_fixtures::Draft { model, raws, answers, reported_version })
}

/// It gives no more than so many bytes of this file but to a scanner.
struct Streaming<'a>(&'a Files, &'a str, usize);

impl Folder for Streaming<'_> {
    fn read(&self, path: &str, limit: usize) -> Result<Vec<u8>, Unread> {
        self.0.read(path, limit).inspect(|it| assert!(path != self.1 || it.len() <= self.2))
    }

    fn scan(&self, path: &str, limit: usize, scanner: Scanner) -> Result<(), Unread> {
        self.0.scan(path, limit, scanner)
    }
}

fn replaced(folder: &Files, path: &str, old: &str, new: &str) -> Files {
    let (mut changed, text) = (folder.clone(), str::from_utf8(&folder[path]).unwrap());
    changed.insert(path.into(), text.replacen(old, new, 1).into());
    changed
}

#[test]
fn a_long_paper_is_judged_without_being_held() {
    let rows = (1..=18).map(|id| (format!("Row {id} {}", "x".repeat(1_000_000)), "yes".into()));
    let honest = folder(&sitting(rows), |_| "ANSWER: yes".into());
    let verifier = verifier(OPERATOR.trust());
    let verify = |old, new| {
        let files = replaced(&honest, layout::PAPER, old, new);
        verifier.verify(&Streaming(&files, layout::PAPER, 0), Detail::Summary).unwrap()
    };
    assert_eq!(accepted(&verify("", "")).paper_digest(), Digest::of(&honest[layout::PAPER]));
    let wrong = |old, new| contradiction(&verify(old, new), Disagreed::Paper);
    assert_eq!(wrong("Row 17 x", "Row 17 y"), Contradiction::OtherQuestion { id: 17 });
    assert!(matches!(wrong(r#""k":18"#, r#""k":19"#), Contradiction::OtherFile { .. }));
    assert!(matches!(wrong("Row 1 ", "Row 1 and a hint "), Contradiction::TooLarge { .. }));
    assert!(matches!(lack(&verify("exam-paper/2", "exam-paper/9")), Lack::UnknownVersion { .. }));
}

#[test]
fn a_long_sheet_is_held_only_to_say_what_is_wrong_with_it() {
    let answer = "y".repeat(16_000);
    let rows = (1..=140).map(|id| (format!("Row {id}"), answer.clone()));
    let honest = folder(&sitting(rows), |_| format!("ANSWER: {answer}"));
    let streaming = Streaming(&honest, layout::SHEET, 0);
    let found = verifier(OPERATOR.trust()).verify(&streaming, Detail::Questions).unwrap();
    let found = accepted(&found);
    assert_eq!((found.outcomes().correct, &found.questions()[139].answer), (140, &answer));
    let damage = |old, new| match contradiction(
        &verify(&replaced(&honest, layout::SHEET, old, new)),
        Disagreed::Answers,
    ) {
        Contradiction::OtherFile { damage, .. } => damage,
        other => panic!("{other}"),
    };
    assert_eq!([damage("", "\u{feff}"), damage("yy", "zz")], [Some(Damage::ByteOrderMark), None]);
}

#[test]
fn a_long_paper_keeps_the_texts_that_a_page_lists_and_an_export_keeps_all() {
    let k = PAGE_QUESTIONS as u32 + 2;
    let sitting = sitting((1..=k).map(|id| (format!("Row {id}"), "yes".into())));
    let folder = folder(&sitting, |id| format!("ANSWER: {}", if id == k { "no" } else { "yes" }));
    let last_three = |detail| {
        let found = accepted(&verifier(OPERATOR.trust()).verify(&folder, detail).unwrap());
        assert_eq!(found.each_outcome().last(), Some(&Outcome::Wrong));
        let last = &found.questions()[k as usize - 3..];
        Vec::from_iter(last.iter().map(|question| question.texts().unwrap().is_some()))
    };
    assert_eq!(last_three(Detail::Texts), [true, false, true]);
    assert_eq!(last_three(Detail::Transcripts), [true; 3]);
}

#[test]
fn a_long_paper_is_drawn_only_once_its_file_is_seen_to_hold_it() {
    let rows = (1..=1_100).map(|id| (format!("Row {id} {}", "x".repeat(2_000)), "yes".into()));
    let mut files = folder(&sitting(rows), |_| "ANSWER: yes".into());
    let verify = |verifier: Verifier, files: &Files| verifier.verify(files, Detail::Summary);
    accepted(&verify(verifier(OPERATOR.trust()), &files).unwrap());

    files.insert(layout::PAPER.into(), vec![b' '; 17 << 20]);
    let error = verify(verifier(OPERATOR.trust()), &files).unwrap_err();
    assert!(error.0.contains("does not resemble"), "{error}");
    let lifted = verify(verifier(OPERATOR.trust()).unbounded(), &files).unwrap();
    assert_eq!(lifted.verdict(), Verdict::Reject);
}
