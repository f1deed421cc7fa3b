//! A zero-knowledge proof that exactly so many of some commitments hold 0, and not which.
//!
//! For each commitment D the prover knows b, u, v and w with
//!
//!     G = b·G + u·D + v·J    and    0 = b·D + w·J,
//!
//! which force b to be 1 where D holds 0, and 0 elsewhere. One more equation adds up the b.

use curve25519_dalek::{RistrettoPoint, Scalar};
use exam_format::Digest;
use sigma_proofs::linear_relation::Equation;
use sigma_proofs::{DefaultHash, Instance, ProverRng, derive_session_id};

use crate::commit::{Committed, J};

/// What is counted, and on which sheet. The challenge covers all of it.
#[derive(Debug, Clone, Copy)]
pub struct Statement {
    pub subject: Subject,
    pub request_digest: Digest,
    pub sheet_digest: Digest,
    pub b_proof_hash: Digest,
    pub count: u32,
}

#[derive(Debug, Clone, Copy)]
pub enum Subject {
    /// The sheet's marks.
    Claimed,
    /// Each key less the proctor's answer.
    Score,
}

impl Statement {
    /// The proof is worthless unless the statement is true.
    pub fn prove(&self, commitments: &[Committed]) -> Vec<u8> {
        let points = commitments.iter().map(Committed::point).collect();
        self.prove_with(points, commitments, &mut ProverRng::from_os_entropy())
    }

    pub(crate) fn prove_with(
        &self,
        points: Vec<RistrettoPoint>,
        commitments: &[Committed],
        rng: &mut ProverRng,
    ) -> Vec<u8> {
        let instance = self.instance(points);
        let session = derive_session_id::<DefaultHash>(&self.tag());
        let witness = witness(commitments);
        sigma_proofs::prove_batchable_with::<DefaultHash, _>(&session, &instance, &witness[..], rng)
            .expect("there are four scalars for each commitment")
    }

    pub fn is_proved(&self, commitments: Vec<RistrettoPoint>, proof: &[u8]) -> bool {
        proof.len() == 192 * commitments.len() + 32
            && sigma_proofs::verify_batchable(&self.tag(), &self.instance(commitments), proof)
                .is_ok()
    }

    fn tag(&self) -> Vec<u8> {
        let subject = match self.subject {
            Subject::Claimed => "claimed",
            Subject::Score => "score",
        };
        let name =
            format!("exam.private-{subject}/1-DSFS-with-sigma-proofs_TurboShake128_Ristretto255");
        [name.as_bytes(), &self.request_digest.0, &self.sheet_digest.0, &self.b_proof_hash.0]
            .concat()
    }

    fn instance(&self, mut elements: Vec<RistrettoPoint>) -> Instance<RistrettoPoint> {
        // The library gives the indexes 0 and 1 to the identity and to G.
        let (k, one) = (elements.len() as u32, Scalar::ONE);
        let (g, j) = (1, 2 + k);
        elements.push(J.basepoint());
        let pair = |at: u32| {
            let (d, [b, u, v, w]) = (2 + at, [0, 1, 2, 3].map(|place| 4 * at + place));
            [
                Equation {
                    image: vec![(g, one)],
                    terms: vec![(b, g, one), (u, d, one), (v, j, one)],
                },
                Equation { image: Vec::new(), terms: vec![(b, d, one), (w, j, one)] },
            ]
        };
        let terms = (0..k).map(|at| (4 * at, g, one)).collect();
        let sum = Equation { image: vec![(g, self.count.into())], terms };
        Instance::new(elements, (0..k).flat_map(pair).chain([sum]).collect())
            .expect("a paper has a question, so every element is used")
    }
}

fn witness(commitments: &[Committed]) -> Vec<Scalar> {
    // Sums take the place of branches, whose time would tell the marks.
    let zero = |it: &Committed| Scalar::from(u8::from(it.is_zero()));
    let mut inverses = Vec::from_iter(commitments.iter().map(|it| it.value + zero(it)));
    Scalar::invert_batch_alloc(&mut inverses);
    let scalars = commitments.iter().zip(inverses).flat_map(|(it, inverse)| {
        let (b, u) = (zero(it), inverse - zero(it));
        [b, u, -u * it.blind, -b * it.blind]
    });
    scalars.collect()
}
