//! `run.json` of the honest fixture, from the formulas of SPEC.md alone.

use std::path::Path;

use exam_format::Digest;
use serde_json::Value;

fn root(entries: &[Vec<u8>]) -> Digest {
    if let [entry] = entries {
        return Digest::of_parts(&[&[0], entry]);
    }
    let (left, right) = entries.split_at(1 << (entries.len() - 1).ilog2());
    Digest::of_parts(&[&[1], &root(left).0, &root(right).0])
}

#[test]
fn the_provenance_follows_the_specification() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/honest.exam");
    let bytes = |path: &str| std::fs::read(folder.join(path)).unwrap();
    let json = |path| serde_json::from_slice::<Value>(&bytes(path)).unwrap();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let (paper, sheet, run) =
        (json("paper/paper.json"), json("answers/answers.json"), json("run.json"));

    let entry = |at: usize| {
        let prompt = Digest::of(text(&paper["questions"][at]["prompt"]));
        let raw = Digest::of(bytes(&format!("raw/q{:02}.json", at + 1)));
        [&prompt.0[..], &raw.0, text(&sheet["answers"][at]["outcome"]).as_bytes()].concat()
    };
    let dataset = Digest::of(bytes("paper/paper.json"));
    let methodology = Digest::of_parts(&[&Digest::of(bytes("bank/bank.json")).0, b"marking/2"]);
    let transcript = root(&Vec::from_iter((0..5).map(entry)));
    let runner = Digest::of(exam_format::json::canonical(&run["runner"]));
    let digest =
        Digest::of_parts(&[&dataset.0, &methodology.0, &transcript.0, b"0.800000", &runner.0]);
    for (stated, recomputed) in [
        (&run["datasetHashB64"], dataset),
        (&run["methodologyHashB64"], methodology),
        (&run["transcriptRootB64"], transcript),
        (&run["runner"]["systemPromptHashB64"], Digest::of("")),
        (&run["digestB64"], digest),
        (&sheet["provenanceDigestB64"], digest),
    ] {
        assert_eq!(text(stated), recomputed.to_string());
    }
}
