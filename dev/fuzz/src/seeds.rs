//! Valid inputs to start from, mostly the fixtures' own files.

use std::io::{Cursor, Write};
use std::path::Path;
use std::sync::LazyLock;

use exam_fixtures::{
    Enclave, Files, Local, Notary, Original, Proctor, bank as bank_of, model, read_folder,
};
use exam_format::{Digest, Document, Raw, Reply, layout};

pub const TRUST: &[u8] = include_bytes!("../../../fixtures/trust.json");
pub static HONEST: LazyLock<Files> = LazyLock::new(|| fixture("honest"));
pub static ORIGINAL: LazyLock<Files> = LazyLock::new(|| {
    let enclave = Enclave::new();
    Original { k: 3, ..Original::new(true) }.sit(&enclave).seal(&enclave)
});

pub static PUBLISHED: LazyLock<Files> = LazyLock::new(|| {
    let sitting = exam_fixtures::PrivateSitting::open("fuzz", &Local(1), 4);
    sitting.publish(&sitting.seal(sitting.sit(3)), 2)
});

type Seeds = Vec<Vec<u8>>;

pub fn fixture(name: &str) -> Files {
    let mut files = read_folder(
        &Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../fixtures/{name}.exam")),
    );
    files.retain(|path, _| exam_verifier::limit_of(path).is_some());
    files
}

/// Each after the byte that chooses it.
fn numbered(seeds: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Seeds {
    (0..).zip(seeds).map(|(choice, seed)| [&[choice], seed.as_ref()].concat()).collect()
}

pub fn documents() -> Seeds {
    let paths =
        [layout::REQUEST, layout::BANK, layout::PAPER, "raw/q02.json", layout::SHEET, layout::RUN];
    let (proctor, model) = (Proctor(2), model("m"));
    let sitting = proctor.open("fuzz", &Local(1), &bank_of(1), vec![model.clone()]);
    let mut draft = sitting.sit(&model, 0);
    let closing = proctor.close(&sitting, &mut draft);
    let proctored = [sitting.request.to_bytes(), draft.raws[0].to_bytes(), closing.to_bytes()];
    paths.map(|path| HONEST[path].clone()).into_iter().chain(proctored).collect()
}

pub fn proof() -> Seeds {
    let beacon = fixture("beacon-honest");
    let proofs = [
        &HONEST[layout::PROOF_A],
        &HONEST[layout::CEILING],
        &beacon[layout::PROOF_A],
        &beacon[layout::PROOF_B],
    ];
    proofs
        .into_iter()
        .cloned()
        .chain([Local(1).bind_request(Digest::of("")), TRUST.into()])
        .collect()
}

pub fn published() -> Seeds {
    numbered(PUBLISHED.values())
}

pub fn bank() -> Seeds {
    numbered([&HONEST[layout::BANK], &HONEST[layout::GENERATOR]])
}

pub fn set() -> Seeds {
    numbered([
        r#"{"prompt":"6*7?","kind":"integer","answer":42}
{"question":"Sort b, a","kind":"list","target":["a","b"]}
{"prompt":"Double","kind":"javascript","function":"f","cases":[{"args":[1],"returns":2}]}"#,
        "\u{feff}Title\r\nPrompt;Kind;Answer\r\n6*7?;integer;042\r\n\"Sort\r\nb, a\";list;a, b\r\n",
    ])
}

/// In the order of the target's choices: each API plain, then each streamed.
pub fn reply() -> Seeds {
    let mut seeds = numbered([
        r#"{"model":"m","choices":[{"message":{"content":"<think>7</think>\n**ANSWER:** $\\boxed{1,234}$"},"finish_reason":"stop"}]}"#,
        r#"{"type":"message","model":"m","content":[{"type":"text","text":"ANSWER: a, b"}],"stop_reason":"end_turn","usage":{"input_tokens":1,"output_tokens":2}}"#,
        r#"{"status":"completed","model":"m","output":[{"type":"message","content":[{"type":"output_text","text":"ANSWER: `x`"}]}]}"#,
        r#"{"modelVersion":"m","candidates":[{"content":{"parts":[{"text":"ANSWER: -5"}]},"finishReason":"STOP"}]}"#,
        "data: {\"choices\":[{\"delta\":{\"content\":\"ANSWER: 1\"},\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n",
        "event: content_block_delta\ndata: {\"type\":\"content_block_delta\",\"index\":0,\"delta\":{\"type\":\"text_delta\",\"text\":\"ANSWER: 1\"}}\n\n\
         data: {\"type\":\"message_delta\",\"delta\":{\"stop_reason\":\"end_turn\"}}\n\ndata: {\"type\":\"message_stop\"}\n\n",
        "data: {\"type\":\"response.completed\",\"response\":{\"status\":\"completed\",\"output\":[]}}\r\n\r\n",
        "data: {\"candidates\":[{\"content\":{\"parts\":[{\"text\":\"ANSWER: 1\"}]},\"finishReason\":\"STOP\"}]}\n\n",
    ]);
    for id in 1..=5 {
        if let Reply::Body(body) = Raw::parse(&HONEST[&layout::raw(id)]).unwrap().reply {
            seeds.extend(numbered([body]));
        }
    }
    seeds
}

pub fn folder() -> Seeds {
    numbered(HONEST.values())
}

pub fn typescript() -> Seeds {
    Original::new(true).archive.into_values().collect()
}

pub fn original() -> Seeds {
    numbered(ORIGINAL.values())
}

/// Small, so that changes fall on the headers.
pub fn archive() -> Seeds {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let mut tar = tar::Builder::new(Vec::new());
    let long = format!("{}.exam/run.json", "long".repeat(30));
    for path in ["a.exam/request/request.json", "a.exam/run.json", &long] {
        zip.start_file(path, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(b"{}").unwrap();
        let mut header = tar::Header::new_gnu();
        header.set_size(2);
        tar.append_data(&mut header, path, &b"{}"[..]).unwrap();
    }
    numbered([zip.finish().unwrap().into_inner(), tar.into_inner().unwrap()])
}
