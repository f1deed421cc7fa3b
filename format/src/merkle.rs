//! The hashes of an RFC 6962 tree.

use crate::Digest;

pub fn leaf(data: &[u8]) -> Digest {
    Digest::of_parts(&[&[0], data])
}

pub fn node(left: &Digest, right: &Digest) -> Digest {
    Digest::of_parts(&[&[1], &left.0, &right.0])
}

/// The root over leaf hashes.
pub fn root(leaves: &[Digest]) -> Digest {
    match leaves {
        [] => Digest::of([]),
        [only] => *only,
        _ => {
            let (left, right) = leaves.split_at(leaves.len().next_power_of_two() / 2);
            node(&root(left), &root(right))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_odd_level_is_not_padded() {
        let leaves: Vec<_> = (0..5).map(|byte| leaf(&[byte; 32])).collect();
        assert_eq!(
            root(&leaves).to_hex(),
            "85e20cac1f02fda7bcdb2fc3f908568c57018c77815f1fa361acad13994f08bf"
        );
    }
}
