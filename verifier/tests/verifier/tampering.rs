//! Seeded properties of folders that are changed after sealing.

use exam_fixtures::Enclave;
use exam_fixtures::{Files, Notary, Sitting, bank, model};
use exam_format::layout;
use exam_verifier::{Detail, Verdict, Verifier};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::*;

/// A folder under each binder, with a verifier that trusts it.
fn folders() -> Vec<(Files, Verifier)> {
    let notaries: [Box<dyn Notary>; 2] = [Box::new(OPERATOR), Box::new(Enclave::new())];
    let sit = |notary: Box<dyn Notary>| {
        let sitting = Sitting::open("tampering", &*notary, &bank(K), vec![model("first")]);
        (sitting.folder(&*notary, 1), verifier(notary.trust()))
    };
    notaries.map(sit).into()
}

#[test]
fn no_changed_byte_gives_another_score_or_claim() {
    for (honest, verifier) in folders() {
        let truth = accepted(&verifier.verify(&honest, Detail::Questions).unwrap());
        for path in honest.keys() {
            let config = Config {
                cases: 40,
                rng_seed: RngSeed::Fixed(7),
                failure_persistence: None,
                ..Config::default()
            };
            // A flipped low bit keeps a digit a digit and most letters letters, so the file still parses.
            let changes = (any::<Index>(), prop_oneof![Just(1), 1..=u8::MAX]);
            let property = |(at, bits): (Index, u8)| {
                let mut folder = honest.clone();
                *at.get_mut(folder.get_mut(path).unwrap()) ^= bits;
                let found = verifier.verify(&folder, Detail::Questions).unwrap();
                // A BitGraph proof has members that nothing signs and nothing reads.
                let may_stand = [layout::PROOF_A, layout::PROOF_B].contains(&path.as_str())
                    && !truth.is_self_attested();
                prop_assert!(found.accepted().is_none_or(|it| may_stand && *it == truth), "{path}");
                Ok(())
            };
            TestRunner::new(config).run(&changes, property).unwrap();
        }
    }
}

#[test]
fn removing_any_needed_file_gives_no_evidence() {
    for (honest, verifier) in folders() {
        for path in honest.keys() {
            let mut folder = honest.clone();
            folder.remove(path);
            let found = verifier.verify(&folder, Detail::Summary).unwrap();
            assert_eq!(lack(&found), Lack::Absent { path: path.clone() });
        }
    }
}

#[test]
fn absence_is_never_held_against_a_run() {
    for (honest, verifier) in folders() {
        let config = Config {
            cases: 150,
            rng_seed: RngSeed::Fixed(7),
            failure_persistence: None,
            ..Config::default()
        };
        let property = |kept: Vec<_>| {
            let found = verifier.verify(&Files::from_iter(kept), Detail::Texts).unwrap();
            prop_assert_eq!(found.verdict(), Verdict::NoEvidence, "{:#?}", found.checks);
            Ok(())
        };
        let subsets =
            proptest::sample::subsequence(Vec::from_iter(honest.clone()), 0..honest.len());
        TestRunner::new(config).run(&subsets, property).unwrap();
    }
}
