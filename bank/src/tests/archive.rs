//! `generator.tar` is read back as it was written, by us and by another reader.

use std::collections::BTreeMap;
use std::io::Read as _;

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::archive::{pack, unpack};

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(64) })]

    #[test]
    fn any_files_survive_the_round_trip(files in btree_map(
        prop_oneof!["[a-z é名]{1,6}(/[a-z_][a-z.]{0,6}){0,2}", "[a-z]{99,100}"],
        prop_oneof![vec(any::<u8>(), 0..3), vec(any::<u8>(), 511..514), Just(vec![0; 1024])],
        0..5,
    )) {
        let tar = pack(&files);
        let ours = unpack(&tar).unwrap().into_iter().map(|(name, file)| (name.into(), file.into()));
        assert_eq!(BTreeMap::from_iter(ours), files);

        let mut theirs = BTreeMap::<String, Vec<u8>>::new();
        for mut entry in tar::Archive::new(&tar[..]).entries().unwrap().map(Result::unwrap) {
            let name = String::from_utf8(entry.path_bytes().into()).unwrap();
            entry.read_to_end(theirs.entry(name).or_default()).unwrap();
        }
        assert_eq!(theirs, files);
    }
}
