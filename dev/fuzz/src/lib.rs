//! Each target takes any bytes, and panics only on a fault of ours. Where a target covers several
//! parsers, the first byte chooses among them.

#[cfg(test)]
mod mutation;
mod seeds;

use std::sync::{Arc, LazyLock};

use exam_audit::{Audit, Packing};
use exam_bank::{Bank, BankSpec, Paper, Papers, PartSource};
use exam_fixtures::{Files, edit, model};
use exam_format::{
    Api, BankDoc, Digest, Document, Model, PaperDoc, PaperQuestion, Raw, Reply, Request, Run,
    Sheet, layout,
};
use exam_proof::{ProofChecker, Trust};
use exam_rules::Marker;
use exam_verifier::{Detail, Verifier};
use futures::StreamExt;

pub struct Target {
    pub name: &'static str,
    pub run: fn(&[u8]),
    pub seeds: fn() -> Vec<Vec<u8>>,
}

pub const TARGETS: [Target; 10] = [
    Target { name: "documents", run: documents, seeds: seeds::documents },
    Target { name: "proof", run: proof, seeds: seeds::proof },
    Target { name: "bank", run: bank, seeds: seeds::bank },
    Target { name: "set", run: set, seeds: seeds::set },
    Target { name: "reply", run: reply, seeds: seeds::reply },
    Target { name: "folder", run: folder, seeds: seeds::folder },
    Target { name: "published", run: published, seeds: seeds::published },
    Target { name: "archive", run: archive, seeds: seeds::archive },
    Target { name: "typescript", run: typescript, seeds: seeds::typescript },
    Target { name: "original", run: original, seeds: seeds::original },
];

use crate::seeds::{HONEST, ORIGINAL, TRUST};

const APIS: [Api; 4] = [Api::OpenaiChat, Api::Anthropic, Api::OpenaiResponses, Api::Google];

static VERIFIER: LazyLock<Verifier> = LazyLock::new(|| {
    let mut trust = Trust::built_in();
    trust.add(TRUST).unwrap();
    Verifier::new(ProofChecker::new(trust), Papers::new(), Marker::new())
});

fn choose<T>(data: &[u8], choices: impl IntoIterator<Item = T>) -> (T, &[u8]) {
    let (first, rest) = data.split_first().unwrap_or((&0, &[]));
    let mut choices = Vec::from_iter(choices);
    (choices.swap_remove(usize::from(*first) % choices.len()), rest)
}

/// What parses has one spelling, which the general canonical writer agrees with.
pub fn documents(data: &[u8]) {
    fn parse<T: Document>(data: &[u8]) {
        if let Ok(document) = T::parse(data) {
            let value: serde_json::Value = serde_json::from_slice(data).unwrap();
            assert_eq!(exam_format::json::canonical(&value), document.to_bytes());
        }
    }
    parse::<Request>(data);
    parse::<BankDoc>(data);
    parse::<PaperDoc>(data);
    parse::<Raw>(data);
    parse::<Sheet>(data);
    parse::<Run>(data);
    parse::<exam_format::Closing>(data);
    parse::<exam_format::private::Tally>(data);
    parse::<exam_format::private::Salts>(data);
    let streamed = Sheet::from_reader(data).unwrap().map(|(sheet, _)| sheet);
    assert_eq!(streamed, Sheet::parse(data).ok());
    let mut pieces = Vec::new();
    PaperDoc::cut(data, |piece| pieces.push(PaperQuestion::in_piece(piece))).unwrap();
    if let Ok(paper) = PaperDoc::parse(data) {
        assert_eq!(Vec::from_iter(pieces.into_iter().flatten()), paper.questions);
    }
}

/// Proofs of every binder, ceilings and trust files.
pub fn proof(data: &[u8]) {
    let checker = VERIFIER.checker();
    let b = checker.examine(&HONEST[layout::PROOF_B], None).unwrap().binding;
    if let Ok(examined) = checker.examine(data, None) {
        assert!(checker.examine(data, Some(Digest::of(examined.binding.digest.0))).is_err());
    }
    let _ = checker.examine_b(&b, b.digest, data);
    let _ = checker.check_ceiling(&b, data);
    let _ = Trust::built_in().add(data);
}

/// `bank.json`, or a `generator.tar` whose digest has been made right.
pub fn bank(data: &[u8]) {
    let (path, data) = choose(data, [layout::BANK, layout::GENERATOR]);
    let mut files = HONEST.clone();
    files.insert(path.into(), data.into());
    if path == layout::GENERATOR {
        edit(&mut files, layout::BANK, |doc: &mut BankDoc| doc.generator_digest = Digest::of(data));
    }
    if let Ok(bank) = Bank::open(&files[layout::BANK], &files[layout::GENERATOR]) {
        let _ = Paper::new(Arc::new(bank), Digest::of("")).question(1);
    }
}

/// A hand-written set that makes a bank must make one that a verifier can open.
pub fn set(data: &[u8]) {
    let (name, data) = choose(data, ["set.jsonl", "set.csv"]);
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join(name);
    std::fs::write(&path, data).unwrap();
    let spec = BankSpec { parts: vec![PartSource::Path(path).into()], ..BankSpec::default() };
    if let Ok(bank) = exam_authoring::compose(&spec) {
        let opened = Bank::open(bank.json(), bank.tar()).unwrap();
        let paper = |bank| Paper::new(Arc::new(bank), Digest::of("")).to_json();
        assert_eq!(paper(opened), paper(bank));
    }
}

/// Each provider's reply, and the extraction of each kind of answer from it.
pub fn reply(data: &[u8]) {
    static PAPER: LazyLock<Paper> =
        LazyLock::new(|| Paper::new(exam_fixtures::bank(5), Digest::of("")));
    let ways = [false, true].into_iter().flat_map(|stream| APIS.map(|api| (api, stream)));
    let ((api, stream), data) = choose(data, ways);
    let mut model = Model { api, ..model("fuzz") };
    model.settings.stream = stream;
    let body = String::from_utf8_lossy(data).into_owned();
    let is_final = !matches!(
        exam_rules::Rules::newest().read_reply(&model, &body).end,
        exam_rules::End::Failed(_)
    );
    let reply = Reply::Body(body);
    for question in PAPER.questions().unwrap() {
        let mark =
            Marker::uncached().mark(exam_rules::Rules::newest(), question, &model, &reply).unwrap();
        assert!(is_final || mark.answer.is_empty());
    }
}

/// With any one file replaced, a folder that is accepted has the same score and no new claim.
pub fn folder(data: &[u8]) {
    let verify = |files: &Files| VERIFIER.verify(files, Detail::Texts).unwrap().accepted().cloned();
    let (path, data) = choose(data, HONEST.keys());
    let mut files = HONEST.clone();
    files.insert(path.clone(), data.into());
    if let Some(accepted) = verify(&files) {
        let truth = verify(&HONEST).unwrap();
        assert_eq!(
            (accepted.questions(), accepted.a(), accepted.b()),
            (truth.questions(), truth.a(), truth.b())
        );
        assert!(accepted.claim().proves.iter().all(|claim| truth.claim().proves.contains(claim)));
    }
}

/// Erasing moves no line or column.
pub fn typescript(data: &[u8]) {
    let source = String::from_utf8_lossy(data);
    if let Ok(stripped) = exam_typescript::strip(&source, |_| true) {
        assert!(stripped.code.split('\n').map(str::len).eq(source.split('\n').map(str::len)));
    }
}

/// Any one file of a folder of the original tool. Its enclave is not trusted, so none is accepted.
pub fn original(data: &[u8]) {
    let (path, data) = choose(data, ORIGINAL.keys());
    let mut files = ORIGINAL.clone();
    files.insert(path.clone(), data.into());
    assert!(VERIFIER.verify(&files, Detail::Texts).unwrap().accepted().is_none());
}

/// With any one file of a private set's public folder replaced, what is accepted shows the same.
pub fn published(data: &[u8]) {
    static VERIFIER: LazyLock<Verifier> = LazyLock::new(|| {
        let trust = exam_fixtures::Notary::trust(&exam_fixtures::Local(1));
        Verifier::new(ProofChecker::new(trust), Papers::new(), Marker::new())
    });
    let verify =
        |files: &Files| VERIFIER.verify(files, Detail::Texts).unwrap().published().cloned();
    let (path, data) = choose(data, seeds::PUBLISHED.keys());
    let mut files = seeds::PUBLISHED.clone();
    files.insert(path.clone(), data.into());
    if let Some(shown) = verify(&files) {
        assert_eq!(Some(shown), verify(&seeds::PUBLISHED));
    }
}

pub fn archive(data: &[u8]) {
    let (packing, data) = choose(data, [Packing::Zip, Packing::Tar]);
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let audit = Audit::new(VERIFIER.clone(), Detail::Summary);
    let results: Vec<_> =
        runtime.block_on(async { audit.packed("", packing, data.to_vec().into()).collect().await });
    // An audit turns a panic into this error.
    assert!(
        !results
            .iter()
            .any(|it| it.result.as_ref().is_err_and(|cause| cause.contains("please report")))
    );
}
