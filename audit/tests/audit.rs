//! The same folders give the same verdicts from a tree, a zip and a tar.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use exam_audit::{
    Across, Audit, Audited, ExpectedSheets, NoteKind, Scrutiny, Shard, VerifiedRecord,
};
use exam_bank::Papers;
use exam_fixtures::{Files, Local, Notary, Sitting, bank, model, pack, read_folder, write_folder};
use exam_format::{Digest, Document, layout};
use exam_proof::ProofChecker;
use exam_rules::Marker;
use exam_verifier::{Detail, Verifier, limit_of};
use futures::StreamExt;
use tempfile::TempDir;
use zip::write::SimpleFileOptions;

const OPERATOR: Local = Local(1);

static SITTING: LazyLock<Sitting> = LazyLock::new(|| {
    Sitting::open("audit", &OPERATOR, &bank(3), ["a", "b", "c", "d"].map(model).into())
});

fn folder(label: &str, unanswered: u32) -> Files {
    SITTING.seal(&OPERATOR, SITTING.sit(&model(label), unanswered))
}

fn tree(folders: impl IntoIterator<Item = (impl AsRef<str>, Files)>) -> Files {
    let mut tree = Files::new();
    for (name, files) in folders {
        tree.extend(
            files.into_iter().map(|(path, bytes)| (format!("{}/{path}", name.as_ref()), bytes)),
        );
    }
    tree
}

/// One folder of each verdict, and what is no folder.
fn archive() -> Files {
    let (mut edited, mut open) = (folder("b", 0), folder("c", 0));
    edited.get_mut("raw/q01.json").unwrap()[9] ^= 1;
    open.remove(layout::SHEET);
    let stray = Files::from([("._run.json".into(), b"?".into())]);
    let price = Files::from([(layout::PRICE.into(), b"{}".into())]);
    tree([
        ("n/a.exam", folder("a", 0)),
        ("n/b.exam", edited),
        ("n/c.exam", open),
        ("__MACOSX/n/a.exam", stray),
        (".", price),
    ])
}

fn verdicts_of_archive() -> BTreeMap<String, String> {
    let verdicts = [("n/a.exam", "ACCEPT"), ("n/b.exam", "REJECT"), ("n/c.exam", "NO-EVIDENCE")];
    verdicts.map(|(name, verdict)| (name.into(), verdict.into())).into()
}

fn verifier() -> Verifier {
    Verifier::new(ProofChecker::new(OPERATOR.trust()), Papers::new(), Marker::new())
}

fn audit() -> Audit {
    Audit::new(verifier(), Detail::Summary)
}

async fn run(place: &Path, shard: Option<Shard>) -> Vec<Audited> {
    audit().run(&[place.display().to_string()], shard).collect().await
}

/// By the path within the place.
async fn verdicts(place: &Path) -> BTreeMap<String, String> {
    let entry = |Audited { folder, result }| {
        let name = Path::new(&folder).strip_prefix(place).unwrap().display().to_string();
        (name, result.map_or_else(|cause| cause, |it| it.verdict().to_string()))
    };
    run(place, None).await.into_iter().map(entry).collect()
}

async fn verdicts_in(name: &str, bytes: &[u8]) -> BTreeMap<String, String> {
    let directory = TempDir::new().unwrap();
    std::fs::write(directory.path().join(name), bytes).unwrap();
    verdicts(&directory.path().join(name)).await
}

fn on_disk(files: &Files) -> TempDir {
    let directory = TempDir::new().unwrap();
    write_folder(directory.path(), files);
    directory
}

fn zip(files: &Files, separator: &str) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (path, bytes) in files {
        zip.start_file(path.replace('/', separator), SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[tokio::test]
async fn every_kind_of_archive_gives_the_verdicts_of_the_tree() {
    let (files, expected) = (archive(), verdicts_of_archive());
    assert_eq!(verdicts(on_disk(&files).path()).await, expected);
    assert_eq!(verdicts_in("x.zip", &zip(&files, "/")).await, expected);
    assert_eq!(verdicts_in("X.ZIP", &zip(&files, "\\")).await, expected);
    assert_eq!(verdicts_in("x.tar.gz", &pack(&files)).await, expected);

    let mut interleaved = Vec::from_iter(&files);
    interleaved.sort_by_key(|(path, _)| path.rsplit('/').next());
    assert_eq!(verdicts_in("x.tgz", &pack(interleaved)).await, expected);
}

#[tokio::test]
async fn a_folder_is_known_without_its_name() {
    let (files, expected) = (folder("a", 0), BTreeMap::from([(String::new(), "ACCEPT".into())]));
    assert_eq!(verdicts(on_disk(&files).path()).await, expected);
    assert_eq!(verdicts_in("a.exam.zip", &zip(&files, "/")).await, expected);
    assert_eq!(verdicts_in("a.tgz", &pack(&files)).await, expected);
}

#[tokio::test]
async fn renamed_wrapped_and_nested_folders_are_all_found() {
    let names = ["a.exam copy", "b.exam/b.exam", "c.exam", "c.exam/old/c.exam", "raw/d"];
    let mut files = tree(names.map(|name| (name, folder("a", 0))));
    files.insert("b.exam/.DS_Store".into(), Vec::new());
    let expected = BTreeMap::from(names.map(|name| (name.to_owned(), "ACCEPT".to_owned())));
    assert_eq!(verdicts(on_disk(&files).path()).await, expected);
    assert_eq!(verdicts_in("x.zip", &zip(&files, "\\")).await, expected);
    assert_eq!(verdicts_in("x.tgz", &pack(&files)).await, expected);
}

#[tokio::test]
async fn a_tar_is_read_whether_or_not_its_name_says_gzip() {
    let (packed, mut plain) = (pack(&archive()), Vec::new());
    std::io::copy(&mut flate2::read::GzDecoder::new(&packed[..]), &mut plain).unwrap();
    assert_eq!(verdicts_in("x.tar", &packed).await, verdicts_of_archive());
    assert_eq!(verdicts_in("x.tar.gz", &plain).await, verdicts_of_archive());
}

#[tokio::test]
async fn an_archive_or_a_link_that_is_passed_over_is_named() {
    let mut files = archive();
    files.extend(["old/2026.zip", "old/._2026.zip"].map(|name| (name.into(), Vec::new())));
    let (directory, packed) = (on_disk(&files), on_disk(&[("x.tgz".into(), pack(&files))].into()));
    std::os::unix::fs::symlink("n", directory.path().join("latest")).unwrap();
    for (place, names) in [
        (directory.path().to_owned(), &["latest", "old/2026.zip"][..]),
        (packed.path().join("x.tgz"), &["old/2026.zip"]),
    ] {
        let (audit, place) = (audit(), place.display().to_string());
        assert_eq!(audit.run(std::slice::from_ref(&place), None).count().await, 3);
        let notes = audit.unsearched();
        assert_eq!(notes.len(), names.len(), "{notes:?}");
        for (note, name) in notes.iter().zip(names) {
            assert!(note.detail.starts_with(&format!("{place}/{name} ")), "{note:?}");
        }
    }
}

#[tokio::test]
async fn a_download_that_was_cut_short_is_an_error_and_never_a_verdict() {
    let files = tree(["a", "b", "c"].map(|label| (format!("{label}.exam"), folder(label, 0))));
    let mut plain = Vec::new();
    std::io::copy(&mut flate2::read::GzDecoder::new(&pack(&files)[..]), &mut plain).unwrap();
    for (name, whole, step) in
        [("x.tgz", pack(&files), 150), ("x.tar", plain, 1024), ("x.zip", zip(&files, "/"), 900)]
    {
        for lost in (1..12).map(|count| count * step) {
            let found = verdicts_in(name, &whole[..whole.len() - lost]).await;
            assert!(
                found.len() == 1 && found[""].contains("damaged or cut short"),
                "{name} {lost}: {found:?}"
            );
        }
    }
}

#[tokio::test]
async fn a_file_that_inflates_past_its_limit_is_refused() {
    let mut files = tree([("a.exam", folder("a", 0))]);
    files.insert("a.exam/run.json".into(), vec![b' '; 2 << 20]);
    for (name, bytes) in [("x.zip", zip(&files, "/")), ("x.tgz", pack(&files))] {
        assert_eq!(verdicts_in(name, &bytes).await["a.exam"], "REJECT");
    }
}

#[tokio::test]
async fn a_tar_header_cannot_take_memory_without_limit() {
    let files = Files::from([("x".repeat(4 << 20), Vec::new())]);
    assert!(verdicts_in("x.tgz", &pack(&files)).await[""].contains("a header is too long"));
}

#[tokio::test]
async fn shards_are_disjoint_cover_the_archive_and_do_not_depend_on_where_it_lies() {
    let files = tree(
        (0..24).map(|night| (format!("{night}/a.exam"), Files::from([("x".into(), Vec::new())]))),
    );
    let (here, there) = (on_disk(&files), on_disk(&files));
    let mut all = Vec::new();
    for index in 0..3 {
        let shard = Shard { index, count: 3 };
        let mut parts = Vec::new();
        for place in [here.path(), there.path()] {
            let prefix = place.as_os_str().len();
            parts.push(Vec::from_iter(
                run(place, Some(shard)).await.iter().map(|it| it.folder[prefix + 1..].to_owned()),
            ));
        }
        assert!(parts[0] == parts[1] && !parts[0].is_empty());
        let others = audit().survey(&[here.path().display().to_string()], shard).count().await;
        assert_eq!(parts[0].len() + others, 24);
        all.append(&mut parts[0]);
    }
    all.sort();
    assert_eq!(all, Vec::from_iter(verdicts(here.path()).await.into_keys()));
}

async fn notes(files: &Files, log: &[ExpectedSheets]) -> Vec<(NoteKind, String)> {
    let directory = on_disk(files);
    let results = run(directory.path(), None).await;
    let of = |results: &mut dyn Iterator<Item = &Audited>| {
        let mut across = Across::default();
        results
            .for_each(|it| across.add(&it.folder, it.result.as_ref().unwrap().identity.as_ref()));
        across.notes(log)
    };
    let notes = of(&mut results.iter());
    assert_eq!(notes, of(&mut results.iter().rev()));
    let top = format!("{}/", directory.path().display());
    notes.into_iter().map(|note| (note.kind, note.detail.replace(&top, ""))).collect()
}

#[tokio::test]
async fn a_second_sheet_is_reported_but_not_a_copy_or_an_edited_twin() {
    let mut edited = folder("a", 0);
    edited.insert(layout::SHEET.into(), folder("a", 2)[layout::SHEET].clone());
    let mut files = archive();
    files.extend(tree([
        ("copy/a.exam", folder("a", 0)),
        ("edited/a.exam", edited),
        ("z/c.exam", folder("c", 0)),
    ]));
    let absent =
        (NoteKind::NoFolder, "d is on the panel of copy/a.exam and has no folder".to_owned());
    assert_eq!(notes(&files, &[]).await, std::slice::from_ref(&absent));

    files.extend(tree([("retry/a.exam", folder("a", 1))]));
    let found = notes(&files, &[]).await;
    assert_eq!((found.len(), found[0].0, &found[1]), (2, NoteKind::TwoSheets, &absent));
    assert!(found[0].1.contains("retry/a.exam") && !found[0].1.contains("edited"), "{found:?}");
}

#[tokio::test]
async fn a_request_that_was_bound_twice_is_reported() {
    let request = SITTING.request.clone();
    let proof = OPERATOR.bind_request_to(Digest::of(request.to_bytes()), Digest::of("another"));
    let again = Sitting::under(request, proof, &bank(3)).folder(&OPERATOR, 0);
    let found = notes(&tree([("1/a.exam", folder("a", 0)), ("2/a.exam", again)]), &[]).await;
    assert_eq!(found[0].0, NoteKind::TwoNonces);
}

#[tokio::test]
async fn the_log_shows_what_is_gone_apart_from_what_was_never_sealed() {
    let sheet = |label| Some(Digest::of(&folder(label, 0)[layout::SHEET]));
    let log = [
        ExpectedSheets {
            name: "n".into(),
            seats: vec![("a".into(), sheet("a")), ("c".into(), None), ("d".into(), sheet("d"))],
        },
        ExpectedSheets { name: "given-up".into(), seats: vec![("a".into(), None)] },
    ];
    let found = notes(&archive(), &log).await;
    assert_eq!(
        Vec::from_iter(found.iter().map(|it| it.0)),
        [NoteKind::NoFolder, NoteKind::FolderGone, NoteKind::NeverSealed]
    );
    assert!(found[1].1.contains("of d in n") && found[2].1.contains("given-up"));
}

#[test]
fn a_folder_that_could_not_be_read_is_not_called_gone() {
    let seats =
        |labels: &[&str]| labels.iter().map(|&it| (it.into(), Some(Digest::of(it)))).collect();
    let log = [("2027/n", &["a", "b"][..]), ("solo", &["c"])]
        .map(|(name, labels)| ExpectedSheets { name: name.into(), seats: seats(labels) });
    let mut across = Across::default();
    across.add_unread("s3://b/2027/n/a.exam");
    across.add_unread("solo.exam");
    let notes = across.notes(&log);
    assert!(notes.len() == 1 && notes[0].detail.contains("of b in 2027/n"), "{notes:?}");
}

#[test]
fn the_packed_fixtures_are_the_folders_beside_them() {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures");
    let unpacked = TempDir::new().unwrap();
    let packed = std::fs::File::open(fixtures.join("packed.tar.gz")).unwrap();
    tar::Archive::new(flate2::read::GzDecoder::new(packed)).unpack(unpacked.path()).unwrap();
    let mut folders = read_folder(&fixtures);
    folders.retain(|path, _| {
        let is_made =
            |(name, within): (&str, &str)| !name.contains('/') && limit_of(within).is_some();
        path.split_once(".exam/").is_some_and(is_made)
    });
    assert!(!folders.is_empty() && folders == read_folder(unpacked.path()));
}

#[tokio::test]
async fn an_archive_past_a_limit_is_an_error_that_names_it() {
    let named = |names: Vec<String>| Files::from_iter(names.into_iter().map(|it| (it, Vec::new())));
    let long = named(vec![format!("{}.exam/run.json", "x".repeat(1024))]);
    let many = named(Vec::from_iter((0..15_000).map(|n| format!("{n:01000}.exam/run.json"))));
    for (files, limit) in [(&long, "more than 1024 bytes"), (&many, "16 MiB of folders' names")] {
        for (name, bytes) in [("x.zip", zip(files, "/")), ("x.tgz", pack(files))] {
            let found = verdicts_in(name, &bytes).await;
            assert!(found.len() == 1 && found[""].contains(limit), "{name}: {found:?}");
        }
    }
    let mut header = tar::Header::new_gnu();
    header.set_size(1 << 30);
    let mut bomb = tar::Builder::new(Vec::new());
    bomb.append_data(&mut header, "a.exam/paper/paper.json", &[][..]).unwrap();
    assert!(verdicts_in("x.tar", bomb.get_ref()).await[""].contains("200 times its size"));

    let unbounded = Audit::new(verifier().unbounded(), Detail::Summary);
    let found = unbounded.packed("", exam_audit::Packing::Tar, pack(&long).into()).next().await;
    assert!(found.unwrap().result.is_ok());
}

#[tokio::test]
async fn a_record_is_of_no_use_to_another_build() {
    let directory = on_disk(&tree([("n/a.exam", folder("a", 0))]));
    let store = exam_transport::Store::open(directory.path().to_str().unwrap()).unwrap();
    let is_recalled = async |build: &str| {
        let record = Arc::new(VerifiedRecord::new(&store, "", b"key", build, &verifier()));
        record.recall(Scrutiny::Sample, None).await;
        let audit = Audit::new(verifier(), Detail::Questions).with_record(Some(record.clone()));
        let found: Vec<_> = audit.run(&[store.locate("")], None).collect().await;
        record.save().await.unwrap();
        found[0].accepted().unwrap().questions().is_empty()
    };
    for (build, recalled) in [("1", false), ("1", true), ("2", false), ("2", true)] {
        assert_eq!(is_recalled(build).await, recalled);
    }
}

#[tokio::test]
async fn a_sheet_that_is_gone_is_noticed_in_a_folder_that_is_not_listed() {
    let directory = on_disk(&tree([("n/a.exam", folder("a", 0))]));
    let store = exam_transport::Store::open(directory.path().to_str().unwrap()).unwrap();
    // No folder is listed that is dated before this.
    let is_accepted = async || {
        let record = Arc::new(VerifiedRecord::new(&store, "", b"key", "1", &verifier()));
        record.recall(Scrutiny::Sample, Some(i64::MAX)).await;
        let audit = audit().with_record(Some(record.clone()));
        let found: Vec<_> = audit.run(&[store.locate("")], None).collect().await;
        record.save().await.unwrap();
        found[0].accepted().is_some()
    };
    assert!(is_accepted().await);
    store.delete("n/a.exam/raw/q01.json").await.unwrap();
    assert!(is_accepted().await);
    store.delete("n/a.exam/answers/answers.json").await.unwrap();
    assert!(!is_accepted().await);
}
