use std::collections::BTreeMap;
use std::io::Read;

use exam_format::{BankDoc, Digest, Document, Source};
use exam_generators::set;

use crate::{Bank, BankSpec, OpenError, archive};

type ArchiveFiles = BTreeMap<String, Vec<u8>>;

fn default_bank() -> Bank {
    Bank::compose(&BankSpec::default()).unwrap()
}

/// Opens the default bank after an edit, with its archive's digest put right.
fn open_edited(edit: impl FnOnce(&mut BankDoc, &mut ArchiveFiles)) -> Result<Bank, OpenError> {
    let bank = default_bank();
    let mut doc = bank.doc().clone();
    let files = archive::unpack(bank.tar()).unwrap().into_iter();
    let mut files = files.map(|(name, content)| (name.to_owned(), content.to_vec())).collect();
    edit(&mut doc, &mut files);
    let tar = archive::pack(&files);
    doc.generator_digest = Digest::of(&tar);
    Bank::open(&doc.to_bytes(), &tar)
}

#[track_caller]
fn is_unknown(opened: Result<Bank, OpenError>, words: &str) {
    assert!(matches!(&opened, Err(OpenError::Unknown(why)) if why.contains(words)), "{opened:?}");
}

#[track_caller]
fn disagrees(opened: Result<Bank, OpenError>, words: &str) {
    assert!(matches!(&opened, Err(OpenError::Disagrees(why)) if why.contains(words)), "{opened:?}");
}

#[test]
fn generators_that_this_release_lacks_are_unknown() {
    is_unknown(Bank::open(br#"{"version": "exam-bank/1", "k": 20}"#, b""), "original");
    is_unknown(Bank::open(br#"{"version":"exam.bank/2"}"#, b""), "exam.bank/2");
    is_unknown(open_edited(|doc, _| doc.draw = "draw/0".into()), "draw/0");
    is_unknown(
        open_edited(|_, files| files.get_mut("draw/v1.rs").unwrap().push(b' ')),
        "draw/v1.rs",
    );
    is_unknown(
        open_edited(|_, files| files.get_mut("families/spec/v1.rs").unwrap().clear()),
        "spec/v1.rs",
    );
    let newer = open_edited(|doc, files| {
        doc.families[0].file = "families/arith/v2.rs".into();
        files.insert(doc.families[0].file.clone(), vec![]);
    });
    is_unknown(newer, "arith/v2.rs");
}

#[test]
fn a_bank_that_contradicts_itself_disagrees() {
    disagrees(Bank::open(b"{", b""), "cannot be parsed");
    disagrees(Bank::open(default_bank().json(), b""), "not the archive");
    disagrees(open_edited(|doc, _| doc.k = u32::MAX), "1 to 100000");
    disagrees(open_edited(|doc, _| doc.families[1].count = u32::MAX), "add up to");
    disagrees(open_edited(|doc, _| doc.families[1].level = 0), "level");
    disagrees(open_edited(|doc, _| doc.families[1].id = "arith".into()), "twice");
    disagrees(open_edited(|doc, _| doc.families[0].id = "calculus".into()), "really arith");
    disagrees(open_edited(|_, files| drop(files.remove("draw/v1.rs"))), "lacks");
}

#[test]
fn a_stored_set_must_have_its_count_of_sound_rows() {
    let with_rows = |rows: String| {
        open_edited(|doc, files| {
            (doc.families[0].source, doc.families[0].file) =
                (Source::Set, "sets/v1/1.jsonl".into());
            files.insert("sets/v1/1.jsonl".into(), rows.into());
            files.insert(set::UNIT.file.into(), set::UNIT.source.into());
        })
    };
    let row = "[\"2 + 2?\",{\"kind\":\"integer\",\"answer\":\"4\"}]\n";
    assert!(with_rows(row.repeat(4)).is_ok());
    disagrees(with_rows(row.repeat(3)), "the 4 rows");
    disagrees(
        with_rows(row.repeat(4).replace("\"4\"", "\"04\"")),
        "row 1: the answer is not an integer",
    );
}

#[test]
fn another_tar_reader_finds_the_sources_that_are_used() {
    let bank = Bank::compose(&BankSpec { questions: Some(2), ..BankSpec::default() }).unwrap();
    let mut names = Vec::new();
    for entry in tar::Archive::new(bank.tar()).entries().unwrap() {
        let (mut entry, mut content) = (entry.unwrap(), Vec::new());
        entry.read_to_end(&mut content).unwrap();
        let name = entry.path().unwrap().to_str().unwrap().to_owned();
        assert_eq!(
            content,
            std::fs::read(format!("{}/../generators/src/{name}", env!("CARGO_MANIFEST_DIR")))
                .unwrap()
        );
        names.push(name);
    }
    assert_eq!(names, ["draw/v1.rs", "families/arith/v1.rs", "families/logic/v1.rs"]);
}

#[test]
fn an_archive_has_one_spelling() {
    let tar =
        archive::pack(&ArchiveFiles::from([("a".into(), b"1".into()), ("b".into(), b"2".into())]));
    for at in 0..tar.len() {
        let mut changed = tar.clone();
        changed[at] ^= 1;
        assert_eq!(archive::unpack(&changed).is_some(), at == 512 || at == 1536, "byte {at}");
        assert!(archive::unpack(&tar[..at]).is_none());
    }
    assert!(archive::unpack(&[&tar[..1024], &tar].concat()).is_none());
    assert!(
        archive::unpack(&archive::pack(&ArchiveFiles::from([("../a".into(), vec![])]))).is_none()
    );
}
