//! Folders whose every digest and signature is right, so that only the deeper check can catch them.

use exam_fixtures::{Draft, Files, Notary, Sitting, bank, model};
use exam_format::{Answer, Digest, Document, Key, Outcome, ParseError, Reply, Run, Sheet, layout};
use exam_proof::{Trust, Unverified};
use exam_verifier::{CheckState, Contradiction, Detail, Disagreed, Lack, RunMember};

use crate::*;

fn sealed(cheat: impl FnOnce(&mut Draft)) -> Files {
    let mut draft = SITTING.sit(&model("first"), 1);
    cheat(&mut draft);
    SITTING.seal(&OPERATOR, draft)
}

fn sealed_with(cheat: impl FnOnce(&mut Sheet, &mut Run)) -> Files {
    SITTING.seal_with(&OPERATOR, SITTING.sit(&model("first"), 1), cheat)
}

#[test]
fn an_honest_folder_is_accepted_with_its_score() {
    let found = verify(&honest());
    let accepted = accepted(&found);
    assert_eq!(
        (accepted.outcomes().correct, accepted.outcomes().unanswered, accepted.k()),
        (4, 1, K)
    );
    assert_eq!(accepted.run().unwrap().score, "0.800000");
    assert_eq!(accepted.questions()[0].texts().unwrap().unwrap().reply, "I cannot tell.");
    assert!(found.checks.is_sorted_by_key(|check| check.step));
}

#[test]
fn a_sheet_must_repeat_its_replies() {
    let answers = Disagreed::Answers;
    is_rejected(
        &sealed(|it| it.answers[0].answer = "7".into()),
        answers,
        Contradiction::OtherAnswer { id: 1, sheet: "7".into(), reply: String::new() },
    );
    is_rejected(
        &sealed(|it| it.answers[0].outcome = Outcome::Correct),
        answers,
        Contradiction::OtherOutcome { id: 1, sheet: Outcome::Correct, reply: Outcome::Unanswered },
    );
    is_rejected(
        &sealed(|it| it.answers[1].outcome = Outcome::Error),
        answers,
        Contradiction::OtherOutcome { id: 2, sheet: Outcome::Error, reply: Outcome::Correct },
    );
    is_rejected(
        &sealed(|it| it.reported_version = Some("better".into())),
        answers,
        Contradiction::OtherVersion {
            sheet: Some("better".into()),
            replies: Some(model("first").id),
        },
    );
    is_rejected(
        &sealed(|it| it.reported_version = None),
        answers,
        Contradiction::OtherVersion { sheet: None, replies: Some(model("first").id) },
    );
}

#[test]
fn a_request_holds_nothing_but_the_prompt_and_the_declared_settings() {
    let (mut other_id, mut warmer) = (model("first"), model("first"));
    other_id.id = "stronger".into();
    warmer.settings.temperature = Some(1.5);
    let prompt = SITTING.prompt(2);
    let honest = exam_rules::Rules::newest().request_body(&model("first"), prompt);
    for request in [
        exam_rules::Rules::newest().request_body(&model("first"), &format!("{prompt} Hint: 7")),
        exam_rules::Rules::newest().request_body(&other_id, prompt),
        exam_rules::Rules::newest().request_body(&warmer, prompt),
        honest.replacen('{', r#"{"tools":[],"#, 1),
    ] {
        is_rejected(
            &sealed(|it| it.raws[1].request = request),
            Disagreed::Answers,
            Contradiction::OtherRequestBody { id: 2 },
        );
    }
}

#[test]
fn a_reply_belongs_to_one_question_model_and_paper() {
    let answers = Disagreed::Answers;
    is_rejected(
        &sealed(|it| it.raws.swap(1, 2)),
        answers,
        Contradiction::ReplyToOtherQuestion { id: 2, found: 3 },
    );
    is_rejected(
        &sealed(|it| it.raws[1].label = "second".into()),
        answers,
        Contradiction::ReplyOfOtherModel { id: 2, label: "second".into() },
    );
    is_rejected(
        &sealed(|it| it.raws[1].paper_digest = Digest::of("")),
        answers,
        Contradiction::ReplyToOtherPaper { id: 2, found: Digest::of("") },
    );
}

#[test]
fn the_model_must_be_on_the_panel() {
    let folder = SITTING.seal(&OPERATOR, SITTING.sit(&model("third"), 0));
    is_rejected(
        &folder,
        Disagreed::Answers,
        Contradiction::SheetOfStranger {
            label: "third".into(),
            model: "stand-in/third-model".into(),
        },
    );
    is_rejected(
        &sealed_with(|sheet, _| sheet.model.id = "x".into()),
        Disagreed::Answers,
        Contradiction::SheetOfStranger { label: "first".into(), model: "stand-in/x".into() },
    );
}

#[test]
fn the_sheet_names_this_a_this_paper_and_each_question_once() {
    let (other, a) = (Digest::of(""), SITTING.a.proof_hash);
    let paper = Digest::of(&honest()[layout::PAPER]);
    let rejected = |cheat: fn(&mut Sheet), expected| {
        is_rejected(&sealed_with(|sheet, _| cheat(sheet)), Disagreed::Answers, expected);
    };
    rejected(
        |it| it.a.proof_hash = Digest::of(""),
        Contradiction::SheetOfOtherA { sheet: other, a },
    );
    rejected(
        |it| it.paper_digest = Digest::of(""),
        Contradiction::SheetOfOtherPaper { sheet: other, paper },
    );
    rejected(|it| it.answers[0] = it.answers[1].clone(), Contradiction::SheetNumbering { k: K });
    rejected(|it| it.answers.push(it.answers[1].clone()), Contradiction::SheetNumbering { k: K });
    rejected(|it| it.answers.truncate(4), Contradiction::SheetNumbering { k: K });
    rejected(|it| it.answers.clear(), Contradiction::SheetNumbering { k: K });
}

#[test]
fn the_provenance_is_recomputed() {
    let rejected = |cheat: fn(&mut Run), expected| {
        is_rejected(&sealed_with(|_, run| cheat(run)), Disagreed::Answers, expected);
    };
    rejected(|it| it.score = "1.000000".into(), Contradiction::NotRecomputed(RunMember::Score));
    rejected(
        |it| it.transcript_root = Digest::of(""),
        Contradiction::NotRecomputed(RunMember::Transcript),
    );
    rejected(
        |it| it.runner.judge = Digest::of("lenient"),
        Contradiction::NotRecomputed(RunMember::Judge),
    );
    rejected(
        |it| it.runner.commit = "other".into(),
        Contradiction::NotRecomputed(RunMember::Digest),
    );
}

#[test]
fn a_paper_from_a_chosen_nonce_is_rejected() {
    let (request, proof) = (SITTING.request.clone(), honest()[layout::PROOF_A].clone());
    let chosen =
        Sitting::drawn_from(Digest::of("known"), SITTING.a.clone(), request, proof, &bank(K));
    is_rejected(
        &chosen.folder(&OPERATOR, 0),
        Disagreed::Paper,
        Contradiction::OtherNonce { paper: Digest::of("known"), a: SITTING.a.nonce },
    );
}

#[test]
fn a_bound_request_must_still_be_valid() {
    let mut hinting = model("first");
    hinting.settings.effort = Some("the answer is 7".into());
    for panel in [vec![model("a"), model("A")], vec![hinting]] {
        let cause = exam_format::Request::validate_panel(&panel).unwrap_err();
        let sitting = Sitting::open("invalid", &OPERATOR, &bank(K), panel);
        is_rejected(&sitting.folder(&OPERATOR, 0), Disagreed::Bank, Contradiction::BadPanel(cause));
    }
}

#[test]
fn newer_rules_and_formats_are_no_evidence() {
    let sit = |change: fn(&mut exam_format::Request)| {
        let mut request = SITTING.request.clone();
        change(&mut request);
        let proof = OPERATOR.bind_request(Digest::of(request.to_bytes()));
        Sitting::under(request, proof, &bank(K)).folder(&OPERATOR, 0)
    };
    let named = "marking/99".into();
    assert_eq!(
        lack(&verify(&sit(|it| it.marking = "marking/99".into()))),
        Lack::UnknownRules { named }
    );
    for (folder, path, expected) in [
        (sit(|it| it.version = "later".into()), layout::REQUEST, exam_format::Request::VERSION),
        (sealed_with(|sheet, _| sheet.version = "later".into()), layout::SHEET, Sheet::VERSION),
        (
            sealed(|it| it.raws[0].version = "later".into()),
            "raw/q01.json",
            exam_format::Raw::VERSION,
        ),
    ] {
        let cause = ParseError::UnknownVersion { found: "later".into(), expected };
        assert_eq!(lack(&verify(&folder)), Lack::UnknownVersion { path: path.into(), cause });
    }
}

#[test]
fn a_contradiction_outranks_an_untrusted_key_and_any_one_absent_file() {
    let hinted = sealed(|it| it.raws[1].request.push(' '));
    let untrusting = verifier(Trust::built_in());
    let found = untrusting.verify(&honest(), Detail::Summary).unwrap();
    assert!(matches!(lack(&found), Lack::Untrusted(Unverified::LocalKey(_))));
    let found = untrusting.verify(&hinted, Detail::Summary).unwrap();
    assert_eq!(
        contradiction(&found, Disagreed::Answers),
        Contradiction::OtherRequestBody { id: 2 }
    );

    let needed_to_tell = [layout::REQUEST, "raw/q02.json"];
    for absent in hinted.keys().filter(|path| !needed_to_tell.contains(&path.as_str())) {
        let mut folder = hinted.clone();
        folder.remove(absent);
        is_rejected(&folder, Disagreed::Answers, Contradiction::OtherRequestBody { id: 2 });
    }
}

#[test]
fn a_score_in_a_file_is_ignored_and_a_price_is_only_declared() {
    let mut folder = honest();
    folder.insert(layout::GRADE.into(), br#"{"correct":5}"#.into());
    folder.insert(layout::PRICE.into(), br#"{"input":1,"output":5}"#.into());
    folder.insert(layout::LOG_PROOFS.into(), b"of no known form".into());
    let found = verify(&folder);
    let unchecked = found.checks.iter().filter(|check| check.state == CheckState::Unchecked);
    assert_eq!(
        Vec::from_iter(unchecked.map(|check| &check.name)),
        ["log proofs", "grade.json", "price.json"]
    );
    let accepted = accepted(&found);
    assert_eq!((accepted.outcomes().correct, accepted.price().unwrap().output), (4, 5.0));

    folder.insert(layout::PRICE.into(), br#"{"input":-1,"output":5}"#.into());
    assert_eq!(verify(&folder).accepted().unwrap().price(), None);
}

#[test]
fn errors_are_said_to_rest_on_the_operators_word() {
    let folder = sealed(|it| {
        it.raws[4].reply = Reply::GivenUp;
        it.answers[4] = SITTING.answer(&it.model, &it.raws[4]);
    });
    let accepted = accepted(&verify(&folder));
    assert_eq!((accepted.outcomes().correct, accepted.outcomes().error), (3, 1));
    assert!(accepted.claim().does_not_prove.iter().any(|limit| limit.contains("`error` (1)")));
}

#[test]
fn the_sheets_mark_stands_only_for_right_code_near_a_limit() {
    let is_code =
        |id: &u32| matches!(SITTING.paper.question(*id).unwrap().key, Key::Javascript { .. });
    let id = (1..=K).find(is_code).unwrap();
    let marked = |megabytes: u32, outcome| {
        // Filling a byte costs one unit of fuel, and the limit is 5,000 million.
        let spin = format!(
            "\n{{ const a = new Uint8Array(1e6); for (let i = 0; i < {megabytes}; i++) a.fill(i); }}\n```"
        );
        let solved = exam_control::solve(SITTING.prompt(id));
        let text = solved.rsplit_once("```").unwrap().0.to_owned() + &spin;
        sealed(|it| {
            let at = id as usize - 1;
            it.raws[at] = SITTING.raw(&it.model, id, &text);
            it.answers[at] = Answer { outcome, ..SITTING.answer(&it.model, &it.raws[at]) };
        })
    };
    for outcome in [Outcome::Correct, Outcome::Wrong] {
        let accepted = accepted(&verify(&marked(3000, outcome)));
        assert_eq!(accepted.questions()[id as usize - 1].outcome, outcome);
        assert!(accepted.claim().does_not_prove.last().unwrap().contains("near a limit"));
    }
    is_rejected(
        &marked(3000, Outcome::Refused),
        Disagreed::Answers,
        Contradiction::OtherOutcome { id, sheet: Outcome::Refused, reply: Outcome::Correct },
    );
    is_rejected(
        &marked(1, Outcome::Wrong),
        Disagreed::Answers,
        Contradiction::OtherOutcome { id, sheet: Outcome::Wrong, reply: Outcome::Correct },
    );
}

#[test]
fn a_large_folder_is_checked_to_its_last_question() {
    let k = 2049;
    let sitting = Sitting::open("large", &OPERATOR, &bank(k), vec![model("first")]);
    let mut draft = sitting.sit(&model("first"), k);
    let accepted = accepted(&verify(&sitting.seal(&OPERATOR, draft.clone())));
    assert!(accepted.questions().iter().map(|marked| marked.id).eq(1..=k));

    draft.answers[2048].outcome = Outcome::Correct;
    is_rejected(
        &sitting.seal(&OPERATOR, draft),
        Disagreed::Answers,
        Contradiction::OtherOutcome {
            id: 2049,
            sheet: Outcome::Correct,
            reply: Outcome::Unanswered,
        },
    );
}
