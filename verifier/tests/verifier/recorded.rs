//! What is put on record comes back whole.

use std::path::Path;

use exam_fixtures::{Files, read_folder};
use exam_proof::Trust;
use exam_verifier::{Detail, RecordedSitting};

use crate::verifier;

#[test]
fn every_accepted_fixture_is_recalled_as_it_was_verified() {
    let fixtures = read_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures"));
    let mut trust = Trust::built_in();
    let trust_files = fixtures.iter().filter(|(path, _)| path.ends_with("trust.json"));
    trust_files.for_each(|(_, file)| trust.add(file).unwrap());
    let (verifier, mut recalled) = (verifier(trust), 0);
    for folder in fixtures.keys().filter_map(|path| path.strip_suffix("run.json")) {
        let within = |(path, bytes): (&String, &Vec<u8>)| {
            Some((path.strip_prefix(folder)?.to_owned(), bytes.clone()))
        };
        let files: Files = fixtures.iter().filter_map(within).collect();
        let found = verifier.verify(&files, Detail::Summary).unwrap();
        let Some(accepted) = found.accepted() else { continue };
        let sitting = RecordedSitting::parse(&RecordedSitting::bytes_of(accepted)).unwrap();
        assert_eq!(sitting.recall(&found.to_record().unwrap()).as_ref(), Some(&found), "{folder}");
        recalled += 1;
    }
    assert!(recalled > 10, "{recalled}");
}
