//! Folders that are hostile, damaged in transit, or another tool's.

use exam_fixtures::{Files, Notary, edit, model};
use exam_format::{BankDoc, Digest, Document, PaperDoc, Settings, Thinking, layout, limits};
use exam_verifier::{
    Contradiction, Damage, Detail, Disagreed, Folder, Lack, Unread, Verdict, limit_of,
};

use crate::*;

fn with(path: &str, change: impl FnOnce(&[u8]) -> Vec<u8>) -> Files {
    let mut folder = honest();
    folder.insert(path.into(), change(&folder[path]));
    folder
}

/// The file that a folder is rejected for, and the innocent cause that is offered.
#[track_caller]
fn blamed(found: &Verification) -> (&str, Option<Damage>) {
    match found.finding() {
        Some(Finding::Contradiction(
            Contradiction::OtherFile { path, damage, .. }
            | Contradiction::Unparsable { path, damage, .. },
        )) => (path, *damage),
        Some(Finding::Contradiction(Contradiction::BadProof { path, damage, .. })) => {
            (path, *damage)
        }
        other => panic!("{other:?}"),
    }
}

#[test]
fn deep_nesting_and_repeated_keys_are_rejected_in_every_document() {
    let nested = |open: &str| open.repeat(200_000 / open.len()).into_bytes();
    for path in honest().keys().filter(|path| path.ends_with(".json")) {
        let repeated = with(path, |it| [br#"{"version":"x","#, &it[1..]].concat());
        for folder in [with(path, |_| nested("[")), with(path, |_| nested(r#"{"a":"#)), repeated] {
            assert_eq!(verify(&folder).verdict(), Verdict::Reject, "{path}");
        }
    }
}

#[test]
fn a_request_may_have_the_values_of_the_largest_panel_and_no_more() {
    let mut request = SITTING.request.clone();
    let mut full = model("first");
    full.id = r#"",[{\"#.repeat(8);
    full.settings = Settings {
        max_tokens: Some(1),
        temperature: Some(1.0),
        top_p: Some(1.0),
        seed: Some(1),
        effort: Some("high".into()),
        thinking: Some(Thinking::Switch(true)),
        host: Some("host".into()),
        stream: true,
        ..Settings::default()
    };
    request.panel = vec![full; limits::PANEL];
    let largest = with(layout::REQUEST, |_| request.to_bytes());
    assert_eq!(
        verifier(OPERATOR.trust()).identify(&largest).unwrap().unwrap().panel.len(),
        limits::PANEL
    );

    let wide = format!(r#"{{"binder":{{"x":[{}0]}}}}"#, "[0],".repeat(100_000));
    is_rejected(
        &with(layout::REQUEST, |_| wide.into()),
        Disagreed::Bank,
        Contradiction::TooManyValues,
    );
}

#[test]
fn a_request_for_a_later_binder_or_later_rules_is_unknown_and_still_held_to_its_proof() {
    let rewritten = |changes: &[(&str, &str)]| {
        let request = String::from_utf8(SITTING.request.to_bytes()).unwrap();
        let request = changes.iter().fold(request, |it, (old, new)| it.replace(old, new));
        with(layout::REQUEST, |_| request.into())
    };
    let bound = |mut folder: Files| {
        let digest = Digest::of(&folder[layout::REQUEST]);
        folder.insert(layout::PROOF_A.into(), OPERATOR.bind_request_to(digest, SITTING.a.nonce));
        folder.retain(|path, _| !path.starts_with("answers/"));
        folder
    };
    let (binder, rules) = ((r#""local""#, r#""pulsar""#), ("marking/2", "marking/99"));
    let (api, setting) = (("openai-chat", "later-api"), (r#""stream""#, r#""speed":1,"stream""#));
    assert_eq!(lack(&verify(&bound(rewritten(&[binder])))), Lack::UnknownBinder("pulsar".into()));
    let unbound = contradiction(&verify(&rewritten(&[binder])), Disagreed::Bank);
    assert!(matches!(unbound, Contradiction::OtherFile { named_by: layout::PROOF_A, .. }));
    for change in [api, setting] {
        let named = "marking/99".into();
        assert_eq!(
            lack(&verify(&bound(rewritten(&[rules, change])))),
            Lack::UnknownRules { named }
        );
        let unfit = contradiction(&verify(&bound(rewritten(&[change]))), Disagreed::Bank);
        assert!(matches!(unfit, Contradiction::Unparsable { path, .. } if path == layout::REQUEST));
    }
}

/// One path gives this in place of its bytes.
struct Faulty<'a>(Files, &'a str, Unread);

impl Folder for Faulty<'_> {
    fn read(&self, path: &str, limit: usize) -> Result<Vec<u8>, Unread> {
        assert!(limit <= limit_of(path).unwrap() && limit <= 65 << 20, "{path}");
        if path == self.1 { Err(self.2.clone()) } else { self.0.read(path, limit) }
    }
}

#[test]
fn a_huge_file_is_rejected_and_a_failing_store_gives_no_verdict() {
    let verifier = verifier(OPERATOR.trust());
    for path in honest().keys() {
        let verify = |unread| verifier.verify(&Faulty(honest(), path, unread), Detail::Summary);
        assert_eq!(verify(Unread::TooLarge).unwrap().verdict(), Verdict::Reject, "{path}");
        assert_eq!(verify(Unread::NotPlain).unwrap().verdict(), Verdict::NoEvidence, "{path}");
        assert_eq!(
            verify(Unread::Failed("503".into())).unwrap_err().0,
            format!("cannot read {path}: 503")
        );
    }
}

/// The operator's own signature is on it, so nothing but the bank's check stands in the way.
fn with_bank(change: impl FnOnce(&mut BankDoc)) -> Files {
    let mut folder = honest();
    edit(&mut folder, layout::BANK, change);
    let mut request = SITTING.request.clone();
    request.bank_digest = Digest::of(&folder[layout::BANK]);
    folder.insert(
        layout::PROOF_A.into(),
        OPERATOR.bind_request_to(Digest::of(request.to_bytes()), SITTING.a.nonce),
    );
    folder.insert(layout::REQUEST.into(), request.to_bytes());
    edit(&mut folder, layout::PAPER, |paper: &mut PaperDoc| {
        paper.bank_digest = request.bank_digest
    });
    folder
}

#[test]
fn an_absurd_k_is_rejected_before_anything_is_drawn() {
    for k in [0, 100_001, u32::MAX] {
        is_rejected(&with_bank(|bank| bank.k = k), Disagreed::Bank, Contradiction::BadK { k });
    }
    let largest = with_bank(|bank| {
        bank.k = 100_000;
        bank.families.iter_mut().for_each(|family| (family.count, family.level) = (20_000, 5));
    });
    is_rejected(&largest, Disagreed::Paper, Contradiction::OtherK { paper: K, expected: 100_000 });

    let mut bankless = honest();
    bankless.remove(layout::BANK);
    edit(&mut bankless, layout::PAPER, |paper: &mut PaperDoc| paper.k = u32::MAX);
    is_rejected(
        &bankless,
        Disagreed::Paper,
        Contradiction::OtherK { paper: u32::MAX, expected: 100_000 },
    );
}

#[test]
fn a_paper_holds_each_question_once() {
    let changes: [fn(&mut PaperDoc); 2] =
        [|it| it.questions[1].id = 1, |it| it.questions.push(it.questions[0].clone())];
    for change in changes {
        let mut folder = honest();
        edit(&mut folder, layout::PAPER, change);
        is_rejected(&folder, Disagreed::Paper, Contradiction::PaperNumbering { k: K });
    }
}

#[test]
fn stray_files_change_nothing() {
    let mut folder = honest();
    for stray in [
        ".DS_Store",
        "raw/._q01.json",
        "raw/q06.json",
        "raw/q1.json",
        ".sitting/a.json",
        "paper/proof.json",
        "verdict.json",
    ] {
        folder.insert(stray.into(), b"{".into());
    }
    assert_eq!(verify(&folder), verify(&honest()));
}

#[test]
fn what_a_checkout_or_an_editor_did_is_named() {
    let crlf =
        |bytes: &[u8]| bytes.split(|byte| *byte == b'\n').collect::<Vec<_>>().join(&b"\r\n"[..]);
    let rewritten = verify(&with(layout::GENERATOR, crlf));
    assert_eq!(blamed(&rewritten), (layout::GENERATOR, Some(Damage::LineEnds)));
    for path in honest().keys().filter(|path| path.ends_with(".json")) {
        for (before, after, damage) in [
            ("", "\r\n", Damage::LineEnds),
            ("", "\n", Damage::LineEnds),
            ("\u{feff}", "", Damage::ByteOrderMark),
        ] {
            let found =
                verify(&with(path, |it| [before.as_bytes(), it, after.as_bytes()].concat()));
            assert_eq!(blamed(&found), (path.as_str(), Some(damage)));
        }
    }
    let mut both = with(layout::SHEET, |it| [it, b"\n"].concat());
    both.get_mut(layout::PROOF_B).unwrap().push(b'\n');
    assert_eq!(blamed(&verify(&both)), (layout::PROOF_B, Some(Damage::LineEnds)));
    let pointer =
        with(layout::GENERATOR, |_| b"version https://git-lfs.github.com/spec/v1\n".into());
    assert_eq!(blamed(&verify(&pointer)), (layout::GENERATOR, Some(Damage::LfsPointer)));
    // A real change is not excused.
    let edited = verify(&with("raw/q01.json", |it| [&it[1..], b"\n"].concat()));
    assert_eq!(blamed(&edited), ("raw/q01.json", None));
}
