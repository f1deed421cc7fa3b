//! Random damage beneath a valid signature, where a change to the file alone never reaches.

use exam_testkit::beacon::{Authority, Relay, trust_file};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::bitgraph::{enclave, member, trusted};
use crate::{NOW_MS, REQUEST, checker};

/// Gives the test a function that changes one byte.
fn for_each_damage(test: impl Fn(Index, &dyn Fn(&mut [u8])) -> bool) {
    let config = Config {
        cases: 300,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(
        &(any::<Index>(), any::<Index>(), 1..=u8::MAX),
        |(which, at, mask)| {
            prop_assert!(test(which, &|bytes| bytes[at.index(bytes.len())] ^= mask));
            Ok(())
        },
    );
    outcome.unwrap();
}

#[test]
fn a_damaged_certificate_in_a_signed_document_is_never_trusted() {
    let (enclave, checker) = enclave();
    for_each_damage(|which, damage| {
        let proof = enclave.bind_edited(
            REQUEST,
            |_| (),
            |document| {
                let certificate = match which.index(5) {
                    4 => member(document, "certificate"),
                    issuer => &mut member(document, "cabundle").as_array_mut().unwrap()[issuer],
                };
                damage(certificate.as_bytes_mut().unwrap());
            },
        );
        trusted(&checker, &proof).is_err()
    });
}

#[test]
fn a_damaged_token_is_refused_or_says_what_it_said() {
    let authority = Authority::generate();
    let (checker, token) = (
        checker(&trust_file(&Relay::generate(), &[authority.root()])),
        authority.stamp(REQUEST, NOW_MS),
    );
    let honest = checker.explain(&token, None).unwrap();
    for_each_damage(|_, damage| {
        let mut token = token.clone();
        damage(&mut token);
        checker
            .explain(&token, None)
            .ok()
            .is_none_or(|found| found.unknown.is_some() || found == honest)
    });
}
