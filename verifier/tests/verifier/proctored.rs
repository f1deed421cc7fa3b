//! Folders with a proctor. The fixtures have the cheats of an operator.

use exam_fixtures::{Draft, Files, Notary, Proctor, Sitting, bank, model};
use exam_format::{Closing, Digest, Model, Reply, layout};
use exam_verifier::{Contradiction, Detail, Disagreed, Lack, Origin, Verification};

use crate::{K, OPERATOR, accepted, contradiction, lack, verifier};

const PROCTOR: Proctor = Proctor(2);

fn sat_by(proctor: &Proctor, model: Model) -> (Sitting, Draft, Closing) {
    let sitting = proctor.open("proctored", &OPERATOR, &bank(K), vec![model.clone()]);
    let mut draft = sitting.sit(&model, 1);
    let closing = proctor.close(&sitting, &mut draft);
    (sitting, draft, closing)
}

fn folder(proctor: &Proctor, model: Model) -> Files {
    let (sitting, draft, closing) = sat_by(proctor, model);
    sitting.seal_closed(&OPERATOR, draft, &closing)
}

fn verify_trusting(proctor: &Proctor, folder: &Files) -> Verification {
    let mut trust = OPERATOR.trust();
    trust.add(&proctor.trust_file()).unwrap();
    verifier(trust).verify(folder, Detail::Texts).unwrap()
}

#[test]
fn only_a_vendor_s_own_host_says_which_model_answered() {
    for (provider, id, says) in [
        ("openai", "gpt", "the vendor's own host, api.openai.com"),
        ("openai", "ft:gpt:mine", "the endpoint openai (api.openai.com) gave"),
        ("lab", "gpt", "the endpoint that the proctor knows as lab"),
    ] {
        let model = Model { provider: provider.into(), id: id.into(), ..model("m") };
        let found = accepted(&verify_trusting(&PROCTOR, &folder(&PROCTOR, model)));
        let (claim, is_vendor) = (found.claim(), says.contains("vendor"));
        assert_eq!(found.origin(), Origin::Proctor);
        assert!(claim.proves.join("\n").contains(says) && claim.trusts.contains("Stand-in"));
        assert_eq!(claim.does_not_prove.join("\n").contains("behind that endpoint"), !is_vendor);
    }
}

#[test]
fn a_proctor_with_the_operator_s_key_adds_nothing() {
    let own = Proctor(OPERATOR.0);
    let found = accepted(&verify_trusting(&own, &folder(&own, model("m"))));
    let limits = found.claim().does_not_prove.join("\n");
    assert_eq!(found.origin(), Origin::Operator);
    assert!(limits.contains("came from the model named") && limits.contains("self-attested"));
}

#[test]
fn a_closing_must_be_the_named_proctor_s_and_for_this_very_sheet() {
    let (sitting, draft, closing) = sat_by(&PROCTOR, model("m"));
    let signed = |edit: fn(&mut Closing)| {
        let mut closing = closing.clone();
        edit(&mut closing);
        PROCTOR.sign(closing)
    };
    let other = Contradiction::ClosingOfOther;
    for (closing, expected) in [
        (Closing { earlier: 1, ..closing.clone() }, Contradiction::UnsignedClosing),
        (Closing { signature: None, ..closing.clone() }, Contradiction::UnsignedClosing),
        (Proctor(3).sign(closing.clone()), Contradiction::UnsignedClosing),
        (signed(|it| it.request_digest = Digest::of("")), other("request")),
        (signed(|it| it.a_proof_hash = Digest::of("")), other("A")),
        (signed(|it| it.label = "n".into()), other("model")),
        (signed(|it| it.k += 1), other("number of questions")),
        (signed(|it| it.answered -= 1), Contradiction::OtherReceipts),
    ] {
        let found =
            verify_trusting(&PROCTOR, &sitting.seal_closed(&OPERATOR, draft.clone(), &closing));
        assert_eq!(contradiction(&found, Disagreed::Answers), expected);
    }
}

#[test]
fn what_is_absent_is_no_evidence_and_hides_no_contradiction() {
    let (sitting, mut draft, closing) = sat_by(&PROCTOR, model("m"));
    let mut files = sitting.seal_closed(&OPERATOR, draft.clone(), &closing);
    let untrusted = Lack::UntrustedProctor(PROCTOR.public_key());
    assert_eq!(lack(&verify_trusting(&Proctor(3), &files)), untrusted);
    files.remove(layout::CLOSING);
    let absent = Lack::Absent { path: layout::CLOSING.into() };
    assert_eq!(lack(&verify_trusting(&PROCTOR, &files)), absent);
    let unproctored = sitting.folder(&OPERATOR, 0);
    assert_eq!(lack(&verify_trusting(&PROCTOR, &unproctored)), Lack::NoReceipt { id: 1 });

    (draft.raws[1].receipt, draft.raws[2].reply) = (None, Reply::TooLong);
    let found = verify_trusting(&Proctor(3), &sitting.seal_closed(&OPERATOR, draft, &closing));
    assert_eq!(contradiction(&found, Disagreed::Answers), Contradiction::OtherReceipt { id: 3 });
}
