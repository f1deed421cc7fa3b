//! The two folders of a private set, honest and not. tests/proctor has the exact score.

use exam_bank::Papers;
use exam_fixtures::{Files, Local, Notary, PrivateSitting, edit};
use exam_format::private::{OpenedMarks, PublicSheet, SampleRequest};
use exam_format::{Digest, Outcome, layout};
use exam_private::Flaw;
use exam_proof::ProofChecker;
use exam_rules::Marker;
use exam_verifier::{Contradiction, Detail, Finding, Verdict, Verification, Verifier};

const OWNER: Local = Local(1);
const OTHER: Local = Local(2);

fn verify(files: &Files) -> Verification {
    let mut trust = OWNER.trust();
    trust.add(&OTHER.trust_file()).unwrap();
    Verifier::new(ProofChecker::new(trust), Papers::new(), Marker::new())
        .verify(files, Detail::Texts)
        .unwrap()
}

#[track_caller]
fn flaw(files: &Files) -> Flaw {
    match verify(files).finding() {
        Some(Finding::Contradiction(Contradiction::Private(flaw))) => flaw.clone(),
        other => panic!("{other:?}"),
    }
}

/// The owner's folder and the public one, with 6 of 8 right and 3 opened.
fn honest(name: &str) -> [Files; 2] {
    let sitting = PrivateSitting::open(name, &OWNER, 8);
    let whole = sitting.seal(sitting.sit(6));
    let public = sitting.publish(&whole, 3);
    [whole, public]
}

#[test]
fn the_owner_s_folder_has_its_score_and_the_public_one_a_bound() {
    let [whole, public] = honest("s").map(|files| verify(&files));
    assert_eq!(whole.accepted().unwrap().outcomes().correct, 6);
    let shown = public.published().unwrap();
    assert_eq!((shown.correct, shown.claimed.correct, shown.opened().len()), (4, 6, 3));
    assert!(public.accepted().is_none() && public.identity == whole.identity);
}

#[test]
fn a_model_with_no_right_answer_opens_nothing() {
    let sitting = PrivateSitting::open("s", &OWNER, 3);
    let found = verify(&sitting.publish(&sitting.seal(sitting.sit(0)), 2));
    assert_eq!(found.published().map(|it| (it.correct, it.opened().len())), Some((0, 0)));
}

#[test]
fn any_file_that_is_absent_is_no_evidence_and_any_that_is_changed_is_refused() {
    for files in honest("s") {
        for (path, bytes) in &files {
            let mut changed = files.clone();
            changed.remove(path);
            assert_eq!(verify(&changed).verdict(), Verdict::NoEvidence, "{path}");
            let mut bytes = bytes.clone();
            let place = bytes.len() / 5 * 2;
            bytes[place] ^= 1;
            changed.insert(path.clone(), bytes);
            assert_eq!(verify(&changed).verdict(), Verdict::Reject, "{path}");
        }
    }
}

#[test]
fn a_false_claim_that_is_picked_is_refused_even_if_another_opening_is_withheld() {
    let sitting = PrivateSitting::open("s", &OWNER, 8);
    let mut draft = sitting.sit(7);
    draft.answers[7].outcome = Outcome::Correct;
    let whole = sitting.seal(draft);
    assert_eq!(verify(&whole).verdict(), Verdict::Reject);
    let mut public = sitting.publish(&whole, 8);
    (1..=7).for_each(|id| drop(public.remove(&layout::opened(id))));
    assert_eq!(flaw(&public), Flaw::FalseClaim { id: 8, outcome: Outcome::Wrong });
    public.remove(&layout::opened(8));
    assert_eq!(verify(&public).verdict(), Verdict::NoEvidence);
}

#[test]
fn one_nonce_is_one_try_from_the_sitting_s_own_binder() {
    let sitting = PrivateSitting::open("s", &OWNER, 8);
    let whole = sitting.seal(sitting.sit(6));
    let cheats: [fn(&mut SampleRequest); 5] = [
        |it| it.sheets.push(it.sheets[0].clone()),
        |it| it.sheets[0].b_proof_hash = Digest::of("an earlier sheet"),
        |it| it.request_digest = Digest::of("another sitting"),
        |it| it.open = 0,
        |it| it.open = 9,
    ];
    let cheated = cheats.map(|cheat| sitting.publish_with(&whole, 3, &OWNER, cheat));
    for public in cheated.iter().chain([&sitting.publish_with(&whole, 3, &OTHER, |_| {})]) {
        assert!(matches!(flaw(public), Flaw::BadSample(_)));
    }
}

#[test]
fn the_size_of_a_sample_cannot_change_after_its_nonce() {
    let [_, public] = honest("s");
    let mut smaller = public.clone();
    edit(&mut smaller, layout::SAMPLE, |it: &mut SampleRequest| it.open = 2);
    assert_eq!(verify(&smaller).verdict(), Verdict::Reject);
    let (mut shorter, mut longer) = (public.clone(), public);
    edit(&mut shorter, layout::OPENED_MARKS, |it: &mut OpenedMarks| _ = it.salts.pop());
    assert_eq!(verify(&shorter).verdict(), Verdict::NoEvidence);
    edit(&mut longer, layout::OPENED_MARKS, |it: &mut OpenedMarks| it.salts.push(Digest::of("")));
    assert_eq!(flaw(&longer), Flaw::MarkCount);
}

#[test]
fn swapped_openings_and_another_sitting_s_proof_are_refused() {
    let ([_, public], [_, other]) = (honest("s"), honest("another"));
    let ids = Vec::from_iter(verify(&public).published().unwrap().opened().iter().map(|it| it.id));
    let with = |path: &str, bytes: &Vec<u8>| {
        let mut files = public.clone();
        files.insert(path.into(), bytes.clone());
        flaw(&files)
    };
    assert_eq!(
        with(&layout::opened(ids[0]), &public[&layout::opened(ids[1])]),
        Flaw::OtherRow { id: ids[0] }
    );
    assert_eq!(
        with(&layout::raw(ids[0]), &public[&layout::raw(ids[1])]),
        Flaw::OtherReply { id: ids[0] }
    );
    let path = layout::CLAIMED_PROOF;
    assert_eq!(with(path, &other[path]), Flaw::NotProved { path, count: 6 });
}

#[test]
fn a_sheet_cannot_claim_more_than_its_marks_hold() {
    let sitting = PrivateSitting::open("s", &OWNER, 8);
    let mut whole = sitting.seal(sitting.sit(6));
    edit(&mut whole, layout::SHEET, |it: &mut PublicSheet| {
        (it.outcomes.correct, it.outcomes.wrong) = (8, 0)
    });
    whole.insert(
        layout::PROOF_B.into(),
        OWNER.bind_sheet(&sitting.sitting.a, Digest::of(&whole[layout::SHEET])),
    );
    assert_eq!(flaw(&whole), Flaw::OtherPublicSheet);
    assert_eq!(
        flaw(&sitting.publish(&whole, 3)),
        Flaw::NotProved { path: layout::CLAIMED_PROOF, count: 8 }
    );
}
