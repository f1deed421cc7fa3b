use curve25519_dalek::{RistrettoPoint, Scalar};
use exam_format::Digest;
use sigma_proofs::ProverRng;

use crate::Committed;
use crate::commit::{J, scalar};
use crate::count::{Statement, Subject};

fn statement(count: u32) -> Statement {
    let [request_digest, sheet_digest, b_proof_hash] = [1, 2, 3].map(|byte| Digest([byte; 32]));
    Statement { subject: Subject::Score, request_digest, sheet_digest, b_proof_hash, count }
}

fn committed(values: &[&str], first_salt: u8) -> Vec<Committed> {
    let one = |(value, salt): (&&str, u8)| {
        Committed::new(scalar("value", value.as_bytes()), Digest([salt; 32]))
    };
    values.iter().zip(first_salt..).map(one).collect()
}

fn differences(keys: &[Committed], answers: &[Committed]) -> Vec<Committed> {
    keys.iter().zip(answers).map(|(key, answer)| *key - *answer).collect()
}

fn points(commitments: &[Committed]) -> Vec<RistrettoPoint> {
    commitments.iter().map(Committed::point).collect()
}

/// Two of three are right.
fn sat() -> [Vec<Committed>; 3] {
    let (keys, answers) = (committed(&["4", "5", "6"], 10), committed(&["4", "9", "6"], 20));
    [differences(&keys, &answers), keys, answers]
}

#[test]
fn just_the_true_count_can_be_proved_for_every_pattern_of_marks() {
    for pattern in 0..16_u8 {
        let mark = |place: u8| Committed::mark(pattern >> place & 1 == 1, Digest([place; 32]));
        let marks = [0, 1, 2, 3].map(mark);
        for count in 0..=5 {
            let proof = statement(count).prove(&marks);
            let is_true = count == pattern.count_ones();
            assert_eq!(
                statement(count).is_proved(points(&marks), &proof),
                is_true,
                "{pattern} {count}"
            );
        }
    }
}

#[test]
fn an_honest_proof_serves_no_raised_or_lowered_score() {
    let [differences, ..] = sat();
    let proof = statement(2).prove(&differences);
    let proves = |count| statement(count).is_proved(points(&differences), &proof);
    assert_eq!([0, 1, 2, 3].map(proves), [false, false, true, false]);
}

/// The witness adds up to the false score, and so is wrong for one question.
#[test]
fn a_prover_who_lies_about_one_answer_is_refused() {
    let [differences, ..] = sat();
    for (place, value, count) in [(1, Scalar::ZERO, 3), (0, Scalar::ONE, 1)] {
        let mut lie = differences.clone();
        lie[place].value = value;
        let proof = statement(count).prove_with(
            points(&differences),
            &lie,
            &mut ProverRng::from_seed([0; 32]),
        );
        assert!(!statement(count).is_proved(points(&differences), &proof));
    }
}

#[test]
fn swapped_rows_are_refused() {
    let [honest, mut keys, answers] = sat();
    let proof = statement(2).prove(&honest);
    assert!(!statement(2).is_proved(points(&[honest[2], honest[1], honest[0]]), &proof));
    keys.swap(0, 2);
    let swapped = differences(&keys, &answers);
    for proof in [proof, statement(2).prove(&swapped)] {
        assert!(!statement(2).is_proved(points(&swapped), &proof));
    }
}

#[test]
fn the_proof_of_another_sitting_sheet_or_subject_is_refused() {
    let ([differences, ..], other, ours) = (sat(), Digest([9; 32]), statement(2));
    for theirs in [
        Statement { request_digest: other, ..ours },
        Statement { sheet_digest: other, ..ours },
        Statement { b_proof_hash: other, ..ours },
        Statement { subject: Subject::Claimed, ..ours },
    ] {
        assert!(!ours.is_proved(points(&differences), &theirs.prove(&differences)));
    }
}

#[test]
fn each_changed_byte_is_refused() {
    let [differences, ..] = sat();
    let (proof, points) = (statement(2).prove(&differences), points(&differences));
    let is_proved = |proof: &[u8]| statement(2).is_proved(points.clone(), proof);
    assert!(
        is_proved(&proof) && !is_proved(&proof[1..]) && !is_proved(&[&proof[..], &[0]].concat())
    );
    for (place, bit) in (0..proof.len()).flat_map(|place| [(place, 1), (place, 0x80)]) {
        let mut changed = proof.clone();
        changed[place] ^= bit;
        assert!(!is_proved(&changed), "byte {place}");
    }
}

#[test]
fn two_proofs_of_one_statement_share_no_element() {
    let [differences, ..] = sat();
    let [first, second] = [(); 2].map(|()| statement(2).prove(&differences));
    assert!(first.chunks(32).all(|ours| second.chunks(32).all(|theirs| ours != theirs)));
}

#[test]
fn the_spec_has_the_proof_s_vector() {
    let marks = [Committed::mark(true, Digest([4; 32])), Committed::mark(false, Digest([5; 32]))];
    let proof = statement(1).prove_with(points(&marks), &marks, &mut ProverRng::from_seed([6; 32]));
    assert!(statement(1).is_proved(points(&marks), &proof));
    let encoded = [J.basepoint().compress().0, marks[0].encoded().0, marks[1].encoded().0];
    super::require_in_spec(
        encoded.iter().map(|it| &it[..]).chain(proof.chunks(32)).map(hex::encode),
    );
}
