//! Work that folders share is done once, and that must never show in a verdict.

use exam_bank::Papers;
use exam_fixtures::Enclave;
use exam_fixtures::{Files, Notary, Sitting, bank, model};
use exam_format::{Key, layout};
use exam_proof::ProofChecker;
use exam_rules::Marker;
use exam_verifier::{Detail, Verdict, Verifier};
use rayon::prelude::*;

use crate::*;

/// The same code or the same inputs as the honest folder, and the honest folder's mark.
fn with_other_code(sitting: &Sitting, enclave: &Enclave, lender: &Sitting) -> Files {
    let is_code = |sitting: &Sitting, id| {
        matches!(sitting.paper.question(id).unwrap().key, Key::Javascript { .. })
    };
    let [id, lent] = [sitting, lender].map(|it| (1..=K).find(|id| is_code(it, *id)).unwrap());
    let mut draft = sitting.sit(&model("first"), 0);
    let text = exam_control::solve(lender.prompt(lent));
    let at = id as usize - 1;
    draft.raws[at] = sitting.raw(&draft.model, id, &text);
    draft.answers[at].answer = sitting.answer(&draft.model, &draft.raws[at]).answer;
    sitting.seal(enclave, draft)
}

#[test]
fn verdicts_are_the_same_with_and_without_caches_in_any_order() {
    let enclave = Enclave::new();
    let panel = vec![model("first"), model("second")];
    let sittings =
        ["one", "two"].map(|name| Sitting::open(name, &enclave, &bank(K), panel.clone()));
    let mut folders = Vec::new();
    for (sitting, other) in sittings.iter().zip(sittings.iter().rev()) {
        folders.push((with_other_code(sitting, &enclave, other), false));
        for model in &panel {
            let honest = sitting.seal(&enclave, sitting.sit(model, 0));
            for path in [
                layout::REQUEST,
                layout::PROOF_A,
                layout::GENERATOR,
                layout::PAPER,
                layout::PROOF_B,
                "raw/q03.json",
            ] {
                let mut twin = honest.clone();
                let bytes = twin.get_mut(path).unwrap();
                let middle = bytes.len() / 2;
                bytes[middle] ^= 1;
                folders.push((twin, false));
            }
            folders.push((honest, true));
        }
    }

    let verify =
        |verifier: &Verifier, at: usize| verifier.verify(&folders[at].0, Detail::Texts).unwrap();
    let uncached = || {
        Verifier::new(ProofChecker::uncached(enclave.trust()), Papers::new(), Marker::uncached())
    };
    let alone: Vec<_> = (0..folders.len()).map(|at| verify(&uncached(), at)).collect();
    for (found, (_, is_honest)) in alone.iter().zip(&folders) {
        assert_eq!(found.verdict() == Verdict::Accept, *is_honest, "{:#?}", found.checks);
    }

    let mut order = Vec::from_iter(0..folders.len());
    let mut random = fastrand::Rng::with_seed(5);
    for round in 0..6 {
        let cached = verifier(enclave.trust());
        let agrees = |&at: &usize| assert_eq!(verify(&cached, at), alone[at]);
        if round % 3 == 2 {
            order.par_iter().for_each(agrees)
        } else {
            order.iter().for_each(agrees)
        }
        if round == 0 { order.reverse() } else { random.shuffle(&mut order) }
    }
}
