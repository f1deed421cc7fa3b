use std::collections::BTreeMap;
use std::io::Read;

use exam_format::{BankDoc, Digest, Document, Source};
use exam_generators::draw::Draw;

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
    is_unknown(Bank::open(br#"{"version": "exam-bank/1", "k": 20}"#, b""), "exam-bank/1");
    is_unknown(Bank::open(br#"{"version":"exam.bank/3"}"#, b""), "exam.bank/3");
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

/// The default bank under this draw, with a set in place of its first family.
fn with_set(draw: &Draw, file: &str, rows: String) -> Result<Bank, OpenError> {
    open_edited(|doc, files| {
        (doc.version, doc.draw) = (draw.document.into(), draw.name.into());
        (doc.families[0].source, doc.families[0].file) = (Source::Set, file.into());
        files.insert(file.into(), rows.into());
        let Draw { units, sets, .. } = Draw::newest();
        files.extend(units.iter().chain(sets.units).map(|it| (it.file.into(), it.source.into())));
    })
}

#[test]
fn a_stored_set_must_have_its_count_of_sound_rows() {
    let key = r#"{"kind":"integer","answer":"4"}"#;
    for (draw, file, row) in [
        (Draw::oldest(), "sets/v1/1.jsonl", format!("[\"2 + 2?\",{key}]\n")),
        (Draw::newest(), "sets/v2/1.jsonl", format!("{{\"text\":\"2 + 2?\",\"key\":{key}}}\n")),
    ] {
        assert!(with_set(draw, file, row.repeat(4)).is_ok());
        disagrees(with_set(draw, file, row.repeat(3)), "the 4 rows");
        let padded = row.repeat(4).replace("\"4\"", "\"04\"");
        disagrees(with_set(draw, file, padded), "row 1: the answer is not an integer");
    }
    for (row, fault) in [
        (r#"{"kind":"choice","answer":{"options":["a","b"],"right":2}}"#, "not one of the options"),
        (r#"{"kind":"choice","answer":{"options":[],"right":0}},"shuffle":true"#, "only options"),
        (r#"{"kind":"text","answer":[]}"#, "one line"),
        (r#"{"kind":"math","answer":{"value":"1","tolerance":-1}}"#, "0 or more"),
        (r#"{"kind":"json","answer":1},"later":true"#, "malformed"),
    ] {
        let rows = format!("{{\"text\":\"Q\",\"key\":{row}}}\n").repeat(4);
        disagrees(with_set(Draw::newest(), "sets/v2/1.jsonl", rows), fault);
    }
}

#[test]
fn a_bank_of_version_1_holds_nothing_of_version_2() {
    let rows = "{\"text\":\"Q\",\"key\":{\"kind\":\"json\",\"answer\":1}}\n".repeat(4);
    is_unknown(with_set(Draw::oldest(), "sets/v2/1.jsonl", rows.clone()), "the form of the set");
    disagrees(with_set(Draw::oldest(), "sets/v1/1.jsonl", rows), "row 1 is malformed");
    let later = crate::Family::all().find(|family| family.levels > 5).unwrap();
    for (source, file) in
        [(Source::Script, "scripts/v2/1/a.js"), (Source::BuiltIn, later.unit.file)]
    {
        let opened = open_edited(|doc, files| {
            (doc.families[0].source, doc.families[0].file) = (source, file.into());
            files.insert(file.into(), later.unit.source.into());
        });
        is_unknown(opened, file);
    }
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
