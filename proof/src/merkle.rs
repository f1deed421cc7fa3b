//! Inclusion and consistency proofs, as in RFC 9162 sections 2.1.3.2 and 2.1.4.2.

use exam_format::Digest;
use exam_format::merkle::node;

/// Whether `path` leads from the leaf hash at `index` to the root of a tree of `size` leaves.
pub fn verify_inclusion(
    leaf: Digest,
    index: u64,
    size: u64,
    path: &[Digest],
    root: Digest,
) -> bool {
    index < size && climb(leaf, index, size - 1, path).is_some_and(|(_, whole)| whole == root)
}

/// Whether the old tree is the beginning of the new one.
pub fn verify_consistency(
    old_size: u64,
    old_root: Digest,
    new_size: u64,
    new_root: Digest,
    proof: &[Digest],
) -> bool {
    if old_size == 0 {
        return proof.is_empty()
            && old_root == Digest::of([])
            && (new_size > 0 || new_root == old_root);
    }
    if old_size >= new_size {
        return old_size == new_size && proof.is_empty() && old_root == new_root;
    }
    // The climb starts from the largest complete subtree at the old tree's right edge.
    let (start, path) = match proof.split_first() {
        Some(_) if old_size.is_power_of_two() => (old_root, proof),
        Some((first, rest)) => (*first, rest),
        None => return false,
    };
    let height = old_size.trailing_zeros();
    climb(start, (old_size - 1) >> height, (new_size - 1) >> height, path)
        == Some((old_root, new_root))
}

/// Gives the root of the tree that ends at the starting node, and of the whole tree.
fn climb(
    start: Digest,
    mut index: u64,
    mut last: u64,
    path: &[Digest],
) -> Option<(Digest, Digest)> {
    let (mut prefix, mut whole) = (start, start);
    for sibling in path {
        if last == 0 {
            return None;
        }
        if index % 2 == 1 || index == last {
            (prefix, whole) = (node(sibling, &prefix), node(sibling, &whole));
            let skipped = index.trailing_zeros();
            (index, last) = (index >> skipped, last >> skipped);
        } else {
            whole = node(&whole, sibling);
        }
        (index, last) = (index / 2, last / 2);
    }
    (last == 0).then_some((prefix, whole))
}
