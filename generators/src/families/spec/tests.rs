use super::v1::attempt;
use crate::draw::v1::Rng;

/// The count in SPEC.md allows for the specifications that are thrown away.
#[test]
fn enough_specifications_are_kept() {
    for level in 1..=5 {
        let mut rng = Rng::reading_ahead(&[level]);
        let kept = (0..1000).filter(|_| attempt(&mut rng, level).is_some()).count();
        println!("level {level}: {kept} of 1000 kept");
        assert!(kept > 250, "level {level}: {kept}");
    }
}
