//! Files that other people's programs wrote.

use exam_format::merkle;
use exam_proof::log::{Checkpoint, Inclusion};
use exam_proof::merkle::{verify_consistency, verify_inclusion};
use exam_registry::anchor::{AnchorStatus, OtsProof};
use exam_registry::{Rows, palimpsest};
use serde_json::{Value, from_value, json};

use super::*;

fn bytes(name: &str) -> Vec<u8> {
    let folder = PathBuf::from(std::env::var_os("EXAM_INTEROP").expect("EXAM_INTEROP is set"));
    fs::read(folder.join(name)).unwrap()
}

fn text(name: &str) -> String {
    String::from_utf8(bytes(name)).unwrap()
}

#[test]
#[ignore = "needs EXAM_INTEROP"]
fn the_rfc_6962_vectors_hold() {
    let vectors: Value = serde_json::from_str(&text("beacon/tlog/rfc6962.json")).unwrap();
    let all = |name: &str| vectors[name].as_array().unwrap().iter();
    let leaves =
        all("leaves_hex").map(|it| merkle::leaf(&hex::decode(it.as_str().unwrap()).unwrap()));
    let leaves: Vec<_> = leaves.collect();
    let roots: Vec<_> = (0..=8).map(|size| merkle::root(&leaves[..size]).to_hex()).collect();
    assert_eq!(json!(roots), vectors["roots_hex_by_size"]);

    let number = |value: &Value| value.as_u64().unwrap();
    let hash = |value: &Value| from_value::<Digest>(value.clone()).unwrap();
    let path = |it: &Value| {
        from_value::<Option<Vec<Digest>>>(it["proof"].clone()).unwrap().unwrap_or_default()
    };
    let included = all("inclusion").filter(|it| {
        verify_inclusion(
            hash(&it["leafHash"]),
            number(&it["leafIdx"]),
            number(&it["treeSize"]),
            &path(it),
            hash(&it["root"]),
        )
    });
    let consistent = all("consistency").filter(|it| {
        verify_consistency(
            number(&it["size1"]),
            hash(&it["root1"]),
            number(&it["size2"]),
            hash(&it["root2"]),
            &path(it),
        )
    });
    assert_eq!((included.count(), consistent.count()), (5, 5));
}

#[test]
#[ignore = "needs EXAM_INTEROP"]
fn a_real_cosigned_checkpoint_and_its_proof_hold() {
    let mut keys: Vec<_> = text("beacon/tlog/vkeys.txt").lines().map(str::to_owned).collect();
    let file =
        TrustFile { witness_keys: keys.split_off(1), log_keys: keys, ..TrustFile::default() };
    let mut trust = Trust::built_in();
    trust.add(&file.to_bytes()).unwrap();

    let note = text("beacon/tlog/checkpoint.txt");
    let checkpoint: Checkpoint = note.parse().unwrap();
    assert_eq!((checkpoint.to_string(), checkpoint.size()), (note.clone(), 4_197_418));
    let log = checkpoint.trusted_signer(&trust).unwrap();
    let times: Vec<_> =
        checkpoint.cosigners(&trust, &log).unwrap().iter().map(|it| it.time_ms).collect();
    assert_eq!(times, [1_779_781_340_000; 3]);
    let altered: Checkpoint = note.replace("4197418", "4197419").parse().unwrap();
    assert!(altered.trusted_signer(&trust).is_err() && altered.cosigners(&trust, &log).is_err());

    let (file, leaf) = (text("beacon/tlog/leaf.tlog-proof"), bytes("beacon/tlog/leaf.bin"));
    let proof: Inclusion = file.parse().unwrap();
    assert_eq!(proof.to_string(), file);
    assert!(proof.holds_for(&leaf));
    assert!(!Inclusion { index: proof.index + 1, ..proof }.holds_for(&leaf));
}

#[test]
#[ignore = "needs EXAM_INTEROP"]
fn real_stamps_are_attested_or_pending_and_are_written_back_as_they_were() {
    let read = |name: &str| {
        let file = bytes(&format!("{name}.ots"));
        let stamp = OtsProof::parse(&file).unwrap();
        assert_eq!((stamp.digest, &stamp.to_bytes()), (Digest::of(bytes(name)), &file));
        assert!((0..file.len()).all(|length| OtsProof::parse(&file[..length]).is_err()));
        stamp
    };
    let block = read("beacon/ots/hello-world.txt").block().unwrap();
    let root = "8a1b66ecb7cbd07d8139a7e7d7f2c41aab1f5009b8364aaf61d03ad245e47e00";
    assert_eq!((block.height, block.merkle_root.as_str()), (358_391, root));
    for name in ["palimpsest/roots-20260711T182112Z.txt", "palimpsest/roots-20260822T031223Z.txt"] {
        let stamp = read(name);
        assert_eq!((stamp.progress(), stamp.promises().len()), (AnchorStatus::Pending, 4));
    }
}

fn chain(text: &str) -> palimpsest::PalimpsestChain {
    palimpsest::verify(text.as_bytes()).unwrap()
}

#[test]
#[ignore = "needs EXAM_INTEROP"]
fn the_real_palimpsest_chain_gives_its_published_head_and_root() {
    let real = text("palimpsest/eval-registry.jsonl");
    let published: Value =
        serde_json::from_str(&text("palimpsest/eval-registry-latest.json")).unwrap();
    let found = chain(&real);
    assert_eq!((&found.problems[..], found.entries), (&[][..], 510));
    assert_eq!(
        json!([found.head, found.root]),
        json!([published["head_hash"], published["merkle_root"]])
    );
    assert_eq!(chain(&real.replace('\n', "\r\n")), found);

    let lines: Vec<_> = real.split_inclusive('\n').collect();
    for altered in [
        real.replacen("40.0", "40", 1),
        real.replacen("deepseek", "deepseak", 1),
        real.replacen(r#""seq": 5,"#, r#""seq": 5, "seq": 5,"#, 1),
        real.replacen(lines[7], "", 1),
        real.replacen(&lines[7..9].concat(), &[lines[8], lines[7]].concat(), 1),
        real.trim_end().into(),
        format!("{real}\n"),
        format!("\u{feff}{real}"),
        String::new(),
    ] {
        assert_ne!(chain(&altered).problems, []);
    }
}

#[test]
#[ignore = "needs EXAM_INTEROP"]
fn a_resealed_palimpsest_chain_must_still_keep_the_rules() {
    let shapes = text("palimpsest/synthetic-four-shapes.jsonl");
    assert_eq!(
        chain(&shapes).root,
        "ed5d3d568c951ec62bb1aa099f36059b6ecd496429a942fa51a4b3af6ec3acf0"
    );
    let resealed = |line: usize, pointer: &str, value: Value| {
        let (mut file, mut prev) = (String::new(), "0".repeat(64));
        for (seq, entry) in shapes.lines().enumerate() {
            let mut entry: Value = serde_json::from_str(entry).unwrap();
            if seq == line {
                let (parent, field) = pointer.rsplit_once('/').unwrap();
                entry.pointer_mut(parent).unwrap()[field] = value.clone();
            }
            entry.as_object_mut().unwrap().remove("entry_hash");
            entry["prev_hash"] = prev.into();
            entry.sort_all_objects();
            prev = Digest::of(entry.to_string()).to_hex();
            entry["entry_hash"] = prev.clone().into();
            file += &format!("{entry}\n");
        }
        chain(&file).problems.iter().map(|problem| problem.defect.kind()).collect::<Vec<_>>()
    };
    assert_eq!(resealed(1, "/model", json!("another")), []);
    let unknown = json!("f".repeat(64));
    for (line, pointer, value, expected) in [
        (1, "/extra", json!(1), Break::Malformed),
        (1, "/responses_hash", json!("F".repeat(64)), Break::Malformed),
        (1, "/ts", json!("2026-01-01T00:30:00+01:00"), Break::TimeBackwards),
        (1, "/ts", json!("2026-01-01T00:00:01"), Break::Malformed),
        (1, "/probe_set_hash", unknown.clone(), Break::Unregistered),
        (1, "/suite", json!("t"), Break::ChangedSuite),
        (1, "/metrics/n_planned_arms", json!(2), Break::ChangedSuite),
        (1, "/metrics/n_arms", json!(4), Break::WrongCount),
        (1, "/metrics/n_arms", json!(true), Break::WrongCount),
        (2, "/preregistration_issued_at", json!("2026-01-01T00:00:04Z"), Break::TimeBackwards),
        (3, "/run_started_at", json!("2026-01-01T00:00:03Z"), Break::TimeBackwards),
        (3, "/evaluation_protocol_sha256", unknown.clone(), Break::ChangedSuite),
        (3, "/preregistration_receipt_sha256", unknown.clone(), Break::Unregistered),
    ] {
        assert_eq!(resealed(line, pointer, value), [expected], "{pointer}");
    }
}

#[test]
#[ignore = "needs EXAM_INTEROP"]
fn rows_are_written_as_python_writes_them() {
    let place = TestStore::new();
    let path = place.0.path().join("row.jsonl");
    let vectors = text("palimpsest/canonical-vectors.jsonl");
    assert_eq!(vectors.lines().count(), 6);
    for line in vectors.lines() {
        let vector: Value = serde_json::from_str(line).unwrap();
        fs::write(&path, vector["input"].as_str().unwrap()).unwrap();
        let canonical = vector["canonical"].as_str().unwrap();
        assert_eq!(
            Rows::read(&path).unwrap().root,
            merkle::leaf(canonical.as_bytes()),
            "{canonical}"
        );
    }
}
