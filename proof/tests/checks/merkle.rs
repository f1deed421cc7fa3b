use exam_format::Digest;
use exam_format::merkle::{leaf, root};
use exam_proof::merkle::{verify_consistency, verify_inclusion};

fn split(leaves: &[Digest]) -> (&[Digest], &[Digest]) {
    leaves.split_at(leaves.len().next_power_of_two() / 2)
}

/// PATH of RFC 9162 section 2.1.3.1.
fn path(index: usize, leaves: &[Digest]) -> Vec<Digest> {
    match split(leaves) {
        ([], _) => Vec::new(),
        (left, right) if index < left.len() => [path(index, left), vec![root(right)]].concat(),
        (left, right) => [path(index - left.len(), right), vec![root(left)]].concat(),
    }
}

/// SUBPROOF of section 2.1.4.1.
fn subproof(old: usize, leaves: &[Digest], known: bool) -> Vec<Digest> {
    match split(leaves) {
        _ if old == leaves.len() => Vec::from_iter((!known).then(|| root(leaves))),
        (left, right) if old <= left.len() => {
            [subproof(old, left, known), vec![root(right)]].concat()
        }
        (left, right) => [subproof(old - left.len(), right, false), vec![root(left)]].concat(),
    }
}

/// With a hash too many, one too few, and each one changed.
fn damaged(proof: &[Digest]) -> Vec<Vec<Digest>> {
    let changed =
        (0..proof.len()).map(|at| [&proof[..at], &[leaf(b"other")], &proof[at + 1..]].concat());
    let shorter = proof.split_last().map(|(_, rest)| rest.to_vec());
    changed.chain(shorter).chain([[proof, &[leaf(b"other")]].concat()]).collect()
}

#[test]
fn every_proof_of_every_small_tree_verifies_and_no_damaged_one_does() {
    let all: Vec<_> = (0..20).map(|byte| leaf(&[byte])).collect();
    for size in 1..=all.len() {
        let (leaves, top) = (&all[..size], root(&all[..size]));
        for index in 0..size {
            let included = |index: usize, proof: &[Digest]| {
                verify_inclusion(all[index % size], index as u64, size as u64, proof, top)
            };
            let proof = path(index, leaves);
            assert!(included(index, &proof) && !included(index + size, &proof));
            assert!(!damaged(&proof).iter().any(|proof| included(index, proof)));

            let old = index + 1;
            let extends = |old_root, proof: &[Digest]| {
                verify_consistency(old as u64, old_root, size as u64, top, proof)
            };
            let proof = subproof(old, leaves, true);
            assert!(extends(root(&leaves[..old]), &proof) && !extends(leaf(b"other"), &proof));
            assert!(!damaged(&proof).iter().any(|proof| extends(root(&leaves[..old]), proof)));
        }
        assert!(verify_consistency(0, root(&[]), size as u64, top, &[]));
        assert!(!verify_consistency(size as u64 + 1, top, size as u64, top, &[]));
    }
}
